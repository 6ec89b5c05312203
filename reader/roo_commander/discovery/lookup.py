"""The skill that a user means by a name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Callable

from ..skill.model import Origin, Skill, loose
from ..support.errors import Finding
from .catalogue import Catalogue


def matches(catalogue: Catalogue, name: str) -> list[Skill]:
    """By its name, else by its folder's or its frontmatter's, in any letter case."""
    if exact := catalogue.named(name):
        return [exact]
    if not (wanted := loose(name)):
        return []
    from .old_names import with_old_names  # Imported here, since most names are exact.

    everything = (*catalogue.skills, *catalogue.unlisted)
    for among in (with_old_names(catalogue.places, catalogue.scan.found), everything):
        for spellings in (_given_name, _other_names, _qualified_names):
            if folders := {skill.real_folder for skill in _having(wanted, among, spellings)}:
                return [skill for skill in everything if skill.real_folder in folders]
    # The number in home:deploy:2 is needed only while there is a home:deploy too.
    unnumbered = re.sub(r"(:.+):\d+$", r"\1", wanted)
    return (
        _having(wanted, everything, _real_name)
        or _having(unnumbered, everything, _qualified_names)
        or _added_from_plugin(wanted, everything)
    )


def _added_from_plugin(wanted: str, skills: Sequence[Skill]) -> list[Skill]:
    """A plugin's skills call each other plugin:name, also after `skills add` has copied them."""
    plugin, _, name = wanted.rpartition(":")

    def fits(origin: Origin) -> bool:
        if origin.plugin:
            return loose(origin.plugin) == plugin
        # The lock does not say. So the source has that name, or one of its skills uses it.
        texts = (skill.body() for skill in skills if skill.origin == origin)
        in_source = plugin in map(loose, re.split(r"[/\\:]|\.git$", origin.source))
        return in_source or any(f"{plugin}:" in text for text in texts)

    named = _having(name, skills, _other_names) if plugin and name else []
    return [skill for skill in named if skill.origin and fits(skill.origin)]


def _having(
    wanted: str, skills: Iterable[Skill], spellings: Callable[[Skill], Iterable[str]]
) -> list[Skill]:
    found = [skill for skill in skills if wanted in map(loose, spellings(skill))]
    names, paths = {skill.name for skill in found}, {skill.path for skill in found}
    return [s for s in found if s.shadowed_by not in names and s.copy_of not in paths]


def _given_name(skill: Skill) -> list[str]:
    return [skill.name]


def _other_names(skill: Skill) -> list[str]:
    return [skill.folder_name, skill.title, skill.pinned_as]


def _qualified_names(skill: Skill) -> list[str]:
    return [f"{label}:{skill.folder_name}" for label in skill.qualifiers]


def _real_name(skill: Skill) -> list[str]:
    return [os.path.basename(skill.real_folder)]


def why_skipped(catalogue: Catalogue, name: str) -> Finding | None:
    """Why a folder of that name gave no skill."""
    # Only a name that was not found needs this search.
    from .passed_over import is_failed_link_to, passed_over

    for finding in (*catalogue.findings, *passed_over(catalogue)):
        if skips(finding, name) or is_failed_link_to(finding.path, name):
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
