"""Where added skills lie, in a project or in the home folder, and what state they are in."""

import hashlib
import json
import os
import posixpath
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from roo_commander.project import LOCK, OUR_FOLDER, USER_FOLDER, home_folders, is_home
from roo_commander.support.errors import Failure

from ...git import WorkTree
from ...journal import Batch
from ..contents import (
    SKILL_LIMIT,
    Files,
    OverLimit,
    ancestors,
    content_hash,
    executables,
    has_executable_bits,
    is_within,
    list_folder,
    read_files,
)
from ..progress import counting
from ..sources.addresses import Source, from_stored
from . import lockfile
from .lockfile import Follow, Lock, LockEntry

SkillState = Literal["clean", "edited", "accepted", "missing", "unlocked"]


class Record(NamedTuple):
    """A skill as it was last installed here. A `git pull` may since have brought a newer lock."""

    entry: LockEntry
    paths: tuple[str, ...]  # of its files; empty if release 10.0 installed it


@dataclass(frozen=True)
class SkillFolder:
    """An added skill as it is on disk."""

    path: Path
    files: Files
    private: dict[str, int]  # the sizes of the files that are not the skill's, such as a .env

    def including(self, paths: Iterable[str]) -> "SkillFolder":
        """The same, with any private file that is in the way of `paths` counted as the skill's."""
        places = {place for path in paths for place in (path, *ancestors(path), ".")}
        wanted = {path: size for path, size in self.private.items() if path in places}
        private = {path: size for path, size in self.private.items() if path not in places}
        return SkillFolder(self.path, self.files | read_files(self.path, wanted), private)


@dataclass(frozen=True)
class Store:
    """One command's view of the skills. It remembers what it has read of git and the records."""

    root: Path  # what a relative source in the lock starts from
    skills: Path
    our_folder: Path

    @property
    def lock_file(self) -> Path:
        return self.our_folder / LOCK

    @property
    def lock_to_write(self) -> Path:
        """The user's own lock may be a link into their dotfiles. A project's is not followed."""
        is_users_link = self.lock_file.is_symlink() and is_home(str(self.root))
        return self.lock_file.resolve() if is_users_link else self.lock_file

    @property
    def backups(self) -> Path:
        return self.our_folder / "backup"

    @property
    def installed(self) -> Path:
        """Git ignores this folder. It has the records, and the originals from plain folders."""
        return self.our_folder / "installed"

    @property
    def batch(self) -> Batch:
        within = [self.skills, self.our_folder, self.lock_to_write.parent]
        return Batch(self.root, self.our_folder / "unfinished-skills", self.backups, within)

    @property
    def staging_of_10_0(self) -> Path:
        """Release 10.0 left this folder behind if it was killed."""
        return self.skills.resolve().parent / ".roo-commander-staging"

    @property
    def _installed_by_10_0(self) -> Path:
        key = hashlib.sha256(os.fsencode(self.skills.resolve())).hexdigest()[:16]
        return Path(USER_FOLDER).expanduser() / "installed" / key

    @cached_property
    def work_tree(self) -> WorkTree:
        return WorkTree(self.skills)

    @cached_property
    def records(self) -> dict[str, Record]:
        """Losing these loses no skill, so a damaged file counts as an empty one."""
        path = self.installed / "skills.json"
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError, Failure):
            if not path.exists():
                return self._records_of_10_0()
            return {
                name: Record(
                    lockfile.entry_from_json(name, fields), tuple(map(str, fields["paths"]))
                )
                for name, fields in json.loads(path.read_bytes()).items()
            }
        return {}

    def _records_of_10_0(self) -> dict[str, Record]:
        """That release recorded only hashes. The lock, or its history, has the rest."""
        hashes = json.loads((self._installed_by_10_0 / "hashes.json").read_bytes())
        current = lockfile.load(self.lock_file).skills
        records = {}
        for name, hash in hashes.items():
            entry = current.get(name) or LockEntry("./", "", "", "", hash)
            if entry.hash != hash:
                past = (old for old in self.past_entries(name) if old.hash == hash)
                entry = next(past, replace(entry, hash=hash, accepted=None))
            records[name] = Record(entry, ())
        return records

    @cached_property
    def _past_locks(self) -> list[Lock]:
        return lockfile.committed_versions(self.lock_file)

    def past_entries(self, name: str) -> list[LockEntry]:
        return [lock.skills[name] for lock in self._past_locks if name in lock.skills]

    def source_of(self, item: LockEntry | Follow) -> Source:
        return Source(from_stored(item.source, self.root), item.ref, item.path)

    def original(self, name: str, entry: LockEntry) -> Files | None:
        """The copy kept of a skill whose source has no history to get it from again."""
        for installed in (self.installed, self._installed_by_10_0):
            folder = installed / "originals" / name
            if content_hash(files := read_files(folder, list_folder(folder))) == entry.hash:
                return files
        return None

    def read(self, name: str, entry: LockEntry | None = None) -> SkillFolder:
        """Read a skill's folder. Git is asked which files are private only if some are unknown."""
        folder = self.skills / name
        sizes = list_folder(folder)
        record = self.records.get(name)
        unknown = sizes.keys() - set(record.paths if record else ())
        # A repository inside the skill is private. If the skill itself is one, only `.git` is.
        nested = [posixpath.dirname(p) or p for p in sizes if posixpath.basename(p) == ".git"]
        if entry and unknown and not nested and SKILL_LIMIT.allows(len(sizes), sum(sizes.values())):
            files = read_files(folder, sizes)
            if content_hash(files) == entry.expected.hash:
                return SkillFolder(folder, files, {})
        private = {}
        if unknown - {"."}:
            ignored = self.work_tree.private(sizes, inside=name)
            if not self.work_tree.would_commit(f"{name}/{path}" for path in sizes):
                # Git cannot say what the user would share, so .env and .venv/ stay private.
                ignored |= {path for path in sizes if "/." in f"/{path}"}
            for path in unknown:
                if path in ignored or any(is_within(path, top) for top in nested):
                    private[path] = sizes.pop(path)
        return SkillFolder(folder, read_files(folder, sizes), private)

    def size(self, name: str) -> int:
        return sum(list_folder((self.skills / name).resolve()).values())

    def states(self, lock: Lock) -> dict[str, SkillState]:
        """The state of each skill in the lock or in the skills folder. It needs no network."""
        there = [path.parent.name for path in self.skills.glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")]
        states: dict[str, SkillState] = dict.fromkeys(there, "unlocked")
        for name, entry in counting(lock.skills.items(), "Checking"):
            try:
                files = self.read(name, entry).files
            except OverLimit:
                states[name] = "edited"
                continue
            if is_version(files, entry):
                states[name] = "accepted" if entry.accepted else "clean"
            else:
                states[name] = "edited" if files else "missing"
        return dict(sorted(states.items()))

    def dropped(self, lock: Lock) -> dict[str, SkillFolder]:
        """What was installed here, is unedited, and has since been taken out of the lock."""
        locked = {name.casefold() for name in lock.skills}
        found = {}
        for name, (entry, _) in self.records.items():
            if name.casefold() not in locked:
                with suppress(OverLimit):
                    folder = self.read(name, entry)
                    if content_hash(folder.files) == entry.expected.hash:
                        found[name] = folder
        return found

    def problems(self, lock: Lock, names: list[str] | None = None) -> list[str]:
        """How the skills, or those named, differ from the lock. It needs no network."""
        lines = [] if names else [f"{name}: no longer in the lock" for name in self.dropped(lock)]
        for name in counting(names or sorted(lock.skills), "Checking"):
            entry = lock.skills[name]
            files = self.read(name, entry).files
            if not files:
                lines.append(f"{name}: missing")
            elif content_hash(files) != entry.expected.hash:
                lines.append(f"{name}: its files differ from the lock")
            elif not is_version(files, entry):
                lines.append(f"{name}: its executable bits differ from the lock")
        if self.batch.folder.exists() or self.staging_of_10_0.exists():
            lines.append("An earlier change was interrupted.")
        return lines

    def left_out_of_git(self, names: list[str]) -> list[Path]:
        """What a clone would lack: the lock, or ignored files of a skill that is committed."""
        skills = WorkTree(self.skills)
        is_lock_shared = not self.lock_file.exists() or WorkTree(self.our_folder).shares(LOCK)
        found = [] if is_lock_shared else [self.lock_file]
        for name in names:
            record = self.records.get(name)
            paths = [f"{name}/{path}" for path in record.paths] if record else []
            ignored = [path for path in paths if not skills.shares(path)]
            if len(ignored) < len(paths):
                found += [self.skills / p for p in ignored if (self.skills / p).exists()]
        return found


def project_store(root: Path) -> Store:
    store = Store(root, root / ".claude/skills", root / OUR_FOLDER)
    folders = (store.backups, store.batch.folder, store.installed)
    inside = [path for folder in folders for path in folder.glob("*")]
    for path in (
        store.skills,
        store.staging_of_10_0,
        store.our_folder,
        store.lock_file,
        *folders,
        *inside,
    ):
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
    home, claude = home_folders()
    return Store(Path(home), Path(claude, "skills"), Path(USER_FOLDER).expanduser())


def is_version(files: Files, entry: LockEntry) -> bool:
    """Whether these files are just what `entry` says should be installed."""
    if content_hash(files) != entry.expected.hash:
        return False
    return not has_executable_bits(files) or executables(files) == tuple(
        sorted(entry.expected.executable)
    )
