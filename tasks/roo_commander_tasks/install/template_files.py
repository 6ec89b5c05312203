"""Once Copier has run, make each rendered file what it should be, losing none of the user's bytes.

A copy skips the files that exist. An update carries edits across as a git patch, which drops
whatever git ignores, bytes that are not UTF-8, CRLF line ends and edits behind a link, and it
deletes an edited file that the template no longer has. Either may have been cut short. So the right
content is worked out from what the user had before, and written wherever Copier's result differs.
"""

import shutil
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from copier.errors import CopierError

from roo_commander.project import ZIPAPP
from roo_commander.support.ownership import digest

from ..files import delete, read_if_exists, with_lf, with_line_ends_of, write_if_changed
from ..git import try_git
from .notes import Event, Note
from .state import State
from .template import render
from .unfinished import Run

CONFLICT = b"<<<<<<< before updating"


class Outcome(NamedTuple):
    content: bytes | None  # None for no file
    event: Event | None = None


class TemplateFiles:
    def __init__(
        self, state: State, journal: Run | None, new: dict[str, bytes], resuming: bool
    ) -> None:
        """`resuming`: the journal may be an earlier run's, and files may have been edited since."""
        self.state, self.root, self.journal = state, state.root, journal
        self.new = new
        self.resuming = resuming
        self.is_update = bool(journal and journal.is_update)
        digests = journal.digests if journal else state.files
        self.digests = {n: d for n, d in digests.items() if n.startswith(".roo/") and n != ZIPAPP}
        self.ignored = try_git(self.root, "check-ignore", "--", *new).splitlines()

    def users_content(self, name: str) -> bytes | None:
        """What was there before Copier ran."""
        if self.journal and name in self.journal.files.texts:
            data = self.journal.files.content(name)
        else:
            data = read_if_exists(self.root / name)
        # With no record, the whole or the start of our text is from an install that was cut short.
        is_leftover = not self.digests and self.new.get(name, b"").startswith(data or b"")
        return None if is_leftover else data

    def is_copiers(self, name: str) -> bool:
        """Was there no such file, until Copier wrote ours or the start of it?"""
        now = read_if_exists(self.root / name)
        is_our_text = now is not None and name in self.new and self.new[name].startswith(now)
        return is_our_text and self.users_content(name) is None

    def foreign_rules(self) -> list[str]:
        """In a first install, the user's rule files that have our names."""
        rules = [name for name in self.new if name.startswith(".roo/rules")]
        return [name for name in rules if self.users_content(name) not in (None, b"")]

    def reconcile(self, own_commands: set[str], force: bool) -> list[Note]:
        """Write every file, and record the new digests in the state. `force` replaces edits."""
        notes = []
        for name in sorted({*self.new, *self.digests}):
            path = self.root / name
            self._restore_link(name)
            if name in own_commands:
                self._restore_own_command(name)
                if path.exists() or path.is_symlink():
                    notes.append(Note(Event.OWN_COMMAND, f"/{path.stem}"))
            elif path.is_symlink() and not path.exists():
                notes.append(Note(Event.DANGLING_LINK, name))
            else:
                notes += self._reconcile_one(name, force)
            self.state.files.pop(name, None)
            if name in self.new and name not in own_commands:
                self.state.files[name] = digest(self.new[name])
        return notes

    def _restore_link(self, name: str) -> None:
        path = self.root / name
        if self.journal and name in self.journal.files.links and not path.is_symlink():
            path.unlink(missing_ok=True)
            path.symlink_to(self.journal.files.links[name])

    def _restore_own_command(self, name: str) -> None:
        """Copier deletes a command that the user has just taken over, as no longer rendered."""
        data = self.journal.files.content(name) if self.journal and name in self.digests else None
        if data is not None and not (self.resuming and read_if_exists(self.root / name)):
            write_if_changed(self.root / name, data)

    def _reconcile_one(self, name: str, force: bool) -> list[Note]:
        path, now = self.root / name, read_if_exists(self.root / name)
        users = self.users_content(name)
        outcome = self._decide(name, users, force)
        if self.resuming and now and self._was_edited_since(name, now, users, outcome):
            users = now
            outcome = self._decide(name, users, force)

        backup = ""
        if users and outcome.event is Event.BACKED_UP:
            backup = self.state.back_up(name, users)
        if outcome.content is None:
            delete(self.root, name)
        else:
            write_if_changed(path, outcome.content)
        if self.is_update:
            Path(f"{path}.rej").unlink(missing_ok=True)  # Copier's, if it was cut short.
            if now and CONFLICT in now and outcome.event is not Event.CONFLICT:
                try_git(self.root, "reset", "-q", "--", name)  # Copier marked it as unmerged.
        return [Note(outcome.event, name, backup)] if outcome.event else []

    def _was_edited_since(self, name: str, now: bytes, users: bytes | None, due: Outcome) -> bool:
        """Is `now` something that neither Copier nor this task would have left half-way?"""
        expected = [_what_a_patch_keeps(d) for d in (users, self.new.get(name), due.content) if d]
        mid_merge = self.is_update and (CONFLICT in now or (self.root / f"{name}.rej").exists())
        return not mid_merge and not any(t.startswith(_what_a_patch_keeps(now)) for t in expected)

    def _decide(self, name: str, users: bytes | None, force: bool) -> Outcome:
        new, recorded = self.new.get(name), self.digests.get(name)
        if users is None or (not users and not self.is_update):
            # An update respects a deletion that git has. A copy is a repair.
            stays_deleted = self.is_update and recorded and name not in self.ignored
            return Outcome(None) if stays_deleted or new is None else Outcome(new, Event.ADDED)
        is_edited = digest(users) != recorded
        if new is None:
            return Outcome(None, Event.BACKED_UP if is_edited else Event.REMOVED)
        if digest(users) == digest(new):
            return Outcome(users)
        if not is_edited:
            return Outcome(with_line_ends_of(users, new), Event.RENEWED)
        if force:
            return Outcome(new, Event.BACKED_UP)
        if digest(new) == recorded:
            return Outcome(users)
        base = self._as_last_installed.get(name)
        merged = _merge(users, base, new) if base and digest(base) == recorded else None
        if merged is not None:
            return Outcome(merged, Event.CONFLICT if CONFLICT in merged else Event.MERGED)
        return Outcome(new, Event.BACKED_UP) if self.is_update else Outcome(users, Event.NOT_MERGED)

    @cached_property
    def _as_last_installed(self) -> dict[str, bytes]:
        answers = self.journal.old_answers() if self.journal else {}
        try:
            return render(answers, str(answers.get("_commit", "HEAD"))) if answers else {}
        except (CopierError, ValueError):  # That commit is not in this repository.
            return {}


def _what_a_patch_keeps(data: bytes) -> str:
    return "".join(data.decode("utf-8", "ignore").split())


def _merge(users: bytes, base: bytes, new: bytes) -> bytes | None:
    """Both changes to `base`, with Copier's conflict markers; None if git cannot merge them."""
    if not shutil.which("git"):
        return None
    base, new = with_lf(base), with_lf(new)
    edited, added = _split_off_additions(with_lf(users), base, new)
    sides = {"before updating": edited, "last update": base, "after updating": new}
    with tempfile.TemporaryDirectory() as folder:
        for label, data in sides.items():
            Path(folder, label).write_bytes(data)
        done = subprocess.run(["git", "merge-file", "-p", *sides], cwd=folder, capture_output=True)
    return with_line_ends_of(users, done.stdout + added) if 0 <= done.returncode < 128 else None


def _split_off_additions(users: bytes, base: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Lines that the user put at the end, if git would have them conflict with a new last line."""
    last_line = b"\n" + base.splitlines(keepends=True)[-1]
    if last_line in new or last_line not in users:
        return users, b""
    end = users.rindex(last_line) + len(last_line)
    return users[:end], users[end:]
