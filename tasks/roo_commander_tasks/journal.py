"""A record of files as they were before a command changed them, kept until the command is done.

If the command is killed, the next one finds the record. An install uses it to finish its work
(see install/unfinished.py). A `Batch` uses it to put the files back.
"""

import json
import os
import stat
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roo_commander.support.errors import Failure
from roo_commander.support.files import remove_empty_folders, write_atomic

from .files import as_bytes, as_text, back_up, delete_temporary_files, read_if_exists

RECORD = "journal.json"

# The bytes, and "file", "executable" or "link". The bytes of a link are its target.
Content = tuple[bytes, str]


@dataclass
class Journal:
    folder: Path  # holds the record, and nothing else
    texts: dict[str, str | None]  # by name; None for a file that was absent
    links: dict[str, str]  # the target of each file that was a link
    facts: dict[str, Any]  # whatever else the command needs to remember

    @classmethod
    def load(cls, folder: Path) -> "Journal | None":
        data = read_if_exists(folder / RECORD)
        if data is None:
            return None
        try:
            facts = dict(json.loads(data))
            return cls(folder, dict(facts.pop("texts")), dict(facts.pop("links")), facts)
        except (KeyError, TypeError, ValueError):
            raise damaged(folder) from None

    def add(self, name: str, path: Path) -> None:
        """Record a file as it is now."""
        data = read_if_exists(path)
        self.texts[name] = None if data is None else as_text(data)
        if path.is_symlink():
            self.links[name] = os.readlink(path)

    def content(self, name: str) -> bytes | None:
        text = self.texts.get(name)
        return None if text is None else as_bytes(text)

    def save(self) -> None:
        write_atomic(self.folder / ".gitignore", b"*\n")
        record = {**self.facts, "texts": self.texts, "links": self.links}
        write_atomic(self.folder / RECORD, json.dumps(record).encode())


def discard(folder: Path, root: Path) -> None:
    """Delete a journal, and the folders below `root` that this leaves empty."""
    (folder / RECORD).unlink(missing_ok=True)
    delete_temporary_files(folder.glob(".*"))
    (folder / ".gitignore").unlink(missing_ok=True)
    remove_empty_folders(root, folder)


def damaged(folder: Path) -> Failure:
    return Failure(f"{folder / RECORD} is damaged. Move it away, then run this again.")


@dataclass(frozen=True)
class Batch:
    """Changes several files together or not at all. Hold a mutex around both methods."""

    root: Path  # The record names files from here, so it still holds after a folder is renamed.
    folder: Path  # for the journal
    backups: Path
    within: Collection[Path]  # Only files under these folders may be changed.

    def change_files(self, new: Mapping[Path, Content | None]) -> None:
        """None deletes a file, and the folders that this leaves empty."""
        names = {path: self._name(path) for path in new}
        journal = Journal(self.folder, {}, {}, {"modes": {}, "checksums": {}})
        for path, name in names.items():
            journal.facts["checksums"][name] = _checksum(new[path])
            old = _read(path, new)
            if old and old[1] == "link":
                journal.links[name] = os.fsdecode(old[0])
            elif old:
                journal.facts["modes"][name] = stat.S_IMODE(path.stat().st_mode)
            journal.texts[name] = old and as_text(old[0])
        journal.save()
        try:
            self._write_all(new)
        except BaseException:
            self.undo_unfinished()
            raise
        discard(self.folder, self.root)

    def undo_unfinished(self) -> list[Path]:
        """Put back the files of an unfinished change. Returns the backups of any edited since."""
        journal = Journal.load(self.folder)
        saved = self._undo(journal) if journal else []
        if self.folder.exists():
            discard(self.folder, self.root)
        return saved

    def _undo(self, journal: Journal) -> list[Path]:
        if not {"modes", "checksums"} <= journal.facts.keys():
            raise damaged(self.folder)
        names = {self.root / name: name for name in journal.texts}
        old: dict[Path, Content | None] = {}
        saved = []
        for path, name in names.items():
            data, now = journal.content(name), _read(path, names)
            before = None if data is None else (data, "link" if name in journal.links else "file")
            if _checksum(now) == _checksum(before):
                continue
            old[path] = before
            if now and now[0] and _checksum(now) != journal.facts["checksums"].get(name):
                inside = path.relative_to(self._allowed_folder(path))
                saved.append(back_up(self.backups, inside.as_posix(), path))
        self._write_all(old)
        for name, mode in journal.facts["modes"].items():
            path = self.root / name
            self._allowed_folder(path)
            if path.is_file() and not path.is_symlink():
                path.chmod(mode & 0o777)
        return saved

    def _write_all(self, new: Mapping[Path, Content | None]) -> None:
        # Deletions come first, since a file may give way to a folder of the same name.
        for path, content in new.items():
            if content is None and _read(path, new):
                top = self._allowed_folder(path)
                path.unlink()
                remove_empty_folders(top, path.parent)
        for path, content in new.items():
            if content:
                self._allowed_folder(path)
                _write(path, *content)

    def _name(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def _allowed_folder(self, path: Path) -> Path:
        """The folder of `within` that holds `path`. Any other path is refused.

        A journal or a link may have come with a clone, and so cannot be trusted.
        """
        real = path.parent.resolve()
        for top in self.within:
            is_plain = path.is_relative_to(top) and ".." not in path.relative_to(top).parts
            if is_plain and real.is_relative_to(top.resolve()):
                return top
        raise Failure(f"{path} lies outside the folders that this command may change.")


def _read(path: Path, changing: Collection[Path]) -> Content | None:
    """A file behind a link that is itself among those `changing` counts as absent."""
    if any(parent in changing and parent.is_symlink() for parent in path.parents):
        return None
    if path.is_symlink():
        return os.fsencode(os.readlink(path)), "link"
    data = read_if_exists(path)
    return None if data is None else (data, "file")


def _checksum(content: Content | None) -> int | None:
    return content and zlib.crc32(content[0], content[1] == "link")


def _write(path: Path, data: bytes, kind: str) -> None:
    """An existing file keeps its permissions, but for the executable bits."""
    if path.is_symlink() or kind == "link":
        path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == "link":
        path.symlink_to(os.fsdecode(data))
        return
    if path.exists():
        write_atomic(path, data)
    else:  # A new file has no old content to protect, and this is quicker.
        path.write_bytes(data)
    mode = stat.S_IMODE(path.stat().st_mode)
    path.chmod(mode | (mode & 0o444) >> 2 if kind == "executable" else mode & ~0o111)
