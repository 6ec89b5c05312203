"""Put our part into a file of the user's, keep it current, and take it out again exactly.

For each file the state holds `installed`, our part as last installed, and `undo`: what is left to
do once the part is cut out, such as dropping a final newline that we added, or the file itself.
"""

from pathlib import Path
from typing import Any

from roo_commander.roo.modes import host_text, modes
from roo_commander.support.errors import BadFile
from roo_commander.support.files import read_bytes
from roo_commander.support.text import common_start

from ..files import as_bytes, delete, digest, write_if_changed
from .entries import Mode, Part
from .report import Event, Note
from .state import State
from .template_files import CONFLICT


def read_user_file(state: State, part: Part) -> str | None:
    path = state.root / part.file
    return host_text(read_bytes(str(path))) if path.exists() else None


def merge_part(state: State, part: Part, new: Any) -> list[Note]:
    """Add our part, or bring it up to `new`, keeping the user's edits to it."""
    record = state.shared.get(part.file, {})
    base = record.get("installed")
    try:
        original = read_user_file(state, part)
        merged = part.merge(original or "", new, base)
        is_new = part.current(original or "") is None
        if is_new:
            record = {"installed": new, "undo": _undo(part.remove(merged), original)}
    except (BadFile, OSError) as error:
        return [_refusal(part, error)]
    if is_new:  # Save `undo` first, since it cannot be worked out once the file is written.
        state.shared[part.file] = record
        state.save()
    notes = []
    if write_if_changed(state.root / part.file, as_bytes(merged)):
        notes.append(Note(Event.PART_ADDED if is_new else Event.PART_RENEWED, part.file))
    if as_bytes(merged).count(CONFLICT) > as_bytes(original or "").count(CONFLICT):
        notes.append(Note(Event.CONFLICT, part.file))
    elif base != new and not is_new and part.is_edited(merged, new):
        notes.append(Note(Event.PART_EDITED, part.file))
    state.shared[part.file] = {**record, "installed": new}
    state.save()
    return notes


def remove_part(state: State, part: Part) -> list[Note]:
    """Take our part out, if we put it there and the user has not edited it."""
    if part.file not in state.shared:
        return []
    record, notes = state.shared[part.file], []
    try:
        text = read_user_file(state, part) or ""
        if part.current(text) is not None:
            if part.is_edited(text, record["installed"]):
                return [Note(Event.PART_EDITED, part.file)]
            _cut(state, part, text, record.get("undo", {}))
            notes.append(Note(Event.PART_REMOVED, part.file))
    except (BadFile, OSError) as error:
        return [_refusal(part, error)]
    del state.shared[part.file]
    state.save()
    return notes


def remove_edited_part(state: State, part: Part) -> str | None:
    """If the part is edited or not ours at all, take it out. Returns the file's backup."""
    record = state.shared.get(part.file, {})
    try:
        text = read_user_file(state, part) or ""
        if part.current(text) is None or not part.is_edited(text, record.get("installed")):
            return None
        name = Path(part.file).name if _is_editors_modes_file(part) else part.file
        backup = state.back_up(name, as_bytes(text))
        _cut(state, part, text, record.get("undo", {}))
    except (BadFile, OSError):
        return None  # merge_part and remove_part say what is wrong with it.
    return backup


def check_modes(state: State, part: Mode) -> list[Note]:
    """One faulty entry of the user's makes Roo hide ours too."""
    try:
        if part.file in state.shared:  # Otherwise merge_part has said what is wrong.
            modes(read_user_file(state, part) or "")
    except BadFile as error:
        return [Note(Event.MODES_REJECTED, f"{part.file}:{error.line}", str(error))]
    return []


def _refusal(part: Part, error: BadFile | OSError) -> Note:
    if isinstance(error, OSError):
        return Note(Event.PART_REFUSED, part.file, f"{error.strerror}. Put that right.")
    return Note(Event.PART_REFUSED, f"{part.file}:{error.line}", str(error))


def _is_editors_modes_file(part: Part) -> bool:
    return Path(part.file).is_absolute()


def _undo(bare: str, original: str | None) -> dict[str, Any]:
    """How to get from `bare`, the file with our part cut out again, back to `original`.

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


def _cut(state: State, part: Part, text: str, undo: dict[str, Any]) -> None:
    path = state.root / part.file
    text = part.remove(text)
    untouched = undo.get("when") == digest(as_bytes(text))
    if untouched and undo.get("delete"):
        if path.is_symlink() or _is_editors_modes_file(
            part
        ):  # The link, or the editor's folder, stays.
            path.resolve().unlink()
        else:
            delete(state.root, part.file)
        return
    if untouched and undo["length"] == len(text):
        start, end, old = undo["replace"]
        text = text[:start] + old + text[end:]
    write_if_changed(path, as_bytes(text))
