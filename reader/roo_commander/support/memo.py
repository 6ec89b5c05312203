"""What was worked out from each file, good for as long as `stat` says the same."""

from __future__ import annotations

import marshal
import os
import time

from .cache import load, path_for, stamp, store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


class Memo:
    def __init__(self, key: object) -> None:
        self.key = key
        self._path = path_for("memo", key)
        # Each entry is packed on its own, so that reading one skill unpacks only that one.
        self._known: dict[str, bytes] = load(self._path)
        self._used: set[str] = set()
        self._changed = False

    def get(
        self, path: str, compute: Callable[[str], Any], status: os.stat_result | None = None
    ) -> Any:
        status = status or os.stat(path)
        self._used.add(path)
        if path in self._known:
            was, value = marshal.loads(self._known[path])
            if was == stamp(status):
                return value
        # A second write within one tick of the file system's clock would leave the same stamp.
        tick = 0.02 if status.st_mtime_ns % 10**9 else 2
        settled = abs(time.time() - max(status.st_mtime, status.st_ctime)) > tick
        value = compute(path)
        self._known[path] = marshal.dumps((stamp(status) if settled else None, value))
        self._changed = True
        return value

    def save(self, forget_unused: bool = False) -> None:
        if self._changed:
            kept = self._used if forget_unused else self._known
            store(self._path, {path: entry for path, entry in self._known.items() if path in kept})
            self._changed = False
