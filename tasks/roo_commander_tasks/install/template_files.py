"""Make each rendered file what it should be, losing none of the user's bytes.

In a project this runs after Copier, whose result cannot be trusted. Its copy skips the files that
exist. Its update carries edits across as a git patch, which drops whatever git ignores, bytes that
are not UTF-8, CRLF line ends and edits behind a link, and it deletes an edited file that the
template no longer has. Either may have been cut short. So the right content is worked out from
what the user had before, and written wherever Copier's result differs.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from roo_commander.support.errors import Failure

from ..files import (
    delete,
    digest,
    read_if_exists,
    with_lf,
    with_line_ends_of,
    write_if_changed,
)
from ..git import MergedText, merge_file, try_git
from .report import Event, Note
from .state import State
from .unfinished import Run

LABELS = ("before updating", "last update", "after updating")  # as Copier labels a conflict
CONFLICT = f"<<<<<<< {LABELS[0]}".encode()


class Outcome(NamedTuple):
    content: bytes | None  # None for no file
    event: Event | None = None


@dataclass
class TemplateFiles:
    state: State
    new: dict[str, bytes]
    get_old: Callable[[], Mapping[str, bytes]]  # as last installed; called only to merge an edit
    is_update: bool
    run: Run | None = None  # has the files as they were before Copier ran
    resuming: bool = False  # `run` may be an earlier one, and files may have been edited since
    ignored_by_git: Collection[str] = ()

    def __post_init__(self) -> None:
        self.root = self.state.root
        recorded = self.run.digests if self.run else self.state.files
        self.digests = {n: d for n, d in recorded.items() if self.state.is_rendered(n)}

    def users_content(self, name: str) -> bytes | None:
        """What was there before Copier ran."""
        if self.run and name in self.run.files.texts:
            data = self.run.files.content(name)
        else:
            data = read_if_exists(self.root / name)
        # Plain `copier copy` writes before any task can record a thing. If it was cut short, it
        # left the whole or the start of our text.
        is_leftover = not self.digests and self.new.get(name, b"").startswith(data or b"")
        return None if is_leftover else data

    def was_written_by_copier(self, name: str) -> bool:
        """Whether the file is only there because Copier wrote ours, or the start of ours."""
        now = read_if_exists(self.root / name)
        is_our_text = now is not None and name in self.new and self.new[name].startswith(now)
        return is_our_text and self.users_content(name) is None

    def users_rules(self) -> list[str]:
        """In a first install, the user's rule files that have our names."""
        rules = [name for name in self.new if name.startswith(".roo/rules")]
        return [name for name in rules if self.users_content(name)]

    def write_all(self, own_commands: Collection[str], force: bool) -> list[Note]:
        """Write every file, and put the new digests in the state. `force` replaces edits."""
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
                notes += self._write(name, force)
            self.state.files.pop(name, None)
            if name in self.new and name not in own_commands:
                self.state.files[name] = digest(self.new[name])
        return notes

    def _restore_link(self, name: str) -> None:
        path = self.root / name
        if self.run and name in self.run.files.links and not path.is_symlink():
            path.unlink(missing_ok=True)
            path.symlink_to(self.run.files.links[name])

    def _restore_own_command(self, name: str) -> None:
        """Copier deletes a command that the user has just taken over, as no longer rendered."""
        data = self.run.files.content(name) if self.run and name in self.digests else None
        if data is not None and not (self.resuming and read_if_exists(self.root / name)):
            write_if_changed(self.root / name, data)

    def _write(self, name: str, force: bool) -> list[Note]:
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
        if self.run and self.is_update:
            Path(f"{path}.rej").unlink(missing_ok=True)  # left by Copier's patch
            if now and CONFLICT in now and outcome.event is not Event.CONFLICT:
                try_git(self.root, "reset", "-q", "--", name)  # Copier marked it as unmerged.
        return [Note(outcome.event, name, backup)] if outcome.event else []

    def _was_edited_since(
        self, name: str, now: bytes, users: bytes | None, planned: Outcome
    ) -> bool:
        """Did the user edit the file after the interruption? A half-written file is no edit."""
        expected = [
            _what_a_patch_keeps(d) for d in (users, self.new.get(name), planned.content) if d
        ]
        mid_merge = self.is_update and (CONFLICT in now or (self.root / f"{name}.rej").exists())
        return not mid_merge and not any(t.startswith(_what_a_patch_keeps(now)) for t in expected)

    def _decide(self, name: str, users: bytes | None, force: bool) -> Outcome:
        new, recorded = self.new.get(name), self.digests.get(name)
        if users is None or (not users and not self.is_update):
            # A copy puts a missing file back. An update takes it for deleted on purpose, unless git
            # ignores it, since then every clone lacks it.
            stays_deleted = self.is_update and recorded and name not in self.ignored_by_git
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
        base = self._old.get(name)
        if base and digest(base) == recorded and (merged := merge_edits(users, base, new)):
            return Outcome(merged.data, Event.MERGED if merged.is_clean else Event.CONFLICT)
        return Outcome(new, Event.BACKED_UP) if self.is_update else Outcome(users, Event.NOT_MERGED)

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
    """Split off the lines that the user appended, if they would conflict with a new last line."""
    last_line = b"\n" + base.splitlines(keepends=True)[-1]
    if last_line in new or last_line not in users:
        return users, b""
    end = users.rindex(last_line) + len(last_line)
    return users[:end], users[end:]


def _what_a_patch_keeps(data: bytes) -> str:
    return "".join(data.decode("utf-8", "ignore").split())
