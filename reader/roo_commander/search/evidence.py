"""Why a skill matched: which words it holds and where, and whether that is little to go on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from .index import ABOUT, PART_BITS, PART_MASK
from .ranking import RARITY_POWER, Ranking
from .tokens import is_unspaced

WEAK_SHARE = 0.5
ENOUGH_IN_HEAD = 2  # words of one phrasing in a skill's name, description or keywords

Found = dict[str, dict[int, int]]  # for each word that a skill holds: how many times, by part


def words_found(rankings: list[Ranking], skills: Collection[int]) -> dict[int, Found]:
    """By skill id, with the rarest words first."""
    rarity = {word: value for ranking in rankings for word, value in ranking.rarity.items()}
    rows = {word: value for ranking in rankings for word, value in ranking.rows.items()}
    found: dict[int, Found] = {skill: defaultdict(dict) for skill in skills}
    for word in sorted(rarity, key=rarity.__getitem__, reverse=True):
        for row, times in rows[word].items():
            if row >> PART_BITS in found:
                found[row >> PART_BITS][word][row & PART_MASK] = times
    return {skill: dict(words) for skill, words in found.items()}


def is_weak(rankings: list[Ranking], found: Found) -> bool:
    """Whether the skill neither describes itself in the query's words nor holds most of them."""
    in_head = {word for word, parts in found.items() if min(parts) <= ABOUT}
    if any(len(in_head & ranking.rarity.keys()) >= ENOUGH_IN_HEAD for ranking in rankings):
        return False
    return sum(_share(ranking, found) for ranking in rankings) / len(rankings) < WEAK_SHARE


def _share(ranking: Ranking, found: Found) -> float:
    """How much of a phrasing was found, its rare words counting for more."""
    characters = {c for word in found if is_unspaced(word[0]) for c in word}
    weights = {
        word: rarity**RARITY_POWER
        for word, rarity in ranking.rarity.items()
        # A missing pair that overlaps a found one mostly straddles two words, and is none itself.
        if (word in found or characters.isdisjoint(word)) and not _is_japanese_grammar(word)
    }
    if not weights:
        return float(any(word in found for word in ranking.rarity))
    # A long query is mostly incidental detail, so less of it needs to be found.
    expected = sum(weights.values()) * min(1, 10 / len(weights)) ** 0.3
    return float(sum(weight for word, weight in weights.items() if word in found) / expected)


def _is_japanese_grammar(word: str) -> bool:
    return all("ぁ" <= character <= "ゖ" for character in word)  # hiragana
