"""Show on a terminal how far slow work has got, on one line that is wiped at the end."""

import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

QUIET_SECONDS = 0.2  # before the first line, and between two

Item = TypeVar("Item")


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Give a function that shows a line in place of the last one."""
    shown_at, width = time.monotonic(), 0

    def show(line: str) -> None:
        nonlocal shown_at, width
        if time.monotonic() - shown_at >= QUIET_SECONDS and sys.stderr and sys.stderr.isatty():
            print(f"\r{line:<{width}}", end="", file=sys.stderr, flush=True)
            shown_at, width = time.monotonic(), max(width, len(line))

    try:
        yield show
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)


def counting(items: Collection[Item], doing: str) -> Iterator[Item]:
    """The items, while showing a line such as "Checking 120 of 994"."""
    with status_line() as show:
        for number, item in enumerate(items, 1):
            show(f"{doing} {number:,} of {len(items):,}")
            yield item
