"""Keep the names that the first release gave, which people have written into briefs and pins.

That release searched fewer folders, and named every skill after its folder. So the skills that it
would find are named first, in its way. Other skills, and better names, take what is left.
"""

from __future__ import annotations

import re

from ..skill.model import Place, Skill, loose
from .names import Names

_SEARCHED = r"(~/)?(\.roo/skills(-.*)?|\.agents/skills|\.claude/skills)"


def oldest_first(found: list[Skill]) -> list[Skill]:
    """The order in which skills get names, and in which one is kept over its copies."""
    return list(dict.fromkeys([*_found_by_first_release(found), *found]))


def claim(names: Names, skills: list[Skill], found: list[Skill]) -> None:
    """Add those of `skills` that the first release found, and keep their old names working.

    `found` has the samples and pins too, since other skills may lie inside those.
    """
    found_before = set(_found_by_first_release(found))
    old = [skill for skill in skills if skill in found_before]
    to_rename = {}
    for skill in old:
        given = names.add(skill._replace(name=_old_name(skill)))
        if given and skill.name != _old_name(skill):
            to_rename[given] = skill

    # Its `read` also took a folder's name and a frontmatter's. In `taken`, a later entry wins.
    real = [skill for skill in reversed(old) if not skill.facts.pin_of]
    taken = {loose(name): s.real_folder for s in real for name in (s.title, s.folder_name)}
    taken.update((loose(_old_name(skill)), skill.real_folder) for skill in real)
    for skill in found:
        is_new_name = skill not in found_before or skill.name != _old_name(skill)
        if is_new_name and loose(skill.name) in taken:
            names.reserved[skill] = taken[loose(skill.name)]

    for old_name, skill in to_rename.items():
        del names.by_folder[skill.real_folder]
        if names.aliases.get(skill.name) == skill.real_folder:
            del names.aliases[skill.name]
        names.add(skill)
        del names.skills[old_name]
        names.aliases[old_name] = skill.real_folder
    for name, skill in names.skills.items():
        if skill.shadowed_by in to_rename:  # The two only shared a folder name such as "src".
            names.skills[name] = skill._replace(shadowed_by="", overridden=False)


def with_old_names(places: list[Place], found: list[Skill]) -> list[Skill]:
    """The skills that the first release found, under its names."""
    names = Names(places)
    for skill in _found_by_first_release(found):
        if not (skill.sample or skill.facts.pin_of):
            names.add(skill._replace(name=_old_name(skill)))
    return list(names.skills.values())


def _old_name(skill: Skill) -> str:
    return skill.place.prefix + skill.folder_name


def _found_by_first_release(skills: list[Skill]) -> list[Skill]:
    """That release did not look inside a skill, unless the skill was itself on the search path."""
    closed = {(s.place.folder, s.parts) for s in skills if s.parts or s.place.plugin}
    return [
        skill
        for skill in skills
        if _was_searched(skill.place)
        and not any(
            (skill.place.folder, skill.parts[:n]) in closed for n in range(len(skill.parts))
        )
    ]


def _was_searched(place: Place) -> bool:
    if place.kind in ("project", "home"):
        return bool(re.fullmatch(_SEARCHED, place.key))
    is_glob = place.kind == "configured" and place.group
    return not (is_glob or place.extra)
