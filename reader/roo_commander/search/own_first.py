"""Which of the user's own skills fit a query, and so stand above the others.

A short skill cannot match the score of a long one on its subject. So an own skill is judged by how
much of the query its name and description hold, the rare words counting for most.
"""

from __future__ import annotations

from collections import defaultdict

from .index import BODY, PART_BITS, PART_MASK, Index
from .ranking import Ranking, rarity

# Measure a change to these with `benchmarks/quality.py --own`.
ENOUGH = 0.37  # of the query
OF_THE_BEST = 0.27  # of what the best-described skill holds, own or not
OTHER_PHRASING = 0.5  # what one counts for, beside the query itself

# Any request may hold these, whatever its subject.
_GENERAL = """add build change changes code create edit file files fix help make new project run set
skill task team tool update work write writing"""


def fitting(index: Index, rankings: list[Ranking]) -> set[int]:
    own = {number for number, skill in index.skills.items() if skill.own}
    shares: dict[int, float] = defaultdict(float)
    for position, ranking in enumerate(rankings if 0 < len(own) < len(index.skills) else []):
        for skill, share in _shares(index, ranking).items():
            shares[skill] += share * (OTHER_PHRASING if position else 1)
    enough = max(ENOUGH, OF_THE_BEST * max(shares.values(), default=0))
    return {skill for skill in own if shares[skill] >= enough}


def leading(index: Index, ranked: list[int], fit: set[int]) -> list[int]:
    """The own skills that come first: those that fit, outrank one that does, or lead anyway."""
    own = [number for number in ranked if index.skills[number].own]
    places = [place for place, number in enumerate(own) if number in fit or number == ranked[place]]
    return own[: max(places, default=-1) + 1]


def _shares(index: Index, ranking: Ranking) -> dict[int, float]:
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
