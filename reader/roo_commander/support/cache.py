"""The user's cache folder. A file that is damaged, or that other code wrote, counts as absent.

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


def build() -> int:
    """A number that changes with the program's code."""
    inside = [os.path.join(at, name) for at, _, names in os.walk(PROGRAM) for name in names]
    sources = sorted(path for path in inside if path.endswith(".py")) or [PROGRAM]
    return zlib.crc32(ascii([stamp(path) for path in sources]).encode())


BUILD = build()


def folder() -> str:
    if sys.platform == "win32":
        usual = os.environ.get("LOCALAPPDATA", "~")
    else:
        usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    base = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or usual)
    return os.path.join(base, "roo-commander")


def path_for(kind: str, key: object = None) -> str:
    name = zlib.crc32(ascii((PROGRAM, sys.hexversion, key)).encode())
    return os.path.join(folder(), f"{name:08x}.{kind}")


def load(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            checksum, data = file.read(4), file.read()
    except OSError:
        return None
    return marshal.loads(data) if data and checksum == _checksum(data) else None


def store(path: str, content: Any) -> None:
    """`content` is made of plain tuples, lists, dictionaries, text and numbers."""
    from .errors import Failure
    from .files import write_atomic

    data = marshal.dumps(content)
    try:
        make_room(path)
        write_atomic(path, _checksum(data) + data)
    except (OSError, Failure):
        pass


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data, BUILD).to_bytes(4, "big")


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
