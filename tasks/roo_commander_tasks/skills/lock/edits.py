"""Edits to a skill: merging them with a source's changes, and storing them in the lock."""

import base64
import io
from difflib import SequenceMatcher
from typing import Any, NamedTuple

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
from .lockfile import AcceptedEdit

MAX_LINES_COMPARED = 5000  # Beyond this, comparing takes too long, and all lines are stored.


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
    old, one, other = (file and file.normal for file in (base, mine, theirs))
    result, is_clean = theirs if prefer == "theirs" else mine, False
    if other in (old, one):
        result, is_clean = mine, True
    elif one == old:
        result, is_clean = theirs, True
    elif base and mine and theirs and all(file.is_text for file in (base, mine, theirs)):
        data, is_clean = merge_file(mine.normal, base.normal, theirs.normal, prefer or "mine")
        result = File(with_line_ends_of(mine.data, data))
    if result and mine and theirs and "link" not in (mine.kind, theirs.kind):
        result = result._replace(kind=mine.kind if base and mine.kind != base.kind else theirs.kind)
    return result, is_clean


def between(original: Files, edited: Files) -> AcceptedEdit | None:
    """What `apply` needs to make `edited` from `original`. None if they are the same."""
    if not (paths := differences(original, edited)):
        return None
    files = {
        p: _describe(original.get(p, File(b"")), edited[p]) if p in edited else None for p in paths
    }
    return AcceptedEdit(content_hash(edited), executables(edited), files)


def _describe(old: File, new: File) -> Any:
    """Changed lines, which a reviewer of the lock can read, if they give `new` back exactly."""
    before, after = _lines(old), _lines(new)
    spans = [(0, len(before), 0, len(after))]
    if len(before) <= MAX_LINES_COMPARED:
        steps = SequenceMatcher(None, before, after).get_opcodes()
        spans = [step[1:] for step in steps if step[0] != "equal"]
    changes = [
        {
            "line": start + 1,
            "remove": end - start,
            "add": [line.decode("utf-8", "replace") for line in after[first:last]],
        }
        for start, end, first, last in spans
    ]
    if new.is_text and _changed(old, changes).normal == new.normal:
        return changes
    return {"base64": base64.b64encode(new.data).decode()}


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


def _changed(old: File, changes: Any) -> File:
    if isinstance(changes, dict):
        return File(base64.b64decode(changes["base64"]))
    lines = _lines(old)
    for change in reversed(changes):
        start = change["line"] - 1
        lines[start : start + change["remove"]] = [line.encode() for line in change["add"]]
    return File(with_line_ends_of(old.data, b"".join(lines)))


def _lines(file: File) -> list[bytes]:
    return io.BytesIO(file.normal).readlines()
