"""A skill: where it was found, and what its file says."""

from __future__ import annotations

import os

from ..discovery.walk import Spot
from ..support.errors import Finding
from ..support.files import decode, read_bytes
from ..support.text import clip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Skill:
    # From `parse`:
    title: str  # the frontmatter's name
    description: str
    summary: str
    keyword_lines: str  # one string unpacks faster than a list
    category: str  # as declared; see `shelf`
    guess: str
    manual: bool  # disable-model-invocation
    pin_of: str
    encoding: str
    stray_line: int
    header: tuple[int, int]
    checksum: int
    notes: list[tuple[int, str, str]]

    # From the catalogue:
    shadowed_by: Skill | None = None
    pinned_as = ""

    def __init__(self, spot: Spot, facts: dict[str, Any]) -> None:
        vars(self).update(facts)
        self.spot = spot
        self.name = spot.name  # what `read` takes
        self.path = spot.path

    @property
    def keywords(self) -> list[str]:
        return self.keyword_lines.splitlines()

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @property
    def offered(self) -> bool:
        """Whether the index and search show it. Namesakes within one place are both wanted."""
        overridden = self.shadowed_by and self.shadowed_by.spot.place is not self.spot.place
        return not (self.manual or overridden)

    @property
    def shelf(self) -> str:
        """The category to show it under, fit for a heading."""
        parents = [part for part in self.spot.parts[:-1] if part != "skills"]
        plugin = self.spot.place.label if self.spot.place.plugin else ""
        name = self.category or (parents[-1] if parents else plugin)
        if not name:
            return self.guess
        words = "".join(c if c.isalnum() or c in "&+/" else " " for c in name[:80]).split()
        name = clip(" ".join(words), 40)
        return name[:1].upper() + name[1:] or self.guess

    def body(self) -> str:
        """Everything but the frontmatter."""
        text = decode(read_bytes(self.path), self.encoding)
        start, end = self.header
        return (text[:start] + text[end:]).strip("\n") + "\n"

    def encoding_findings(self) -> list[Finding]:
        if not self.stray_line:
            return []
        cause = "bytes that are not UTF-8 show as \ufffd"
        return [
            Finding("warning", "encoding", self.path, cause, "Save it as UTF-8.", self.stray_line)
        ]
