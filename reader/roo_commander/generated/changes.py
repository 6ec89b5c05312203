"""A change to one generated file, and how it is made."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..support.files import write_atomic, write_link
from ..support.text import encode


class Change(NamedTuple):
    kind: str  # index, attachment, pin or legacy
    path: str
    text: str  # none to remove the file
    link: str = ""  # a link to this is made in place of the text, where links can be made


def apply(changes: list[Change]) -> None:
    for kind, path, text, link in changes:
        if not text:
            os.remove(path)
        elif not (link and write_link(path, link)):
            write_atomic(path, encode(text), through_link=kind != "attachment")
