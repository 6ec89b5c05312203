"""Which skills are copies of others?

Authors and installers put one skill into each agent's folder, and a pin is a copy that we made.
"""

from __future__ import annotations

import functools
import os
import re
import zlib

from ..skill.model import Skill
from ..support import cache
from ..support.errors import BadFile
from ..support.files import read_text
from ..support.text import encode, one_line
from .walk import is_agent_folder

ALIKE = 0.8  # the share of their words that two agents' copies have in common, at least
PIN_ALIKE = 0.6  # the share of their lines that a pin and its source have in common, at least
MAX_COMPARED = 8  # of the different skills with one name


def mark_copies(skills: list[Skill]) -> list[Skill]:
    """The same skills, with `copy_of` on each that repeats an earlier one of the same group.

    A project's skill and the same one in the home folder are in different groups: one shadows
    the other.
    """

    @functools.cache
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
    same_name: dict[object, list[Skill]] = {}
    marked = []
    for skill in skills:
        if not (skill.real_folder in folders or skill.facts.pin_of or skill.sample):
            folders.add(skill.real_folder)
            place = skill.place
            group = (place.kind, place.group or place.label, place.personal)
            keys = [(group, skill.real_path), (group, skill.name, skill.facts.checksum)]
            others = same_name.setdefault((group, skill.name), [])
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


def source_of_pin(pin: Skill, skills: list[Skill]) -> Skill | None:
    """The skill that a pin is a copy of, if it is on this machine.

    The name in the pin is not enough, since a teammate may have another skill of that name.
    """
    *qualified, plain = re.sub(r"(:.+):\d+$", r"\1", pin.facts.pin_of).split(":")
    identity = pin.facts.pin_identity
    candidates = [
        skill
        for skill in skills
        if (
            plain in (skill.name.rpartition(":")[2], skill.folder_name)
            or skill.identity == identity
        )
        and (qualified or not skill.copy_of)
    ]
    for skill in candidates:
        # A project's skill is the same one on every machine. A personal one is only on this one.
        shared = skill.place.kind != "source" and not skill.place.personal
        if shared and skill.identity == identity:
            return skill
    text = read_text(pin.path)
    for skill in candidates:
        if os.path.exists(_pin_record(text, skill)):
            return skill
    if any(skill.identity == identity for skill in candidates):
        candidates = [skill for skill in candidates if skill.identity == identity]
    best = max(candidates, key=lambda skill: _likeness(pin, skill), default=None)
    return best if best and _likeness(pin, best) >= PIN_ALIKE else None


def remember_pin(pin_text: str, source: Skill) -> None:
    """Note that this machine made that pin from `source`, however much that changes later."""
    cache.store(_pin_record(pin_text, source), None)


def _pin_record(pin_text: str, source: Skill) -> str:
    name = f"{zlib.crc32(encode(pin_text)):08x}{zlib.crc32(encode(source.path)):08x}.pin"
    return os.path.join(cache.folder(), name)


def _likeness(pin: Skill, skill: Skill) -> float:
    """The share of their lines that they have in common, from 0 to 1.

    An old pin has no record of its source's identity, so the same description adds to its score.
    """
    pinned = pin.body().strip().split("\n")[1:-1]  # without our note and the checksum line
    old, new = _lines(pinned), _lines(skill.body().split("\n"))
    share = len(old & new) / max(1, min(len(old), len(new))) if old != new else 1
    described_alike = one_line(skill.description)[:200] == pin.description[:200]
    return share + (PIN_ALIKE if described_alike and not pin.facts.pin_identity else 0)


def _lines(lines: list[str]) -> set[str]:
    """Without headings, fences and rules, which unrelated skills share too."""
    return {line.strip() for line in lines if line.strip()[:1] not in "#`" and line.strip("-|: ")}
