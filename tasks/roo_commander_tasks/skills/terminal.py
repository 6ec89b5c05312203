"""How the `skills` commands print, and show progress."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sized
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from roo_commander.output import command, out
from roo_commander.project import Project
from roo_commander.support.shell import quote

Item = TypeVar("Item")


def skills_command(args: Namespace, action: str, *words: str) -> str:
    """A `skills` command that works on the same skills as this one."""
    scope = ["-g"] if args.is_global else []
    quoted = [word if word.startswith("--") else quote(word) for word in words]
    return command(Project(""), "skills", action, *scope, *quoted)


def shown(path: Path) -> str:
    """The path from the current folder, if it lies in that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def visible(text: str) -> str:
    """Escape what does not print, so that a source's text cannot move the cursor or hide words."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def say(*lines: str) -> None:
    out("".join(f"{visible(line)}\n" for line in lines))


def can_ask() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def first_lines(lines: list[str], indent: str = "", most: int = 20) -> list[str]:
    """The first lines, indented, and how many more there are."""
    more = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return [indent + line for line in lines[:most] + more]


def counting(items: Iterable[Item], doing: str) -> Iterable[Item]:
    """The items. If they take long, a terminal shows a line such as "Checking 120 of 994"."""
    if not (sys.stderr and sys.stderr.isatty() and find_spec("tqdm")):  # Plain Copier lacks it.
        return items
    from tqdm import tqdm  # It is slow to import.

    layout = "{desc} {n} of {total}" if isinstance(items, Sized) else "{desc}: {elapsed}"
    return tqdm(items, visible(doing), leave=False, delay=0.2, bar_format=layout)
