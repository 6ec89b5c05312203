"""Put our part into a file of the user's, keep it current, and take it out again exactly.

For each file the state holds `installed`, our part as last installed, and `undo`: what is left to
do once the part is cut out, such as dropping a final newline that we added, or the file itself.
"""

from collections.abc import Iterator
from typing import Any

from roo_commander.roo.modes import host_text
from roo_commander.support.errors import BadFile
from roo_commander.support.files import read_bytes, remove

from ..state import State, digest, put
from .entries import SERVER, Part


def read(state: State, part: Part) -> str | None:
    path = state.root / part.file
    return host_text(read_bytes(str(path))) if path.exists() else None


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def keep(state: State, part: Part, new: Any) -> Iterator[str]:
    """Make our part `new`, or with None take it out. Yields what the user should know."""
    try:
        if new is not None:
            yield from _merge(state, part, new)
        elif part.file in state.shared:
            yield from _take_out(state, part)
    except BadFile as error:
        action = "removed" if new is None else "merged"
        yield (
            f"Warning: {part.file} was left alone, and {part.title} not {action}.\n"
            f"  {part.file}:{error.line}: {error} Then run this again."
        )


def _merge(state: State, part: Part, new: Any) -> Iterator[str]:
    original = read(state, part)
    text = original or ""
    record = state.shared.get(part.file, {})
    base = record.get("installed")
    merged = part.merge(text, new, base)
    added = part.current(text) is None
    if added:
        # Saved first: a run that is killed after the write could not tell what had been there.
        record = {"installed": new, "undo": _undo(part.remove(merged), original)}
        state.shared[part.file] = record
        state.save()
    if put(state.root / part.file, encode(merged)):
        yield f"{'Added' if added else 'Updated'} {part.title} in {part.file}."
    if base != new and not added and part.is_edited(merged, new):
        yield f"Your edits to {part.title} in {part.file} stay."
    state.shared[part.file] = {**record, "installed": new}
    state.save()


def _undo(bare: str, original: str | None) -> dict[str, Any]:
    undo: dict[str, Any] = {"when": digest(encode(bare))}
    if original is None:
        return {**undo, "delete": True}
    start = _alike(bare, original)
    tail = _alike(bare[start:][::-1], original[start:][::-1])
    edit = [start, len(bare) - tail, original[start : len(original) - tail]]
    return {**undo, "length": len(bare), "replace": edit} if bare != original else {}


def _alike(one: str, other: str) -> int:
    shorter = min(len(one), len(other))
    return next((i for i in range(shorter) if one[i] != other[i]), shorter)


def evict(state: State, part: Part) -> Iterator[str]:
    """Take out a part that is edited or not ours at all, after backing the file up."""
    try:
        text = read(state, part) or ""
        record = state.shared.get(part.file, {})
        if part.current(text) is not None and part.is_edited(text, record.get("installed")):
            if part is SERVER:  # It often holds keys, and git may ignore only the original.
                state.back_up(".gitignore", f"/{part.file}\n".encode())
            where = state.back_up(part.file, encode(text))
            _cut(state, part, text, record.get("undo", {}))
            yield f"Took {part.title} out of {part.file}. The file as it was: {where}"
    except BadFile:
        return  # The install says what is wrong with it.


def _take_out(state: State, part: Part) -> Iterator[str]:
    text = read(state, part) or ""
    record = state.shared[part.file]
    if part.current(text) is not None:
        if part.is_edited(text, record["installed"]):
            yield f"Left {part.title} in {part.file}: you edited it."
            return
        _cut(state, part, text, record.get("undo", {}))
        yield f"Removed {part.title} from {part.file}."
    del state.shared[part.file]
    state.save()


def _cut(state: State, part: Part, text: str, undo: dict[str, Any]) -> None:
    path = state.root / part.file
    text = part.remove(text)
    untouched = undo.get("when") == digest(encode(text))
    if untouched and undo.get("delete"):
        if path.is_symlink():
            path.resolve().unlink()
        else:
            remove(path, state.root)
        return
    if untouched and undo["length"] == len(text):
        start, end, old = undo["replace"]
        text = text[:start] + old + text[end:]
    put(path, encode(text))
