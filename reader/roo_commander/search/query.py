"""The best skills for a keyword, a sentence or an error message, and why each matched."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..skill.model import Skill
from ..support import cache
from ..support.errors import Failure, UsageError
from . import typos
from .database import BODY, IN_MEMORY, WordIndex, ask_index
from .evidence import Found, best_section, is_weak, words_found
from .ranking import Lengths, Ranking, own_that_fit, own_to_put_first
from .tokens import split

MAX_QUERY = 50_000  # characters, all phrasings together
MAX_ALSO = 8

_PART_NAMES = ("name", "description", "body")  # NAME, ABOUT and BODY


class Hit(NamedTuple):
    skill: Skill
    matched: dict[str, list[str]]  # query words by where they were found: name, description, body
    section: str
    weak: bool
    own: bool  # it is the user's own and fits, so it stands above the others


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
    phrasings = list(dict.fromkeys(tuple(words) for words in map(split, [query, *also]) if words))
    if not skills or not phrasings:
        return Results([], {})
    path = cache.path_for("search") if cached else IN_MEMORY
    try:
        return ask_index(path, skills, lambda index: _answer(index, phrasings, limit, explain))
    except sqlite3.Error as error:
        raise Failure(f"Search needs SQLite 3.27 or later with FTS5 ({error}). Use list.") from None


def _answer(
    index: WordIndex, phrasings: list[tuple[str, ...]], limit: int, sections: bool
) -> Results:
    corrections = typos.corrections(index, [word for words in phrasings for word in words])
    corrected = [[corrections.get(word, word) for word in words] for words in phrasings]
    lengths = Lengths(index)
    rankings = [Ranking(index, lengths, words) for words in corrected]
    scores = _fuse(rankings)
    name_asked_for = "-".join(corrected[0])

    def order(number: int) -> tuple[bool, float, str]:
        skill = index.skills[number]
        return skill.folder_name.lower() != name_asked_for, -scores[number], skill.name

    ranked = sorted(scores, key=order)
    fitting = own_that_fit(index, rankings)
    own = own_to_put_first(index, ranked, fitting)
    best = words_found(rankings, list(dict.fromkeys([*own, *ranked]))[:limit])
    hits = [
        Hit(
            index.skills[number],
            _by_part(found),
            best_section(index, number, found) if sections else "",
            number not in fitting and is_weak(rankings, found),
            number in own,
        )
        for number, found in best.items()
    ]
    return Results(hits, corrections)


def _fuse(rankings: list[Ranking]) -> dict[int, float]:
    """Add up the phrasings' scores. Each gives its best skill 1, so two outvote a wrong third.

    Squaring keeps the many loose matches of a wrong guess from adding up.
    """
    fused: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        best = max(ranking.scores.values(), default=1)
        for number, score in ranking.scores.items():
            fused[number] += (score / best) ** 2
    return fused


def _by_part(found: Found) -> dict[str, list[str]]:
    """Each word under the first part that holds it."""
    first = {word: _PART_NAMES[min(*parts, BODY)] for word, parts in found.items()}
    matched = {name: [word for word in first if first[word] == name] for name in _PART_NAMES}
    return {name: words for name, words in matched.items() if words}
