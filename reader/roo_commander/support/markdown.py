"""As much Markdown as paging and outlines need: headings and code fences."""

from __future__ import annotations

from .text import size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def scan(text: str) -> Iterator[tuple[str, int, str]]:
    """Yield each line, its heading level or 0, and the line that opened the fence it starts in."""
    fence = ""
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
                if bare == marker and marker.startswith(fence_marker(fence).lstrip()):
                    fence = ""
            elif marker[0] == "~" or "`" not in bare[len(marker) :]:
                fence = line


def fence_marker(line: str) -> str:
    """The indentation and the run of backticks or tildes that `line` starts with."""
    bare = line.lstrip()
    return line[: len(line) - len(bare.lstrip(bare[0]))]


class Section:
    """A heading with all that is under it, subsections included."""

    def __init__(self, level: int, title: str, start: int, end: int, text: str) -> None:
        self.level, self.title, self.start, self.end = level, title, start, end
        self._whole = text

    @property
    def text(self) -> str:
        return self._whole[self.start : self.end]

    @property
    def size(self) -> int:
        return size(self.text)


def sections(text: str) -> list[Section]:
    found: list[Section] = []
    unfinished: list[Section] = []
    position = 0
    for line, level, _ in scan(text):
        if level:
            while unfinished and unfinished[-1].level >= level:
                unfinished.pop().end = position
            found.append(Section(level, line.strip()[level:].strip(), position, len(text), text))
            unfinished.append(found[-1])
        position += len(line)
    return found
