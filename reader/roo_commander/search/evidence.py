"""Why a skill matched: which words it holds, in which section, and whether the match is weak."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from ..support.text import clip, one_line
from .database import ABOUT, BODY, NAME, PART_BITS, PART_MASK, WordIndex
from .ranking import RARITY_POWER, Ranking, bm25, rarity
from .tokens import is_unspaced, prepare

WEAK_SHARE = 0.5
ENOUGH_IN_HEAD = 2  # words of one phrasing in a skill's name, description or keywords

Found = dict[str, dict[int, int]]  # for each word that a skill holds: how many times, by part

IN_HEADING = 3.0  # the most that a word scores in a heading; in the text it scores about 1
IN_NAME = 0.3  # what is left of a word's weight if the skill is named after it
MAX_TITLE_BYTES = 200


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
        # Chinese and its like are split into pairs of characters. A missing pair that overlaps a
        # found one is usually the end of one word and the start of the next, so it does not count.
        if (word in found or characters.isdisjoint(word)) and not _is_japanese_grammar(word)
    }
    if not weights:
        return float(any(word in found for word in ranking.rarity))
    # A long query is mostly incidental detail, so less of it needs to be found.
    expected = sum(weights.values()) * min(1, 10 / len(weights)) ** 0.3
    return float(sum(weight for word, weight in weights.items() if word in found) / expected)


def _is_japanese_grammar(word: str) -> bool:
    return all("ぁ" <= character <= "ゖ" for character in word)  # hiragana


def best_section(index: WordIndex, skill: int, found: Found) -> str:
    """The heading of the best section, or nothing if the query is about the skill as a whole."""
    if all(NAME in parts for parts in found.values()):
        return ""
    lines = [line.strip() for line in index.headings(skill)]
    titles = [clip(one_line(line.lstrip("#")), MAX_TITLE_BYTES) for line in lines]
    scores = _scores(index, skill, found, titles)
    best = scores.index(max(scores))
    is_title_of_all = [line for line in lines if line.startswith("# ")] == [lines[best]]
    return "" if is_title_of_all and best == 1 else titles[best]


def _scores(index: WordIndex, skill: int, found: Found, titles: list[str]) -> list[float]:
    sizes = index.sizes[skill][BODY:]
    mean_size = sum(sizes) / len(sizes)
    word_stems = [set(stems) for stems in index.stems(list(found))]
    title_stems = [set(stems) for stems in index.stems([prepare(title) for title in titles])]
    asked = set().union(*word_stems)
    scores = [0.0] * len(titles)
    for parts, stems in zip(found.values(), word_stems):
        holders = {part - BODY: times for part, times in parts.items() if part >= BODY}
        weight = rarity(len(holders), len(titles)) * (IN_NAME if NAME in parts else 1)
        for section, times in holders.items():
            score = bm25(times, sizes[section] / mean_size, 0.5)
            title = title_stems[section]
            if stems & title:  # A heading with few other words is more surely about these.
                score += IN_HEADING * (len(asked & title) / len(title)) ** 0.5
            scores[section] += weight * score
    return scores
