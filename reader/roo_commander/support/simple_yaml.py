"""Read the simplest YAML, which most frontmatter is, several times faster than PyYAML does.

That is: keys, dashed lists, values on one line with no escapes, and evenly indented text after `|`
or `>`. Anything else raises NotSimple and is left to PyYAML. A property test holds that the two
never disagree.
"""

from __future__ import annotations

import re
import textwrap
from typing import Any

MAX_DEPTH = 3

_KEY = re.compile(r"^([A-Za-z_][\w-]{0,99}):(?= |$)", re.M)
_QUOTED = re.compile(r""""[^"\\]*"|'[^']*'""")
_INDICATORS = "-?:,[]{}#&*!|>'\"%@`"  # a plain value cannot start with one


class NotSimple(Exception):
    pass


def load(text: str) -> Any:
    if not text.replace("\n", "").isprintable():
        raise NotSimple
    return _block(text, depth=1)


def _block(text: str, depth: int) -> Any:
    before, *pieces = _KEY.split(text)
    if not pieces:
        lines = [line for line in text.split("\n") if line.strip()]
        if lines and all(line.startswith("- ") for line in lines):
            return [_value(line[2:]) for line in lines]
    if not pieces or before.strip() or depth > MAX_DEPTH:
        raise NotSimple
    mapping: dict[str, Any] = {}
    for key, rest in zip(pieces[::2], pieces[1::2]):
        beside, _, below = rest.partition("\n")
        if not below.strip():
            mapping[key] = _value(beside)
        elif not beside.strip():
            mapping[key] = _block(textwrap.dedent(below), depth + 1)
        elif depth == 1 and beside in (" |", " |-", " >", " >-"):
            mapping[key] = _text(beside, below)
        else:
            raise NotSimple
    return mapping


def _text(style: str, below: str) -> str:
    """`|` keeps line breaks and `>` joins lines; `-` drops the last break."""
    indent = below[: len(below) - len(below.lstrip(" "))]
    lines = below.rstrip("\n").split("\n")
    even = all(line.strip() and line == indent + line.lstrip() for line in lines if line)
    if not indent or not even:
        raise NotSimple
    text = "\n".join(line[len(indent) :] for line in lines)
    if ">" in style:
        text = re.sub(r"\n(\n*)", lambda breaks: breaks[1] or " ", text)
    return text + "\n" if below.endswith("\n") and "-" not in style else text


def _value(text: str) -> str | list[str]:
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return _scalar(text) if text else ""
    if any(c in text[1:-1] for c in "[]{}:?"):
        raise NotSimple
    return [_scalar(item.strip()) for item in text[1:-1].split(",")]


def _scalar(text: str) -> str:
    if _QUOTED.fullmatch(text):
        return text[1:-1]
    if not text or text[0] in _INDICATORS or ": " in text or " #" in text or text.endswith(":"):
        raise NotSimple
    return text
