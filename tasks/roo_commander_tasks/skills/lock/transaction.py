"""Change skill folders, the lock and this machine's records together, or not at all.

Only files that differ are written or deleted, so whatever else is in a skill's folder stays. A
journal keeps the old files until all are written. If the command is killed, the next one finds the
journal and puts them back. The caller holds `alone_with(store.lock_file)`.
"""

import json
import os
import shutil
import stat
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import remove_empty_folders, write_atomic

from ...files import (
    as_bytes,
    as_text,
    back_up,
    delete_temporary_files,
    files_under,
    read_if_exists,
    write_if_changed,
)
from ..audit import AuditFinding
from ..contents import (
    File,
    Files,
    check_file_name,
    has_executable_bits,
    read_files,
    walk_folder,
    write_file,
    write_folder,
)
from ..terminal import counting
from . import Record, Store, lockfile
from .lockfile import Follow, Lock, LockEntry

Writes = dict[Path, File | None]  # None deletes a file


@dataclass
class SkillChange:
    """What to do to one skill. With only a name and an entry, only the lock changes."""

    name: str
    entry: LockEntry | None  # None takes the skill out of the lock
    before: Files = field(default_factory=dict)  # as they were when this change was decided
    after: Files = field(default_factory=dict)
    paths: tuple[str, ...] = ()  # the files of the version that is then installed, to be recorded
    original: Files | None = None  # the source's own version, kept if the source has no history
    back_up: bool = False  # it destroys something that cannot be fetched again
    findings: Sequence[AuditFinding] = ()  # in text that nobody has agreed to yet

    @cached_property
    def writes(self) -> dict[str, File | None]:
        """By path within the skill. None deletes a file."""
        has_modes = has_executable_bits(self.before)
        writes: dict[str, File | None] = dict.fromkeys(self.before.keys() - self.after.keys())
        for path, new in self.after.items():
            old = self.before.get(path)
            if not old or old.normal != new.normal or (has_modes and old.kind != new.kind):
                writes[path] = new
        return writes


@dataclass
class Journal:
    """Files are named from the store's root, so this still holds after a project is renamed."""

    texts: dict[str, str | None]  # each file as it was, or a link's target; None if it was absent
    links: dict[str, str]
    modes: dict[str, int]
    checksums: dict[str, int | None]  # of what we write, to tell that from a later edit


def apply(store: Store, changes: list[SkillChange], follows: Sequence[Follow]) -> dict[str, Path]:
    """Make the changes. Gives each backup that was made."""
    skills = dict(store.lock.skills)
    writes: Writes = {}
    for change in counting(changes, "Preparing"):
        if change.writes:
            _check_unchanged(store, change)
        writes |= {store.skills / change.name / path: new for path, new in change.writes.items()}
        if change.entry:
            skills[change.name] = change.entry
        else:
            skills.pop(change.name, None)
    writes |= _record(store, changes)
    if (lock := Lock(skills, tuple(follows))) != store.lock:
        writes[_lock_to_write(store)] = File(lockfile.dumps(lock))
    backups = {}
    for change in changes:
        if change.back_up and os.path.lexists(folder := store.skills / change.name):
            backups[change.name] = back_up(store.backups, change.name, folder)
    if writes:
        store.skills.resolve().mkdir(parents=True, exist_ok=True)
        _start_journal(store, writes)
        try:
            _write_all(store, writes)
        except BaseException:
            recover(store)
            raise
        _end_journal(store)
    for change in changes:
        _keep_original(store, change)
    return backups


def _check_unchanged(store: Store, change: SkillChange) -> None:
    """The user may have saved a file while a source was fetched, or a question was open."""
    folder = store.skills / change.name
    now = read_files(folder, {p: item for p, item in walk_folder(folder) if p in change.writes})
    for path in change.writes:
        check_file_name(path)
        if now.get(path) != change.before.get(path):
            raise Failure(f"{change.name} changed in the meantime. Nothing was done: try again.")


def _lock_to_write(store: Store) -> Path:
    """The global lock may be a link into the user's dotfiles. A project's is not followed."""
    is_users_link = store.is_global and store.lock_file.is_symlink()
    return store.lock_file.resolve() if is_users_link else store.lock_file


def _record(store: Store, changes: list[SkillChange]) -> Writes:
    """Bring `store.records` up to date, and give the files that store them."""
    before = dict(store.records)
    for change in changes:
        if not change.entry:
            store.records.pop(change.name, None)
        elif change.paths:
            store.records[change.name] = Record(change.entry, tuple(sorted(change.paths)))
    if store.records == before:
        return {}
    stored = {}
    for name, (entry, paths) in store.records.items():
        stored[name] = {**lockfile.to_json(entry), "paths": paths}
    return {
        store.installed / ".gitignore": File(b"*\n"),
        store.installed / "skills.json": File(json.dumps(stored, sort_keys=True).encode()),
    }


def _keep_original(store: Store, change: SkillChange) -> None:
    """Keep a copy of a skill whose source has no history, as the base for later merges.

    A copy is checked by its hash before use, so one that was cut short does no harm.
    """
    copy = store.installed / "originals" / change.name
    if change.original or not change.entry:
        if copy.is_symlink():
            copy.unlink()
        shutil.rmtree(copy, ignore_errors=True)
    if change.original and change.entry and not change.entry.commit:
        write_folder(copy, change.original)


def _start_journal(store: Store, writes: Writes) -> None:
    journal = Journal({}, {}, {}, {})
    for path, new in writes.items():
        inside = path.relative_to(store.root) if path.is_relative_to(store.root) else path
        name, old = inside.as_posix(), _read(path, writes)
        journal.texts[name] = as_text(old.data) if old else None
        journal.checksums[name] = _checksum(new)
        if old and old.kind == "link":
            journal.links[name] = as_text(old.data)
        elif old:
            journal.modes[name] = stat.S_IMODE(path.stat().st_mode)
    write_if_changed(store.unfinished / ".gitignore", b"*\n")
    write_atomic(store.unfinished / "journal.json", json.dumps(vars(journal)).encode())


def _end_journal(store: Store) -> None:
    (store.unfinished / "journal.json").unlink(missing_ok=True)  # With this, the change is done.
    shutil.rmtree(store.unfinished)
    remove_empty_folders(store.root, store.our_folder)


def recover(store: Store) -> list[Path]:
    """Undo an unfinished change. Gives the backups of any files that were edited since."""
    if not store.unfinished.exists():
        return []
    delete_temporary_files([*files_under(store.skills), *store.our_folder.glob(".*")])
    backups = []
    if data := read_if_exists(store.unfinished / "journal.json"):
        try:
            journal = lockfile.validate(Journal, json.loads(data))
        except (BadFile, ValueError):
            raise Failure(f"{store.unfinished} is damaged. Move it away, and try again.") from None
        backups = _undo(store, journal)
    _end_journal(store)
    return backups


def _undo(store: Store, journal: Journal) -> list[Path]:
    names = {store.root / name: name for name in journal.texts}
    writes: Writes = {}
    backups = []
    for path, name in names.items():
        old, now = None, _read(path, names)
        if (text := journal.texts[name]) is not None:
            old = File(as_bytes(text), "link" if name in journal.links else "file")
        if now == old:
            continue
        writes[path] = old
        if now and now.data and _checksum(now) != journal.checksums.get(name):
            inside = path.relative_to(_allowed_folder(store, path))
            backups.append(back_up(store.backups, inside.as_posix(), path))
    _write_all(store, writes)
    for name, mode in journal.modes.items():
        path = store.root / name
        if _allowed_folder(store, path) and path.is_file() and not path.is_symlink():
            path.chmod(mode & 0o777)
    return backups


def _write_all(store: Store, writes: Writes) -> None:
    # Deletions come first, since a file may give way to a folder of the same name.
    for path, file in writes.items():
        if not file and _read(path, writes):
            top = _allowed_folder(store, path)
            path.unlink()
            remove_empty_folders(top, path.parent)
    for path, file in writes.items():
        if file:
            _allowed_folder(store, path)
            write_file(path, file)


def _allowed_folder(store: Store, path: Path) -> Path:
    """The folder of ours that holds `path`. A journal or a link may have come with a clone."""
    for top in (store.skills, store.our_folder, _lock_to_write(store).parent):
        is_plain = path.is_relative_to(top) and ".." not in path.relative_to(top).parts
        if is_plain and path.parent.resolve().is_relative_to(top.resolve()):
            return top
    raise Failure(f"{path} lies outside the folders that this command may change.")


def _read(path: Path, changing: Collection[Path]) -> File | None:
    """A file behind a link that is itself among those `changing` counts as absent."""
    if any(parent in changing and parent.is_symlink() for parent in path.parents):
        return None
    if path.is_symlink():
        return File(os.fsencode(os.readlink(path)), "link")
    return File(path.read_bytes()) if path.is_file() else None


def _checksum(file: File | None) -> int | None:
    return zlib.crc32(file.data, file.kind == "link") if file else None
