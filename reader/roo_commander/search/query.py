"""The best skills for a keyword, a sentence or an error message, and why each matched."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..discovery.scan import Progress
from ..project import Project
from ..skills.model import Skill
from ..support import cache
from ..support.errors import Failure, UsageError
from .ranking import Ranking
from .store import ABOUT, BODY, NAME, PART_BITS, PART_MASK, FullText, open_index, uncached
from .tokens import STOP_WORDS, split

MAX_QUERY = 50_000  # characters, all phrasings together
MAX_ALSO = 8
MAX_CORRECTIONS = 8
WEAK_SHARE = 0.45


class Hit(NamedTuple):
    skill: Skill
    matched: dict[str, list[str]]  # query words by where they were found: name, description, body
    section: str
    weak: bool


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
    project: Project,
    skills: list[Skill],
    query: str,
    also: Sequence[str] = (),
    limit: int = 5,
    progress: Progress | None = None,
) -> Results:
    check(query, also)
    words = [words for words in map(split, [query, *also]) if words]
    if not skills or not words:
        return Results([], {})
    path = cache.path_for("search", (project.root, project.sources))
    try:
        try:
            return _answer(open_index(path, skills, progress), words, limit)
        except sqlite3.DatabaseError:
            cache.store(path, {})  # Whatever is wrong with it, the next run starts afresh.
            return _answer(uncached(skills, progress), words, limit)
    except sqlite3.Error as error:
        raise Failure(f"Search needs SQLite 3.27 or later with FTS5 ({error}). Use list.") from None


def _answer(index: FullText, phrasings: list[list[str]], limit: int) -> Results:
    try:
        corrections = _corrections(index, [word for words in phrasings for word in words])
        phrasings = [[corrections.get(word, word) for word in words] for words in phrasings]
        rankings = [Ranking(index, words) for words in phrasings]
        shares = [_shares(ranking.scores) for ranking in rankings]
        scores = {n: sum(share.get(n, 0) for share in shares) for n in set().union(*shares)}
        name = "-".join(phrasings[0])

        def order(number: int) -> tuple[bool, float, str]:
            skill = index.skills[number]
            return skill.folder_name.lower() != name, -scores[number], skill.name

        hits = []
        for number in sorted(scores, key=order)[:limit]:
            closest = max(range(len(shares)), key=lambda at: shares[at].get(number, 0))
            hits += _explain(rankings[closest], [number])
        return Results(hits, corrections)
    finally:
        index.db.close()


def _shares(scores: dict[int, float]) -> dict[int, float]:
    best = max(scores.values(), default=1)
    return {number: score / best for number, score in scores.items()}


def _corrections(index: FullText, words: list[str]) -> dict[str, str]:
    """For words that no skill holds, the nearest word that skills describe themselves with."""
    plain = (
        w for w in dict.fromkeys(words) if 3 < len(w) < 30 and w.isalpha() and w not in STOP_WORDS
    )
    unknown = [word for word in list(plain)[:100] if not index.holds(word)][:MAX_CORRECTIONS]
    if not unknown:
        return {}
    from difflib import SequenceMatcher

    vocabulary = Counter(index.vocabulary())
    corrections = {}
    for word in unknown:
        matcher = SequenceMatcher(b=word)
        near = []
        for other in [other for other in vocabulary if other[0] == word[0]]:
            matcher.set_seq1(other)
            if other.startswith(word):  # only begun
                near.append((0.81, vocabulary[other], other))
            elif matcher.real_quick_ratio() > 0.8 and (same := matcher.quick_ratio()) > 0.8:
                swapped = same == 1 and sum(a != b for a, b in zip(word, other)) == 2
                near.append((0.9 if swapped else matcher.ratio(), vocabulary[other], other))
        if near and max(near)[0] > 0.8:
            corrections[word] = max(near)[2]
    return corrections


def _explain(ranking: Ranking, best: list[int]) -> list[Hit]:
    rarest = sorted(ranking.rarity, key=lambda word: -ranking.rarity[word])
    where: dict[int, dict[str, int]] = {number: {} for number in best}
    words_in: Counter[int] = Counter()
    for word in rarest:
        for row in {row for row, _ in ranking.rows[word] if row >> PART_BITS in where}:
            found = where[row >> PART_BITS]
            found[word] = min(found.get(word, BODY), row & PART_MASK)
            words_in[row] += 1
    # A long query is mostly incidental detail, so less of it needs to be found.
    enough = WEAK_SHARE * sum(ranking.rarity.values()) * min(1, 10 / len(rarest)) ** 0.3
    hits = []
    for number, found in where.items():
        places = {"name": NAME, "description": ABOUT, "body": BODY}
        matched = {
            at: [word for word in found if found[word] == part] for at, part in places.items()
        }
        matched = {at: words for at, words in matched.items() if words}
        row = ranking.best_section.get(number, 0)
        section = (
            ranking.index.title(row) if row and ("body" in matched or words_in[row] > 1) else ""
        )
        weak = sum(ranking.rarity[word] for word in found) < enough
        hits.append(Hit(ranking.index.skills[number], matched, section, weak))
    return hits
