"""The best skills for a keyword, a sentence or an error message.

`words` says what counts as one word, `store` finds the words, and `ranking` scores the skills.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ..skill import Skill
from ..support.errors import Failure, UsageError
from .ranking import Ranking
from .store import Store, ask_store, head_of
from .words import STOP_WORDS, fold, split, word_meant

MAX_QUERY = 50_000  # characters, all phrasings together
MAX_ALSO = 8
MAX_CHECKED, MAX_CORRECTED = 100, 8  # words that are checked for typing mistakes, and mended


class Results(NamedTuple):
    hits: list[Skill]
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
    cached: bool = True,
) -> Results:
    """`also` holds other phrasings of the query. Without `cached`, nothing is kept on disk."""
    check(query, also)
    phrasings = []
    for words in map(split, [query, *also]):
        if words and words not in phrasings:
            phrasings.append(words)
    if not skills or not phrasings:
        return Results([], {})
    try:
        return ask_store(skills, lambda store: _answer(store, phrasings, limit), cached)
    except sqlite3.Error as error:
        raise Failure(f"Search needs SQLite 3.27 or later with FTS5 ({error}). Use list.") from None


def _answer(store: Store, phrasings: list[list[str]], limit: int) -> Results:
    corrections = _corrections(store, phrasings)
    rankings = []
    for words in phrasings:
        rankings.append(Ranking(store, [corrections.get(word, word) for word in words]))
    scores = _fuse(rankings)
    name_asked_for = "-".join(corrections.get(word, word) for word in phrasings[0])

    def order(number: int) -> tuple[bool, float, str, str]:
        skill = store.skills[number]
        return skill.folder_name.lower() != name_asked_for, -scores[number], skill.name, skill.path

    hits = [store.skills[number] for number in sorted(scores, key=order)[:limit]]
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
