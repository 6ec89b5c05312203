"""Give each skill a name of its own.

People have written the first release's names into briefs, plans and pins, so each keeps reading
the same skill. The skills which that release found are named first, in its way. Those that only
later releases find, and better names for the old ones, take what is left.
"""

from __future__ import annotations

import os
import re

from ..skill.model import Place, Skill, composed, folder_name, loose
from ..support.text import clip, one_line

# Folder names that say nothing about the skill.
_UNTELLING = r"skills?|src|latest|v?\d+(\.\d+)+([-+].*)?|v\d+|(?=.*\d)[0-9a-f]{12,40}"


def plain_names(place: Place, parts: tuple[str, ...], title: str) -> tuple[str, str]:
    """The name that a skill should have if it is free, and the one that its folder gives."""
    folder = name = folder_name(place, parts)
    is_plugin_root = not parts and place.folder == place.plugin  # named for its version
    if is_plugin_root or _is_untelling(folder):
        above = [part for part in reversed(parts[:-1]) if part[0] != "."]
        if place.kind in ("library", "plugin"):
            above.append(place.label)
        elif not parts:
            above.append(os.path.basename(os.path.dirname(place.folder)).lstrip("."))
        slug = "-".join(re.findall(r"\w+", clip(composed(title), 64).lower()))
        if loose(title) != loose(folder) or is_plugin_root:
            telling = (one_line(n) for n in (slug, *above) if n.strip() and not _is_untelling(n))
            name = next(telling, folder)
    prefix = f"{one_line(place.label)}:" if place.plugin else ""
    return composed(prefix + name), prefix + folder


def _is_untelling(name: str) -> bool:
    return bool(re.fullmatch(_UNTELLING, name.lower()))


def mark_rivals(skills: list[Skill]) -> list[Skill]:
    """The same skills, with `rival` on each whose new name `read` already takes for another."""
    if all(skill.name == skill.first_name for skill in skills):
        return skills
    first = [s for s in skills if s.first_name and not (s.sample or s.facts.pin_of)]
    # Of several that answer to a name, the one written last here is the one that `read` took.
    taken = {loose(name): s for s in reversed(first) for name in (s.title, s.folder_name)}
    taken.update((loose(s.first_name), s) for s in reversed(first))
    return [
        skill._replace(rival=rival.real_folder)
        if skill.name != skill.first_name
        and (rival := taken.get(loose(skill.name)))
        and rival.real_folder != skill.real_folder
        else skill
        for skill in skills
    ]


def qualifiers(skill: Skill) -> tuple[str, str]:
    """What tells it from a namesake in its own place, and from one in another."""
    return one_line("/".join(skill.parts[:-1]) or skill.place.label), one_line(skill.place.label)


class Names:
    def __init__(self, places: list[Place]) -> None:
        self.skills: dict[str, Skill] = {}
        self.aliases: dict[str, str] = {}  # a name, and the real folder that it reads
        self.by_folder: dict[str, str] = {}  # Two ways to one folder are one skill.
        self._rank = {place.folder: rank for rank, place in reversed(list(enumerate(places)))}
        self._to_rename: dict[str, Skill] = {}
        self._numbers: dict[str, int] = {}

    def in_folder(self, real_folder: str) -> Skill:
        return self.skills[self.by_folder[real_folder]]

    def in_order(self) -> list[Skill]:
        return sorted(self.skills.values(), key=lambda skill: (skill.name.lower(), skill.name))

    def final_aliases(self) -> dict[str, str]:
        """More names that `read` takes, and the skill's own."""
        return {alias: self.by_folder[folder] for alias, folder in self.aliases.items()}

    def add_to_rename(self, skill: Skill) -> None:
        """Add it under the first release's name for now."""
        if name := self.add(skill._replace(name=skill.first_name, rival="")):
            self._to_rename[name] = skill

    def rename(self) -> None:
        """Move each skill that has a better name to it. The old one becomes an alias."""
        for old, skill in self._to_rename.items():
            del self.by_folder[skill.real_folder]
            if self.aliases.get(skill.name) == skill.real_folder:
                del self.aliases[skill.name]
            self.add(skill)
            del self.skills[old]
            self.aliases[old] = skill.real_folder
        if self._to_rename:  # What they shadowed only had the same untelling folder name.
            for name, skill in self.skills.items():
                if skill.shadowed_by in self._to_rename:
                    self.skills[name] = skill._replace(shadowed_by="", overridden=False)

    def add(self, skill: Skill) -> str:
        """Give the name that it got, or nothing if it is another way to a skill that has one."""
        name = skill.name
        is_free = name not in self.skills and name not in self.aliases
        if skill.real_folder in self.by_folder:
            if is_free and not skill.rival:
                self.aliases[name] = skill.real_folder
            return ""
        if not is_free:
            winner = self.skills.get(name) or self.in_folder(self.aliases[name])
            skill = self._qualified(skill, winner, shadowed=True)
        elif skill.rival in self.by_folder:
            skill = self._qualified(skill, self.in_folder(skill.rival), shadowed=False)
        self.skills[skill.name] = skill
        self.by_folder[skill.real_folder] = skill.name
        return skill.name

    def _qualified(self, skill: Skill, winner: Skill, shadowed: bool) -> Skill:
        place, other = skill.place, winner.place
        same_place = (place.kind, place.folder) == (other.kind, other.folder)
        plain = skill.name.removeprefix(f"{one_line(place.label)}:") if place.plugin else skill.name
        name = base = f"{qualifiers(skill)[0 if same_place else 1]}:{plain}"
        while name in self.skills or name in self.aliases:
            self._numbers[base] = self._numbers.get(base, 1) + 1
            name = f"{base}:{self._numbers[base]}"
        if not shadowed:
            return skill._replace(name=name)
        # Namesakes that rank alike, such as api/testing and web/testing, are both wanted. So is a
        # skill that ranks higher, and only came too late for the name.
        overridden = self._rank[other.folder] < self._rank[place.folder] and not (
            place.group and place.group == other.group
        )
        return skill._replace(name=name, shadowed_by=winner.name, overridden=overridden)
