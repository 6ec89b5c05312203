"""Discovery's only way to the file system. It notes a stamp for each path that it looks at.

A stamp is the path's times, size and inode. If no stamp has changed, the next run skips the walk.
"""

from __future__ import annotations

import os
import time

from ..support.cache import Stamp, stamp
from ..support.files import read_json, read_text


class Disk:
    def __init__(self) -> None:
        self.stamps: dict[str, Stamp | None] = {}
        self._started = time.time_ns()

    def watch(self, path: str) -> str:
        """Note the path's stamp. Call this before looking at it."""
        if path not in self.stamps:
            self.stamps[path] = stamp(path)
        return path

    def is_settled(self, path: str) -> bool:
        """Whether the path's stamp is old enough to be trusted.

        A second write within one tick of the file system's clock would leave the same stamp.
        """
        if not (found := self.stamps[path]):
            return True
        modified, changed, *_ = found
        tick = 20_000_000 if modified % 10**9 else 2 * 10**9  # FAT counts in steps of 2 s.
        return all(not -tick < moment - self._started < 10**12 for moment in (modified, changed))

    def exists(self, path: str) -> bool:
        return self.stamps[self.watch(path)] is not None

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self.watch(path))

    def status(self, path: str) -> os.stat_result:
        return os.stat(self.watch(path))

    def entries(self, folder: str) -> list[os.DirEntry[str]]:
        with os.scandir(self.watch(folder)) as found:
            return sorted(found, key=lambda entry: entry.name)

    def names(self, folder: str) -> list[str]:
        """The names in a folder, or none if it cannot be listed."""
        try:
            return [entry.name for entry in self.entries(folder)]
        except OSError:
            return []

    def text(self, path: str) -> str:
        return read_text(self.watch(path))

    def json(self, path: str) -> object:
        return read_json(self.watch(path))


def unchanged(stamps: dict[str, Stamp | None]) -> bool:
    return list(map(stamp, stamps)) == list(stamps.values())
