"""The index as names, with a few words for those that need them, as far as there is room."""

from __future__ import annotations

import re
from collections import Counter

from ..skill.model import Skill
from ..support.text import clip, size
from .summaries import purpose

HINT_BYTES = (72, 56, 44, 36)  # from the most generous down
OWN_HEADING, OTHERS_HEADING = "\nThis project's: ", "\nOthers: "
LEFT_OUT = "\n{:,} more are not named here, so search before you decide that none fits.\n"


def body(skills: list[Skill], labels: dict[str, str], room: int) -> str:
    room -= size(OWN_HEADING + OTHERS_HEADING)
    named = _that_fit(skills, labels, room)
    note = ""
    if len(named) < len(skills):
        room -= size(LEFT_OUT.format(len(skills)))
        # A quarter is kept for the hints of the project's own skills, should they need it.
        for_hints = min(room // 4, sum(map(_is_own, skills)) * (HINT_BYTES[-1] + 3))
        named = _that_fit(
            skills, labels, max(room - for_hints, min(room, _own_bytes(skills, labels)))
        )
        note = LEFT_OUT.format(len(skills) - len(named))
    room -= sum(_bytes(labels[skill.name]) for skill in named)
    hints = _hints(_needing_hints(named), room)

    def line(heading: str, group: list[Skill]) -> str:
        entries = " ".join(labels[skill.name] + hints.get(skill.name, "") for skill in group)
        return f"{heading}{entries}\n" if group else ""

    own = line(OWN_HEADING, [skill for skill in named if _is_own(skill)])
    others = line(OTHERS_HEADING if own else "\n", [s for s in named if not _is_own(s)])
    return own + others + note


def _is_own(skill: Skill) -> bool:
    return skill.place.kind in ("project", "configured") and not skill.place.personal


def _bytes(label: str) -> int:
    return size(label) + len(" ")


def _own_bytes(skills: list[Skill], labels: dict[str, str]) -> int:
    return sum(_bytes(labels[skill.name]) for skill in skills if _is_own(skill))


def _that_fit(skills: list[Skill], labels: dict[str, str], room: int) -> list[Skill]:
    """The project's own first, then pinned ones, then the user's; short names before long."""

    def claim(skill: Skill) -> tuple[bool, bool, bool, int]:
        from_elsewhere = skill.place.kind in ("plugin", "library")
        return not _is_own(skill), not skill.pinned_as, from_elsewhere, size(labels[skill.name])

    chosen = set()
    for skill in sorted(skills, key=claim):
        if _bytes(labels[skill.name]) <= room:
            room -= _bytes(labels[skill.name])
            chosen.add(skill.name)
    return [skill for skill in skills if skill.name in chosen]


def _needing_hints(skills: list[Skill]) -> list[Skill]:
    """The project's own, then those whose name has fewer than two words that tell anything.

    A word tells something if other skills use it too, or if its own description has it in lower
    case. A code name such as `atlas` or `bx-2` passes neither test.
    """
    words = {s.name: set(_words(f"{s.name} {s.description}".lower())) for s in skills}
    users = Counter(word for used in words.values() for word in used)

    def telling(skill: Skill) -> int:
        ordinary = set(_words(skill.description))
        return sum(users[w] > 1 or w in ordinary for w in set(_words(skill.folder_name.lower())))

    needy = [skill for skill in skills if _is_own(skill) or telling(skill) < 2]
    return sorted(needy, key=lambda skill: (not _is_own(skill), telling(skill)))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]{2,}", text)


def _hints(skills: list[Skill], room: int) -> dict[str, str]:
    """The longest hints that all can have, or else the shortest for as many as there is room."""
    for limit in HINT_BYTES:
        texts = {
            s.name: clip(" ".join(re.sub(r"[()]", " ", purpose(s)).split()), limit) for s in skills
        }
        hints = {name: f" ({text})" for name, text in texts.items() if text}
        if sum(map(size, hints.values())) <= room:
            return hints
    fitting = {}
    for name, hint in hints.items():
        room -= size(hint)
        if room >= 0:
            fitting[name] = hint
    return fitting
