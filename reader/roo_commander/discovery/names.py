"""Give each skill a name of its own."""

from __future__ import annotations

import os
import re

from ..skill.model import Place, Skill, composed, folder_name, loose
from ..support.text import clip, one_line

# Folder names that say nothing about the skill: these words, a version or a hash.
_GENERIC = r"skills?|src|latest|v?\d+(\.\d+)+([-+].*)?|v\d+|(?=.*\d)[0-9a-f]{12,40}"


def plain_name(place: Place, parts: tuple[str, ...], title: str) -> str:
    """Its folder's name. If that is generic: its frontmatter's, or that of a folder above."""
    name = folder_name(place, parts)
    is_plugin_root = not parts and place.folder == place.plugin  # named for its version
    if is_plugin_root or (_is_generic(name) and loose(title) != loose(name)):
        above = [part for part in reversed(parts[:-1]) if part[0] != "."]
        if place.kind in ("library", "plugin"):
            above.append(place.label)
        elif not parts:
            above.append(os.path.basename(os.path.dirname(place.folder)).lstrip("."))
        slug = "-".join(re.findall(r"\w+", clip(composed(title), 64).lower()))
        name = next((one_line(n) for n in (slug, *above) if n.strip() and not _is_generic(n)), name)
    return composed(place.prefix + name)


def _is_generic(name: str) -> bool:
    return bool(re.fullmatch(_GENERIC, name.lower()))


class Names:
    """The names given so far. A skill whose plain name is taken gets one like home:deploy."""

    def __init__(self, places: list[Place]) -> None:
        self.skills: dict[str, Skill] = {}
        self.aliases: dict[str, str] = {}  # another name, and the real folder that it reads
        self.reserved: dict[Skill, str] = {}  # a skill, and the folder that its name is kept for
        self.by_folder: dict[str, str] = {}  # a real folder, and its skill's name
        self._rank = {place.folder: rank for rank, place in reversed(list(enumerate(places)))}
        self._numbers: dict[str, int] = {}

    def in_folder(self, real_folder: str) -> Skill:
        return self.skills[self.by_folder[real_folder]]

    def add(self, skill: Skill) -> str:
        """Name the skill, and return that name. It is empty if the real folder has one already."""
        name, folder = skill.name, skill.real_folder
        is_free = name not in self.skills and name not in self.aliases
        reserved_for = self.reserved.get(skill, folder)
        if folder in self.by_folder:
            if is_free and reserved_for == folder:
                self.aliases[name] = folder
            return ""
        if not is_free:
            winner = self.skills.get(name) or self.in_folder(self.aliases[name])
            skill = skill._replace(
                name=self._qualified(skill, winner),
                shadowed_by=winner.name,
                overridden=self._outranks(winner.place, skill.place),
            )
        elif reserved_for in self.by_folder:
            skill = skill._replace(name=self._qualified(skill, self.in_folder(reserved_for)))
        self.skills[skill.name] = skill
        self.by_folder[folder] = skill.name
        return skill.name

    def _qualified(self, skill: Skill, winner: Skill) -> str:
        place, other = skill.place, winner.place
        same_place = (place.kind, place.folder) == (other.kind, other.folder)
        qualifier = skill.qualifiers[0 if same_place else 1]
        name = base = f"{qualifier}:{skill.name.removeprefix(place.prefix)}"
        while name in self.skills or name in self.aliases:
            self._numbers[base] = self._numbers.get(base, 1) + 1
            name = f"{base}:{self._numbers[base]}"
        return name

    def _outranks(self, one: Place, other: Place) -> bool:
        """Places of one group rank alike, so that api/testing and web/testing are both offered."""
        same_group = one.group and one.group == other.group
        return self._rank[one.folder] < self._rank[other.folder] and not same_group
