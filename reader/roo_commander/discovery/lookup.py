"""The skill that a user means by a name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Callable

from ..skill.model import Skill, loose
from ..support.errors import Finding
from .catalogue import Catalogue
from .names import qualifiers


def matches(catalogue: Catalogue, name: str) -> list[Skill]:
    """By its name, else by its folder's or its frontmatter's, in any letter case."""
    if exact := catalogue.named(name):
        return [exact]
    if not (wanted := loose(name)):
        return []
    everything = (*catalogue.skills, *catalogue.unlisted)
    for spellings in (_own_name, _other_names, _qualified_names):
        if found := _having(wanted, catalogue.as_first_named, spellings):
            folders = {skill.real_folder for skill in found}
            return [skill for skill in everything if skill.real_folder in folders]
    for spellings in (_own_name, _other_names, _qualified_names, _real_name):
        if found := _having(wanted, everything, spellings):
            return found
    # A number told it from a namesake, which may have gone.
    numbered = re.fullmatch(r"(.+:.+):\d+", wanted)
    return _having(numbered[1], everything, _qualified_names) if numbered else []


def _having(
    wanted: str, skills: Iterable[Skill], spellings: Callable[[Skill], Iterable[str]]
) -> list[Skill]:
    found = [skill for skill in skills if wanted in map(loose, spellings(skill))]
    names, paths = {skill.name for skill in found}, {skill.path for skill in found}
    return [s for s in found if s.shadowed_by not in names and s.copy_of not in paths]


def _own_name(skill: Skill) -> list[str]:
    return [skill.name]


def _other_names(skill: Skill) -> list[str]:
    return [skill.folder_name, skill.title, skill.pinned_as]


def _qualified_names(skill: Skill) -> list[str]:
    return [f"{label}:{skill.folder_name}" for label in qualifiers(skill)]


def _real_name(skill: Skill) -> list[str]:
    return [os.path.basename(skill.real_folder)]


def why_skipped(catalogue: Catalogue, name: str) -> Finding | None:
    """Why a folder of that name gave no skill."""
    # Only a name that was not found needs this search.
    from .passed_over import passed_over, stands_for

    for finding in (*catalogue.findings, *passed_over(catalogue)):
        if skips(finding, name) or stands_for(finding.path, name):
            return finding
    return None


def skips(finding: Finding, name: str) -> bool:
    path = finding.path
    folder = os.path.dirname(path) if path.lower().endswith("skill.md") else path
    is_named = loose(name) == loose(os.path.basename(folder))
    return is_named and finding.kind in ("skipped", "passed-over")


def nearest(catalogue: Catalogue, name: str) -> list[Skill]:
    from difflib import get_close_matches

    wanted = loose(name)[:200]
    known = {loose(skill.folder_name): skill for skill in catalogue.offered}
    near = get_close_matches(wanted, known, n=3, cutoff=0.75)
    near += [other for other in known if f"-{wanted}-" in f"-{other}-" and other not in near]
    return [known[other] for other in near]
