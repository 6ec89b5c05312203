"""Nothing personal is written to a path until git has said that it ignores that path.

A checkout can take `.roo/.gitignore` away and leave the personal files behind. So they are also
named in the repository's `info/exclude`, which no checkout touches.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from ..project import Project
from ..support import git
from ..support.errors import Failure
from ..support.files import read_bytes, read_text, repository_of, write_atomic

COMMENT = b"# Roo Commander: this machine's only\n"  # stands above each of our lines


def is_safe_from_git_init(project: Project, name: str) -> bool:
    """Outside a repository there is no git to ask, so our `.gitignore` must name the file."""
    ours = read_text(project.path(".roo/.gitignore"))
    return name in ours or bool(repository_of(os.path.realpath(project.root)))


def require_private(path: str) -> None:
    """Have git ignore `path`, or raise. Call this before writing personal text there."""
    exclude([path])
    if reason := not_ignored([path]).get(path):
        raise Failure(f"{path} was not written, since it would hold personal text: {reason}.")


def ignored(paths: Iterable[str]) -> set[str]:
    """Those that lie in a repository which ignores them. Raises if git cannot say."""
    found: set[str] = set()
    for top, names in by_repository(paths).items():
        found.update(names[name] for name in git.ignored(top, names))
    return found


def not_ignored(paths: Iterable[str]) -> dict[str, str]:
    """Those that git tracks or would add, or cannot say about, each with the reason."""
    found = {}
    for top, names in by_repository(paths).items():
        try:
            private, reason = git.ignored(top, names), "git does not ignore it"
        except Failure as failure:
            private, reason = set(), str(failure)
        found.update({path: reason for name, path in names.items() if name not in private})
    return found


def exclude(paths: Iterable[str], wanted: bool = True) -> None:
    """Add a line for each path to `info/exclude`, or take ours out. A file name may hold a `*`."""
    for top, names in by_repository(paths).items():
        with suppress(Failure, OSError):  # Whoever writes to such a path asks git first.
            file = os.path.join(top, git.text(top, "rev-parse", "--git-path", "info/exclude"))
            old = read_bytes(file) if os.path.exists(file) else b""
            entries = [COMMENT + _pattern(name) + b"\n" for name in names]
            if not wanted:
                new = re.sub(b"|".join(map(re.escape, entries)), b"", old)
                if new != old:
                    write_atomic(file, new)
            elif missing := b"".join(entry for entry in entries if entry not in old):
                os.makedirs(os.path.dirname(file), exist_ok=True)
                with open(file, "ab") as stream:  # Two runs that append lose no line.
                    stream.write(missing if old.endswith(b"\n") or not old else b"\n" + missing)


def _pattern(name: str) -> bytes:
    return os.fsencode("/" + re.sub(r"([\\\[?]|\*(?=.*/))", r"\\\1", name[2:]).replace("\n", "?"))


def by_repository(paths: Iterable[str]) -> dict[str, dict[str, str]]:
    """For each repository, git's name for each path that really lies in it, and that path."""

    @cache
    def locate(folder: str) -> tuple[str, str]:
        real = os.path.realpath(folder)
        top = repository_of(real)
        return top, real[len(top.rstrip(os.sep)) :].replace(os.sep, "/").rstrip("/")

    groups: dict[str, dict[str, str]] = {}
    for path in paths:
        folder, name = os.path.split(path)
        top, inside = locate(folder)
        if top:  # With "./" before it, git reads no name as an option or a special pattern.
            groups.setdefault(top, {})[f".{inside}/{name}"] = path
    return groups
