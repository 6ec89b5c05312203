"""Turn the bytes of a SKILL.md into the facts about it."""

import re
import zlib
from typing import Any

from ..support.errors import BadFile
from ..support.files import TEXT_LINK_FIX, decode, encoding_of
from ..support.text import clip, encode, one_line, scan
from . import Facts
from .bundle import PATH_PLACEHOLDER
from .header import CONTROL_CODES, header_of

MAX_KEYWORDS = 200
# The file tool of every host shows a file whole that is within these.
PLAIN_BYTES, PLAIN_LINES, PLAIN_LINE_LENGTH = 45_000, 2000, 1900

_MANUAL_KEYS = ("disable-model-invocation", "disable_model_invocation", "disablemodelinvocation")
_KEYWORD_KEYS = ("keywords", "tags", "triggers", "when_to_use", "when-to-use")
_ONLY_A_PATH = r"(?i)(?:\.{1,2}|~|[A-Z]:)?[/\\].*|\S+[/\\]\S+\.md"
_KEYWORD_PASSAGE = r"(?is)(?:\bkeywords?|关键词|キーワード)\** ?[:：]\**\s*(.+?)(?:\n\s*\n|\Z)"
_COMMENT = r"(?ms)^[ \t]*(?:<!--.*?(?:-->|\Z)|/\*.*?(?:\*/|\Z))"
# Rules, tables, tags, fences, badges and `**Field:** value` lines.
_NOT_PROSE = r"\W*$|[|<]|```|~~~|\[?!\[|\*\*[^*]+(:\*\*|\*\*:)"
# A single quote inside a word is an apostrophe.
_QUOTED = r"""(?s)"[^"]*"|“[^”]*”|`[^`]*`|(?<!\w)['‘].*?['’](?!\w)"""


def parse(data: bytes) -> Facts:
    """Raises BadFile if it is no skill, or is over a limit."""
    text = decode(data)
    if not text.strip():
        raise BadFile("the file is empty", "Write the skill, or remove the file.")
    if "\0" in text and not text.lstrip().startswith(("---", "#")):
        raise BadFile("the file is binary", "Save it as UTF-8 text.")
    if len(text) < 1000 and re.fullmatch(_ONLY_A_PATH, text.strip()):
        cause = "the file holds only a path, as Git on Windows checks out a link"
        raise BadFile(cause, TEXT_LINK_FIX)

    start, end, fields, _, repairs = header_of(text)
    body = text[:start] + text[end:]
    metadata = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    description = _text(fields.get("description"))
    if not description:
        description = _text(_first_paragraph(body))
        missing = "description" if end else "frontmatter"
        cause = f"it has no {missing}, so its first paragraph describes it"
        repairs.append((1, cause, "Give it frontmatter with a name and a description."))
    mode_slugs = None
    if isinstance(slugs := fields.get("modeslugs"), list):
        mode_slugs = tuple(one_line(_text(slug)) for slug in slugs if slug)
    stray_line = _stray_line(data, text)
    return Facts(
        title=one_line(_text(fields.get("name"))),
        description=description,
        keywords=_keywords(description, fields, metadata),
        category=one_line(_text(fields.get("category") or metadata.get("category"))),
        manual=any(_is_true(fields.get(key)) for key in _MANUAL_KEYS),
        mode=_mode(fields.get("mode")),
        mode_slugs=mode_slugs,
        is_pin="roo-commander-source" in metadata,
        says_our=bool(re.search(r"(?i)\b(our|we)\b", re.sub(_QUOTED, "", description[:2000]))),
        is_plain_file=not stray_line and _is_plain(data, text),
        stray_line=stray_line,
        header=(start, end),
        size=len(text),
        checksum=zlib.crc32(data),
        gist=zlib.crc32(encode(re.sub(r"\.[\w-]+/skills", "", description + body))),
        repairs=tuple(repairs),
    )


def _is_true(value: Any) -> bool:
    return _text(value).lower() in ("true", "yes", "y", "on", "1")


def _mode(value: Any) -> str:
    """Claude Code has had a key of this name too, which is true or false."""
    mode = one_line(_text(value)) if isinstance(value, str) else ""
    return "" if mode.lower() in ("true", "false") else mode


def _stray_line(data: bytes, text: str) -> int:
    marks = text.count("\ufffd")  # from bytes that did not decode, unless the author typed them
    if marks and marks > data.decode(encoding_of(data), "ignore").count("\ufffd"):
        return text.count("\n", 0, text.index("\ufffd")) + 1
    return 0


def _is_plain(data: bytes, text: str) -> bool:
    lines = data.decode(errors="replace").split("\n")
    return (
        b"\0" not in data  # which rules out UTF-16 too
        and len(data) < PLAIN_BYTES
        and len(lines) <= PLAIN_LINES
        and max(map(len, lines)) <= PLAIN_LINE_LENGTH
        and not re.search(PATH_PLACEHOLDER, text)
    )


def _first_paragraph(body: str) -> str:
    """The first run of prose, else the first heading."""
    title = ""
    paragraph: list[str] = []
    for line, heading, fence in scan(re.sub(_COMMENT, "", body)[:20_000]):
        line = line.strip()
        if heading and not title:
            title = line.strip("# ")
        if not (heading or fence or re.match(_NOT_PROSE, line)):
            paragraph.append(line.lstrip("> "))
        elif paragraph:
            break
    return clip(" ".join(paragraph) or title, 1000)


def _keywords(description: str, *sources: dict[str, Any]) -> tuple[str, ...]:
    given = re.findall(_KEYWORD_PASSAGE, description)
    for source in sources:
        given += [source.get(key) for key in _KEYWORD_KEYS]
    pieces = re.split(r"(?m)[,;，、](?: - )?|^[ \t]*(?:- )+", _text(given))
    words = (one_line(piece).strip("\"'[]. ") for piece in pieces)
    return tuple(dict.fromkeys(filter(None, words)))[:MAX_KEYWORDS]


def _text(value: Any) -> str:
    """All the text in a value, however it is nested, with commas between its items."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))
    text = CONTROL_CODES.sub("", value or "").strip()
    # An escaped pair such as "\ud83d\ude00" is one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
