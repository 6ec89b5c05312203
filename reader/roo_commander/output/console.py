"""The command line's two streams: always UTF-8, and plain."""

from __future__ import annotations

import json
import os
import sys
import time
from typing import TextIO

from ..support.errors import Failure
from ..support.text import clip, encode


def out(data: str | bytes) -> None:
    if sys.stdout is None:
        raise Failure("Standard output is closed, so there is nowhere to print the answer.")
    _write(sys.stdout, encode(data) if isinstance(data, str) else data)


def err(message: str, limit: int = 4000) -> None:
    if message and sys.stderr is not None:
        lines = ("".join(filter(str.isprintable, line)) for line in message.split("\n")[:20])
        _write(sys.stderr, encode(clip("\n".join(lines), limit - 1) + "\n"))


def _write(stream: TextIO, data: bytes) -> None:
    try:
        stream.buffer.write(data)
        stream.buffer.flush()
    except BrokenPipeError:  # As under `| head`. The command still finishes its work.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def out_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=1)
    out(text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}) + "\n")


def progress_bytes() -> int:
    """The most that a Progress writes."""
    return 350 if sys.stderr and sys.stderr.isatty() else 0


class Progress:
    """One line on a terminal, rewritten ever less often so as to stay within its bytes."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 0.2
        self._most = 7 if progress_bytes() else 0
        self._shown = 0

    def reading(self, done: int) -> None:
        self._show(f"Reading skills: {done:,}")

    def indexing(self, done: int) -> None:
        self._show(f"Indexing skills: {done:,}")

    def _show(self, message: str) -> None:
        if self._shown < self._most and time.monotonic() > self._due:
            print(f"\r{message:<36}", end="", file=sys.stderr, flush=True)
            self._shown += 1
            self._due = time.monotonic() + 0.25 * 1.8**self._shown

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            print(f"\r{'':<36}\r", end="", file=sys.stderr, flush=True)
