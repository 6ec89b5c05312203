"""The skills that a source offers, as the reader's own discovery finds them."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.project import Project
from roo_commander.skill.model import Skill, comparable
from roo_commander.support.errors import Failure
from roo_commander.support.files import MAX_FILE_BYTES, decode
from roo_commander.support.text import clip

from ..contents import SOURCE_LIMIT, Files, ancestors, metadata_of, write_folder
from ..lock.lockfile import is_name
from ..terminal import first_lines
from .fetch import Fetcher, Snapshot
from .tree import PLUGIN_FOLDER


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
    """Discovery reads folders, so the few files that it looks at are written into `scratch`."""

    def __init__(self, snapshot: Snapshot, scratch: Path) -> None:
        self.snapshot = snapshot
        self.skills: list[Offer] = []
        self._skipped: list[str] = []
        self._by_alias: dict[str, list[Offer]] = defaultdict(list)
        self._taken_names: set[str] = set()
        self._top, self._is_one_skill = _start_of(snapshot)
        self._files: Files = {}  # by path from the top
        self._origins: dict[str, str] = {}  # the folder in the source of each of those files
        self._read_outline()
        # A skill at the top is named after the two folders above its file.
        parts = ["skills", snapshot.source.name, *filter(None, self._top.split("/"))]
        self._folder = scratch.resolve().joinpath(*map(folder_name_for, parts[-2:]))
        write_folder(self._folder, self._files)
        self._discover([self._folder])
        if unseen := self._named_by_manifests():
            self._discover(unseen)

    @property
    def public(self) -> list[Offer]:
        return [offer for offer in self.skills if offer.is_listed] or self.skills

    @property
    def skipped(self) -> list[str]:
        """Lines that say which paths hold no usable skill, and why."""
        return first_lines(self._skipped, most=5)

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

    def _read_outline(self) -> None:
        tree = self.snapshot.tree
        wanted: dict[str, tuple[str, str]] = {}
        size = 0
        for number, (name, path, real) in enumerate(tree.walk(self._top), 1):
            is_main = posixpath.basename(name).lower() == "skill.md"
            is_manifest = posixpath.dirname(name).endswith(PLUGIN_FOLDER)
            if self._is_one_skill and "/" in name:
                break
            if real is None and tree.is_link(path):
                self._skipped.append(f"Skipped {name}: a link that leaves the source")
            elif real and tree.is_file(real) and (is_main or is_manifest):
                if tree.items[real].size > MAX_FILE_BYTES:
                    self._skipped.append(f"Skipped {name}: over {MAX_FILE_BYTES:,} bytes")
                elif path not in wanted or path == posixpath.join(self._top, name):
                    wanted[path] = name, real  # A file's own place beats a link to it.
                    size += tree.items[real].size
            SOURCE_LIMIT.check("The source, with its links followed,", number, size)
        for path, (name, real) in wanted.items():
            self._files[name] = tree.read(real)
            self._origins[name] = posixpath.dirname(path)

    def _named_by_manifests(self) -> list[Path]:
        """The skills of plugins in places that discovery passes over, such as hidden folders."""
        tree = self.snapshot.tree
        seen = {offer.path for offer in self.skills}
        folders = []
        for file, path in self._origins.items():
            above = posixpath.dirname(path)
            places = {path, above, above.removesuffix("/skills")} - {""}
            if path in tree.skill_files and path not in seen and places & tree.plugins.keys():
                folders.append((self._folder / file).parent)
        return folders

    def _discover(self, folders: list[Path]) -> None:
        project = Project(str(self._folder), sources=tuple(map(str, folders)))
        catalogue = discover(project, cached=False)
        for skill in (*catalogue.skills, *catalogue.copies):
            self._add(skill)
        for finding in catalogue.findings:
            path = Path(finding.path).relative_to(self._folder).as_posix()
            line = f"Skipped {path}: {finding.message}"
            if finding.kind == "skipped" and line not in self._skipped:
                self._skipped.append(line)

    def _add(self, skill: Skill) -> None:
        file = Path(skill.path).relative_to(self._folder).as_posix()
        name = folder_name_for(skill.name)
        while name.casefold() in self._taken_names:
            name += "_"
        self._taken_names.add(name.casefold())
        is_internal = str(metadata_of(decode(self._files[file].data), "internal")).lower() == "true"
        path = self._origins[file]
        offer = Offer(name, path, not skill.copy_of and not is_internal, self.snapshot, skill)
        self.skills.append(offer)
        names = [name, skill.name, skill.title, Path(skill.folder).name]
        if plugin := self.snapshot.tree.plugin_of(path):
            names += [f"{plugin}:{name}" for name in names]
        for alias in set(map(comparable, [*names, path])):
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
