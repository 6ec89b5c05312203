"""Make each rendered file what it should be, losing none of the user's bytes.

We merge edits ourselves, also under plain Copier. Its own way is a git patch, which drops whatever
git ignores, bytes that are not UTF-8, CRLF line ends and edits behind a link.
"""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from roo_commander.support import git
from roo_commander.support.errors import Failure

from ..files import (
    delete,
    digest,
    has_same_words,
    read_if_exists,
    with_lf,
    with_line_ends_of,
    write_if_changed,
)
from ..git import MergedText, merge_file
from .report import Event, Note
from .state import State

LABELS = ("before updating", "last update", "after updating")  # as Copier labels a conflict
CONFLICT = f"<<<<<<< {LABELS[0]}".encode()


class Outcome(NamedTuple):
    content: bytes | None  # None for no file
    event: Event | None = None


@dataclass
class OurFiles:
    state: State
    new: dict[str, bytes]
    get_old: Callable[[], Mapping[str, bytes]]  # as last installed; called only to merge an edit
    is_update: bool
    force: bool  # back up edits, and do not merge them
    deleted: Collection[str]  # by the user, though plain Copier has since written them again

    def users_content(self, name: str) -> bytes | None:
        """The file, unless plain Copier has just written it, or was stopped while writing it."""
        data = read_if_exists(self.state.root / name)
        may_be_copiers = name not in self.state.stored.files or name in self.deleted
        if may_be_copiers and self.new.get(name, b"").startswith(data or b""):
            return None
        return data

    def is_foreign(self, name: str) -> bool:
        """Whether something that we never wrote has this name."""
        if name in self.state.stored.files:
            return False
        return self.users_content(name) is not None or (self.state.root / name).is_symlink()

    def write_all(self, left_alone: Collection[str]) -> list[Note]:
        """Write or remove every file, and record the new digests in the state."""
        state, notes = self.state, []
        recorded = state.stored.files.keys() - {state.zipapp, state.stored.answers_file}
        for name in sorted({*self.new, *recorded}):
            path = state.root / name
            if name in left_alone:
                notes.append(Note(Event.OWN_COMMAND, name))
            elif os.path.lexists(path) and not path.is_file():
                notes.append(Note(Event.NOT_A_FILE, name))
            else:
                notes += self._write(name)
            state.stored.files.pop(name, None)
            if name in self.new and name not in left_alone:
                state.stored.files[name] = digest(self.new[name])
        return notes

    def _write(self, name: str) -> list[Note]:
        users = self.users_content(name)
        content, event = self._decide(name, users)
        backup = ""
        if users and event is Event.BACKED_UP:
            backup = self.state.back_up(name, users)
        if content is None:
            delete(self.state.root, name)
        else:
            write_if_changed(self.state.root / name, content)
        return [Note(event, name, backup)] if event else []

    def _decide(self, name: str, users: bytes | None) -> Outcome:
        new, recorded = self.new.get(name), self.state.stored.files.get(name)
        if users is None or (not users and not self.is_update):
            if new is None or self._stays_deleted(name):
                return Outcome(None)
            return Outcome(new, Event.ADDED)
        is_edited = digest(users) != recorded
        if new is None:
            return Outcome(None, Event.BACKED_UP if is_edited else Event.REMOVED)
        if digest(users) == digest(new):
            return Outcome(users)
        if not is_edited:
            return Outcome(with_line_ends_of(users, new), Event.RENEWED)
        if self.force or not recorded:
            return Outcome(new, Event.BACKED_UP)
        if digest(new) == recorded:
            return Outcome(users)
        if name.endswith(".json"):  # Conflict markers in the settings would stop the reader.
            return Outcome(new, Event.BACKED_UP)
        if CONFLICT in users:  # An update that was cut short has merged it already.
            return Outcome(users, Event.CONFLICT)
        base = self._old.get(name, b"")
        if digest(base) == recorded and (merged := merge_edits(users, base, new)):
            if merged.is_clean:
                return Outcome(merged.data, Event.MERGED)
            if not has_same_words(users, base):  # A formatter's changes are worth no conflict.
                return Outcome(merged.data, Event.CONFLICT)
        return Outcome(new, Event.BACKED_UP)

    def _stays_deleted(self, name: str) -> bool:
        """An update takes a missing text for deleted on purpose, unless every clone lacks it."""
        if not self.is_update or name not in self.state.stored.files or name.endswith(".json"):
            return False
        try:
            return self.state.is_global or not git.ignored(self.state.root, [name])
        except Failure:  # The project is no repository.
            return True

    @cached_property
    def _old(self) -> Mapping[str, bytes]:
        return self.get_old()


def merge_edits(users: bytes, base: bytes, new: bytes) -> MergedText | None:
    """The user's and our changes to `base`. None if git is missing, or takes a text for binary."""
    base, new = with_lf(base), with_lf(new)
    edited, added = _split_off_additions(with_lf(users), base, new)
    try:
        merged = merge_file(edited, base, new, labels=LABELS)
    except Failure:
        return None
    return merged._replace(data=with_line_ends_of(users, merged.data + added))


def _split_off_additions(users: bytes, base: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Split off the lines that the user appended, which would conflict with a new last line."""
    for ours in (new, base):
        last_line = b"\n" + ours.splitlines(keepends=True)[-1]
        if last_line in users and (ours is base or last_line not in base):
            end = users.rindex(last_line) + len(last_line)
            return users[:end], users[end:]
    return users, b""
