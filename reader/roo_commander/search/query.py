"""The best skills for a keyword, a sentence or an error message, and why each matched."""

from __future__ import annotations

import sqlite3
from collections import ChainMap, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ..skill.model import Skill
from ..support.errors import Failure, UsageError
from ..support.markdown import sections
from ..support.text import clip, one_line
from .ranking import Ranking
from .store import Store, ask_store, body_of, head_of
from .words import STOP_WORDS, fold, split, word_meant

MAX_QUERY = 50_000  # characters, all phrasings together
MAX_ALSO = 8
MAX_CHECKED, MAX_CORRECTED = 100, 8  # words that are checked for typing mistakes, and mended
MAX_SECTIONS, MAX_HEADING_BYTES = 1000, 200


class Hit(NamedTuple):
    skill: Skill
    weak: bool
    matched: dict[str, list[str]]  # query words by where they were found: name, description, body
    section: str  # the heading of the section that holds the most of them


class Results(NamedTuple):
    hits: list[Hit]
    corrections: dict[str, str]


def check(query: str, also: Sequence[str] = ()) -> None:
    if not query.strip():
        raise UsageError("Give some words to search for.")
    if len(also) > MAX_ALSO:
        raise UsageError(f"That is over the limit of {MAX_ALSO} other phrasings. Two are enough.")
    if len(query) + sum(map(len, also)) > MAX_QUERY:
        raise UsageError(f"The query is over the limit of {MAX_QUERY:,} characters. Shorten it.")


def search(
    skills: list[Skill],
    query: str,
    also: Sequence[str] = (),
    limit: int = 8,
    *,
    explain: bool = False,
    cached: bool = True,
) -> Results:
    """`also` holds other phrasings of the query.

    With `explain`, hits have `matched` and `section`. Without `cached`, nothing is kept on disk.
    """
    check(query, also)
    phrasings = []
    for words in map(split, [query, *also]):
        if words and words not in phrasings:
            phrasings.append(words)
    if not skills or not phrasings:
        return Results([], {})
    try:
        return ask_store(skills, lambda store: _answer(store, phrasings, limit, explain), cached)
    except sqlite3.Error as error:
        raise Failure(f"Search needs SQLite 3.27 or later with FTS5 ({error}). Use list.") from None


def _answer(store: Store, phrasings: list[list[str]], limit: int, explain: bool) -> Results:
    corrections = _corrections(store, phrasings)
    rankings = []
    for words in phrasings:
        rankings.append(Ranking(store, [corrections.get(word, word) for word in words]))
    scores = _fuse(rankings)
    name_asked_for = "-".join(corrections.get(word, word) for word in phrasings[0])

    def order(number: int) -> tuple[bool, float, str, str]:
        skill = store.skills[number]
        return skill.folder_name.lower() != name_asked_for, -scores[number], skill.name, skill.path

    hits = []
    for number in sorted(scores, key=order)[:limit]:
        skill = store.skills[number]
        weak = sum(ranking.is_weak(number) for ranking in rankings) > len(rankings) / 2
        matched = _matched(rankings, number) if explain else {}
        hits.append(Hit(skill, weak, matched, _best_section(store, skill, matched)))
    return Results(hits, corrections)


def _corrections(store: Store, phrasings: list[list[str]]) -> dict[str, str]:
    """For words that no skill holds, the nearest word that skills describe themselves with."""
    unknown = []
    for word in list(dict.fromkeys(chain(*phrasings)))[:MAX_CHECKED]:
        is_plain = 3 < len(word) < 30 and word.isalpha() and word not in STOP_WORDS
        if is_plain and not store.count(word):
            unknown.append(word)
    if not unknown:
        return {}
    heads = " ".join(fold(" ".join(head_of(skill))) for skill in store.skills.values())
    return {word: meant for word in unknown[:MAX_CORRECTED] if (meant := word_meant(word, heads))}


def _fuse(rankings: list[Ranking]) -> dict[int, float]:
    """Add up the phrasings' scores. Each gives its best skill 1, so two outvote a wrong third.

    Squaring keeps the many loose matches of a wrong guess from adding up.
    """
    fused: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        scores = ranking.scores()
        best = max(scores.values(), default=1)
        for number, score in scores.items():
            fused[number] += (score / best) ** 2
    return fused


def _matched(rankings: list[Ranking], number: int) -> dict[str, list[str]]:
    """Each word that the skill holds, under the first part that holds it."""
    found = ChainMap(*(ranking.found for ranking in rankings))
    matched = defaultdict(list)
    for word in sorted(found):
        if number not in found[word]:
            continue
        in_name, in_description, _, _ = found[word][number]
        if in_name:
            matched["name"].append(word)
        elif in_description:
            matched["description"].append(word)
        else:
            matched["body"].append(word)
    return dict(matched)


def _best_section(store: Store, skill: Skill, matched: dict[str, list[str]]) -> str:
    """The heading that has the most of the words, then the shortest text that has the most.

    Words of the skill's name say nothing of where to look, and nor does a title over the whole.
    """
    words = matched.get("description", []) + matched.get("body", [])
    if not words:
        return ""
    asked = store.stems(" ".join(words))
    body = (body_of(skill) or "").strip()
    best, best_rank = "", (0, 1, -len(body))
    for section in sections(body)[:MAX_SECTIONS]:
        text = body[section.start : section.end]
        in_title = len(asked & store.stems(fold(section.title)))
        in_text = len(asked & store.stems(fold(text)))
        rank = (in_title, in_text, -len(text))
        if rank > best_rank and text != body:
            best, best_rank = section.title, rank
    return clip(one_line(best), MAX_HEADING_BYTES)
