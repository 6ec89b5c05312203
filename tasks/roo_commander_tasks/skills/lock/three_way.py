"""Merge a source's changes to a skill with the user's edits."""

from typing import NamedTuple

from ...git import Side, merge_file
from ..contents import File, Files
from ..sources.tree import ancestors, is_within


class Merged(NamedTuple):
    files: Files  # to be used only if there are no conflicts, or a side was preferred
    conflicts: list[str]


def merge(base: Files, mine: Files, theirs: Files, prefer: Side | None = None) -> Merged:
    """Where both changed the same lines, `prefer` decides. No result ever holds a marker."""
    files: Files = {}
    conflicts = []
    for path in sorted(base.keys() | mine.keys() | theirs.keys()):
        file, is_clean = _merge_file(base.get(path), mine.get(path), theirs.get(path), prefer)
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


def _merge_file(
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
        result = File(data.replace(b"\n", b"\r\n") if b"\r\n" in mine.data else data)
    if result and mine and theirs and "link" not in (mine.kind, theirs.kind):
        result = result._replace(kind=mine.kind if base and mine.kind != base.kind else theirs.kind)
    return result, is_clean
