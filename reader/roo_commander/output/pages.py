"""Cut text into pages that a host passes on whole: at headings, else lines, else within a line."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from ..support.errors import Failure
from ..support.markdown import fence_marker, plain_heading, scan, sections
from ..support.text import clip, count, encode, size

MAX_LINES = 490
STDERR_LINES = 2
FOOTER_LINES = 8  # counting the outline, and the lines that close and reopen a code fence
FENCE_BYTES = 80  # the longest fence line that is repeated on the next page
FOOTER_BYTES = 110  # the footer, less the command in it
COMMAND_BYTES = 600

OUTLINE_BYTES = 600
FILES_HEADING = "Bundled files"

_LEAD = '\nStill to come (--section "HEADING" reads one, and repeats):'
_PITFALLS = r"pitfall|issue|error|troubl|gotcha|mistake|anti.?pattern|warning|never|critical|limit"


class Page(NamedTuple):
    text: str  # the part of the whole text that is on this page
    fence: str  # the line that opened the code fence that it ends inside


def paginate(text: str, max_bytes: int, max_lines: int, kept_free: int = 0) -> list[Page]:
    """Cut `text` into pages within the limits. The first page leaves `kept_free` bytes unused."""
    pieces: list[str] = []  # lines, or parts of one that is longer than a page
    fences: list[str] = []  # the fence that each starts in
    headings = set()
    for line, level, fence in scan(text):
        if level:
            headings.add(len(pieces))
        pieces += _split_line(line, max_bytes - kept_free)
        fences += [fence] * (len(pieces) - len(fences))
    fences.append("")
    offsets = [0, *accumulate(map(size, pieces))]

    def reach(start: int) -> int:
        """Where a full page that starts there would end."""
        room = max_bytes if start else max_bytes - kept_free
        return min(bisect_right(offsets, offsets[start] + room) - 1, start + max_lines)

    pages = []
    start = 0
    while start < len(pieces):
        end = reach(start)
        if end < len(pieces):
            heading = next((i for i in range(end, start, -1) if i in headings), 0)
            outside = next((i for i in range(end, start, -1) if not fences[i]), 0)
            half = (start + end) // 2
            # Going back to a heading must not waste a page on a section that is cut anyway.
            far = reach(heading)
            whole = far == len(pieces) or not headings.isdisjoint(range(heading + 1, far + 1))
            if heading and (whole or heading > half):
                end = heading
            elif outside > half:
                end = outside
        pages.append(Page("".join(pieces[start:end]), fences[end]))
        start = end
    return pages


def _split_line(line: str, limit: int) -> list[str]:
    if len(line) * 6 <= limit:
        return [line]
    data = encode(line)
    pieces = []
    start = 0
    while len(data) - start > limit:
        piece = data[start : start + limit].decode("utf-8", "ignore")
        space = piece.rfind(" ") + 1
        pieces.append(piece[:space] if space * 2 > len(piece) else piece)
        start += size(pieces[-1])
    return [*pieces, data[start:].decode()]


def pages_of(text: str, max_bytes: int, command: str = "", outlined: bool = False) -> list[Page]:
    """The pages that `show` gives, which leave room for a footer that holds `command`."""
    if size(text) <= max_bytes and text.count("\n") < MAX_LINES - STDERR_LINES:
        return [Page(text, "")]
    # Rounded up, so that how the command is spelt seldom moves a page break.
    spare = FOOTER_BYTES + 2 * FENCE_BYTES + (size(command) // 300 + 1) * 300
    lines = MAX_LINES - STDERR_LINES - FOOTER_LINES
    return paginate(text, max_bytes - spare, lines, OUTLINE_BYTES if outlined else 0)


def show(text: str, number: int, max_bytes: int, command: str, outlined: bool = False) -> str:
    """Page `number`, with the way to the next. If `outlined`, the first says what follows."""
    if size(command) > COMMAND_BYTES:
        command = "the same command with"
    outlined = outlined and max_bytes > 5 * OUTLINE_BYTES
    pages = pages_of(text, max_bytes, command, outlined)
    if number > len(pages):
        raise Failure(f"There is no page {number}: this has {count(len(pages), 'page')}.")
    if len(pages) == 1:
        return text

    page = pages[number - 1]
    opening = _fence_lines(pages[number - 2].fence)[0] if number > 1 else ""
    shown = opening + page.text + ("" if page.text.endswith("\n") else "\n")
    shown += _fence_lines(page.fence)[1]
    if number == 1 and outlined:
        shown += outline(text, [0, *accumulate(len(page.text) for page in pages)])
    if number == len(pages):
        return f"{shown}\nPage {number} of {number}. This is the end.\n"
    cut = "" if page.text.endswith("\n") else ", cut within a line"
    return f"{shown}\nPage {number} of {len(pages)}{cut}. Next: {command} --page {number + 1}\n"


def _fence_lines(fence: str) -> tuple[str, str]:
    """The lines that reopen and close a cut fence."""
    closing = fence and fence_marker(fence) + "\n"
    if size(closing) > FENCE_BYTES:
        return "", ""
    return fence if size(fence) <= FENCE_BYTES else closing, closing


def outline(text: str, page_starts: list[int]) -> str:
    """A line that names the headings on later pages. Pitfalls and top-level headings go first."""
    later = [s for s in sections(text) if s.start >= page_starts[1] and s.title != FILES_HEADING]
    top = min((section.level for section in later), default=0)

    def importance(level: int, title: str) -> int:
        pitfalls = level <= max(top, 2) + 1 and re.search(_PITFALLS, title, re.I)
        return 2 * level - (3 if pitfalls else 0)

    room = OUTLINE_BYTES - size(_LEAD) - len(" More with --toc.\n")
    pages: dict[int, dict[int, str]] = {}
    shown = 0
    for _, title, start, _ in sorted(later, key=lambda s: importance(s.level, s.title)):
        heading = clip(plain_heading(title), 60).removesuffix("…")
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
