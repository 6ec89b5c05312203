"""The user's cache folder. Nothing here can change an answer: on any doubt, work is redone.

Files are replaced whole and never changed in place, so there are no locks to wait for.
"""

from __future__ import annotations

import marshal
import os
import sys
import time
import zlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEEP_SECONDS = 30 * 24 * 3600


def stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


# The zipapp, or this file when installed as a package. What another build cached is ignored.
PROGRAM: str = getattr(__spec__.loader, "archive", __file__)
BUILD = (sys.hexversion, *stamp(os.stat(PROGRAM)))


def path_for(kind: str, key: object = None) -> str:
    if sys.platform == "win32":
        usual = os.environ.get("LOCALAPPDATA", "~")
    else:
        usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    folder = os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or usual)
    name = zlib.crc32(ascii((PROGRAM, sys.hexversion, key)).encode())
    return os.path.join(folder, "roo-commander", f"{name:08x}.{kind}")


def load(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            checksum, data = file.read(4), file.read()
        if checksum == zlib.crc32(data).to_bytes(4, "big"):
            build, content = marshal.loads(data)
            if build == BUILD:
                return dict(content)
    except (OSError, ValueError, EOFError, TypeError):
        pass
    return {}


def store(path: str, content: dict[str, Any]) -> None:
    from .errors import Failure
    from .files import write_atomic

    data = marshal.dumps((BUILD, content))
    try:
        make_room(path)
        write_atomic(path, zlib.crc32(data).to_bytes(4, "big") + data)
    except (OSError, Failure):
        pass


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
