"""The skill that a user means by a name."""

from __future__ import annotations

import os

from ..skills.model import Skill
from ..support.errors import Finding
from .catalogue import Catalogue


def matches(catalogue: Catalogue, name: str) -> list[Skill]:
    """By its name, else by its folder's or its frontmatter's, in any letter case."""
    if exact := catalogue.named(name):
        return [exact]
    if not (wanted := _loose(name)):
        return []
    found = [skill for skill in catalogue.skills if _loose(skill.name) == wanted] or [
        skill
        for skill in catalogue.skills
        if wanted in map(_loose, (skill.folder_name, skill.title, skill.pinned_as))
    ]
    names = {skill.name for skill in found}
    return [skill for skill in found if skill.shadowed_by not in names]


def why_skipped(catalogue: Catalogue, name: str) -> Finding | None:
    for finding in catalogue.findings:
        path = finding.path
        folder = os.path.dirname(path) if path.lower().endswith("skill.md") else path
        if finding.kind == "skipped" and _loose(name) == _loose(os.path.basename(folder)):
            return finding
    return None


def nearest(catalogue: Catalogue, name: str) -> list[Skill]:
    from difflib import get_close_matches

    wanted = _loose(name)[:200]
    known = {_loose(skill.folder_name): skill for skill in catalogue.offered}
    near = get_close_matches(wanted, known, n=3, cutoff=0.75)
    near += [other for other in known if f"-{wanted}-" in f"-{other}-" and other not in near]
    return [known[other] for other in near]


def _loose(name: str) -> str:
    return "-".join(name.casefold().replace("_", " ").split()).strip('/"')
