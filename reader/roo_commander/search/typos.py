"""Correct a query's typing mistakes, and complete words that were only begun."""

from __future__ import annotations

from collections import Counter

from .index import Index
from .tokens import STOP_WORDS

MAX_CHECKED, MAX_CORRECTED = 100, 8
# Likeness runs from 0 to 1. The fixed two let a close typing mistake beat a completion.
TOO_UNLIKE, BEGUN, TWO_LETTERS_SWAPPED = 0.8, 0.81, 0.9


def corrections(index: Index, words: list[str]) -> dict[str, str]:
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
    """The most alike of those with the same first letter; among equals, the most used."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(b=word)
    candidates = []
    for other in [other for other in vocabulary if other[0] == word[0]]:
        matcher.set_seq1(other)
        if other.startswith(word):
            likeness = BEGUN
        elif matcher.real_quick_ratio() <= TOO_UNLIKE or matcher.quick_ratio() <= TOO_UNLIKE:
            continue
        elif sorted(word) == sorted(other) and sum(a != b for a, b in zip(word, other)) == 2:
            likeness = TWO_LETTERS_SWAPPED
        else:
            likeness = matcher.ratio()
        if likeness > TOO_UNLIKE:
            candidates.append((likeness, vocabulary[other], other))
    return max(candidates)[2] if candidates else ""
