"""A change that a generated file needs."""

from __future__ import annotations

import os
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
