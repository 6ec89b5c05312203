"""A file's text and frontmatter, as the reader would see them."""

from functools import lru_cache
from typing import Any, NamedTuple

from roo_commander.skills import header
from roo_commander.support.errors import BadFile
from roo_commander.support.files import encoding_of

from .contents import File


class Frontmatter(NamedTuple):
    fields: dict[str, Any]
    start: int  # where it lies in the text
    end: int


def text_of(file: File) -> str:
    """Lines are numbered as in an editor, whatever their ends."""
    return file.data.decode(encoding_of(file.data), "replace").replace("\r\n", "\n")


@lru_cache(maxsize=1)  # The checks of one skill ask in turn, and YAML is slow.
def frontmatter_of(text: str) -> Frontmatter:
    try:
        start, end, inside = header.locate(text, [])
        return Frontmatter(header.read(inside, 1, []), start, end)
    except BadFile:
        return Frontmatter({}, 0, 0)
