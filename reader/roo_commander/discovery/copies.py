"""Which skills are copies? Authors and installers put one skill into each agent's folder."""

from __future__ import annotations

import re
from functools import cache

from ..skill.model import Skill
from ..support.errors import BadFile
from .walk import is_agent_folder

ALIKE = 0.8  # the share of their words that two agents' copies have in common, at least
MAX_COMPARED = 8  # of the different skills with one name


def mark_copies(skills: list[Skill], real_paths: dict[str, str]) -> list[Skill]:
    """The same skills, with `copy_of` on each that repeats an earlier one of the same origin.

    A project's skill and the same one in the home folder have different origins: one shadows the
    other.
    """

    @cache
    def words(skill: Skill) -> frozenset[str]:
        try:
            return frozenset(re.findall(r"\w+", re.sub(r"\.[\w-]+/skills", "", skill.body())))
        except (OSError, BadFile):
            return frozenset()

    def alike(one: Skill, other: Skill) -> bool:
        return len(words(one) & words(other)) >= ALIKE * len(words(one) | words(other))

    def is_variant(skill: Skill, of: Skill) -> bool:
        described_alike = skill.description == of.description
        if skill.place.kind in ("project", "home") and skill.place.folder != of.place.folder:
            return described_alike and alike(skill, of)
        return _made_for_agents(skill, of) and (described_alike or alike(skill, of))

    folders = set()
    exact: dict[object, Skill] = {}
    namesakes: dict[object, list[Skill]] = {}
    marked = []
    for skill in skills:
        if not (skill.real_folder in folders or skill.facts.pin_of or skill.sample):
            folders.add(skill.real_folder)
            place = skill.place
            origin = (place.kind, place.group or place.label, place.personal)
            keys = [(origin, real_paths[skill.path]), (origin, skill.name, skill.facts.checksum)]
            others = namesakes.setdefault((origin, skill.name), [])
            original = next((exact[key] for key in keys if key in exact), None) or next(
                (other for other in others[:MAX_COMPARED] if is_variant(skill, other)), None
            )
            exact.update(dict.fromkeys(keys, original or skill))
            if original:
                skill = skill._replace(copy_of=original.path)
            else:
                others.append(skill)
        marked.append(skill)
    return marked


def _made_for_agents(one: Skill, other: Skill) -> bool:
    """Whether one is in a folder such as REPO/.cursor/skills, and the other in that REPO too."""
    return any(
        is_agent_folder(part) and second.parts[:depth] == first.parts[:depth]
        for first, second in ((one, other), (other, one))
        for depth, part in enumerate(first.parts)
    )
