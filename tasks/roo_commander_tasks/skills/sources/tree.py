"""One version of a source, as a listing. Links are followed within it and never out of it."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .. import limits

MAX_LINKS = 40
MAX_LINK_BYTES = 4096


class Item(NamedTuple):
    kind: str  # file, executable, link or submodule
    size: int
    key: str  # what the tree's reader takes


class Tree:
    """Paths use `/`, and the top is the empty path."""

    def __init__(
        self, label: str, listing: Iterable[tuple[str, Item]], reader: Callable[[Item], bytes]
    ) -> None:
        self.items: dict[str, Item] = {}
        self.folders: dict[str, set[str]] = {"": set()}
        self._reader = reader
        size = 0
        listed = []
        for path, item in listing:
            size += item.size
            listed.append((path, item))
            limits.SOURCE.check(label, len(listed), size)
        for path, item in listed:
            if all(map(_is_plain_name, path.split("/"))):
                self._add(path, item)

    def _add(self, path: str, item: Item) -> None:
        self.items[path] = item
        while path:
            path, _, name = path.rpartition("/")
            self.folders.setdefault(path, set()).add(name)

    def read(self, path: str) -> bytes:
        return self._reader(self.items[path])

    def is_file(self, path: str | None) -> bool:
        return path in self.items and self.items[path].kind in ("file", "executable")

    def is_link(self, path: str) -> bool:
        return path in self.items and self.items[path].kind == "link"

    def target(self, link: str) -> str:
        too_long = self.items[link].size > MAX_LINK_BYTES
        return "/" if too_long else os.fsdecode(self.read(link))

    def resolve(self, path: str) -> str | None:
        """Where a path leads, whether or not that exists. Nothing if out of the tree."""
        done: list[str] = []
        rest = path.split("/")
        links = 0
        while rest:
            part = rest.pop(0)
            if part == "..":
                if not done:
                    return None
                done.pop()
            elif self.is_link(here := "/".join([*done, part])):
                target = self.target(here)
                links += 1
                if links > MAX_LINKS or target.startswith(("/", "\\")) or target[1:2] == ":":
                    return None
                rest[:0] = target.split("/")
            elif part not in ("", "."):
                done.append(part)
        return "/".join(done)

    def skill_file(self, folder: str) -> str | None:
        names = sorted(name for name in self.folders.get(folder, ()) if name.lower() == "skill.md")
        return posixpath.join(folder, names[0]) if names else None

    def walk(self, folder: str) -> Iterator[tuple[str, str, str | None]]:
        """For all under `folder`: the path from there, its place in the tree, and where it leads.

        A link to a folder is yielded and then entered, unless that would go round in a circle.
        """
        stack: list[tuple[str, tuple[str, ...]]] = [("", (folder,))]
        while stack:
            prefix, trail = stack.pop()
            for name in sorted(self.folders[trail[-1]]):
                path = posixpath.join(trail[-1], name)
                real = self.resolve(path) if self.is_link(path) else path
                if real in self.folders and not self.is_file(real):
                    if any(is_within(entered, real) for entered in trail):
                        real = path
                    else:
                        stack.append((f"{prefix}{name}/", (*trail, real)))
                if path in self.items:
                    yield prefix + name, path, real


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def ancestors(path: str) -> Iterator[str]:
    """Nearest first, down to the top."""
    while path:
        path = posixpath.dirname(path)
        yield path


def _is_plain_name(name: str) -> bool:
    """Git refuses to check the others out, but a crafted commit can hold them."""
    return name.rstrip(". ").lower() not in ("", ".git") and "..\\" not in name


def folder_tree(folder: Path) -> Tree:
    """The tree of a folder that git does not hold."""
    return Tree(str(folder), _list_folder(folder), _read_from_disk)


def _list_folder(top: Path) -> Iterator[tuple[str, Item]]:
    queue = [("", str(top))]
    for prefix, folder in queue:
        limits.SOURCE.check(str(top), len(queue), 0)
        with os.scandir(folder) as entries:
            for entry in entries:
                status = entry.stat(follow_symlinks=False)
                if entry.is_symlink():
                    yield prefix + entry.name, Item("link", status.st_size, entry.path)
                elif entry.is_dir() and entry.name != ".git":
                    queue.append((f"{prefix}{entry.name}/", entry.path))
                elif stat.S_ISREG(status.st_mode):
                    kind = "executable" if os.name != "nt" and status.st_mode & 0o100 else "file"
                    yield prefix + entry.name, Item(kind, status.st_size, entry.path)


def _read_from_disk(item: Item) -> bytes:
    if item.kind == "link":
        return os.fsencode(os.readlink(item.key))
    return Path(item.key).read_bytes()
