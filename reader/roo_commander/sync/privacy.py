"""The one gate for personal text: nothing is written to a path until git has said it ignores it.

A checkout can take our lines out of `.gitignore` and leave the personal files behind. So they are
also named in the repository's `info/exclude`, which no checkout touches.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..support import git
from ..support.errors import Failure
from ..support.files import repository_of, write_atomic

COMMENT = b"# Roo Commander: this machine's only\n"  # stands above each of our lines


class NotIgnored(Failure):
    """Git would commit a file that is to hold personal text."""


def require_private(path: str) -> None:
    """Have git ignore `path`, or raise. Call this before writing personal text there."""
    top, name = _in_repository(path)
    if top:
        with suppress(OSError):  # A .gitignore may name it all the same.
            _add_exclude_line(top, name)
    if would_be_committed(path):
        raise NotIgnored(
            f"{path} was not written, since it would hold personal text and git does not ignore"
            " it.\nIf git tracks it, run `git rm --cached` on it."
        )


def would_be_committed(path: str) -> bool:
    """Whether git tracks the file, or would add it. Raises if git cannot say."""
    top, name = _in_repository(path)
    # With "./" before it, git reads no name as an option or a special pattern.
    return bool(top) and not git.ignored(top, [f"./{name}"])


def forget(path: str, even_if_there: bool = False) -> None:
    """Take our line for `path` out of `info/exclude`, unless a worktree still has that file.

    `even_if_there` is for a file that is the user's own, which our line would keep from git.
    """
    top, name = _in_repository(path)
    if not top:
        return
    worktrees = re.findall(
        r"^worktree (.+)", git.text(top, "worktree", "list", "--porcelain"), re.M
    )
    if even_if_there or not any(Path(tree, name).exists() for tree in (top, *worktrees)):
        remove_exclude_lines([path])


def remove_exclude_lines(paths: Iterable[str]) -> None:
    for path in paths:
        top, name = _in_repository(path)
        if top and (file := _exclude_file(top)).exists():
            old = file.read_bytes()
            if _entry(name) in old:
                write_atomic(file, old.replace(_entry(name), b""))


def _add_exclude_line(top: str, name: str) -> None:
    file = _exclude_file(top)
    old = file.read_bytes() if file.exists() else b""
    if _entry(name) not in old:
        file.parent.mkdir(parents=True, exist_ok=True)
        gap = b"\n" if old and not old.endswith(b"\n") else b""
        with file.open("ab") as stream:  # Two runs that append lose no line.
            stream.write(gap + _entry(name))


def _exclude_file(top: str) -> Path:
    if os.path.isdir(os.path.join(top, ".git")):
        return Path(top, ".git/info/exclude")
    return Path(top, git.text(top, "rev-parse", "--git-path", "info/exclude"))  # in a worktree


def _entry(name: str) -> bytes:
    """Our two lines for a path. A `*` in the file's own name stays a wildcard."""
    pattern = re.sub(r"([\\\[?]|\*(?=.*/))", r"\\\1", name).replace("\n", "?")
    return COMMENT + os.fsencode(f"/{pattern}\n")


def _in_repository(path: str) -> tuple[str, str]:
    """The repository that the file really lies in, if any, and its path there."""
    real = os.path.realpath(path)
    top = repository_of(os.path.dirname(real))
    return top, Path(real).relative_to(top).as_posix() if top else ""
