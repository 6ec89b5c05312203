"""The index with a line on every skill: its summary, and keywords that add to it."""

from __future__ import annotations

import re
from collections import Counter

from ..search.tokens import STOP_WORDS
from ..skill.model import Skill, by_category
from ..support.text import clip, size

MAX_CATEGORIES = 24
# Bytes of summary and of keywords for each skill, from the most generous down.
STEPS = [(160, 70), (120, 56), (96, 44), (80, 36), (68, 30), (58, 26), (50, 22), (44, 18)]
STEPS += [(38, 16), (32, 14), (26, 12), (36, 0), (28, 0), (20, 0)]
SHORTEST_LINE = 25

_WORD = r"[^\W_][\w.+#/-]*[\w+#]|\w"


def body(skills: list[Skill], labels: dict[str, str], room: int) -> str:
    """Nothing if even the shortest lines do not fit."""
    if len(skills) * SHORTEST_LINE > room:
        return ""
    groups = _groups(skills)
    candidates = _keyword_candidates(skills)
    for step in STEPS:
        lines = []
        for category, group in groups.items():
            lines.append(f"\n## {category}\n")
            lines += [f"- {labels[s.name]}: {_line(s, candidates[s.name], *step)}\n" for s in group]
        if size(text := "".join(lines)) <= room:
            return text
    return ""


def purpose(skill: Skill) -> str:
    """The summary, less a lead-in such as "Cloudflare D1 - " that only repeats the name."""
    lead, *rest = re.split(r" [-–—] |[:,] ", skill.facts.summary, maxsplit=1)
    repeats = _stems(lead) <= _stems(f"{skill.name} {skill.title}")
    return rest[0] if rest and repeats else skill.facts.summary


def _groups(skills: list[Skill]) -> dict[str, list[Skill]]:
    """The largest categories; the rest go under "Other", since each heading costs bytes."""
    groups = by_category(skills)
    other = groups.pop("Other", [])
    for small in sorted(groups, key=lambda name: -len(groups[name]))[MAX_CATEGORIES:]:
        other += groups.pop(small)
    return {**groups, "Other": other} if other else groups


def _line(skill: Skill, candidates: list[str], summary_bytes: int, keyword_bytes: int) -> str:
    summary = clip(purpose(skill), summary_bytes)
    said = _stems(f"{skill.name} {summary}")
    chosen: list[str] = []
    for candidate in candidates:
        if not _stems(candidate) <= said and size(", ".join([*chosen, candidate])) <= keyword_bytes:
            chosen.append(candidate)
            said |= _stems(candidate)
    return f"{summary} [{', '.join(chosen)}]" if chosen else summary


def _keyword_candidates(skills: list[Skill]) -> dict[str, list[str]]:
    """For each skill, its declared keywords, then the things that it names, rarest first."""
    things = {skill.name: _named_things(skill.description) for skill in skills}
    users = Counter(thing for named in things.values() for thing in named)
    candidates = {}
    for skill in skills:
        declared = [re.findall(_WORD, keyword) for keyword in skill.facts.keywords]
        terms = [" ".join(words) for words in declared if 0 < len(words) <= 3]  # not sentences
        terms += sorted(things[skill.name], key=lambda thing: users[thing])
        candidates[skill.name] = [t for t in terms if t[1:] and t.lower() not in STOP_WORDS][:30]
    return candidates


def _named_things(description: str) -> list[str]:
    """Such as JWT, S3, useChat, or Stripe within a sentence. An ordinary word tells too little."""
    things = []
    for found in re.finditer(_WORD, description):
        word = found[0]
        within_sentence = re.search(r"[a-z,] \Z", description[: found.start()][-2:])
        odd_spelling = any(c.isupper() or c.isdigit() for c in word[1:])
        if word[0].isalpha() and (odd_spelling or (word[0].isupper() and within_sentence)):
            things.append(word)
    return list(dict.fromkeys(things))


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:6] for word in re.findall(r"[^\W_]+", text.lower())}
