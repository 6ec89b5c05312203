"""The user's cache folder. A file that is damaged counts as absent.

This module is compiled on every run of the zipapp, so it stays short.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
import zlib
from typing import Any

KEEP_SECONDS = 30 * 24 * 3600

Stamp = tuple[int, int, int, int]


def stamp(path: str) -> Stamp | None:
    """What changes when a file, or the list of names in a folder, does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


# The zipapp, or else the package's folder.
PROGRAM: str = getattr(__spec__.loader, "archive", os.path.dirname(os.path.dirname(__file__)))


def folder() -> str:
    if sys.platform == "win32":
        usual = os.environ.get("LOCALAPPDATA", "~")
    else:
        usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    base = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or usual)
    return os.path.join(base, "roo-commander")


def path_for(kind: str, key: object = None) -> str:
    """The zipapp and the package share this file, if they are made from the same source."""
    return os.path.join(folder(), f"{BUILD:08x}-{zlib.crc32(ascii(key).encode()):08x}.{kind}")


def load(path: str) -> Any:
    try:
        with open(path, "rb", buffering=0) as file:
            checksum, data = file.read(4), file.read()
    except OSError:
        return None
    return marshal.loads(data) if data and checksum == _checksum(data) else None


def store(path: str, content: Any) -> None:
    """`content` is made of plain tuples, lists, dictionaries, text and numbers."""
    data = marshal.dumps(content, 4)  # the format that every Python reads
    temp = f"{path}.{os.urandom(4).hex()}"
    try:
        make_room(path)
        with open(temp, "wb") as file:
            file.write(_checksum(data) + data)
        os.replace(temp, path)
    except OSError:
        pass


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "big")


def make_room(path: str) -> None:
    """Make the folder, and before adding a file to it, drop those not written for a month."""
    if not os.path.exists(path):
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        for entry in list(os.scandir(os.path.dirname(path))):
            try:
                if entry.stat().st_mtime < time.time() - KEEP_SECONDS:
                    os.remove(entry.path)
            except OSError:
                continue


def build() -> int:
    """A checksum of the reader's source, which is the same in the zipapp and in the package."""
    if os.path.isdir(PROGRAM):
        from pathlib import Path

        return _source_checksum(Path(PROGRAM))
    # Opening the zipapp is slow, so its checksum is noted.
    version = (PROGRAM, stamp(PROGRAM))
    note = os.path.join(folder(), f"{zlib.crc32(ascii(version).encode()):08x}.build")
    if (checksum := load(note)) is None:
        import zipfile

        checksum = _source_checksum(zipfile.Path(PROGRAM, "site-packages/roo_commander/"))
        store(note, checksum)
    return int(checksum)


def _source_checksum(package: Any, checksum: int = 0) -> int:
    for path in sorted(package.iterdir(), key=lambda path: path.name):
        if path.name.endswith(".py"):
            checksum = zlib.crc32(path.read_bytes().replace(b"\r", b""), checksum)
        elif path.is_dir() and path.name != "__pycache__":
            checksum = _source_checksum(path, checksum)
    return checksum


BUILD = build()
