"""As much Markdown as paging and outlines need: headings and code fences."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .text import one_line


def scan(text: str) -> Iterator[tuple[str, int, str]]:
    """Yield each line, its heading level or 0, and the line that opened the fence it starts in."""
    fence = opening = ""
    lines = text.split("\n")
    for line in [line + "\n" for line in lines[:-1]] + [line for line in lines[-1:] if line]:
        bare = line.strip()
        level = 0
        if not fence and bare[:1] == "#" and not line.startswith(("    ", "\t")):
            level = len(bare) - len(bare.lstrip("#"))
            if level > 6 or bare[level : level + 1] not in (" ", "\t"):
                level = 0
        yield line, level, fence
        if bare.startswith(("```", "~~~")):
            marker = fence_marker(bare)
            if fence:
                if bare == marker and marker.startswith(opening):
                    fence = ""
            elif marker[0] == "~" or "`" not in bare[len(marker) :]:
                fence, opening = line, marker


def fence_marker(line: str) -> str:
    """The indentation and the run of backticks or tildes that `line` starts with."""
    bare = line.lstrip()
    return line[: len(line) - len(bare.lstrip(bare[0]))]


class Section(NamedTuple):
    """A heading, and where it starts and ends in the text, subsections included."""

    level: int
    title: str
    start: int
    end: int


def sections(text: str) -> list[Section]:
    found: list[Section] = []
    unfinished: list[int] = []
    position = 0
    for line, level, _ in scan(text):
        if level:
            while unfinished and found[unfinished[-1]].level >= level:
                number = unfinished.pop()
                found[number] = found[number]._replace(end=position)
            unfinished.append(len(found))
            found.append(Section(level, line.strip()[level:].strip(), position, len(text)))
        position += len(line)
    return found


def plain_heading(title: str) -> str:
    """A heading's words without its punctuation, which is how headings are compared."""
    kept = (c if c.isalnum() or c in "+#" else " " for c in one_line(title).strip("# "))
    return " ".join("".join(kept).split()) or title


def with_heading(among: list[Section], heading: str) -> list[Section]:
    """Every section with that heading; failing that, every one whose heading contains it."""
    wanted = plain_heading(heading).casefold()
    titles = [(plain_heading(section.title).casefold(), section) for section in among]
    exact = [section for title, section in titles if title == wanted]
    return exact or [section for title, section in titles if wanted in title]
