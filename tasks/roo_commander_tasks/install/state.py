"""The record of what we put into a project, by which our bytes are told from the user's."""

import json
from pathlib import Path
from typing import Any

from roo_commander.project import OWN, ZIPAPP
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import read_json
from roo_commander.support.ownership import is_ours

from ..files import read_if_exists, with_line_ends_of, write_if_changed

STATE = f"{OWN}/state.json"


class State:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.exists = (root / STATE).exists()
        fix = "Restore it from git, or delete it and run `roo-commander init`."
        try:
            stored: Any = read_json(str(root / STATE)) if self.exists else {"format": FORMAT}
            if stored["format"] > FORMAT:
                raise Failure(f"{STATE} is from a newer Roo Commander. Upgrade this one.")
            migrate(stored)
            self.answers_file = str(stored.get("answers_file", ""))
            self.displaced = str(stored.get("displaced", ""))  # the backup of the user's own index
            self.files: dict[str, str] = dict(stored.get("files", {}))  # name: digest as written
            self.shared: dict[str, Any] = dict(stored.get("shared", {}))  # see merge/user_files.py
        except (BadFile, AttributeError, KeyError, TypeError, ValueError):
            raise Failure(f"{STATE} is damaged. {fix}") from None
        # The file comes with a clone, and `uninstall` deletes what it names.
        for name in (*self.files, self.answers_file, self.displaced):
            if leaves_project(name):
                raise Failure(f"{STATE} names {name!r}, which is outside the project. {fix}")

    def save(self) -> None:
        stored = {
            "format": FORMAT,
            "answers_file": self.answers_file,
            "displaced": self.displaced,
            "files": self.files,
            "shared": self.shared,
        }
        data = json.dumps(stored, indent=2, sort_keys=True).encode() + b"\n"
        path = self.root / STATE
        write_if_changed(path, with_line_ends_of(read_if_exists(path) or b"", data))

    def is_ours(self, name: str) -> bool:
        """Did we write this file, and is it still as we wrote it?"""
        return is_ours(str(self.root / name), self.files.get(name))


def leaves_project(name: str) -> bool:
    return ".." in Path(name).parts or bool(Path(name).anchor)


def keep_all_digests_by_path(stored: dict[str, Any]) -> None:
    """Format 1 had keys of their own for the digests of the reader and of the answers file."""
    digests = {ZIPAPP: stored.pop("zipapp", ""), stored["answers_file"]: stored.pop("answers", "")}
    stored["files"].update({name: digest for name, digest in digests.items() if digest})


MIGRATIONS = [keep_all_digests_by_path]
FORMAT = len(MIGRATIONS) + 1


def migrate(stored: dict[str, Any]) -> None:
    for migration in MIGRATIONS[stored["format"] - 1 :]:
        migration(stored)
