"""Why is a skill missing, repaired or not offered?"""

from __future__ import annotations

from collections.abc import Iterator

from ..discovery import lists, passed_over
from ..discovery.catalogue import Catalogue
from ..project import HIDDEN_LOCAL
from ..roo import native_skills as native
from ..skill.model import Skill
from ..support.errors import Finding
from ..support.shell import quote


def check(catalogue: Catalogue) -> Iterator[Finding]:
    yield from catalogue.findings
    by_name = {skill.name: skill for skill in (*catalogue.skills, *catalogue.unlisted)}
    for skill in by_name.values():
        yield from standing(skill, by_name.get(skill.shadowed_by))
        if skill.listed:
            yield from loading(skill)
    yield from passed_over.passed_over(catalogue)


def loading(skill: Skill) -> Iterator[Finding]:
    """What the reader had to mend, and what Roo would not."""
    yield from skill.encoding_findings()
    for line, cause, fix in skill.facts.repairs:
        yield Finding("warning", "repaired", skill.path, f"loaded, but {cause}", fix, line)
    if not (skill.facts.manual or skill.pinned_as) and (refused := native.refusal(skill)):
        level = "warning" if native.where_roo_looks(skill) else "note"
        cause = f"Roo itself would refuse it: {refused[1]}"
        fix = "The reader loads it. For Roo's own list, correct that or `pin` the skill."
        yield Finding(level, "native", skill.path, cause, fix, refused[0])


def standing(skill: Skill, winner: Skill | None) -> Iterator[Finding]:
    """Why it is not offered, or not under its plain name. `winner` has that name."""
    if skill.copy_of:
        cause = f"a copy of {skill.copy_of}, which is listed in its place"
        yield Finding("note", "copy", skill.path, cause, "None needed.")
    elif skill.sample:
        yield passed_over.sample(skill.path)
    elif winner:
        cause = f"{winner.name} is shadowed by {winner.path}; this one is {quote(skill.name)}"
        fix = "Read it under that name, or rename or remove one of the two."
        yield Finding("warning", "shadowed", skill.path, cause, fix, 1)
    if skill.listed and skill.facts.manual:
        cause = "disable-model-invocation keeps it out of the index and of search"
        yield Finding("note", "manual", skill.path, cause, "Remove that key to offer it.")
    if skill.hidden_by:
        cause = f"hidden by {skill.hidden_by}, so it is left out of the index and of search"
        if skill.hidden_by.startswith(f"{lists.SWITCHES} in "):
            fix = "To offer it, remove its entry there."
        else:
            local = " --local" if skill.hidden_by.endswith(HIDDEN_LOCAL) else ""
            fix = f"To offer it, remove that line, as `roo-commander skills unhide{local}` does."
        yield Finding("note", "hidden", skill.path, cause, fix)
