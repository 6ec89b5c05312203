"""A file's text and frontmatter, as the reader would see them."""

from typing import Any, NamedTuple

from roo_commander.skill import header
from roo_commander.support.errors import BadFile
from roo_commander.support.files import encoding_of

from ..contents import File


class Frontmatter(NamedTuple):
    fields: dict[str, Any]
    start: int  # where it lies in the text
    end: int


def text_of(file: File) -> str:
    """Lines are numbered as in an editor, whatever their ends."""
    return file.data.decode(encoding_of(file.data), "replace").replace("\r\n", "\n")


def frontmatter_of(text: str, *keys: str) -> Frontmatter:
    """YAML is slow, so there are no fields unless one of `keys` may be among them."""
    try:
        start, end, inside, _ = header.locate(text, [])
        # A quoted key can be spelt with escapes.
        may_have = "\\" in inside or any(key in inside.lower() for key in keys)
        return Frontmatter(header.read(inside, 1, []) if may_have else {}, start, end)
    except BadFile:
        return Frontmatter({}, 0, 0)
