"""Turn the bytes of a SKILL.md into the facts about it."""

from __future__ import annotations

import re
import zlib
from typing import Any

from ..support.errors import BadFile
from ..support.files import decode, encoding_of
from ..support.text import one_line
from . import header
from . import summary as describe
from .model import Facts

PIN_KEY = "roo-commander-source"
PIN_IDENTITY_KEY = "roo-commander-identity"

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
    start, end, inside = header.locate(text, notes)
    first_line = text.count("\n", 0, start) + 2
    fields = header.read(_CONTROL.sub("", inside).replace("\xa0", " "), first_line, notes)
    metadata = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    description = _text(fields.get("description"))
    if not description:
        description = _text(describe.first_paragraph(text[:start] + text[end:]))
        cause = f"no {'description' if end else 'frontmatter'}; its first paragraph stands in"
        notes.append((1, cause, "Give it frontmatter with a name and a description."))
    stray = text.count("\ufffd") > data.decode(encoding, "ignore").count("\ufffd")
    summary = describe.summary(description)
    return Facts(
        title=one_line(_text(fields.get("name"))),
        description=description,
        summary=summary,
        keywords=tuple(map(_text, describe.keywords(fields, description))),
        category=one_line(_text(fields.get("category") or metadata.get("category"))),
        guessed_category=describe.guess_category(folder_name, summary),
        manual=_text(fields.get("disable-model-invocation")).lower() in ("true", "yes", "on"),
        pin_of=_text(metadata.get(PIN_KEY)),
        pin_identity=_text(metadata.get(PIN_IDENTITY_KEY)),
        encoding=encoding,
        stray_line=text.count("\n", 0, text.index("\ufffd")) + 1 if stray else 0,
        header=(start, end),
        checksum=zlib.crc32(data),
        repairs=tuple(notes),
    )


def _text(value: Any) -> str:
    text = _CONTROL.sub("", ", ".join(describe.strings(value))).strip()
    # An escaped pair such as "\ud83d\ude00" is one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
