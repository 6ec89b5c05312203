"""Choose the section of a skill that answers the query.

Which skill it is has been settled, so a word counts by how well it tells this skill's sections
apart. The product's name, which is all over them, hardly does.
"""

from __future__ import annotations

from ..support.text import clip, one_line
from .evidence import Found
from .index import BODY, NAME, Index
from .ranking import bm25, rarity
from .tokens import prepare

IN_HEADING = 3.0  # at most, beside about 1 for a word in the text
IN_NAME = 0.3  # what is left of a word's weight if the skill is named after it
MAX_TITLE_BYTES = 200


def best_section(index: Index, skill: int, found: Found) -> str:
    """Its heading, or nothing if the query is about the skill as a whole."""
    if all(NAME in parts for parts in found.values()):
        return ""
    lines = [line.strip() for line in index.headings(skill)]
    titles = [clip(one_line(line.lstrip("#")), MAX_TITLE_BYTES) for line in lines]
    scores = _scores(index, skill, found, titles)
    best = scores.index(max(scores))
    is_title_of_all = [line for line in lines if line.startswith("# ")] == [lines[best]]
    return "" if is_title_of_all and best == 1 else titles[best]


def _scores(index: Index, skill: int, found: Found, titles: list[str]) -> list[float]:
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
