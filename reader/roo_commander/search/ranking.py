"""Score the skills against a query, and choose which of the user's own to put first.

A phrasing is scored by word order, and by BM25 over three views of a skill: its head (name,
description and keywords), its whole body, and its best section.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from math import log

from .database import ABOUT, BODY, NAME, PART_BITS, PART_MASK, Rows, WordIndex
from .tokens import STOP_WORDS, is_unspaced, synonyms

# What each kind of evidence is worth. Measure a change with benchmarks/quality.py.
HEAD, WHOLE_BODY, BEST_SECTION = 2.5, 1.3, 0.9
PAIR, PAIR_WITH_STOP_WORD, TRIPLE, NEAR, JOINED, SYNONYM = 0.7, 0.3, 0.6, 0.4, 0.7, 1.2
NAME_COUNTS = 2  # a word of the name counts as this many of the description
OPENING, OPENING_CHARACTERS = 4, 1200  # a body says what it is about at its start
RARITY_POWER = 0.6  # damps rarity, as the rarest word of a sentence is often incidental
MAX_WORDS = 150

# When one of the user's own skills fits a query. Measure with `benchmarks/quality.py --own`.
MIN_SHARE = 0.37  # of the query, that its name and description must hold
MIN_SHARE_OF_BEST = 0.27  # of the largest share that any skill has
OTHER_PHRASING = 0.5  # the weight of an --also phrasing, where the query itself has 1

# Any request may hold these, whatever its subject.
_GENERAL = """add build change changes code create edit file files fix help make new project run set
skill task team tool update work write writing"""


class Lengths:
    """What BM25 needs to know of the skills, whatever the query."""

    def __init__(self, index: WordIndex) -> None:
        sizes = index.sizes
        heads = {skill: parts[NAME] + parts[ABOUT] for skill, parts in sizes.items()}
        bodies = {skill: sum(parts[BODY:]) for skill, parts in sizes.items()}
        self.head, self.body = _relative(heads), _relative(bodies)
        self.rows = sum(map(len, sizes.values()))
        self.mean_section = sum(bodies.values()) / (self.rows - BODY * len(sizes))
        self.opening = {}  # how much more a word counts in each row that starts in the opening
        for skill, parts in sizes.items():
            part, left = BODY, OPENING_CHARACTERS
            while part < len(parts) and left > 0:
                inside = 1 if left > parts[part] else left / (parts[part] + 1)
                self.opening[skill << PART_BITS | part] = OPENING * inside
                part, left = part + 1, left - parts[part]


class Ranking:
    def __init__(self, index: WordIndex, lengths: Lengths, words: list[str]) -> None:
        self._index, self._lengths = index, lengths
        self.scores: dict[int, float] = defaultdict(float)  # by skill id
        self.rarity: dict[str, float] = {}  # of each word that counts
        self.rows: dict[str, Rows] = {}  # where each was found
        self._sections: dict[int, float] = defaultdict(float)  # scores by row
        self._score_words(words)
        self._score_order(words)
        self._score_best_sections()

    def _score_words(self, words: list[str]) -> None:
        repeats = Counter(word for word in words if word not in STOP_WORDS) or Counter(words)
        # A lone keyword asks what a skill is about, not what it mentions.
        in_head = HEAD * (3 if len(repeats) == 1 else 1)
        # Of a very long query, the words that it repeats and the long ones say the most.
        for word in sorted(repeats, key=lambda word: (-repeats[word], -len(word)))[:MAX_WORDS]:
            # Chinese and its like are indexed as pairs of characters, so one alone is a prefix.
            is_prefix = len(word) == 1 and is_unspaced(word)
            rows = self._index.matches(f'"{word}"*') if is_prefix else self._index.counts(word)
            self.rarity[word] = self._score_word(rows, 1 + log(repeats[word]), in_head)
            if others := [f'"{other}"' for other in synonyms(word) if other not in repeats]:
                rows = self._score_expression(" OR ".join(others), SYNONYM) | rows
            self.rows[word] = rows

    def _score_order(self, words: list[str]) -> None:
        counted = self.rows.keys()

        def runs(of: list[str], length: int) -> list[tuple[str, ...]]:
            every = dict.fromkeys(zip(*(of[start:] for start in range(length))))
            useful = (run for run in every if sum(word in counted for word in run) >= length - 1)
            return list(useful)[:MAX_WORDS]

        for first, second in runs(words, 2):
            weight = PAIR if counted >= {first, second} else PAIR_WITH_STOP_WORD
            self._score_expression(f'"{first} {second}"', weight)
            # "sentence piece" also finds SentencePiece.
            if first in counted and (rows := self._score_expression(f'"{first}{second}"', JOINED)):
                for word in counted & {first, second}:
                    self.rows[word] = rows | self.rows[word]
        for triple in runs(words, 3):
            self._score_expression(f'"{" ".join(triple)}"', TRIPLE)
        for first, second in runs([word for word in words if word in counted], 2):
            self._score_expression(f'NEAR("{first}" "{second}", 8)', NEAR)

    def _score_best_sections(self) -> None:
        best: dict[int, float] = defaultdict(float)
        for row, score in self._sections.items():
            if score > best[row >> PART_BITS]:
                best[row >> PART_BITS] = score
        for skill, score in best.items():
            self.scores[skill] += BEST_SECTION * score

    def _score_word(self, rows: Rows, weight: float, in_head: float) -> float:
        """Returns the word's rarity."""
        lengths, sizes = self._lengths, self._index.sizes
        head: dict[int, int] = defaultdict(int)
        body: dict[int, float] = defaultdict(int)
        in_section = weight * rarity(len(rows), lengths.rows)
        for row, times in rows.items():
            skill, part = row >> PART_BITS, row & PART_MASK
            if part < BODY:
                head[skill] += times * (NAME_COUNTS if part == NAME else 1)
            else:
                body[skill] += times * (1 + lengths.opening.get(row, 0))
                length = sizes[skill][part] / lengths.mean_section
                self._sections[row] += in_section * bm25(times, length, 0.75)
        how_rare = rarity(len(head.keys() | body.keys()), len(sizes))
        weight *= how_rare**RARITY_POWER
        for skill, number in head.items():
            self.scores[skill] += in_head * weight * bm25(number, lengths.head[skill], 0.6)
        for skill, amount in body.items():
            self.scores[skill] += WHOLE_BODY * weight * bm25(amount, lengths.body[skill], 0.95, 2)
        return how_rare

    def _score_expression(self, expression: str, weight: float) -> Rows:
        """Score an FTS5 expression by the parts that match it, and return those."""
        rows = self._index.matches(expression)
        found: dict[int, int] = defaultdict(int)
        for row in rows:
            found[row >> PART_BITS] += 3 if row & PART_MASK < BODY else 1
        weight *= rarity(len(found), len(self._index.skills))
        for skill, times in found.items():
            self.scores[skill] += weight * bm25(times, self._lengths.body[skill], 0.5)
        return rows


def rarity(holders: int, among: int) -> float:
    return log(1 + (among - holders + 0.5) / (holders + 0.5))


def bm25(times: float, relative_length: float, b: float, k1: float = 1.2) -> float:
    return times * (k1 + 1) / (times + k1 * (1 - b + b * relative_length))


def _relative(lengths: dict[int, int]) -> dict[int, float]:
    mean = sum(lengths.values()) / len(lengths) or 1
    return {skill: length / mean for skill, length in lengths.items()}


def own_that_fit(index: WordIndex, rankings: list[Ranking]) -> set[int]:
    """The user's own skills whose name and description hold enough of the query.

    Their scores are not used, because a short skill cannot match the score of a long one on the
    same subject.
    """
    own = {number for number, skill in index.skills.items() if skill.own}
    shares: dict[int, float] = defaultdict(float)
    for position, ranking in enumerate(rankings if 0 < len(own) < len(index.skills) else []):
        for skill, share in _shares(index, ranking).items():
            shares[skill] += share * (OTHER_PHRASING if position else 1)
    enough = max(MIN_SHARE, MIN_SHARE_OF_BEST * max(shares.values(), default=0))
    return {skill for skill in own if shares[skill] >= enough}


def own_to_put_first(index: WordIndex, ranked: list[int], fit: set[int]) -> list[int]:
    """The own skills that fit, that outrank one that fits, or that are at the top anyway."""
    own = [number for number in ranked if index.skills[number].own]
    places = [place for place, number in enumerate(own) if number in fit or number == ranked[place]]
    return own[: max(places, default=-1) + 1]


def _shares(index: WordIndex, ranking: Ranking) -> dict[int, float]:
    """For each skill, how much of this phrasing its name and description hold."""
    held: dict[int, float] = defaultdict(float)
    weights = []
    for word in sorted(ranking.rows.keys() - set(_GENERAL.split())):
        holders = {row >> PART_BITS for row in ranking.rows[word] if row & PART_MASK < BODY}
        in_descriptions = rarity(max(len(holders), 1), len(index.skills))
        weights.append(((in_descriptions + ranking.rarity[word]) / 2) ** 2)
        for skill in holders:
            held[skill] += weights[-1]
    # A long query is mostly incidental detail, so less of it needs to be held. The constant part
    # keeps a phrasing of one common word from counting in full.
    whole = sum(weights) / max(len(weights), 1) ** 0.5 + (0.3 * rarity(1, len(index.skills))) ** 2
    return {skill: weight / whole for skill, weight in held.items()}
