"""The skills index: the most that can be said about the skills within a fixed number of bytes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from ..search.tokens import STOP_WORDS
from ..skills.categories import by_category
from ..skills.model import Skill
from ..support.ownership import seal
from ..support.shell import quote
from ..support.text import clip, count, size

BUDGET = 8000
MAX_CATEGORIES = 24
# Bytes of summary and of keywords for each skill, from the most generous down.
STEPS = [(160, 70), (120, 56), (96, 44), (80, 36), (68, 30), (58, 26), (50, 22), (44, 18)]
STEPS += [(38, 16), (32, 14), (26, 12), (36, 0), (28, 0), (20, 0)]

_WORD = re.compile(r"[^\W_][\w.+#/-]*[\w+#]|\w")


def render(skills: list[Skill], reader: str) -> str:
    skills = [skill for skill in skills if skill.offered]
    top = f"# Skills index\n\n{count(len(skills), 'skill')}."
    search = f"Search their full text: `{reader} search WORDS`"
    texts = (seal(f"{top}{abridged} {search}\n{body}") for abridged, body in _forms(skills))
    return next(text for text in texts if size(text) <= BUDGET)


def _forms(skills: list[Skill]) -> Iterator[tuple[str, str]]:
    groups = _groups(skills)
    if len(skills) * 25 < BUDGET:
        telling = _telling_words(skills)
        for summary_bytes, keyword_bytes in STEPS:
            lines = {s: _line(s, telling[s], summary_bytes, keyword_bytes) for s in skills}
            parts = (f"\n## {c}\n{''.join(map(lines.__getitem__, g))}" for c, g in groups.items())
            yield "", "".join(parts)

    names = " Abridged to names."
    yield names, "".join(f"\n## {c}\n{', '.join(map(label, g))}\n" for c, g in groups.items())
    yield names, f"\n{' '.join(map(label, skills))}\n"

    counts = "".join(f"- {category}: {len(group):,}\n" for category, group in groups.items())
    pinned = [label(skill) for skill in skills if skill.pinned_as]
    while True:
        named = f"\n{', '.join(pinned)}\n" if pinned else ""
        yield " Abridged to counts: names come from searching.", f"\n{counts}{named}"
        del pinned[-1]


def label(skill: Skill) -> str:
    if not skill.pinned_as:
        return quote(skill.name)
    other = "" if skill.pinned_as == skill.name else f" as {skill.pinned_as}"
    return f"{quote(skill.name)} (pinned{other})"


def _groups(skills: list[Skill]) -> dict[str, list[Skill]]:
    """The largest categories; the rest go under "Other", since each heading costs bytes."""
    groups = by_category(skills)
    other = groups.pop("Other", [])
    for small in sorted(groups, key=lambda name: -len(groups[name]))[MAX_CATEGORIES:]:
        other += groups.pop(small)
    return {**groups, "Other": other} if other else groups


def _line(skill: Skill, candidates: list[str], summary_bytes: int, keyword_bytes: int) -> str:
    summary = clip(_without_name(skill), summary_bytes)
    said = _stems(f"{skill.name} {summary}")
    chosen: list[str] = []
    for candidate in candidates:
        new = " ".join(word for word in candidate.split() if not _stems(word) <= said)
        if len(new) > 1 and size(", ".join([*chosen, new])) <= keyword_bytes:
            chosen.append(new)
            said |= _stems(new)
    keywords = f" [{', '.join(chosen)}]" if chosen else ""
    return f"- {label(skill)}: {summary}{keywords}\n"


def _without_name(skill: Skill) -> str:
    """The summary, less a lead-in such as "Cloudflare D1 - " that only repeats the name."""
    lead, *rest = re.split(r" [-–—] |[:,] ", skill.facts.summary, maxsplit=1)
    repeats = len(_stems(lead) - _stems(f"{skill.name} {skill.title}")) == 0
    return rest[0] if rest and repeats else skill.facts.summary


def _telling_words(skills: list[Skill]) -> dict[Skill, list[str]]:
    """For each skill, its keywords, then the words of its description that set it apart."""
    own = {s: _stems(" ".join([s.description, *s.facts.keywords])) for s in skills}
    spread = Counter(stem for stems in own.values() for stem in stems)
    telling = {}
    for skill in skills:
        words = [w for w in _WORD.findall(skill.description) if w.lower() not in STOP_WORDS]
        words = [word for word in words if word[0].isalpha()]
        repeats = Counter(stem for word in [*words, *skill.facts.keywords] for stem in _stems(word))
        weight = {stem: repeats[stem] / spread[stem] ** 0.5 for stem in own[skill]}
        declared = [" ".join(_WORD.findall(keyword)) for keyword in skill.facts.keywords]
        # Names of things (JWT, S3, useChat) tell more than plain words do.
        rank = {
            word: min((weight.get(stem, 0) for stem in _stems(word)), default=0)
            * (1 if word[1:].isalpha() and word[1:].islower() else 2)
            for word in words
        }
        telling[skill] = (declared + sorted(rank, key=lambda word: -rank[word]))[:30]
    return telling


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:6] for word in re.findall(r"[^\W_]+", text.lower())}
