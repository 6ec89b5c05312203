"""Where added skills lie, in a project or in the home folder, and what state they are in."""

import os
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from roo_commander.discovery.claude_code import main_checkout
from roo_commander.discovery.locations import in_home
from roo_commander.project import GLOBAL_FOLDER, LOCK, OUR_FOLDER, is_home
from roo_commander.support.errors import Failure
from roo_commander.support.files import repository_of

from ...git import WorkTree
from ..contents import (
    Files,
    Item,
    OverLimit,
    ancestors,
    content_hash,
    executables,
    has_executable_bits,
    is_within,
    list_folder,
    read_files,
)
from ..sources.addresses import FOLDER, Source, absolute
from ..terminal import counting
from . import lockfile
from .lockfile import Follow, Lock, LockEntry

_PROBLEMS = {"missing": "missing", "edited": "its files differ from the lock"}


class Record(NamedTuple):
    """A skill as it was last installed here. A `git pull` may since have brought a newer lock."""

    entry: LockEntry
    paths: tuple[str, ...]  # of its files


@dataclass(frozen=True)
class SkillFolder:
    """An added skill as it is on disk."""

    path: Path
    files: Files
    private: dict[str, Item]  # the files that are not the skill's, such as a .env

    def including(self, paths: Iterable[str]) -> Files:
        """Its files, and any private file that is in the way of `paths`."""
        places = {place for path in paths for place in (path, *ancestors(path))}
        wanted = {path: self.private[path] for path in places & self.private.keys()}
        return self.files | read_files(self.path, wanted)


class Store:
    """One command's view of the skills. It remembers what it has read of the lock and of git."""

    def __init__(self, root: Path, skills: Path, our_folder: Path) -> None:
        self.root, self.skills, self.our_folder = root, skills, our_folder
        self.is_global = is_home(str(root))
        self.lock_file = our_folder / LOCK
        self.backups = our_folder / "backup"
        self.unfinished = our_folder / "unfinished-skills"  # the journal of a change under way
        # Git ignores this folder. It has the records, and the originals from plain folders.
        self.installed = our_folder / "installed"

    @cached_property
    def lock(self) -> Lock:
        return lockfile.load(self.lock_file)

    @cached_property
    def names_by_location(self) -> dict[str, str]:
        return {self.source_of(entry).location: name for name, entry in self.lock.skills.items()}

    @cached_property
    def work_tree(self) -> WorkTree:
        return WorkTree(self.skills)

    @cached_property
    def records(self) -> dict[str, Record]:
        """Losing these loses no skill, so a damaged file counts as an empty one."""
        with suppress(OSError, ValueError, TypeError, KeyError, Failure):
            stored = lockfile.parse_json((self.installed / "skills.json").read_text("utf-8"))
            entries = lockfile.validate(Lock, {"skills": stored}).skills
            return {name: Record(entries[name], tuple(stored[name]["paths"])) for name in entries}
        return {}

    @cached_property
    def repository(self) -> Path:
        """The top of the project's git repository, or else the project."""
        root = self.root.resolve()
        return Path(repository_of(str(root)) or root)

    @cached_property
    def _main_root(self) -> Path:
        """The project in the main worktree. A linked one may lie anywhere."""
        top = main_checkout(str(self.repository))
        return Path(top, self.root.resolve().relative_to(self.repository))

    def source_of(self, item: LockEntry | Follow) -> Source:
        url = str(self._folder_at(item.source)) if FOLDER.fullmatch(item.source) else item.source
        return Source(url, item.ref, item.path)

    def _folder_at(self, address: str) -> Path:
        """A path that leaves the repository starts from the main worktree, if it exists there."""
        written = Path(os.path.normpath(self.root.resolve() / address))
        if not written.is_relative_to(self.repository):
            from_main = absolute(address, self._main_root)
            if from_main.exists():
                return from_main
        return absolute(address, self.root)

    def address_of(self, source: Source) -> str:
        """The source as the lock records it: no password, and no home folder's name."""
        if not source.folder:
            return source.public_url
        folder, home = source.folder.resolve(), Path.home().resolve()
        root = self.root.resolve() if folder.is_relative_to(self.repository) else self._main_root
        in_home = folder.is_relative_to(home)
        is_near = in_home or folder.is_relative_to(root) or root.is_relative_to(folder)
        if is_near and in_home == root.is_relative_to(home) and not self.is_global:
            relative = Path(os.path.relpath(folder, root)).as_posix()
            if self._folder_at(relative) == folder:
                return relative if FOLDER.fullmatch(relative) else f"./{relative}"
        return f"~/{folder.relative_to(home).as_posix()}" if in_home else folder.as_posix()

    def path_in(self, follow: Follow, location: str) -> str | None:
        """The path of a skill from a followed folder. None if it lies elsewhere."""
        top = self.source_of(follow).location
        return location[len(top) + 1 :] if is_within(location, top) else None

    def agents_folders(self) -> list[Path]:
        """Every agent's skills folder, once, unless a link leads it out of the project."""
        folders = [*self.root.glob(".*/skills"), *self.root.glob(".config/*/skills"), self.skills]
        by_real_path = {folder.resolve(): folder for folder in folders}
        top = self.root.resolve()
        return [folder for real, folder in by_real_path.items() if real.is_relative_to(top)]

    def covers(self, follow: Follow, entry: LockEntry) -> bool:
        return self.path_in(follow, self.source_of(entry).location) is not None

    def read(self, name: str, entry: LockEntry | None = None) -> SkillFolder:
        """Read a skill's folder. Git is asked which files are private only if some are unknown."""
        folder = self.skills / name
        items = list_folder(folder)
        recorded = self.records[name].paths if name in self.records else ()
        unknown = items.keys() - {".", *recorded}
        # A repository inside the skill is private. If the skill itself is one, only `.git` is.
        nested = [posixpath.dirname(p) or p for p in items if posixpath.basename(p) == ".git"]
        if entry and unknown and not nested:
            with suppress(OverLimit):
                files = read_files(folder, items)
                if content_hash(files) == entry.expected.hash:
                    return SkillFolder(folder, files, {})
        private = {}
        if unknown:
            ignored = self.work_tree.ignored(items, inside=name)
            if not self.work_tree.shares_any(items, inside=name):
                # Git cannot say what the user would share, so .env and .venv/ stay private.
                ignored.update(path for path in items if "/." in f"/{path}")
            for path in unknown:
                if path in ignored or any(is_within(path, top) for top in nested):
                    private[path] = items.pop(path)
        return SkillFolder(folder, read_files(folder, items), private)

    def dropped(self) -> dict[str, Files]:
        """What was installed here, is unedited, and has since been taken out of the lock."""
        locked = {name.casefold() for name in self.lock.skills}
        found = {}
        for name, (entry, _) in self.records.items():
            if name.casefold() not in locked:
                with suppress(OverLimit):
                    files = self.read(name, entry).files
                    if content_hash(files) == entry.expected.hash:
                        found[name] = files
        return found

    def state(self, name: str) -> str:
        """That of a locked skill: clean, accepted, edited or missing. It needs no network."""
        entry = self.lock.skills[name]
        try:
            files = self.read(name, entry).files
        except OverLimit:
            return "edited"
        if is_version(files, entry):
            return "accepted" if entry.accepted else "clean"
        return "edited" if files else "missing"

    def problems(self, names: list[str] | None = None) -> list[str]:
        """How the skills, or those named, differ from the lock."""
        lines = [] if names else [f"{name}: no longer in the lock" for name in self.dropped()]
        for name in counting(names or sorted(self.lock.skills), "Checking"):
            if problem := _PROBLEMS.get(self.state(name)):
                lines.append(f"{name}: {problem}")
        if self.unfinished.exists():
            lines.append("An earlier change was interrupted.")
        return lines

    def left_out_of_git(self, names: Iterable[str]) -> list[Path]:
        """What a clone would lack: the lock, or ignored files of a skill that is committed."""
        skills = WorkTree(self.skills)
        found = [] if WorkTree(self.our_folder).shares(LOCK) else [self.lock_file]
        for name in sorted(self.records.keys() & names):
            paths = [f"{name}/{path}" for path in self.records[name].paths]
            if skills.shares_any(paths):
                found += [self.skills / path for path in paths if not skills.shares(path)]
        return [path for path in found if path.exists()]


def project_store(root: Path) -> Store:
    store = Store(root, root / ".claude/skills", root / OUR_FOLDER)
    for path in (store.skills, store.our_folder, store.lock_file):
        check_inside(root, path)
    for folder in (store.backups, store.unfinished, store.installed):
        for path in (folder, *folder.glob("*")):
            check_inside(root, path)
    return store


def check_inside(root: Path, path: Path) -> None:
    """Refuse a path that leads out of the project. Links come with a clone, as the lock does."""
    real = Path(os.path.realpath(path))
    inside = real.is_relative_to(root.resolve()) and real.relative_to(root.resolve()).parts
    if not inside or ".git" in inside:
        raise Failure(
            f"{path} leads to {real}, which is not the project's to write.\n"
            "Replace the link with a folder or file. For your own skills, use -g."
        )


def global_store() -> Store:
    return Store(Path.home(), Path(in_home(".claude/skills")), Path(GLOBAL_FOLDER).expanduser())


def is_version(files: Files, entry: LockEntry) -> bool:
    """Whether these files are just what `entry` says should be installed."""
    if content_hash(files) != entry.expected.hash:
        return False
    return not has_executable_bits(files) or {*executables(files)} == {*entry.expected.executable}
