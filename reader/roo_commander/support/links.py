"""Resolve links while walking, without resolving each whole path again."""

from __future__ import annotations

import os


def resolved(path: str) -> str:
    """Python would follow a chain of links further than the system does, until its stack ends."""
    return os.path.realpath(path) if os.path.exists(path) else path


def real_path(entry: os.DirEntry[str], real_parent: str) -> str:
    path = os.path.join(real_parent, entry.name)
    return resolved(path) if _is_link(entry) else path


def _is_link(entry: os.DirEntry[str]) -> bool:
    """A Windows junction says that it is none, but it is not the folder that it leads to."""
    try:
        return entry.is_symlink() or entry.inode() != (os.stat(entry.path).st_ino or None)
    except OSError:
        return False
