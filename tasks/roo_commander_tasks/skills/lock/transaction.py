"""Change skill folders and the lock together, or not at all.

All that is slow or can fail comes first: new folders are written to a staging folder and edits are
backed up. Then a journal is written, folders are swapped by renaming, and the lock is replaced. If
the process dies among those renames, the next command undoes them from the journal.
"""

import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from roo_commander.support.errors import Failure
from roo_commander.support.files import TEMP_SUFFIX, write_atomic

from ..contents import Files, content_hash, write_folder
from . import lockfile
from .store import Store

WAIT_SECONDS = 60


@dataclass(frozen=True)
class Change:
    name: str
    entry: lockfile.Entry | None  # nothing removes the skill
    before: Files | None  # the folder as it was when this change was decided
    after: Files | None = None  # with an entry and no files, only the lock changes
    back_up: bool = False
    original: Files | None = None  # the source's own version, if `after` has edits merged in

    @property
    def moves_folder(self) -> bool:
        return self.after is not None or self.entry is None


def apply(store: Store, changes: list[Change]) -> dict[str, Path]:
    """Give the backup of each skill that has one."""
    if not changes:
        return {}
    with _alone(store):
        _settle(store)
        old = lockfile.load(store.lock_file)
        entries = {**old, **{change.name: change.entry for change in changes}}
        new = {name: entry for name, entry in entries.items() if entry}
        text = lockfile.dumps(new) if new != old else b""
        moves = [change for change in changes if change.moves_folder]
        try:
            backups = _prepare(store, moves, text)
            for change in moves:
                _move(store.skills / change.name, store.staging / "old" / change.name)
                _move(store.staging / "new" / change.name, store.skills / change.name)
            if text:
                write_atomic(store.lock_file, text)
        finally:
            _settle(store)
        _remember(store, changes)
    return backups


def is_interrupted(store: Store) -> bool:
    return store.staging.exists()


def recover(store: Store) -> None:
    if is_interrupted(store):
        with _alone(store):
            _settle(store)


@contextmanager
def _alone(store: Store) -> Iterator[None]:
    """SQLite is the standard library's one file lock for every system. A kill releases it."""
    store.memory.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(store.memory / "mutex", timeout=WAIT_SECONDS)) as mutex:
        try:
            mutex.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise Failure(
                f"Could not lock {store.memory} ({error}).\n"
                "If another `skills` command is running, let it end and run this again."
            ) from None
        yield


def _prepare(store: Store, moves: list[Change], lock_text: bytes) -> dict[str, Path]:
    store.skills.resolve().mkdir(parents=True, exist_ok=True)
    (store.staging / "old").mkdir(parents=True)
    (store.staging / ".gitignore").write_bytes(b"*\n")
    for change in moves:
        write_folder(store.staging / "new" / change.name, change.after or {})
    for change in moves:
        if store.read(change.name) != change.before:
            raise Failure(f"{change.name} changed in the meantime. Nothing was done: try again.")
    backups = _back_up(store, {c.name: c.before for c in moves if c.back_up and c.before})
    journal = {
        "lock": _digest(lock_text) if lock_text else "",
        "skills": {c.name: content_hash(c.after) if c.after else "" for c in moves},
    }
    write_atomic(store.staging / "journal.json", json.dumps(journal).encode())
    return backups


def _settle(store: Store) -> None:
    """Leave no staging folder, having undone a change that did not get to its end."""
    if not is_interrupted(store):
        return
    lock_digest, skills = _read_journal(store)
    new, old = store.staging / "new", store.staging / "old"
    waiting = [
        name
        for name, hash in skills.items()
        if os.path.lexists(new / name if hash else store.skills / name)
    ]
    lock_text = store.lock_file.read_bytes() if store.lock_file.exists() else b""
    if waiting or lock_digest not in ("", _digest(lock_text)):
        for name, hash in skills.items():
            if hash and name not in waiting and (files := store.read(name)) is not None:
                if content_hash(files) != hash:  # edited since the kill
                    _back_up(store, {name: files})
                _move(store.skills / name, new / name)
            if not os.path.lexists(store.skills / name):
                _move(old / name, store.skills / name)
    (store.staging / "journal.json").unlink(missing_ok=True)
    shutil.rmtree(store.staging)
    for leftover in store.own.glob(f".{lockfile.FILE_NAME}.*{TEMP_SUFFIX}"):
        leftover.unlink()


def _read_journal(store: Store) -> tuple[str, dict[str, str]]:
    """A staging folder could come with a clone too."""
    path = store.staging / "journal.json"
    if not path.exists():
        return "", {}
    try:
        journal = json.loads(path.read_bytes())
        has_links = any(child.is_symlink() for child in store.staging.iterdir())
        if not has_links and all(map(lockfile.is_name, journal["skills"])):
            return str(journal["lock"]), dict(journal["skills"])
    except (ValueError, KeyError, TypeError):
        pass
    raise Failure(f"{store.staging} is damaged. Take out any file of yours, then delete it.")


def _move(source: Path, target: Path) -> None:
    if os.path.lexists(source):
        target.parent.mkdir(exist_ok=True)
        source.rename(target)


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()


def _back_up(store: Store, skills: dict[str, Files]) -> dict[str, Path]:
    if not skills:
        return {}
    used = (int(path.name) for path in store.backups.glob("*") if path.name.isdecimal())
    folder = store.backups / str(max(used, default=0) + 1)
    folder.mkdir(parents=True)
    (folder / ".gitignore").write_bytes(b"*\n")
    for name, files in skills.items():
        write_folder(folder / name, files)
    return {name: folder / name for name in skills}


def _remember(store: Store, changes: list[Change]) -> None:
    hashes = store.installed_here()
    for change in changes:
        if change.moves_folder:
            hashes.pop(change.name, None)
            copy = store.memory / "originals" / change.name
            shutil.rmtree(copy, ignore_errors=True)
            if change.entry and change.after:
                hashes[change.name] = change.entry.hash
                if not change.entry.commit:
                    write_folder(copy, change.original or change.after)
    write_atomic(store.memory / "hashes.json", json.dumps(hashes).encode())
