"""Put our entry into a file of the user's, keep it current, and take it out again exactly.

For each file the state holds `installed`, our entry as last installed, and `undo`: what is left to
do once the entry is cut out, such as dropping a final newline that we added, or the file itself.
"""

from typing import Any

from roo_commander.hosts.roo_modes import host_text
from roo_commander.support.errors import BadFile
from roo_commander.support.files import read_bytes
from roo_commander.support.text import common_start

from ..files import as_bytes, delete, digest, write_if_changed
from .entries import GlobalMode, Mode, entry_in
from .our_files import CONFLICT
from .report import Event, Note
from .roo import check_modes
from .state import State


def merge_all(state: State, entries: dict[str, Any], force: bool) -> list[Note]:
    """`entries` has what ours should be in each file. `force` backs up and drops edits to them."""
    notes = []
    for name, new in entries.items():
        try:
            notes += _merge(state, name, new, force)
        except (BadFile, OSError) as error:
            notes.append(_refusal(name, error))
            state.stored.refused[name] = new
    state.save()
    return notes


def _merge(state: State, name: str, new: Any, force: bool) -> list[Note]:
    entry = entry_in(state.root, name)
    record = state.stored.shared.get(name, {})
    base, original, notes = record.get("installed"), read(state, name), []
    # An entry with no record is version 9's, or came here with a settings sync or dotfiles.
    starts_afresh = force or not record
    if (
        starts_afresh
        and original
        and entry.is_in(original)
        and entry.is_edited(original, base or new)
    ):
        notes.append(Note(Event.BACKED_UP, name, state.back_up(name, as_bytes(original))))
        original = entry.remove(original, base)
    text = original or ""
    merged = entry.merge(text, new, base)
    is_new = not entry.is_in(text)
    if is_new and not (record and notes):
        # Save `undo` first, since it cannot be worked out once the file is written.
        record = {"installed": new, "undo": _undo(entry.remove(merged, new), original)}
        state.stored.shared[name] = record
        state.save()
    if write_if_changed(state.root / name, as_bytes(merged)):
        notes.append(Note(Event.ENTRY_ADDED if is_new else Event.ENTRY_RENEWED, name))
    state.stored.shared[name] = {**record, "installed": new}
    state.save()
    if as_bytes(merged).count(CONFLICT) > as_bytes(text).count(CONFLICT):
        notes.append(Note(Event.CONFLICT, name))
    elif base != new and entry.is_edited(merged, new):
        notes.append(Note(Event.ENTRY_EDITED, name))
    if isinstance(entry, Mode):
        try:
            check_modes(merged)
        except BadFile as error:  # One faulty mode of the user's makes Roo hide ours too.
            notes.append(Note(Event.MODES_REJECTED, f"{name}:{error.line}", str(error)))
    return notes


def remove(state: State, name: str) -> list[Note]:
    """Take our entry out. An edited one stays, unless it would name a reader that is gone."""
    entry = entry_in(state.root, name)
    record, notes = state.stored.shared[name], []
    try:
        text = read(state, name) or ""
        if entry.is_in(text):
            if not entry.is_edited(text, record["installed"]):
                notes.append(Note(Event.ENTRY_REMOVED, name))
            elif isinstance(entry, GlobalMode):
                notes.append(Note(Event.BACKED_UP, name, state.back_up(name, as_bytes(text))))
            else:
                return [Note(Event.ENTRY_EDITED, name)]
            _write_without(state, name, entry.remove(text, record["installed"]), record)
    except (BadFile, OSError) as error:
        return [_refusal(name, error)]
    del state.stored.shared[name]
    state.save()
    return notes


def read(state: State, name: str) -> str | None:
    path = state.root / name
    return host_text(read_bytes(str(path))) if path.exists() else None


def _refusal(name: str, error: BadFile | OSError) -> Note:
    if isinstance(error, OSError):
        return Note(Event.ENTRY_REFUSED, name, f"{error.strerror}. Put that right.")
    return Note(Event.ENTRY_REFUSED, f"{name}:{error.line}", str(error))


def _undo(bare: str, original: str | None) -> dict[str, Any]:
    """How to get from `bare`, the file with our entry cut out again, back to `original`.

    `when` is the digest of `bare`: the step applies only while the rest of the file is unchanged.
    """
    when = digest(as_bytes(bare))
    if original is None:
        return {"when": when, "delete": True}
    if bare == original:
        return {}
    start = common_start(bare, original)
    tail = common_start(bare[start:][::-1], original[start:][::-1])
    edit = [start, len(bare) - tail, original[start : len(original) - tail]]
    return {"when": when, "length": len(bare), "replace": edit}


def _is_only_a_shell(state: State, name: str, bare: str, record: dict[str, Any]) -> bool:
    """Whether, however it is now laid out, `bare` is only what we put around our entry."""
    entry, ours = entry_in(state.root, name), record["installed"]
    shell = entry.remove(entry.merge("", ours, None), ours)
    return "".join(bare.split()) == "".join(shell.split())


def _write_without(state: State, name: str, bare: str, record: dict[str, Any]) -> None:
    path, undo = state.root / name, record.get("undo", {})
    is_untouched = undo.get("when") == digest(as_bytes(bare))
    if undo.get("delete") and (is_untouched or _is_only_a_shell(state, name, bare, record)):
        if path.is_symlink() or state.is_global:  # The link, or the editor's folder, stays.
            path.resolve().unlink()
        else:
            delete(state.root, name)
        return
    if is_untouched and undo["length"] == len(bare):
        start, end, old = undo["replace"]
        bare = bare[:start] + old + bare[end:]
    write_if_changed(path, as_bytes(bare))
