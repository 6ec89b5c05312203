"""Watch a download: hold it to the limit, and show on a terminal how far it has got."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roo_commander.support.text import one_line

from .. import limits
from .addresses import Source


@contextmanager
def watching(source: Source, git_dir: Path) -> Iterator[Callable[[], None]]:
    """Give a function for `gitrun.run` to call while git is busy."""
    started = time.monotonic()
    width = 0

    def check() -> int:
        size = _downloaded(git_dir)
        limits.SOURCE.check(source.public_url, 0, size)
        return size

    def watch() -> None:
        nonlocal width
        size, seconds = check(), time.monotonic() - started
        if sys.stderr and sys.stderr.isatty():
            line = f"Fetching {one_line(source.name)[:40]}: {size / 1e6:.1f} MB, {seconds:.0f} s"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            width = len(line)

    try:
        yield watch
        check()
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)


def _downloaded(git_dir: Path) -> int:
    size = 0
    for folder, _, names in os.walk(git_dir / "objects"):
        for name in names:
            with suppress(FileNotFoundError):  # Git renames a pack when it is complete.
                size += os.path.getsize(os.path.join(folder, name))
    return size
