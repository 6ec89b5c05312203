"""A record of files as they were before a command changed them, kept until the command is done.

If the command is killed, the next one finds the record. An install uses it to finish its work
(see install/unfinished.py).
"""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roo_commander.support.errors import Failure
from roo_commander.support.files import remove_empty_folders, write_atomic

from .files import as_bytes, as_text, delete_temporary_files, read_if_exists

RECORD = "journal.json"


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
