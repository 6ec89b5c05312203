"""A change to one generated file, and how it is made."""

from __future__ import annotations

import os
from typing import Callable, NamedTuple

from ..support.files import write_atomic, write_link
from ..support.text import encode


class Link(NamedTuple):
    target: str
    copy: Callable[[], str]  # gives the text to write where no link can be made


class Change(NamedTuple):
    kind: str  # index, attachment, pin or legacy
    path: str
    content: str | Link  # no text to remove the file


def apply(changes: list[Change]) -> None:
    for kind, path, content in changes:
        if isinstance(content, Link):
            if not write_link(path, content.target):
                write_atomic(path, encode(content.copy()), through_link=False)
        elif content:
            write_atomic(path, encode(content), through_link=kind != "attachment")
        else:
            os.remove(path)
