"""Print an answer: in UTF-8, in pages that a host passes on whole, with commands that run as is."""

from __future__ import annotations

import json
import os
import re
import sys
from typing import TextIO

from .project import ZIPAPP, Project
from .support.cache import PROGRAM
from .support.errors import Failure, Finding
from .support.shell import find_program, quote, split_command
from .support.text import clip, count, encode, one_line, size

PAGE_LINES = 480  # Roo passes on 490, which must also hold the footer and a warning.
FOOTER_BYTES = 110  # less the command in it
COMMAND_BYTES = 600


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


def page_of(text: str, number: int, max_bytes: int, command: str) -> str:
    """That page of `text`, with the way to the next. `command` is the one that gave `text`."""
    if size(command) > COMMAND_BYTES:
        command = "the same command with"
    # The same room is kept for any command, so that how it is spelt moves no page break.
    pages = paginate(text, max_bytes - FOOTER_BYTES - COMMAND_BYTES, PAGE_LINES) or [""]
    if number > len(pages):
        raise Failure(f"There is no page {number}: this has {count(len(pages), 'page')}.")
    page = pages[number - 1]
    if len(pages) == 1:
        return page
    footer = f"\nPage {number} of {len(pages)}"
    if number == len(pages):
        return f"{page}{footer}. This is the end.\n"
    if not page.endswith("\n"):
        footer = f"\n{footer}, cut within a line"
    return f"{page}{footer}. Next: {command} --page {number + 1}\n"


def paginate(text: str, max_bytes: int, max_lines: int) -> list[str]:
    """Cut `text` into pages of whole lines. Only a line that is longer than a page is cut."""
    data = encode(text)
    pages = []
    start = 0
    while start < len(data):
        page = data[start : start + max_bytes].decode("utf-8", "ignore")
        is_last = start + max_bytes >= len(data) and page.count("\n") < max_lines
        if not is_last and (whole_lines := re.match(rf"(.*\n){{1,{max_lines}}}", page)):
            page = whole_lines[0]
        pages.append(page)
        start += size(page)
    return pages


def command(project: Project, name: str, *arguments: str) -> str:
    """A reader command. The caller has quoted the arguments with `support.shell.quote`."""
    sources = [f"-s {quote(_slashes(source))}" for source in project.sources]
    return " ".join([_program(project), name, *sources, *arguments])


def python_here(stored: str) -> str:
    """The project's spelling of Python if this machine has it, else one that it has."""
    for spelling in (stored, "python3", "python", "py -3"):
        if spelling.strip('" ') and find_program(split_command(spelling)[0]):
            return spelling
    return _path(sys.executable)


def _program(project: Project) -> str:
    if os.path.isdir(PROGRAM):  # the installed package
        folder, name = os.path.split(sys.argv[0])
        on_path = folder in os.get_exec_path() or not name.startswith("roo")
        return "roo-commander" if on_path else _path(sys.argv[0])
    global_install = project._replace(is_global=True)
    if os.path.realpath(PROGRAM) == os.path.realpath(project.path(global_install.zipapp)):
        return global_install.reader
    in_root = os.path.realpath(ZIPAPP) == os.path.realpath(PROGRAM)
    return f"{python_here(project.settings.python)} {ZIPAPP if in_root else _path(PROGRAM)}"


def _path(path: str) -> str:
    return quote(_slashes(os.path.abspath(path)))


def _slashes(path: str) -> str:
    return path.replace(os.sep, "/")


def warning(project: Project, findings: list[Finding]) -> str:
    if not findings:
        return ""
    first = findings[0]
    start = "Skipped" if first.kind == "skipped" else "Warning:"
    more = f" (and {len(findings) - 1:,} more)" if findings[1:] else ""
    return f"{start} {clip(one_line(str(first)), 260)}{more}. See: {command(project, 'doctor')}"
