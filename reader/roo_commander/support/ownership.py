"""Is this file ours? A file is ours while it is as we wrote it; an edit makes it the user's.

A generated file proves that by itself, with a checksum on its last line: its seal.
"""

from __future__ import annotations

import zlib

from .files import read_text


def seal(text: str) -> str:
    return f"{text}<!-- roo-commander {zlib.crc32(text.encode('utf-8', 'replace')):08x} -->\n"


def is_ours(path: str) -> bool:
    text = read_text(path)
    return text == seal(text[: -len(seal(""))])
