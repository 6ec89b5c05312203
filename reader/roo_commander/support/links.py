"""Resolve links while walking, and recognise one that git could only write as text."""

from __future__ import annotations

import os

from .errors import BadFile
from .files import read_text

MAX_LINK_BYTES = 1000
TEXT_LINK = "a link that git checked out as a text file, as it does when core.symlinks is false"
TEXT_LINK_FIX = "Clone again with `git clone -c core.symlinks=true`, or copy the real folder here."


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


def text_link_target(path: str) -> str:
    """Where a file leads that holds only a folder's path, or nothing if it is any other file."""
    try:
        whole = read_text(path) if os.path.getsize(path) <= MAX_LINK_BYTES else ""
    except (OSError, BadFile):
        return ""
    text, name = whole.strip(), os.path.basename(path)
    if not text or not text.isprintable() or name.endswith("ignore"):
        return ""
    target = os.path.join(os.path.dirname(path), text)
    if os.path.isdir(target):  # A single word is a link only as git writes one: with no line end.
        return target if "/" in text or text == whole else ""
    is_path = text.startswith(("../", "./", "/", "~/")) and not text.startswith(("//", "/*"))
    return target if is_path and "." not in name and not os.path.exists(target) else ""
