"""The record of what we put into a project, by which our bytes are told from the user's."""

import hashlib
import json
from pathlib import Path
from typing import Any

from roo_commander.project import OWN
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import read_json, write_atomic

STATE = f"{OWN}/state.json"
BACKUP = f"{OWN}/backup"
FORMAT = 1


def lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def digest(data: bytes) -> str:
    """The same for a file that git has checked out with other line ends."""
    return hashlib.sha256(lf(data)).hexdigest()[:16]


class State:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.exists = (root / STATE).exists()
        fix = "Restore it from git, or delete it and run `roo-commander init`."
        try:
            stored: Any = read_json(str(root / STATE)) if self.exists else {"format": FORMAT}
            if stored["format"] > FORMAT:
                raise Failure(f"{STATE} is from a newer Roo Commander. Upgrade this one.")
            self.answers_file = str(stored.get("answers_file", ""))
            self.answers = str(stored.get("answers", ""))  # digests of these two
            self.zipapp = str(stored.get("zipapp", ""))
            self.displaced = str(stored.get("displaced", ""))  # the backup of their own index
            self.files: dict[str, str] = dict(stored.get("files", {}))  # path: digest, as rendered
            self.shared: dict[str, Any] = dict(stored.get("shared", {}))  # see shared.py
        except (BadFile, KeyError, TypeError, ValueError):
            raise Failure(f"{STATE} is damaged. {fix}") from None
        # The file comes with a clone, and `uninstall` deletes what it names.
        for name in (*self.files, self.answers_file, self.displaced):
            if ".." in Path(name).parts or Path(name).anchor:
                raise Failure(f"{STATE} names {name!r}, which is outside the project. {fix}")
        self._backup: Path | None = None

    def save(self) -> None:
        keys = ("answers_file", "answers", "zipapp", "displaced", "files", "shared")
        stored = {"format": FORMAT, **{key: getattr(self, key) for key in keys}}
        data = json.dumps(stored, indent=2, sort_keys=True).encode() + b"\n"
        if not self.has(STATE, digest(data)):
            write_atomic(self.root / STATE, data)

    def has(self, name: str, expected: str | None) -> bool:
        data = read(self.root / name)
        return data is not None and digest(data) == expected

    def is_pristine(self, name: str) -> bool:
        return self.has(name, self.files.get(name))

    def back_up(self, name: str, data: bytes) -> str:
        """Keep `data` in a numbered folder that no earlier run has used, and say where."""
        if not self._backup:
            used = (int(p.name) for p in (self.root / BACKUP).glob("*") if p.name.isdecimal())
            self._backup = Path(BACKUP, str(max(used, default=0) + 1))
        write_atomic(self.root / self._backup / name, data)
        return (self._backup / name).as_posix()


def read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def put(path: Path, data: bytes) -> bool:
    """Write the file unless it holds that already."""
    changed = read(path) != data
    if changed:
        write_atomic(path, data)
    return changed
