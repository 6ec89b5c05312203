"""Correct a query's typing mistakes, and complete words that were only begun."""

from __future__ import annotations

from collections import Counter

from ..support.text import common_start
from .database import WordIndex
from .tokens import STOP_WORDS

MAX_CHECKED, MAX_CORRECTED = 100, 8
# The shortest word in which two swapped letters, a missing or extra one, or a wrong one is mended.
SHORTEST_SWAPPED, SHORTEST_GAP, SHORTEST_WRONG = 5, 5, 8
SHORTEST_MISSPELT = 9  # from this length, a word may be wrong in more than one letter


def corrections(index: WordIndex, words: list[str]) -> dict[str, str]:
    """For words that no skill holds, the nearest word that skills describe themselves with."""
    plain = [
        word
        for word in dict.fromkeys(words)
        if 3 < len(word) < 30 and word.isalpha() and word not in STOP_WORDS
    ]
    unknown = [word for word in plain[:MAX_CHECKED] if not index.holds(word)][:MAX_CORRECTED]
    if not unknown:
        return {}
    vocabulary = Counter(index.vocabulary())
    return {word: nearest for word in unknown if (nearest := _nearest(word, vocabulary))}


def _nearest(word: str, vocabulary: Counter[str]) -> str:
    """Prefer correcting a typo to completing the word. Among equals, take the most used word."""
    alike = [other for other in vocabulary if other[0] == word[0]]
    slips = [other for other in alike if _is_slip(word, other)]
    begun = [other for other in alike if other.startswith(word)]
    if len(word) >= SHORTEST_MISSPELT and not (slips or begun):
        from difflib import get_close_matches

        slips = get_close_matches(word, [o for o in alike if not word.startswith(o)], 1, 0.81)
    return max(slips or begun, key=lambda other: (vocabulary[other], other), default="")


def _is_slip(word: str, meant: str) -> bool:
    """Whether they differ by one letter, or two swapped, in a word long enough to be sure of it.

    There is no dictionary here, and a short word is often one letter away from another real one.
    """
    start = common_start(word, meant)
    end = common_start(word[start:][::-1], meant[start:][::-1])
    typed, right = word[start : len(word) - end], meant[start : len(meant) - end]
    if len(typed) == 2 and typed == right[::-1]:
        return len(word) >= SHORTEST_SWAPPED
    if len(typed + right) == 1:
        # One more letter at the end often makes another word, as in "plane" and "planet".
        is_sure = end > 0 or typed + right == word[start - 1] or len(word) >= SHORTEST_WRONG
        return is_sure and min(len(word), len(meant)) >= SHORTEST_GAP
    return len(typed) == len(right) == 1 and len(word) >= SHORTEST_WRONG
