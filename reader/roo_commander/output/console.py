"""The command line's output: always UTF-8, and within the page limit with stderr counted in."""

from __future__ import annotations

import sys
import time

from ..arguments import Arguments
from ..project import Project
from ..support.text import clip, encode, one_line
from . import pages

NOTICE_BYTES = 450
PROGRESS_BYTES = 350


def out(data: str | bytes) -> None:
    sys.stdout.buffer.write(encode(data) if isinstance(data, str) else data)
    sys.stdout.buffer.flush()


def err(message: str, limit: int = 4000) -> None:
    if message:
        lines = "\n".join(map(one_line, message.split("\n")[:20]))
        sys.stderr.buffer.write(encode(clip(lines, limit - 1) + "\n"))
        sys.stderr.buffer.flush()


def out_json(value: object) -> None:
    import json

    text = json.dumps(value, ensure_ascii=False, indent=1)
    out(text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}) + "\n")


def out_page(project: Project, args: Arguments, text: str, notice: str, room: int = 0) -> None:
    """`room` is what the command may already have written to stderr."""
    if not args.get("all"):
        limit = project.page_bytes - room - (NOTICE_BYTES if notice else 0)
        text = pages.show(text, args.get("page", 1), limit, project.command(*args.again()))
    err(notice, NOTICE_BYTES)
    out(text)


class Progress:
    """One line on a terminal, rewritten ever less often so as to stay within PROGRESS_BYTES."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 0.2
        self._most = 7 if sys.stderr.isatty() else 0
        self._shown = 0

    def __call__(self, message: str) -> None:
        if self._shown < self._most and time.monotonic() > self._due:
            print(f"\r{message[:36]:<36}", end="", file=sys.stderr, flush=True)
            self._shown += 1
            self._due = time.monotonic() + 0.25 * 1.8**self._shown

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            print(f"\r{'':<36}\r", end="", file=sys.stderr, flush=True)
