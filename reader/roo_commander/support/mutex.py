"""The one way to keep a second process from changing a file while this one does."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from . import cache
from .errors import Failure

WAIT_SECONDS = 60
_held: set[str] = set()  # by this process, which may ask again for a lock that it has


@contextmanager
def alone_with(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other process is changing `path`, which need not exist.

    SQLite is the standard library's one file lock for every system, and a kill releases it.
    The lock lies in the cache folder. Where that cannot be written, we go on without one.
    """
    name = f"{zlib.crc32(os.fsencode(os.path.realpath(path))):08x}.mutex"
    mutex = os.path.join(cache.folder(), name)
    if mutex in _held:
        yield
        return
    with ExitStack() as stack:
        with suppress(OSError, sqlite3.Error):
            cache.make_room(mutex)
            database = stack.enter_context(closing(sqlite3.connect(mutex, timeout=WAIT_SECONDS)))
            os.utime(mutex)  # The cache drops files that look unused.
            try:
                database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                raise Failure(
                    f"Could not lock {path} ({error}).\n"
                    "If another command is changing it, let that end and run this again."
                ) from None
        _held.add(mutex)
        stack.callback(_held.remove, mutex)
        yield
