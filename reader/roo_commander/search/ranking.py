"""Score the skills against one phrasing of a query.

Each word, synonym and pair of neighbouring words is scored by BM25 twice: in a skill's head (its
name, description and keywords), and in its whole text. `Ranking.scores` has the rule that adds the
two. Measure any change with benchmarks/quality.py.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from math import log

from .store import Counts, Store
from .words import GENERAL_WORDS, STOP_WORDS, as_spelt, synonyms

MAX_WORDS = 150

# What each kind of evidence is worth.
WORD_IN_HEAD, WORD_IN_TEXT = 2.1, 1.8
AS_SPELT_IN_HEAD = 0.6  # more, if the head has the word itself and not only its stem
PHRASE_IN_HEAD, PHRASE_IN_TEXT = 0.55, 1.2
SYNONYM, PAIR, NEAR = 0.7, 0.6, 0.5  # the kinds of phrase
COMMON = 0.6  # what is left of a general word, or of a pair with a stop word
NAME_COUNTS, OPENING_COUNTS = 3, 3  # a word there counts as this many elsewhere
LENGTH_MATTERS = 0.4  # BM25's b for the whole text; for the head it is 1
SATURATION = 1.2  # BM25's k1
RARITY_POWER = 0.6  # damps a word's rarity, as the rarest word of a sentence is often incidental

SHORT_LIFT, SHORT_CHARACTERS = 2.5, 1000  # a body of that size gets half of the lift
OWN_LIFT = 3
GOOD_FIT = 0.3
BELOW_THE_BEST = 0.9  # how near the top a skill that fits badly may be lifted
TIE_BREAK = 0.001  # keeps the order of those that are lifted so far


class Ranking:
    def __init__(self, store: Store, words: list[str]) -> None:
        self._store = store
        self._found: dict[str, Counts] = {}  # for each word that counts, where it or its like is
        self._rarity: dict[str, float] = {}  # of each of those words
        self._head_scores: dict[int, float] = defaultdict(float)  # by skill
        self._text_scores: dict[int, float] = defaultdict(float)
        self._score_words(words)
        self._score_neighbours(words)

    def scores(self) -> dict[int, float]:
        """By skill. A short one has little text to score with, so its head counts for more.

        One that fits the phrasing counts for more again if it is the user's own. One that does not
        fit may be lifted to near the top, but never to first place.
        """
        scores = {
            number: self._head_scores[number] + in_text
            for number, in_text in self._text_scores.items()
        }
        ceiling = BELOW_THE_BEST * max(scores.values(), default=0)
        for number, fit in self._fits().items():
            plain = scores[number]
            shortness = SHORT_CHARACTERS / (SHORT_CHARACTERS + self._store.body_sizes[number])
            lifted = plain + SHORT_LIFT * shortness * self._head_scores[number]
            if fit < GOOD_FIT:
                scores[number] = max(plain, min(lifted, ceiling + lifted * TIE_BREAK))
            elif self._store.skills[number].own:
                scores[number] = OWN_LIFT * lifted
            else:
                scores[number] = lifted
        return scores

    def _fits(self) -> dict[int, float]:
        """The share of the phrasing that a skill's head holds, times the number of words held.

        A word counts by how rare it is in texts and in heads, and a general one not at all. The
        whole is never less than one very rare word, so that a common word alone fits badly.
        """
        held = defaultdict(list)
        whole = 0.0
        for word, counts in self._found.items():
            if word in GENERAL_WORDS:
                continue
            holders = [number for number, parts in counts.items() if _is_in_head(parts)]
            rarity = (self._rarity[word] + self._rarity_of(len(holders))) / 2
            whole += rarity
            for number in holders:
                held[number].append(rarity)
        whole = max(whole, self._rarity_of(1))
        return {number: len(words) * sum(words) / whole for number, words in held.items()}

    def _score_words(self, words: list[str]) -> None:
        repeats = Counter(word for word in words if word not in STOP_WORDS) or Counter(words)
        # Of a very long query, the words that it repeats and the long ones say the most.
        for word in sorted(repeats, key=lambda word: (-repeats[word], -len(word)))[:MAX_WORDS]:
            counts = self._found[word] = self._store.count(word)
            self._rarity[word] = self._rarity_of(len(counts))
            weight = (1 + log(repeats[word])) * self._rarity[word] ** RARITY_POWER
            if word in GENERAL_WORDS:
                weight *= COMMON
            self._score(counts, weight * WORD_IN_HEAD, weight * WORD_IN_TEXT)
            self._score(self._store.match(f'"{as_spelt(word)}"'), weight * AS_SPELT_IN_HEAD, 0)
            others = [f'"{other}"' for other in synonyms(word) if other not in repeats]
            if others:
                self._found[word] = self._score_phrase(" OR ".join(others), SYNONYM) | counts

    def _score_neighbours(self, words: list[str]) -> None:
        for first, second in _pairs(words):
            counted = self._found.keys() & {first, second}
            if counted:
                has_stop_word = counted != {first, second}
                self._score_phrase(f'"{first} {second}"', PAIR * COMMON if has_stop_word else PAIR)
            if first in counted:  # "sentence piece" also finds SentencePiece.
                joined = self._score_phrase(f'"{first}{second}"', PAIR)
                for word in counted:
                    self._found[word] = joined | self._found[word]
        for first, second in _pairs([word for word in words if word in self._found]):
            self._score_phrase(f'NEAR("{first}" "{second}", 8)', NEAR)

    def _score_phrase(self, expression: str, weight: float) -> Counts:
        """Score an FTS5 expression, and return where it was found."""
        counts = self._store.match(expression)
        weight *= self._rarity_of(len(counts))
        self._score(counts, weight * PHRASE_IN_HEAD, weight * PHRASE_IN_TEXT)
        return counts

    def _score(self, counts: Counts, head_weight: float, text_weight: float) -> None:
        store = self._store
        for number, (name, description, opening, rest) in counts.items():
            times = NAME_COUNTS * name + description
            if times:
                length = store.head_sizes[number] / store.mean_head_size
                self._head_scores[number] += head_weight * _bm25(times, length)
            times += OPENING_COUNTS * opening + rest
            length = 1 + LENGTH_MATTERS * (store.body_sizes[number] / store.mean_body_size - 1)
            self._text_scores[number] += text_weight * _bm25(times, length)

    def _rarity_of(self, holders: int) -> float:
        """Of something that this many skills hold."""
        return log((len(self._store.skills) + 1) / (holders + 0.5))


def _is_in_head(parts: list[int]) -> bool:
    name, description, _, _ = parts
    return name + description > 0


def _bm25(times: int, relative_length: float) -> float:
    return (1 + SATURATION) * times / (times + SATURATION * relative_length)


def _pairs(words: list[str]) -> list[tuple[str, str]]:
    return list(dict.fromkeys(zip(words, words[1:])))[:MAX_WORDS]
