"""Why is a skill missing, repaired or not offered? For all skills, or at length for one."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..discovery import lists, passed_over
from ..discovery.catalogue import Catalogue
from ..discovery.walk import AMONG_SAMPLES
from ..output import pages
from ..output.advice import command
from ..output.reading import read
from ..project import HIDDEN_GLOBAL, HIDDEN_LOCAL, Project
from ..roo.prompt import MAX_SKILL_DESCRIPTION, MAX_SKILL_NAME, is_skill_name, js_length
from ..skill import header
from ..skill.model import Skill
from ..support.errors import BadFile, Finding
from ..support.shell import quote
from ..support.text import count, size
from ..support.yamltree import fields, is_text, line_of
from . import authoring

MAX_PAGES = 4  # about twice the 5,000 tokens that the specification advises


def check(catalogue: Catalogue) -> Iterator[Finding]:
    yield from catalogue.findings
    by_name = {skill.name: skill for skill in (*catalogue.skills, *catalogue.unlisted)}
    for skill in by_name.values():
        yield from _why_not_offered(skill, by_name.get(skill.shadowed_by))
        if skill.listed:
            yield from _loading_faults(skill)
        if skill.place.in_project and skill.listed and skill.own and not skill.facts.pin_of:
            yield from authoring.broken_references(skill)
    yield from passed_over.passed_over(catalogue)


def check_one(project: Project, catalogue: Catalogue, skill: Skill) -> Iterator[Finding]:
    faults = list(authoring.header_faults(skill))
    yield from faults
    # `_loading_faults` would report a broken rule twice more: as repaired, and as refused by Roo.
    broken = any(fault.level == "error" for fault in faults)
    yield from skill.encoding_findings() if broken else _loading_faults(skill)
    yield from _why_not_offered(skill, catalogue.named(skill.shadowed_by))
    yield from authoring.text_faults(skill)
    yield from authoring.broken_references(skill)
    yield _size(project, skill)


def _size(project: Project, skill: Skill) -> Finding:
    again = command(project, "read", quote(skill.name))
    text = read(project, skill, f'{again} "FILE"')
    number = len(pages.pages_of(text, project.settings.page_bytes - 450, again, outlined=True))
    cause = f"`read` gives it in {count(number, 'page')} ({count(size(text), 'byte')})"
    fix = "Each page costs the model a call. Move detail into files beside it, and name them."
    level = "warning" if number > MAX_PAGES else "note"
    return Finding(level, "size", skill.path, cause, fix if number > 1 else "None needed.")


def _loading_faults(skill: Skill) -> Iterator[Finding]:
    """What the reader had to repair to load the skill, and why Roo itself would refuse it."""
    yield from skill.encoding_findings()
    for line, cause, fix in skill.facts.repairs:
        yield Finding("warning", "repaired", skill.path, f"loaded, but {cause}", fix, line)
    if not (skill.facts.manual or skill.pinned_as) and (refused := _why_roo_refuses(skill)):
        level = "warning" if _is_where_roo_looks(skill) else "note"
        cause = f"Roo itself would refuse it: {refused[1]}"
        fix = "The reader loads it. For Roo's own list, correct that or `pin` the skill."
        yield Finding(level, "native", skill.path, cause, fix, refused[0])


def _is_where_roo_looks(skill: Skill) -> bool:
    place = skill.place
    agent = place.key.removeprefix("~/").partition("/")[0]
    return place.kind in ("project", "home") and agent in (".roo", ".agents")


def _why_roo_refuses(skill: Skill) -> tuple[int, str] | None:
    """The line and the reason, if Roo would not load this skill as one of its own."""
    if _is_where_roo_looks(skill) and len(skill.parts) != 1:
        return 1, "it does not lie directly in the skills folder"
    if os.path.basename(skill.path) != "SKILL.md":
        return 1, "the file is not called SKILL.md"
    try:
        given = fields(header.as_written(skill))
    except BadFile as error:
        return error.line, error.cause
    for key in ("name", "description"):
        if not is_text(given.get(key)) or not given[key].value.strip():
            return 1, f"it has no {key} as text"
    name, description = given["name"], given["description"]
    if name.value != skill.folder_name:
        return line_of(name), "its name is not its folder's"
    if not is_skill_name(name.value):
        rule = f"up to {MAX_SKILL_NAME} lower-case letters, digits and single hyphens"
        return line_of(name), f"its name is not {rule}"
    if js_length(description.value.strip()) > MAX_SKILL_DESCRIPTION:
        return line_of(description), f"its description is over {MAX_SKILL_DESCRIPTION:,} characters"
    return None


def _why_not_offered(skill: Skill, winner: Skill | None) -> Iterator[Finding]:
    """Why it is not offered, or not under its plain name. `winner` has that name."""
    if skill.copy_of:
        cause = f"a copy of {skill.copy_of}, which is listed in its place"
        yield Finding("note", "copy", skill.path, cause, "None needed.")
    elif skill.sample:
        yield passed_over.not_offered(skill.path, AMONG_SAMPLES)
    elif winner:
        cause = f"{winner.name} is shadowed by {winner.path}; this one is {quote(skill.name)}"
        fix = "Read it under that name, or rename or remove one of the two."
        yield Finding("warning", "shadowed", skill.path, cause, fix, 1)
    if skill.listed and skill.facts.manual:
        cause = "disable-model-invocation keeps it out of the index and of search"
        yield Finding("note", "manual", skill.path, cause, "Remove that key to offer it.")
    if skill.hidden_by:
        cause = f"hidden by {skill.hidden_by}, so it is left out of the index and of search"
        if skill.hidden_by.file not in lists.HIDDEN_FILES:
            fix = "To offer it, remove its entry there."
        else:
            file = skill.hidden_by.file
            flag = {HIDDEN_LOCAL: " --local", HIDDEN_GLOBAL: " -g"}.get(file, "")
            fix = f"To offer it, remove that line, as `roo-commander skills unhide{flag}` does."
        yield Finding("note", "hidden", skill.path, cause, fix)
