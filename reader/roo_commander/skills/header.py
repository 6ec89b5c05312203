"""Find a skill's frontmatter and read it as its author meant it, valid YAML or not."""

from __future__ import annotations

import re
import textwrap
from typing import Any

import frontmatter

from ..support import yamltree
from ..support.errors import BadFile

MAX_HEADER_BYTES = 64_000
MAX_LINES_ABOVE = 10

Note = tuple[int, str, str]  # a repair: line, cause, fix

_RULE = re.compile(r"^-{3,}[^\S\n]*(?:\n|\Z)", re.M)
_KEY = re.compile(r"""^["']?([A-Za-z_][\w-]*)["']?[ \t]*[:：](?!//)""", re.M)
_OURS = re.compile(r"""^[ \t]*["']?(name|description)["']?[ \t]*:""", re.M | re.I)
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’"}


def locate(text: str, notes: list[Note]) -> tuple[int, int, str]:
    """Where the frontmatter starts and ends in `text`, rules included, and what is inside."""
    opening = _RULE.search(text)
    above = text[: opening.start()] if opening else ""
    if not opening or above.strip().count("\n") >= MAX_LINES_ABOVE or "```" in above:
        return 0, 0, ""
    line = above.count("\n") + 1
    closing = _RULE.search(text, opening.end())
    inside = text[opening.end() : closing.start() if closing else None]
    end = closing.end() if closing else len(text)
    # With its closing rule missing, frontmatter runs into the body, perhaps up to a rule there.
    body = re.search(
        r"^\.\.\.[ \t]*\n|(?<=\n)\n(?=[^\s])(?!(#.*\n+){0,5}[\w\"'-]+ ?:|- )", inside, re.M
    )
    if not closing or (body and not _is_yaml(inside) and not _OURS.search(inside, body.end())):
        end = opening.end() + (body.end() if body else len(inside))
        inside, closing = inside[: body.start() if body else None], None
    if not _OURS.search(inside) and (above.strip() or not closing or not _KEY.search(inside)):
        return 0, 0, ""  # horizontal rules, not frontmatter
    if len(inside.encode()) > MAX_HEADER_BYTES:
        cause = f"the frontmatter is over the size limit of {MAX_HEADER_BYTES:,} bytes"
        raise BadFile(cause, "Move the detail into the body.", line)
    if above:
        notes.append((1, "the frontmatter is not at the top", "Make `---` the first line."))
    if not closing:
        notes.append((line, "the frontmatter is not closed", "End it with a `---` line."))
    return opening.start(), end, inside


def read(inside: str, first_line: int, notes: list[Note]) -> dict[str, Any]:
    """The fields, under lower-case keys. One bad line spoils no other."""
    inside = textwrap.dedent(inside)
    try:
        found = _load(inside, first_line)
    except yamltree.SYNTAX_ERRORS as error:
        line, cause = yamltree.explain(error, inside)
        fix = "Put the value in quotes, or write it as an indented block after `|`."
        notes.append((first_line + line - 1, f"invalid YAML ({cause})", fix))
        found = None
    if not isinstance(found, dict):
        found = _field_by_field(inside, first_line)
    fields = {key.lower(): value for key, value in found.items()}
    for key, raw in _entries(inside):
        # YAML takes `[TODO] x` for a list, and `issue #12` for a comment.
        if key in ("name", "description") and (
            not isinstance(fields.get(key), str) or re.match(r"\s*[^\s\"'|>#].* #\S", raw)
        ):
            fields[key] = _as_typed(raw)
    return fields


def _load(text: str, first_line: int = 1) -> Any:
    try:
        return frontmatter.YAMLHandler().load(text, Loader=yamltree.Loader)
    except BadFile as error:
        raise BadFile(error.cause, error.fix, first_line + error.line - 1) from None


def _is_yaml(text: str) -> bool:
    try:
        return len(text) <= MAX_HEADER_BYTES and isinstance(_load(text), dict)
    except BadFile:
        return True  # `read` refuses it, with the line
    except yamltree.SYNTAX_ERRORS:
        return False


def _entries(text: str) -> list[tuple[str, str]]:
    pieces = _KEY.split(text)
    return [(key.lower(), raw) for key, raw in zip(pieces[1::2], pieces[2::2])]


def _field_by_field(text: str, line: int, nested: bool = False) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, raw in _entries(text):
        try:
            found[key] = _load(f"key: {raw}", line)["key"]
        except yamltree.SYNTAX_ERRORS:
            if key == "metadata" and not nested:
                found[key] = _field_by_field(textwrap.dedent(raw), line, nested=True)
            else:
                found[key] = _as_typed(raw)
        line += raw.count("\n")
    return found


def _as_typed(raw: str) -> str:
    block = re.match(r"\s*[|>][-+\d]*\s", raw)
    lines = [line.strip() for line in raw[block.end() if block else 0 :].strip().split("\n")]
    # Wrapped lines are one paragraph; the items of a list are not.
    text = re.sub(r"(?<=\S)\n(?!- |\n)", " ", "\n".join(lines))
    if len(text) > 1 and _QUOTES.get(text[0]) == text[-1]:
        text = text[1:-1]
    # Translated skills often lose the line break before the next key.
    return re.sub(r"(?<=。)[a-z_-]+: \S+\Z", "", text)
