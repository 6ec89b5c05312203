"""Is this file ours? A file is ours while it is as we wrote it; an edit makes it the user's.

For an installed file, state.json records a digest. A generated file changes too often for that,
so it carries a checksum on its last line, which we call its seal.
"""

from __future__ import annotations

import os
import zlib

from .files import read_bytes, read_text


def is_ours(path: str, recorded_digest: str | None = None) -> bool:
    if recorded_digest is not None:
        return os.path.isfile(path) and digest(read_bytes(path)) == recorded_digest
    text = read_text(path)
    return text == seal(text[: -len(seal(""))])


def digest(data: bytes) -> str:
    """The same for a file that git has checked out with other line ends."""
    import hashlib  # Only the installer gets here, and the import would slow every command.

    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def seal(text: str) -> str:
    return f"{text}<!-- roo-commander {zlib.crc32(text.encode('utf-8', 'replace')):08x} -->\n"
