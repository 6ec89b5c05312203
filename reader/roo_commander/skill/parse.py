"""Turn the bytes of a SKILL.md into the facts about it."""

from __future__ import annotations

import re
import zlib
from typing import Any

from ..support.errors import BadFile
from ..support.files import decode, encoding_of
from ..support.text import one_line
from . import header
from .bundle import placeholders
from .model import Facts
from .summary import first_paragraph, guess_category, keywords, strings, summarise

PIN_KEY = "roo-commander-source"
PIN_IDENTITY_KEY = "roo-commander-identity"

_TRUE = ("true", "yes", "y", "on", "1")
_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LINK = re.compile(r"(?:\.{1,2}|~|[A-Za-z]:)?[/\\].*|\S+[/\\]\S+\.md", re.I)


def parse(data: bytes, folder_name: str) -> Facts:
    encoding = encoding_of(data)
    text = decode(data, encoding)
    if not text.strip():
        raise BadFile("the file is empty", "Write the skill, or remove the file.")
    if "\0" in text and not text.lstrip().startswith(("---", "#")):
        raise BadFile("the file is binary", "Save it as UTF-8 text.")
    if len(text) < 1000 and _LINK.fullmatch(text.strip()):
        raise BadFile(
            "the file holds only a path, as Git on Windows checks out a link",
            "Clone again with `git clone -c core.symlinks=true`, or copy the real file here.",
        )

    notes: list[header.Note] = []
    start, end, yaml, first_line = header.locate(text, notes)
    fields = header.read(_CONTROL.sub("", yaml).replace("\xa0", " "), first_line, notes)
    metadata = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    description = _text(fields.get("description"))
    if not description:
        description = _text(first_paragraph(text[:start] + text[end:]))
        cause = f"no {'description' if end else 'frontmatter'}; its first paragraph stands in"
        notes.append((1, cause, "Give it frontmatter with a name and a description."))
    marks = text.count("\ufffd")  # from bytes that did not decode, unless the author typed them
    stray = marks and marks > data.decode(encoding, "ignore").count("\ufffd")
    summary = summarise(description)
    return Facts(
        title=one_line(_text(fields.get("name"))),
        description=description,
        summary=summary,
        keywords=tuple(map(_text, keywords(fields, description))),
        category=one_line(_text(fields.get("category") or metadata.get("category"))),
        guessed_category=guess_category(folder_name, summary),
        manual=_is_manual(fields),
        placeholders=placeholders(text[end:], fields),
        pin_of=_text(metadata.get(PIN_KEY)),
        pin_identity=_text(metadata.get(PIN_IDENTITY_KEY)),
        encoding=encoding,
        stray_line=text.count("\n", 0, text.index("\ufffd")) + 1 if stray else 0,
        header=(start, end),
        checksum=zlib.crc32(data),
        repairs=tuple(notes),
    )


def _is_manual(fields: dict[str, Any]) -> bool:
    keys = ("disable-model-invocation", "disable_model_invocation", "disablemodelinvocation")
    return any(_text(fields[key]).lower() in _TRUE for key in keys if key in fields)


def _text(value: Any) -> str:
    text = _CONTROL.sub("", ", ".join(strings(value))).strip()
    # An escaped pair such as "\ud83d\ude00" is one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
