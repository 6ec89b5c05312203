"""What an install has stored: the answers, and state.json, by which we recognise edits."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from roo_commander import migrations
from roo_commander.project import Project
from roo_commander.support.errors import BadFile
from roo_commander.support.files import read_json

from ..files import back_up, digest, read_if_exists, with_line_ends_of, write_if_changed

Answers = dict[str, Any]

USUAL_ANSWERS = ".copier-answers.yml"
SECOND_ANSWERS = ".copier-answers.roo-commander.yml"  # where another template has the usual name
GLOBAL_ANSWERS = ".roo-commander/answers.yml"
FORMAT = 3


class Stored(BaseModel):
    """The keys of state.json. A file's name starts from the project, or from the home folder."""

    format: int = FORMAT
    answers_file: str = ""
    displaced: dict[str, str] = {}  # each file of the user's with the index's name, and its backup
    files: dict[str, str] = {}  # the digest of each whole file, as we last wrote it
    shared: dict[str, dict[str, Any]] = {}  # our entry in each file of the user's: user_files.py
    refused: dict[str, Any] = {}  # the entries that the last run could not put into their files
    # The global install's files as we last wrote them, to merge edits from. A project needs none,
    # since they can be rendered again from the commit in its answers.
    texts: dict[str, str] = {}


class State:
    def __init__(self, root: Path, is_global: bool = False) -> None:
        self.root, self.is_global = root, is_global
        self.install = Project(str(root), installed=True, is_global=is_global)
        self.our_folder = self.install.our_folder.removeprefix("~/")
        self.zipapp = self.install.zipapp.removeprefix("~/")
        self.name = f"{self.our_folder}/state.json"
        self.backups = root / self.our_folder / "backup"
        self.exists = (root / self.name).exists()
        self.stored = self._load() if self.exists else Stored()

    def _load(self) -> Stored:
        fix = (
            "Resolve any conflict in it, restore an earlier copy, or delete it and run"
            f" `{self.install.init_command}`."
        )
        try:
            fields: Any = read_json(str(self.root / self.name))
            is_newer = fields["format"] > FORMAT
            if not is_newer:
                migrations.upgrade_state(fields, self.name_of)
                stored = Stored.model_validate({**fields, "format": FORMAT})
        except (BadFile, KeyError, TypeError, ValueError):
            raise BadFile(f"{self.name} is damaged", fix) from None
        if is_newer:
            raise BadFile(f"{self.name} is from a newer Roo Commander", "Upgrade this one.")
        # A project's state comes with a clone, and we change and delete what it names.
        shared = [name for name in stored.shared if not re.fullmatch(r"(\.\./)+\.gitignore", name)]
        displaced = chain(*stored.displaced.items())
        for name in (*stored.files, *shared, *displaced, stored.answers_file):
            if leaves_folder(name) and not self.is_global:
                raise BadFile(f"{self.name} names {name!r}, which is outside the project", fix)
        return stored

    def save(self) -> None:
        fields = self.stored.model_dump(exclude=set() if self.is_global else {"texts"})
        data = json.dumps(fields, indent=2, sort_keys=True).encode() + b"\n"
        path = self.root / self.name
        old = read_if_exists(path) or b""
        try:
            is_same = json.loads(old) == fields  # The user's formatter may have laid it out anew.
        except ValueError:
            is_same = False
        if not is_same:
            write_if_changed(path, with_line_ends_of(old, data))

    def name_of(self, path: Path) -> str:
        """A path as it is stored: from the root if it lies there, since that may be moved."""
        return (
            path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)
        )

    def is_as_written(self, name: str, data: bytes) -> bool:
        return digest(data) == self.stored.files.get(name)

    def back_up(self, name: str, data: bytes) -> str:
        """Gives the name of the copy."""
        name = Path(name).name if leaves_folder(name) else name
        return self.name_of(back_up(self.backups, name, data))

    def find_answers(self) -> tuple[str, Answers]:
        """The name of our answers file, and what it holds. It may not exist yet."""
        if self.is_global:
            return GLOBAL_ANSWERS, read_answers(self.root / GLOBAL_ANSWERS)
        names = sorted(path.name for path in self.root.glob(".copier-answers*.y*ml"))
        for name in filter(None, [self.stored.answers_file, *names]):
            answers = read_answers(self.root / name)
            if "roo_python" in answers:
                return name, answers
        return SECOND_ANSWERS if USUAL_ANSWERS in names else USUAL_ANSWERS, {}

    def answers_text(self, answers: Answers, comments: Sequence[str] = ()) -> bytes:
        update = self.install.update_command
        heading = f"# Roo Commander's answers. Change one with: {update} -d NAME=VALUE"
        return "\n".join([heading, *comments, yaml.safe_dump(answers, allow_unicode=True)]).encode()


def read_answers(path: Path) -> Answers:
    try:
        answers = yaml.safe_load(read_if_exists(path) or b"")
    except yaml.YAMLError:
        raise BadFile(f"{path} is not valid YAML", "Correct it, or resolve its conflict.") from None
    return answers if isinstance(answers, dict) else {}


def leaves_folder(name: str) -> bool:
    return ".." in Path(name).parts or bool(Path(name).anchor)
