"""Why is a skill missing, repaired or not offered? For all skills, or at length for one."""

from __future__ import annotations

from collections.abc import Iterator

from ..discovery.catalogue import Catalogue
from ..discovery.lists import HIDDEN_FILES
from ..discovery.lookup import passed_over
from ..project import HIDDEN_GLOBAL, HIDDEN_LOCAL
from ..skill.model import Skill
from ..support.errors import Finding
from ..support.shell import quote
from . import authoring

MAX_SIZE = 40_000  # characters; about twice the 5,000 tokens that the specification advises


def check(catalogue: Catalogue) -> Iterator[Finding]:
    yield from catalogue.findings
    for skill in catalogue.skills:
        yield from _why_not_offered(catalogue, skill)
        yield from skill.encoding_findings()
        for line, cause, fix in skill.facts.repairs:
            yield Finding("warning", "repaired", skill.path, f"loaded, but {cause}", fix, line)
        if skill.place.in_project and not skill.downloaded:
            yield from authoring.broken_references(skill)
    listed = {skill.real_path for skill in catalogue.skills}
    for copy in catalogue.copies:
        if copy.real_path not in listed:  # A link is no news.
            cause = f"a copy of {copy.copy_of}, which is listed in its place"
            yield Finding("note", "copy", copy.path, cause, "None needed.")
    yield from passed_over(catalogue)


def check_one(catalogue: Catalogue, skill: Skill) -> Iterator[Finding]:
    yield from authoring.header_faults(skill)
    yield from skill.encoding_findings()
    yield from _why_not_offered(catalogue, skill)
    yield from authoring.text_faults(skill)
    yield from authoring.broken_references(skill)
    if skill.facts.size > MAX_SIZE:
        cause = f"it has {skill.facts.size:,} characters, which the model reads at each use"
        fix = "Move detail into files beside it, and name them."
        yield Finding("warning", "size", skill.path, cause, fix)


def _why_not_offered(catalogue: Catalogue, skill: Skill) -> Iterator[Finding]:
    if skill.shadowed_by and (winner := catalogue.named(skill.shadowed_by)):
        cause = f"{winner.name} is shadowed by {winner.path}; this one is {quote(skill.name)}"
        fix = "Read it under that name, or rename or remove one of the two."
        yield Finding("warning", "shadowed", skill.path, cause, fix, 1)
    if skill.facts.manual:
        cause = "it is marked as manual only, so it is left out of the index and of search"
        fix = (
            "To offer it, remove disable-model-invocation from its frontmatter, or "
            "allow_implicit_invocation from its agents/openai.yaml."
        )
        yield Finding("note", "manual", skill.path, cause, fix)
    if entry := skill.hidden_by:
        cause = f"hidden by {entry}, so it is left out of the index and of search"
        fix = "To offer it, remove its entry there."
        if entry.file in HIDDEN_FILES:
            flag = {HIDDEN_LOCAL: " --local", HIDDEN_GLOBAL: " -g"}.get(entry.file, "")
            fix = f"To offer it, remove that line, as `roo-commander skills unhide{flag}` does."
        yield Finding("note", "hidden", skill.path, cause, fix)
