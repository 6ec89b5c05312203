"""The skills that a source offers, as the reader's own discovery finds them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from roo_commander.discovery import discover
from roo_commander.project import Project
from roo_commander.skill import Skill, comparable
from roo_commander.support.errors import Failure
from roo_commander.support.text import clip

from ..contents import SOURCE_LIMIT, ancestors, metadata_of, write_folder
from ..lock.lockfile import is_name
from ..terminal import first_lines
from . import Fetcher, Snapshot


@dataclass(frozen=True)
class Offer:
    name: str  # of the folder that it is installed in
    path: str  # its folder in the source
    is_listed: bool  # not a copy, a sample, or marked as internal by its author
    snapshot: Snapshot
    skill: Skill  # as the reader sees it; its file can be read while the Fetcher is open

    @property
    def location(self) -> str:
        return replace(self.snapshot.source, path=self.path).location


class Offers:
    """Discovery reads folders, so each SKILL.md is written into `scratch`."""

    def __init__(self, snapshot: Snapshot, scratch: Path) -> None:
        self.snapshot = snapshot
        self.skills: list[Offer] = []
        self._skipped: dict[str, str] = {}  # why each of these paths holds no usable skill
        self._unseen: dict[Path, str] = {}  # each file in `scratch`, with its folder in the source
        self._by_alias: dict[str, list[Offer]] = defaultdict(list)
        self._taken_names: set[str] = set()
        top, is_one_skill = _start_of(snapshot)
        # A skill at the top is named after the two folders above its file.
        parts = ["skills", snapshot.source.name, *filter(None, top.split("/"))]
        self._folder = scratch.resolve().joinpath(*map(folder_name_for, parts[-2:]))
        self._write_skill_files(top, is_one_skill)
        self._discover([self._folder], are_listed=True)
        if self._unseen:  # samples, and skills in hidden folders
            self._discover([file.parent for file in self._unseen], are_listed=False)

    @property
    def public(self) -> list[Offer]:
        return [offer for offer in self.skills if offer.is_listed] or self.skills

    @property
    def skipped(self) -> list[str]:
        """Lines that say which paths hold no usable skill, and why."""
        return first_lines([f"Skipped {p}: {cause}" for p, cause in self._skipped.items()], most=5)

    def called(self, name: str) -> list[Offer]:
        """All that have this name, title or path, with or without their plugin's name."""
        return self._by_alias[comparable(name)]

    def choose(self, names: list[str]) -> list[Offer]:
        """The skills that a user means by these names, or else all that are listed."""
        source = self.snapshot.source
        if not self.skills:
            raise Failure("\n".join([f"{source.location} has no usable SKILL.md.", *self.skipped]))
        chosen = {}
        for name in names:
            found = self.called(name)
            found = [offer for offer in found if offer.name == name] or found
            found = [offer for offer in found if offer.is_listed] or found
            known = clip(", ".join(offer.name for offer in found or self.public), 1500)
            if len(found) > 1:
                raise Failure(f"{name} fits several skills. Use one of: {known}")
            if not found:
                kind = "committed skill" if self.snapshot.commit else "skill"
                cause = f"{source.public_url} has no {kind} called {name}. It has: {known}"
                raise Failure("\n".join([cause, *self.skipped]))
            chosen[found[0].name] = found[0]
        return list(chosen.values()) or self.public

    def _write_skill_files(self, top: str, is_one_skill: bool) -> None:
        tree = self.snapshot.tree
        names: dict[
            str, tuple[str, str]
        ] = {}  # by path in the source: from `top`, and the real one
        size = 0
        for number, (name, path, real) in enumerate(tree.walk(top), 1):
            if is_one_skill and "/" in name:
                break
            if real is None and tree.is_link(path):
                self._skipped[name] = "a link that leaves the source"
            elif real and tree.is_file(real) and posixpath.basename(name).lower() == "skill.md":
                size += tree.items[real].size
                if path not in names or path == posixpath.join(top, name):  # Links come second.
                    names[path] = name, real
            SOURCE_LIMIT.check("The source, with its links followed,", number, size)
        write_folder(self._folder, {name: tree.read(real) for name, real in names.values()})
        for path, (name, _) in names.items():
            self._unseen[self._folder / name] = posixpath.dirname(path)

    def _discover(self, folders: Iterable[Path], are_listed: bool) -> None:
        project = Project(str(self._folder), sources=tuple(map(str, folders)))
        catalogue = discover(project, cached=False)
        for skill in (*catalogue.skills, *catalogue.copies):
            if (path := self._unseen.pop(Path(skill.path), None)) is not None:
                is_listed = are_listed or self.snapshot.tree.is_named_by_manifest(path)
                self._add(skill, path, is_listed and not skill.copy_of)
        for finding in catalogue.findings:
            if are_listed and finding.kind == "skipped":
                name = Path(finding.path).relative_to(self._folder).as_posix()
                self._skipped[name] = finding.message

    def _add(self, skill: Skill, path: str, is_listed: bool) -> None:
        name = folder_name_for(skill.name)
        while name.casefold() in self._taken_names:
            name += "_"
        self._taken_names.add(name.casefold())
        is_internal = str(metadata_of(skill.text(), "internal")).lower() == "true"
        offer = Offer(name, path, is_listed and not is_internal, self.snapshot, skill)
        self.skills.append(offer)
        aliases = [name, skill.name, skill.title, skill.folder_name]
        if plugin := self.snapshot.tree.plugin_of(path):
            aliases += [f"{plugin}:{alias}" for alias in aliases]
        for alias in set(map(comparable, [*aliases, path])):
            self._by_alias[alias].append(offer)


def _start_of(snapshot: Snapshot) -> tuple[str, bool]:
    """The folder to look in, and whether only the skill at its top is meant.

    The address of a file means the skill that the file is part of, or else its folder.
    """
    tree, source = snapshot.tree, snapshot.source
    path = tree.resolve(source.path)
    if path and tree.is_file(path):
        for folder in ancestors(path):
            if folder in tree.skill_files:
                return folder, True
        return posixpath.dirname(path), False
    if path is None or path not in tree.folders:
        raise Failure(f"{source.public_url} has no folder {source.path}. Check the path.")
    return path, False


def find_offers(fetcher: Fetcher, snapshot: Snapshot, path: str | None = None) -> Offers:
    """What the source offers at its own path, or at `path`."""
    if path is not None:
        snapshot = replace(snapshot, source=replace(snapshot.source, path=path, skill=""))
    return _find_once(fetcher, snapshot)


@lru_cache(maxsize=16)
def _find_once(fetcher: Fetcher, snapshot: Snapshot) -> Offers:
    return Offers(snapshot, fetcher.scratch())


def folder_name_for(name: str) -> str:
    """The name itself if every system can have a folder called so, or else one like it."""
    if is_name(name):
        return name
    slug = re.sub(r"[^\w.+@-]+", "-", name)[:90].strip(".+@-")
    return slug if is_name(slug) else f"skill-{slug}".rstrip("-")
