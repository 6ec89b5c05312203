"""state.json, which records what we installed so that edits can be recognised, and the answers."""

import json
import os
from pathlib import Path
from typing import Any

import yaml

from roo_commander.project import OUR_FOLDER, ZIPAPP
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import read_bytes, read_json
from roo_commander.sync.changes import is_ours

from ..files import back_up, digest, read_if_exists, with_line_ends_of, write_if_changed

Answers = dict[str, Any]

USUAL_ANSWERS = ".copier-answers.yml"
SECOND_ANSWERS = ".copier-answers.roo-commander.yml"  # where another template has the usual name
FORMAT = 2


class State:
    """`root` is a project or the home folder, and `our_folder` is a path in it."""

    def __init__(self, root: Path, our_folder: str = OUR_FOLDER) -> None:
        self.root, self.our_folder = root, our_folder
        self.name = f"{our_folder}/state.json"
        self.zipapp = ZIPAPP if our_folder == OUR_FOLDER else f"{our_folder}/{Path(ZIPAPP).name}"
        self.exists = (root / self.name).exists()
        init = "roo-commander init" if our_folder == OUR_FOLDER else "roo-commander init --global"
        fix = f"Restore an earlier copy, or delete it and run `{init}`."
        try:
            stored: Any = read_json(str(root / self.name)) if self.exists else {"format": FORMAT}
            if stored["format"] > FORMAT:
                raise Failure(f"{self.name} is from a newer Roo Commander. Upgrade this one.")
            if stored["format"] == 1:
                _migrate_format_1(stored)
            self.answers_file = str(stored.get("answers_file", ""))
            self.displaced = str(stored.get("displaced", ""))  # the backup of the user's own index
            self.files: dict[str, str] = dict(stored.get("files", {}))  # name: digest as written
            self.shared: dict[str, Any] = {  # see user_files.py
                name if our_folder == OUR_FOLDER else str(root / name): record
                for name, record in stored.get("shared", {}).items()
            }
            # Each file's text as written, to merge edits from. A project does not store these,
            # since Copier can render them again from the commit in its answers.
            self.texts: dict[str, str] = dict(stored.get("texts", {}))
        except (BadFile, AttributeError, KeyError, TypeError, ValueError):
            raise Failure(f"{self.name} is damaged. {fix}") from None
        # The file comes with a clone, and `uninstall` deletes what it names.
        for name in (*self.files, self.answers_file, self.displaced):
            if leaves_project(name):
                raise Failure(f"{self.name} names {name!r}, which is outside the project. {fix}")

    def save(self) -> None:
        stored = {
            "format": FORMAT,
            "answers_file": self.answers_file,
            "displaced": self.displaced,
            "files": self.files,
            "shared": {self.as_stored(name): record for name, record in self.shared.items()},
            **({"texts": self.texts} if self.texts else {}),
        }
        data = json.dumps(stored, indent=2, sort_keys=True).encode() + b"\n"
        path = self.root / self.name
        write_if_changed(path, with_line_ends_of(read_if_exists(path) or b"", data))

    def as_stored(self, name: str) -> str:
        """A path in the home folder is stored from there, since that folder may be moved."""
        path = Path(name)
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else name

    def is_ours(self, name: str) -> bool:
        """Did we write this file, and is it still as we wrote it?"""
        path = str(self.root / name)
        if name not in self.files:  # A generated file changes too often for a recorded digest.
            return is_ours(path)
        return os.path.isfile(path) and digest(read_bytes(path)) == self.files[name]

    def is_rendered(self, name: str) -> bool:
        """Whether a name in `files` is that of a rule, a command, a skill or the settings."""
        return name not in (self.zipapp, self.answers_file) and name.startswith(".roo")

    @property
    def backups(self) -> Path:
        return self.root / self.our_folder / "backup"

    def back_up(self, name: str, data: bytes) -> str:
        """Returns the name of the copy."""
        return back_up(self.backups, name, data).relative_to(self.root).as_posix()

    def find_answers(self) -> tuple[str | None, Answers]:
        """The name of a project's answers file, among any of other templates, and what it holds."""
        names = sorted(path.name for path in self.root.glob(".copier-answers*.y*ml"))
        for name in filter(None, [self.answers_file, *names]):
            answers = read_answers(self.root / name)
            if "roo_python" in answers:
                return name, answers
        return None, {}


def read_answers(path: Path) -> Answers:
    try:
        answers = yaml.safe_load(read_if_exists(path) or b"")
    except yaml.YAMLError:
        raise Failure(
            f"{path} is not valid YAML. Correct it, or resolve its conflict, then run this again."
        ) from None
    return answers if isinstance(answers, dict) else {}


def leaves_project(name: str) -> bool:
    return ".." in Path(name).parts or bool(Path(name).anchor)


def _migrate_format_1(stored: dict[str, Any]) -> None:
    """Format 1 had keys of their own for the digests of the reader and of the answers file."""
    digests = {ZIPAPP: stored.pop("zipapp", ""), stored["answers_file"]: stored.pop("answers", "")}
    stored["files"].update({name: digest for name, digest in digests.items() if digest})
