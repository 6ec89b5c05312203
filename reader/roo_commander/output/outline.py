"""The short outline that ends a first page, so that a reader can tell what it has not seen."""

from __future__ import annotations

import re
from bisect import bisect_right

from ..support.markdown import plain_heading, sections
from ..support.shell import escape
from ..support.text import clip, size

OUTLINE_BYTES = 600
FILES_HEADING = "Bundled files"

_LEAD = '\nStill to come (--section "HEADING" reads one, and repeats):'
_PITFALLS = r"pitfall|issue|error|troubl|gotcha|mistake|anti.?pattern|warning|never|critical|limit"


def outline(text: str, page_starts: list[int]) -> str:
    """A line of the later headings: pitfalls and the highest ones, as far as they fit."""
    later = [s for s in sections(text) if s.start >= page_starts[1] and s.title != FILES_HEADING]
    top = min((section.level for section in later), default=0)

    def importance(level: int, title: str) -> int:
        pitfalls = level <= max(top, 2) + 1 and re.search(_PITFALLS, title, re.I)
        return 2 * level - (3 if pitfalls else 0)

    room = OUTLINE_BYTES - size(_LEAD) - len(" More with --toc.\n")
    pages: dict[int, dict[int, str]] = {}
    shown = 0
    for _, title, start, _ in sorted(later, key=lambda s: importance(s.level, s.title)):
        heading = escape(clip(plain_heading(title), 60).removesuffix("…"))
        page = bisect_right(page_starts, start)
        room -= size(f"{heading}; ") + (0 if page in pages else size(f" Page {page}:"))
        if room < 0:
            break
        pages.setdefault(page, {})[start] = heading
        shown += 1
    parts = [
        f" Page {page}: {'; '.join(heading for _, heading in sorted(headings.items()))}."
        for page, headings in sorted(pages.items())
    ]
    more = " More with --toc." if shown < len(later) else ""
    return f"{_LEAD}{''.join(parts)}{more}\n" if parts else ""
