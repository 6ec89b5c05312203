"""Find a skill's frontmatter and read it as its author meant it, valid YAML or not."""

from __future__ import annotations

import re
import textwrap
from typing import Any, NamedTuple

from frontmatter import YAMLHandler

from ..support import yamltree
from ..support.errors import BadFile
from .model import Skill

MAX_HEADER_BYTES = 64_000
MAX_LINES_ABOVE = 10

Repair = tuple[int, str, str]  # line, cause, fix

_HANDLER = YAMLHandler()
# Comments, titles and white space at the top of a file, such as a licence. The bound saves memory.
_BANNER = re.compile(r"(?:[\s\ufeff\u200b]+|<!--(?s:.*?)-->|/\*(?s:.*?)\*/|#.*|//.*){0,10000}")
_WRAPPING_FENCE = re.compile(r"`{3,}\w*\s*")  # left by copying the file out of a chat
_KEY = re.compile(r"""^["']?([A-Za-z_][\w-]*)["']?[ \t]*[:：](?!//)""", re.M)
_NAME_OR_DESCRIPTION = re.compile(r"""^[ \t]*["']?(name|description)["']?[ \t]*:""", re.M | re.I)
# YAML's end marker, or a blank line after which come neither keys nor items, comments aside.
_BODY_START = re.compile(
    r"\n\.\.\.[ \t]*\n|\n\n(?=\S)(?!(#.*\n+){0,5}[\w\"'-]+ ?:|- )",
)
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’"}
_YAML_FIX = "Put the value in quotes, or write it as an indented block after `|`."


class Header(NamedTuple):
    start: int = 0  # where it starts and ends in the file's text, the `---` lines included
    end: int = 0
    yaml: str = ""
    first_line: int = 1  # of the YAML, in the file


def locate(text: str, repairs: list[Repair]) -> Header:
    """The frontmatter; an empty Header if there is none."""
    banner = _BANNER.match(text)
    found = _locate_after(banner.end() if banner else 0, text, repairs)
    return found if found.end else _locate_after(0, text, repairs)  # It may be inside the comment.


def _locate_after(banner_end: int, text: str, repairs: list[Repair]) -> Header:
    opening = _HANDLER.FM_BOUNDARY.search(text[banner_end:])
    if not opening:
        return Header()
    start, yaml_start = banner_end + opening.start(), banner_end + opening.end() + 1
    yaml, end, closed = _split(text, start, yaml_start)
    if not _is_frontmatter(yaml, closed, text[:start], text[banner_end:start]):
        return Header()
    line = text.count("\n", 0, start) + 1
    if len(yaml.encode()) > MAX_HEADER_BYTES:
        cause = f"the frontmatter is over the size limit of {MAX_HEADER_BYTES:,} bytes"
        raise BadFile(cause, "Move the detail into the body.", line)
    if start:
        repairs.append((1, "the frontmatter is not at the top", "Make `---` the first line."))
    if not closed:
        repairs.append((line, "the frontmatter is not closed", "End it with a `---` line."))
    return Header(start, end, yaml, text.count("\n", 0, yaml_start) + 1)


def _split(text: str, start: int, yaml_start: int) -> tuple[str, int, bool]:
    """The YAML, where the body starts, and whether a `---` line stands between them."""
    try:
        yaml = _HANDLER.split(text[start:])[0].removeprefix("\n")
        end, closed = text.find("\n", yaml_start + len(yaml)) + 1 or len(text), True
    except ValueError:
        yaml, end, closed = text[yaml_start:], len(text), False
    # With its closing line missing, frontmatter runs into the body, perhaps up to a rule there.
    gap = _BODY_START.search(yaml)
    if gap and not (closed and (_NAME_OR_DESCRIPTION.search(yaml, gap.end()) or _is_yaml(yaml))):
        return yaml[: gap.start() + 1], yaml_start + gap.end(), False
    return yaml, end, closed


def _is_frontmatter(yaml: str, closed: bool, above: str, below_banner: str) -> bool:
    """An example can look like frontmatter, so a block far down needs a name and a description."""
    keys = {key.lower() for key in _NAME_OR_DESCRIPTION.findall(yaml)}
    if not above.strip():
        return bool(keys or (closed and _KEY.search(yaml)))
    if "```" in below_banner:
        return len(keys) == 2 and bool(_WRAPPING_FENCE.fullmatch(above))
    return len(keys) >= (1 if below_banner.strip().count("\n") < MAX_LINES_ABOVE else 2)


def as_written(skill: Skill) -> Any:
    """The YAML tree of its frontmatter, as a strict loader sees it: any fault raises BadFile."""
    if not skill.facts.encoding.startswith("utf-8"):
        raise BadFile("the file is not UTF-8", "Save it as UTF-8.")
    repairs: list[Repair] = []
    found = locate(skill.text(), repairs)
    if repairs or not found.end:
        fix = "Begin with a `---` line, a name, a description and another `---` line."
        raise BadFile("it does not start with frontmatter", fix)
    yaml = "\n" * (found.first_line - 1) + found.yaml  # so that its lines are the file's
    try:
        root = yamltree.compose(yaml)
    except yamltree.SYNTAX_ERRORS as error:
        line, cause = yamltree.explain(error, yaml)
        raise BadFile(f"the frontmatter is not valid YAML ({cause})", _YAML_FIX, line) from None
    if twice := yamltree.repeated_key(root):
        raise BadFile("a key is given twice", "Keep one.", yamltree.line_of(twice))
    return root


def read(yaml: str, first_line: int, repairs: list[Repair]) -> dict[str, Any]:
    """The fields, under lower-case keys. One bad line spoils no other."""
    yaml = textwrap.dedent(yaml)
    try:
        found = _load(yaml, first_line)
    except yamltree.SYNTAX_ERRORS as error:
        line, cause = yamltree.explain(error, yaml)
        repairs.append((first_line + line - 1, f"invalid YAML ({cause})", _YAML_FIX))
        found = None
    if not isinstance(found, dict):
        found = _field_by_field(yaml, first_line)
    fields = {key.lower(): value for key, value in found.items()}
    for key, raw in _entries(yaml):
        # YAML takes `[TODO] x` for a list, and `issue #12` for a comment.
        if key in ("name", "description") and (
            not isinstance(fields.get(key), str) or re.match(r"\s*[^\s\"'|>#].* #\S", raw)
        ):
            fields[key] = _as_typed(raw)
    return fields


def _load(text: str, first_line: int = 1) -> Any:
    try:
        return _HANDLER.load(text, Loader=yamltree.Loader)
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
