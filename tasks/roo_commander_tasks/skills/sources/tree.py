"""One version of a source, as a listing. Links are followed within it and never out of it."""

import json
import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from roo_commander.support.files import MAX_FILE_BYTES

from ...git import WorkTree
from ..contents import SOURCE_LIMIT, ancestors, is_safe_path, is_within

PLUGIN_FOLDER = ".claude-plugin"
MAX_LINKS = 40
MAX_LINK_BYTES = 4096


class Item(NamedTuple):
    kind: str  # file, executable, link or submodule
    size: int
    key: str  # git's name for the content, or the file's path on disk


class Tree:
    """Paths use `/`, and the top is the empty path."""

    def __init__(
        self, label: str, listing: Iterable[tuple[str, Item]], reader: Callable[[Item], bytes]
    ) -> None:
        self.items: dict[str, Item] = {}
        self.folders: dict[str, set[str]] = {"": set()}
        self.ignored: dict[str, list[str]] = {}  # under each folder, the git-ignored files left out
        self._reader = reader
        self._matches: dict[tuple[str, re.Pattern[str]], list[str]] = {}
        size = 0
        listed = []
        for path, item in listing:
            size += item.size
            listed.append((path, item))
            SOURCE_LIMIT.check(label, len(listed), size)
        for path, item in listed:
            if is_safe_path(path):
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
        """Where a path leads, whether or not that exists. None if it leaves the tree."""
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

    def matching(self, folder: str, pattern: re.Pattern[str]) -> list[str]:
        """The names in a folder that match. They are remembered, as every skill asks again."""
        if (folder, pattern) not in self._matches:
            self._matches[folder, pattern] = sorted(filter(pattern.fullmatch, self.folders[folder]))
        return self._matches[folder, pattern]

    @cached_property
    def skill_files(self) -> dict[str, str]:
        """The SKILL.md of each folder that has one."""
        paths = (path for path in self.items if posixpath.basename(path).lower() == "skill.md")
        return {posixpath.dirname(path): path for path in paths}

    @cached_property
    def skill_folder_names(self) -> set[str]:
        return set(map(posixpath.basename, self.skill_files))

    def plugin_of(self, folder: str) -> str:
        """The name of the Claude Code plugin that a folder is part of, if any."""
        places = (folder, *ancestors(folder))
        return next((self._plugins[place] for place in places if place in self._plugins), "")

    @cached_property
    def _plugins(self) -> dict[str, str]:
        """Names by folder. A plugin's own manifest overrules a marketplace's."""
        tops = [posixpath.dirname(f) for f in self.folders if f.endswith(PLUGIN_FOLDER)]
        names: dict[str, object] = {}
        for top in tops:
            names.update(_marketplace_plugins(top, self.manifest(top, "marketplace.json")))
        for top in tops:
            names[top] = self.manifest(top, "plugin.json").get("name") or names.get(top)
        return {top: name for top, name in names.items() if name and isinstance(name, str)}

    def manifest(self, top: str, name: str) -> dict[str, Any]:
        path = posixpath.join(top, PLUGIN_FOLDER, name)
        is_usable = self.is_file(path) and self.items[path].size <= MAX_FILE_BYTES
        return _json_object(self.read(path)) if is_usable else {}

    def walk(self, folder: str) -> Iterator[tuple[str, str, str | None]]:
        """For each file or link: its path from `folder`, its path in the tree, and where it leads.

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


def _json_object(data: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(data), dict):
            return found
    return {}


def _marketplace_plugins(top: str, marketplace: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """Each plugin's folder, or its skills' folders if it lists them, with the plugin's name."""
    plugins = marketplace.get("plugins")
    for plugin in plugins if isinstance(plugins, list) else []:
        if isinstance(plugin, dict) and isinstance(source := plugin.get("source", "."), str):
            skills = plugin.get("skills")
            for folder in skills if isinstance(skills, list) and skills else ["."]:
                path = posixpath.normpath(posixpath.join(top, source, str(folder)))
                yield "" if path == "." else path, plugin.get("name")


def folder_tree(folder: Path, with_ignored: bool = True) -> Tree:
    """The tree of a folder as it lies on disk."""
    tree = Tree(str(folder), _list_folder(folder), _read_from_disk)
    if with_ignored or not (private := WorkTree(folder).private(tree.items)):
        return tree
    shared = ((path, item) for path, item in tree.items.items() if path not in private)
    tree = Tree(str(folder), shared, _read_from_disk)
    for path in sorted(private):
        for above in ancestors(path):
            tree.ignored.setdefault(above, []).append(path)
    return tree


def _list_folder(top: Path) -> Iterator[tuple[str, Item]]:
    queue = [("", str(top))]
    for prefix, folder in queue:
        SOURCE_LIMIT.check(str(top), len(queue), 0)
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
