"""Find a skill's frontmatter and read it as its author meant it, valid YAML or not."""

from __future__ import annotations

import re
import textwrap
from typing import Any, NamedTuple

from frontmatter import YAMLHandler

from ..support import yamltree
from ..support.errors import BadFile

MAX_HEADER_BYTES = 64_000
MAX_LINES_ABOVE = 10

Repair = tuple[int, str, str]  # line, cause, fix

CONTROL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_HANDLER = YAMLHandler()
# Comments, titles and white space at the top of a file, such as a licence. The bound saves memory.
_BANNER = re.compile(r"(?:[\s\ufeff\u200b]+|<!--(?s:.*?)-->|/\*(?s:.*?)\*/|#.*|//.*){0,10000}")
_WRAPPING_FENCE = re.compile(r"`{3,}\w*\s*")  # left by copying the file out of a chat
_KEY = re.compile(r"""^["']?([A-Za-z_][\w-]*)["']?[ \t]*[:：](?!//)""", re.M)
_NAME_OR_DESCRIPTION = re.compile(r"""^[ \t]*["']?(name|description)["']?[ \t]*:""", re.M | re.I)
# YAML's end marker, or a blank line after which come neither keys nor items, comments aside.
_BODY_START = re.compile(r"\n\.\.\.[ \t]*\n|\n\n(?=\S)(?!(#.*\n+){0,5}[\w\"'-]+ ?:|- )")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’"}
_YAML_FIX = "Put the value in quotes, or write it as an indented block after `|`."


class Header(NamedTuple):
    start: int  # where it starts and ends in the text, its `---` lines included; 0, 0 if absent
    end: int
    fields: dict[str, Any]  # under lower-case keys
    lines: dict[str, int]  # the line of each key
    repairs: list[Repair]


def header_of(text: str) -> Header:
    """Raises BadFile if the frontmatter is over a limit."""
    banner = _BANNER.match(text)
    # The second try finds frontmatter that lies inside the opening comment.
    for banner_end in (banner.end() if banner else 0, 0):
        opening = _HANDLER.FM_BOUNDARY.search(text[banner_end:])
        if not opening:
            continue
        start, yaml_start = banner_end + opening.start(), banner_end + opening.end() + 1
        yaml, end, is_closed = _split(text, start, yaml_start)
        if not _is_frontmatter(yaml, is_closed, text[:start], text[banner_end:start]):
            continue
        header = Header(start, end, {}, {}, [])
        if start:
            cause = "the frontmatter is not at the top"
            header.repairs.append((1, cause, "Make `---` the first line."))
        if not is_closed:
            header.repairs.append((1, "the frontmatter is not closed", "End it with a `---` line."))
        _read_fields(header, yaml, text.count("\n", 0, yaml_start) + 1)
        return header
    return Header(0, 0, {}, {}, [])


def _split(text: str, start: int, yaml_start: int) -> tuple[str, int, bool]:
    """The YAML, where the body starts, and whether a `---` line stands between them."""
    try:
        yaml = _HANDLER.split(text[start:])[0].removeprefix("\n")
        end, is_closed = text.find("\n", yaml_start + len(yaml)) + 1 or len(text), True
    except ValueError:
        yaml, end, is_closed = text[yaml_start:], len(text), False
    # With its closing line missing, frontmatter runs into the body, perhaps up to a rule there.
    gap = _BODY_START.search(yaml)
    if not gap or (is_closed and (_NAME_OR_DESCRIPTION.search(yaml, gap.end()) or _is_yaml(yaml))):
        return yaml, end, is_closed
    return yaml[: gap.start() + 1], yaml_start + gap.end(), False


def _is_frontmatter(yaml: str, is_closed: bool, above: str, below_banner: str) -> bool:
    """An example can look like frontmatter, so a block far down needs a name and a description."""
    keys = {key.lower() for key in _NAME_OR_DESCRIPTION.findall(yaml)}
    if not above.strip():
        return bool(keys or (is_closed and _KEY.search(yaml)))
    if "```" in below_banner:
        return len(keys) == 2 and bool(_WRAPPING_FENCE.fullmatch(above))
    return len(keys) >= (1 if below_banner.strip().count("\n") < MAX_LINES_ABOVE else 2)


def _is_yaml(text: str) -> bool:
    try:
        return len(text) <= MAX_HEADER_BYTES and isinstance(_load(text, 1), dict)
    except BadFile:
        return True  # `_read_fields` refuses it, with the right line.
    except yamltree.SYNTAX_ERRORS:
        return False


def _read_fields(header: Header, yaml: str, line: int) -> None:
    """Fill `header` from YAML that starts at that line. One bad field spoils no other."""
    if len(yaml.encode()) > MAX_HEADER_BYTES:
        cause = f"the frontmatter is over the size limit of {MAX_HEADER_BYTES:,} bytes"
        raise BadFile(cause, "Move the detail into the body.", line)
    yaml = textwrap.dedent(CONTROL_CODES.sub("", yaml).replace("\xa0", " "))
    try:
        whole = _load(yaml, line)
    except yamltree.SYNTAX_ERRORS as error:
        offset, cause = yamltree.explain(error, yaml)
        cause = f"the frontmatter is not valid YAML ({cause})"
        header.repairs.append((line + offset - 1, cause, _YAML_FIX))
        whole = None
    if not isinstance(whole, dict):
        whole = _field_by_field(yaml, line)
    header.fields.update((key.lower(), value) for key, value in whole.items())

    for key, typed, key_line in _entries(yaml, line):
        if key in header.lines:
            header.repairs.append((key_line, f"the key {key} is given twice", "Keep one."))
        header.lines[key] = key_line
        if key in ("name", "description"):
            if not isinstance(header.fields.get(key), str):  # YAML takes `[beta]` for a list,
                header.fields[key] = _as_typed(typed)
                header.repairs.append((key_line, f"its {key} is not text in YAML", _YAML_FIX))
            elif re.match(r"\s*[^\s\"'|>#].* #\S", typed):  # and `issue #12` for a comment.
                header.fields[key] = _as_typed(typed)


def _load(text: str, line: int) -> Any:
    try:
        return _HANDLER.load(text, Loader=yamltree.Loader)
    except BadFile as error:
        raise BadFile(error.cause, error.fix, line + error.line - 1) from None


def _entries(text: str, line: int) -> list[tuple[str, str, int]]:
    """Each unindented key, what is typed after it, and its line."""
    above, *pieces = _KEY.split(text)
    line += above.count("\n")
    entries = []
    for key, typed in zip(pieces[::2], pieces[1::2]):
        entries.append((key.lower(), typed, line))
        line += typed.count("\n")
    return entries


def _field_by_field(text: str, line: int, is_nested: bool = False) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, typed, key_line in _entries(text, line):
        try:
            fields[key] = _load(f"key: {typed}", key_line)["key"]
        except yamltree.SYNTAX_ERRORS:
            if key == "metadata" and not is_nested:
                fields[key] = _field_by_field(textwrap.dedent(typed), key_line, is_nested=True)
            else:
                fields[key] = _as_typed(typed)
    return fields


def _as_typed(typed: str) -> str:
    without_block_mark = re.sub(r"\A\s*[|>][-+\d]*\s", "", typed)
    lines = [line.strip() for line in without_block_mark.strip().split("\n")]
    # Wrapped lines are one paragraph; the items of a list are not.
    text = re.sub(r"(?<=\S)\n(?!- |\n)", " ", "\n".join(lines))
    if len(text) > 1 and _QUOTES.get(text[0]) == text[-1]:
        text = text[1:-1]
    # Translated skills often lose the line break before the next key.
    return re.sub(r"(?<=。)[a-z_-]+: \S+\Z", "", text)
