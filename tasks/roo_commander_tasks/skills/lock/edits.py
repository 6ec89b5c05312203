"""Edits to a skill: merging them with a source's changes, and storing them in the lock."""

import base64
import io
from difflib import SequenceMatcher
from typing import NamedTuple

from roo_commander.support.errors import Failure

from ...files import with_line_ends_of
from ...git import Side, merge_file
from ..contents import (
    File,
    Files,
    ancestors,
    content_hash,
    differences,
    executables,
    is_within,
    with_executables,
)
from .lockfile import AcceptedEdit, ChangedLines, FileEdit, WholeFile

MAX_LINES_COMPARED = 5000  # Beyond this, comparing takes too long, and the whole file is stored.


class Merged(NamedTuple):
    files: Files  # to be used only if there are no conflicts, or a side was preferred
    conflicts: list[str]


def merge(base: Files, mine: Files, theirs: Files, prefer: Side | None = None) -> Merged:
    """Where both changed the same lines, `prefer` decides. No result ever holds a marker."""
    files: Files = {}
    conflicts = []
    for path in sorted(base.keys() | mine.keys() | theirs.keys()):
        file, is_clean = _merge_versions(base.get(path), mine.get(path), theirs.get(path), prefer)
        if file:
            files[path] = file
        if not is_clean:
            conflicts.append(path)
    # One side has a file or link where the other has a folder.
    for path in sorted({above for name in files for above in ancestors(name)} & files.keys()):
        conflicts.append(path)
        winner = theirs if prefer == "theirs" else mine
        files = {p: f for p, f in files.items() if not is_within(p, path) or p in winner}
    return Merged(files, conflicts)


def _merge_versions(
    base: File | None, mine: File | None, theirs: File | None, prefer: Side | None
) -> tuple[File | None, bool]:
    """One file, or its absence, and whether the two sides agreed on it."""
    old, one, other = (file and file.normal for file in (base, mine, theirs))
    is_clean = True
    if other in (old, one):
        result = mine
    elif one == old:
        result = theirs
    elif base and mine and theirs and all(file.is_text for file in (base, mine, theirs)):
        data, is_clean = merge_file(mine.normal, base.normal, theirs.normal, prefer or "mine")
        result = File(with_line_ends_of(mine.data, data))
    else:
        result = theirs if prefer == "theirs" else mine
        is_clean = False
    if result and mine and theirs and "link" not in (mine.kind, theirs.kind):
        result = result._replace(kind=mine.kind if base and mine.kind != base.kind else theirs.kind)
    return result, is_clean


def between(original: Files, edited: Files) -> AcceptedEdit | None:
    """What `apply` needs to make `edited` from `original`. None if they are the same."""
    files: dict[str, FileEdit | None] = dict.fromkeys(differences(original, edited))
    for path in files.keys() & edited.keys():
        files[path] = _describe(original.get(path, File(b"")), edited[path])
    return AcceptedEdit(files, content_hash(edited), executables(edited)) if files else None


def least_size(original: Files, edited: Files) -> int:
    """How many bytes `between` would store at least. This is quick, whatever their size."""
    size = 0
    for path in differences(original, edited).keys() & edited.keys():
        old = original.get(path, File(b""))
        can_be_kept = len(old.data) if _is_compared(old) else 0
        size += max(0, len(edited[path].data) - can_be_kept)
    return size


def _is_compared(old: File) -> bool:
    return old.is_text and old.data.count(b"\n") <= MAX_LINES_COMPARED


def _describe(old: File, new: File) -> FileEdit:
    """Changed lines, which a reviewer of the lock can read, if they give `new` back exactly."""
    if _is_compared(old) and new.is_text:
        after = _lines(new)
        changes = []
        for how, start, end, first, last in SequenceMatcher(None, _lines(old), after).get_opcodes():
            if how != "equal":
                added = [line.decode("utf-8", "replace") for line in after[first:last]]
                changes.append(ChangedLines(start + 1, end - start, added))
        if _changed(old, changes).normal == new.normal:
            return changes
    return WholeFile(base64.b64encode(new.data).decode())


def apply(original: Files, edit: AcceptedEdit | None) -> Files:
    if not edit:
        return original
    files = {path: file for path, file in original.items() if path not in edit.files}
    for path, changes in edit.files.items():
        if changes is not None:
            files[path] = _changed(original.get(path, File(b"")), changes)
    if content_hash(files) != edit.hash:
        raise Failure("Its accepted edit does not give the locked hash. Restore the lock from git.")
    return with_executables(files, edit.executable)


def _changed(old: File, changes: FileEdit) -> File:
    if isinstance(changes, WholeFile):
        return File(base64.b64decode(changes.base64))
    lines = _lines(old)
    for change in reversed(changes):
        start = change.line - 1
        lines[start : start + change.remove] = [line.encode() for line in change.add]
    return File(with_line_ends_of(old.data, b"".join(lines)))


def _lines(file: File) -> list[bytes]:
    return io.BytesIO(file.normal).readlines()
