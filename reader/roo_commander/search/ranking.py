"""Score skills against a query's words: BM25 over three views of a skill, plus word order.

The views are what the skill says about itself, its whole body, and its best single section.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from math import log

from .store import ABOUT, BODY, NAME, PART_BITS, PART_MASK, FullText
from .tokens import STOP_WORDS, is_cjk, synonyms

# What each kind of evidence is worth. Measure a change with benchmarks/quality.py.
HEAD, WHOLE, SECTION = 2.5, 1.3, 0.9
PAIR, PLAIN_PAIR, TRIPLE, NEAR, JOINED, SYNONYM = 0.7, 0.3, 0.6, 0.4, 0.7, 1.2
NAME_COUNTS = 2  # a word of the name counts as this many of the description
OPENING, OPENING_CHARACTERS = 4, 1200  # a body says what it is about at its start
MAX_TERMS = 150

Rows = list[tuple[int, int]]


class Ranking:
    def __init__(self, index: FullText, words: list[str]) -> None:
        self.index = index
        self.scores: dict[int, float] = defaultdict(float)  # by skill id
        self.rarity: dict[str, float] = {}  # of each word that counts
        self.rows: dict[str, Rows] = {}  # where each was found
        self.best_section: dict[int, int] = {}
        self._sections: dict[int, float] = defaultdict(float)
        self._measure()
        self._score_words(words)
        self._score_order(words)
        best: dict[int, float] = defaultdict(float)
        for row, score in self._sections.items():
            if score > best[row >> PART_BITS]:
                best[row >> PART_BITS], self.best_section[row >> PART_BITS] = score, row
        for skill, score in best.items():
            self.scores[skill] += SECTION * score

    def _measure(self) -> None:
        sizes = self.index.sizes
        self._head = {skill: parts[NAME] + parts[ABOUT] for skill, parts in sizes.items()}
        self._body = {skill: sum(parts[BODY:]) + 1 for skill, parts in sizes.items()}
        self._parts = sum(map(len, sizes.values()))
        self._mean_head = sum(self._head.values()) / len(sizes) or 1
        self._mean_body = sum(self._body.values()) / len(sizes)
        self._mean_section = sum(self._body.values()) / (self._parts - BODY * len(sizes))
        self._opening = {}  # how much more a word counts in each row that starts in the opening
        for skill, parts in sizes.items():
            part, left = BODY, OPENING_CHARACTERS
            while part < len(parts) and left > 0:
                inside = 1 if left > parts[part] else left / (parts[part] + 1)
                self._opening[skill << PART_BITS | part] = OPENING * inside
                part, left = part + 1, left - parts[part]

    def _score_words(self, words: list[str]) -> None:
        repeats = Counter(word for word in words if word not in STOP_WORDS) or Counter(words)
        # A lone keyword asks what a skill is about, not what it mentions.
        in_head = HEAD * (3 if len(repeats) == 1 else 1)
        # Of a very long query, the words that it repeats and the long ones say the most.
        for word in sorted(repeats, key=lambda word: (-repeats[word], -len(word)))[:MAX_TERMS]:
            lone = len(word) == 1 and is_cjk(word)
            rows = self.index.matches(f'"{word}"*') if lone else self.index.counts(word)
            self.rarity[word] = self._add_word(rows, 1 + log(repeats[word]), in_head)
            others = [f'"{other}"' for other in synonyms(word) if other not in repeats]
            self.rows[word] = rows + (self._add(" OR ".join(others), SYNONYM) if others else [])

    def _score_order(self, words: list[str]) -> None:
        terms = self.rows.keys()

        def runs(of: list[str], length: int) -> list[tuple[str, ...]]:
            every = dict.fromkeys(zip(*(of[start:] for start in range(length))))
            telling = (run for run in every if sum(word in terms for word in run) >= length - 1)
            return list(telling)[:MAX_TERMS]

        for first, second in runs(words, 2):
            self._add(f'"{first} {second}"', PAIR if terms >= {first, second} else PLAIN_PAIR)
            if first in terms:  # "sentence piece" also finds SentencePiece
                joined = self._add(f'"{first}{second}"', JOINED)
                for word in terms & {first, second}:
                    self.rows[word] += joined
        for triple in runs(words, 3):
            self._add(f'"{" ".join(triple)}"', TRIPLE)
        for first, second in runs([word for word in words if word in terms], 2):
            self._add(f'NEAR("{first}" "{second}", 8)', NEAR)

    def _add_word(self, rows: Rows, weight: float, in_head: float) -> float:
        head: dict[int, int] = defaultdict(int)
        body: dict[int, float] = defaultdict(int)
        in_section = weight * _rarity(len(rows), self._parts)
        sizes, opening, sections = self.index.sizes, self._opening, self._sections
        top, slope = 2.2 * in_section, 0.9 / self._mean_section  # _bm25 with b = 0.75, inlined
        for row, times in rows:
            skill, part = row >> PART_BITS, row & PART_MASK
            if part < BODY:
                head[skill] += times * (NAME_COUNTS if part == NAME else 1)
            else:
                body[skill] += times * (1 + opening.get(row, 0))
                sections[row] += top * times / (times + 0.3 + slope * sizes[skill][part])
        rarity = _rarity(len(head.keys() | body.keys()), len(sizes))
        weight *= rarity**0.6  # damped, as the rarest word of a sentence is often incidental
        for skill, number in head.items():
            length = self._head[skill] / self._mean_head
            self.scores[skill] += in_head * weight * _bm25(number, length, 0.6)
        for skill, amount in body.items():
            length = self._body[skill] / self._mean_body
            self.scores[skill] += WHOLE * weight * _bm25(amount, length, 0.95, k1=2)
        return rarity

    def _add(self, expression: str, weight: float) -> Rows:
        """Score an FTS5 expression by the parts that match it."""
        rows = self.index.matches(expression)
        found: dict[int, int] = defaultdict(int)
        for row, _ in rows:
            found[row >> PART_BITS] += 3 if row & PART_MASK < BODY else 1
        weight *= _rarity(len(found), len(self._body))
        for skill, times in found.items():
            self.scores[skill] += weight * _bm25(times, self._body[skill] / self._mean_body, 0.5)
        return rows


def _rarity(holders: int, among: int) -> float:
    return log(1 + (among - holders + 0.5) / (holders + 0.5))


def _bm25(times: float, relative_length: float, b: float, k1: float = 1.2) -> float:
    return times * (k1 + 1) / (times + k1 * (1 - b + b * relative_length))
