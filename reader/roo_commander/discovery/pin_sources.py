"""Which skill is a pin a copy of? Not just one of that name: a teammate may have another."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable

from ..skill.model import Skill
from ..support import cache
from ..support.files import read_text
from ..support.text import encode, one_line

ALIKE = 0.6  # the share of their lines that two versions of one skill have in common, at least


def source_of(pin: Skill, skills: Iterable[Skill]) -> Skill | None:
    plain_name = pin.facts.pin_of.rpartition(":")[2]
    identity = pin.facts.pin_identity
    candidates = [
        skill
        for skill in skills
        if (skill.name == pin.facts.pin_of or skill.name.rpartition(":")[2] == plain_name)
        or (identity and skill.identity == identity)
    ]
    for skill in candidates:
        # A project's skill is the same one on every machine. A personal one is only on this one.
        shared = skill.place.kind != "source" and not skill.place.personal
        if shared and skill.identity == identity:
            return skill
    text = read_text(pin.path)
    for skill in candidates:
        if os.path.exists(_receipt(text, skill)):
            return skill
    if any(skill.identity == identity for skill in candidates):
        candidates = [skill for skill in candidates if skill.identity == identity]
    best = max(candidates, key=lambda skill: _likeness(pin, skill), default=None)
    return best if best and _likeness(pin, best) >= ALIKE else None


def remember(pin_text: str, source: Skill) -> None:
    """Note that this machine made that pin from `source`, which may then change beyond likeness."""
    cache.store(_receipt(pin_text, source), None)


def _receipt(pin_text: str, source: Skill) -> str:
    name = f"{zlib.crc32(encode(pin_text)):08x}{zlib.crc32(encode(source.path)):08x}.pin"
    return os.path.join(cache.folder(), name)


def _likeness(pin: Skill, skill: Skill) -> float:
    """From 0 to 1 by their lines, and more for an old pin that has the skill's description."""
    pinned = pin.body().strip().split("\n")[1:-1]  # less our note above and the seal below
    old, new = _lines(pinned), _lines(skill.body().split("\n"))
    share = len(old & new) / max(1, min(len(old), len(new))) if old != new else 1
    described_alike = one_line(skill.description)[:200] == pin.description[:200]
    return share + (ALIKE if described_alike and not pin.facts.pin_identity else 0)


def _lines(lines: list[str]) -> set[str]:
    """Those that tell: unrelated skills share headings, fences and rules."""
    return {line.strip() for line in lines if line.strip()[:1] not in "#`" and line.strip("-|: ")}
