"""The command line's two streams: always UTF-8, and plain."""

from __future__ import annotations

import json
import os
import sys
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
