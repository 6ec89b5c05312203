"""One version of a source, as a listing. Links are followed within it and never out of it."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from roo_commander.support.files import MAX_FILE_BYTES

from ...git import WorkTree
from ..contents import (
    SOURCE_LIMIT,
    File,
    Item,
    ancestors,
    is_safe_path,
    is_within,
    read_from_disk,
    walk_folder,
)

PLUGIN_FOLDER = ".claude-plugin"
MAX_LINKS = 40
MAX_LINK_BYTES = 4096

# In capitals it may have any ending but a program's. A name such as license-audit.md is a page.
LICENCE = re.compile(
    r"(?-i:(?:UN)?LICEN[CS]E|COPYING)[-.](?!py$|[jt]s$|sh$|json$)[\w.-]*|"
    r"(?:(?:un)?licen[cs]e|copying)"
    r"(?:[-.](?:md|txt|rst|lesser|lib|mit|isc|apache|bsd|[al]?gpl|mpl|cc|by|clause|v?\d)\d*)*",
    re.I,
)
_LEGAL = re.compile(rf"{LICENCE.pattern}|notice(?:\.md|\.txt)?", re.I)


class Tree:
    """Paths use `/`, and the top is the empty path."""

    def __init__(
        self, label: str, listing: Iterable[tuple[str, Item]], reader: Callable[[Item], bytes]
    ) -> None:
        self.items: dict[str, Item] = {}
        self.folders: dict[str, set[str]] = {"": set()}  # the names in each
        self.skill_files: dict[str, str] = {}  # the SKILL.md of each folder that has one
        self.legal_files: dict[str, list[str]] = {}  # the licences and notices of each folder
        self.ignored: dict[str, list[str]] = {}  # under each folder, the git-ignored files left out
        self._reader = reader
        size = 0
        for number, (path, item) in enumerate(listing, 1):
            size += item.size
            SOURCE_LIMIT.check(label, number, size)
            if is_safe_path(path):
                self._add(path, item)

    def _add(self, path: str, item: Item) -> None:
        self.items[path] = item
        folder, _, name = path.rpartition("/")
        if name.lower() == "skill.md":
            self.skill_files[folder] = path
        elif _LEGAL.fullmatch(name):
            self.legal_files.setdefault(folder, []).append(name)
        while path:
            path, _, name = path.rpartition("/")
            self.folders.setdefault(path, set()).add(name)

    def read(self, path: str) -> File:
        return File(self._reader(self.items[path]), self.items[path].kind)

    def is_file(self, path: str | None) -> bool:
        return path in self.items and self.items[path].kind in ("file", "executable")

    def is_link(self, path: str) -> bool:
        return path in self.items and self.items[path].kind == "link"

    def target(self, link: str) -> str:
        too_long = self.items[link].size > MAX_LINK_BYTES
        return "/" if too_long else os.fsdecode(self.read(link).data)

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
                if links > MAX_LINKS or re.match(r"[/\\]|.:", target):
                    return None
                rest[:0] = target.split("/")
            elif part not in ("", "."):
                done.append(part)
        return "/".join(done)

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

    def plugin_of(self, folder: str) -> str:
        """The name of the Claude Code plugin that a folder is part of, if any."""
        places = (folder, *ancestors(folder))
        return next((self.plugins[place] for place in places if place in self.plugins), "")

    def is_named_by_manifest(self, folder: str) -> bool:
        """Whether a manifest names this skill, its parent folder, or the plugin that has it."""
        above = posixpath.dirname(folder)
        return any(p and p in self.plugins for p in (folder, above, above.removesuffix("/skills")))

    @cached_property
    def plugins(self) -> dict[str, str]:
        """Each folder that a manifest names for a plugin or its skills, with the plugin's name."""
        tops = [posixpath.dirname(f) for f in self.folders if f.endswith(PLUGIN_FOLDER)]
        described = []
        for top in tops:
            for plugin in _listed(self._manifest(top, "marketplace.json").get("plugins")):
                source = plugin.get("source", ".") if isinstance(plugin, dict) else None
                if isinstance(source, str):
                    described.append((posixpath.join(top, source), plugin))
        # A plugin's own manifest comes last, and so overrules a marketplace's.
        described += [(top, self._manifest(top, "plugin.json")) for top in tops]
        names = {}
        for top, plugin in described:
            for path in (*_listed(plugin.get("skills")), "."):
                folder = self.resolve(posixpath.join(top, str(path)))
                # Several plugins may share one top, and divide its skills between them.
                is_shared_top = path == "." and "source" in plugin and plugin.get("skills")
                if folder is not None and plugin.get("name") and not is_shared_top:
                    names[folder] = str(plugin["name"])
        return names

    def _manifest(self, top: str, name: str) -> dict[str, Any]:
        path = posixpath.join(top, PLUGIN_FOLDER, name)
        if self.is_file(path) and self.items[path].size <= MAX_FILE_BYTES:
            with suppress(ValueError, TypeError, RecursionError):
                return dict(json.loads(self.read(path).data))
        return {}


def _listed(value: object) -> list[Any]:
    """A manifest may give one value in place of a list."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def folder_tree(folder: Path, with_ignored: bool = True) -> Tree:
    """The tree of a folder as it lies on disk."""
    tree = Tree(str(folder), walk_folder(folder), read_from_disk)
    if with_ignored:
        return tree
    work_tree = WorkTree(folder)
    ignored = work_tree.ignored(tree.items)
    if work_tree.top and not work_tree.shares_any(tree.items):  # .env stays out unnamed.
        ignored.update(path for path in tree.items if posixpath.basename(path).startswith("."))
    kept = ((path, item) for path, item in tree.items.items() if path not in ignored)
    tree = Tree(str(folder), kept, read_from_disk)
    for path in sorted(ignored):
        for above in ancestors(path):
            tree.ignored.setdefault(above, []).append(path)
    return tree
