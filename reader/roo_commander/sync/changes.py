"""Change a generated file, and tell whether it is still ours to change.

A generated file has a checksum on its last line, which we call its seal. An edit breaks the seal,
and makes the file the user's.
"""

from __future__ import annotations

import os
import zlib
from typing import Callable, NamedTuple

from ..support.files import read_text, write_atomic
from ..support.text import encode


class Change(NamedTuple):
    kind: str  # index, catalogue, attachment, link, pin, legacy or modes
    path: str
    make: Callable[[], None]
    removes: bool = False


def to_text(kind: str, path: str, text: str) -> list[Change]:
    """The change, if any, that gives the file this text. With no text, the file is removed."""
    if text == read_text(path):
        return []
    if not text:
        return [removal(kind, path)]
    return [Change(kind, path, lambda: write_atomic(path, encode(text)))]


def removal(kind: str, path: str) -> Change:
    return Change(kind, path, lambda: os.remove(path), removes=True)


def is_ours(path: str) -> bool:
    """Whether the file is sealed, and has not been edited since."""
    text = read_text(path)
    return text == seal(text[: -len(seal(""))])


def seal(text: str) -> str:
    """The text, with its checksum added as a last line."""
    return f"{text}<!-- roo-commander {zlib.crc32(text.encode('utf-8', 'replace')):08x} -->\n"
