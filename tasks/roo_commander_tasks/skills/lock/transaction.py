"""Change skill folders, the lock and this machine's records together, or not at all.

Only files that differ are written or deleted, so whatever else is in a skill's folder stays.
The caller holds `alone_with(store.lock_file)`.
"""

import json
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from roo_commander.support.errors import Failure

from ...files import (
    back_up,
    delete_temporary_files,
    files_under,
    read_if_exists,
    write_if_changed,
)
from ...journal import Content
from ..contents import (
    File,
    Files,
    check_file_name,
    has_executable_bits,
    list_folder,
    read_files,
    write_folder,
)
from ..progress import counting
from . import lockfile
from .lockfile import Follow, Lock, LockEntry
from .store import Record, Store


@dataclass(frozen=True)
class SkillChange:
    """What to do to one skill. With only a name and an entry, only the lock changes."""

    name: str
    entry: LockEntry | None  # None takes the skill out of the lock
    before: Files = field(default_factory=dict)  # as they were when this change was decided
    after: Files = field(default_factory=dict)
    paths: tuple[str, ...] = ()  # the files of the version that is then installed, to be recorded
    original: Files | None = None  # the source's own version, kept if the source has no history
    back_up: bool = False  # it destroys something that cannot be fetched again

    @property
    def writes(self) -> dict[str, File | None]:
        """By path within the skill. None deletes a file."""
        has_modes = has_executable_bits(self.before)

        def differs(old: File | None, new: File) -> bool:
            return not old or old.normal != new.normal or (has_modes and old.kind != new.kind)

        changed = {p: new for p, new in self.after.items() if differs(self.before.get(p), new)}
        return {**dict.fromkeys(self.before.keys() - self.after.keys()), **changed}


def apply(
    store: Store, lock: Lock, changes: list[SkillChange], follows: list[Follow] | None = None
) -> dict[str, Path]:
    """Make the changes to `lock`, which is the one on disk. Gives each backup that was made."""
    entries = {**lock.skills, **{change.name: change.entry for change in changes}}
    skills = {name: entry for name, entry in entries.items() if entry}
    new_lock = Lock(skills, lock.follows if follows is None else follows)
    files: dict[Path, Content | None] = {}
    for change in counting(changes, "Preparing"):
        if writes := change.writes:
            _check_unchanged(store, change, writes)
            files |= {store.skills / change.name / path: file for path, file in writes.items()}
    files |= _record(store, changes)
    if new_lock != lock:
        files[store.lock_to_write] = lockfile.dumps(new_lock), "file"
    backups = {
        change.name: back_up(store.backups, change.name, store.skills / change.name)
        for change in changes
        if change.back_up and os.path.lexists(store.skills / change.name)
    }
    if files:
        store.skills.resolve().mkdir(parents=True, exist_ok=True)
        store.batch.change_files(files)
    _keep_originals(store, changes)
    return backups


def _check_unchanged(store: Store, change: SkillChange, writes: dict[str, File | None]) -> None:
    """The user may have saved a file while a source was fetched, or a question was open."""
    folder = store.skills / change.name
    now = read_files(folder, {p: size for p, size in list_folder(folder).items() if p in writes})
    for path in writes:
        check_file_name(path)
        if now.get(path) != change.before.get(path):
            raise Failure(f"{change.name} changed in the meantime. Nothing was done: try again.")


def _record(store: Store, changes: list[SkillChange]) -> dict[Path, Content]:
    """Bring `store.records` up to date, and give the files that store them."""
    had_records = bool(store.records)
    for change in changes:
        if not change.entry:
            store.records.pop(change.name, None)
        elif change.paths:
            store.records[change.name] = Record(change.entry, change.paths)
    stored = {
        name: {**lockfile.to_json(entry), "paths": sorted(paths)}
        for name, (entry, paths) in store.records.items()
    }
    path, data = store.installed / "skills.json", json.dumps(stored, sort_keys=True).encode()
    if not (stored or had_records) or data == read_if_exists(path):
        return {}
    return {store.installed / ".gitignore": (b"*\n", "file"), path: (data, "file")}


def _keep_originals(store: Store, changes: list[SkillChange]) -> None:
    """Keep a copy of each skill whose source has no history, as the base for later merges.

    A copy is checked by its hash before use, so one that was cut short does no harm.
    """
    for change in changes:
        copy = store.installed / "originals" / change.name
        if change.original or not change.entry:
            if copy.is_symlink():
                copy.unlink()
            shutil.rmtree(copy, ignore_errors=True)
        if change.original and change.entry and not change.entry.commit:
            write_if_changed(store.installed / ".gitignore", b"*\n")
            write_folder(copy, change.original)


def recover(store: Store) -> list[Path]:
    """Undo a change that was killed half-way. Gives the backups that this had to make."""
    if store.batch.folder.exists():
        delete_temporary_files([*files_under(store.skills), *store.our_folder.glob(".*")])
    backups = store.batch.undo_unfinished()
    if (staging := store.staging_of_10_0).exists():
        # That release moved each folder into `old` before it put the new one in its place.
        for folder in [] if (staging / "old").is_symlink() else sorted(staging.glob("old/*")):
            if os.path.lexists(store.skills / folder.name):
                backups.append(back_up(store.backups, folder.name, folder))
            else:
                folder.rename(store.skills / folder.name)
        shutil.rmtree(staging)
    return backups
