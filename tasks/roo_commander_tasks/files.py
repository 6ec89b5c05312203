"""Small operations on a project's files, each safe to repeat after an interruption."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from roo_commander.project import OWN
from roo_commander.support.files import TEMP_SUFFIX, write_atomic

BACKUP = f"{OWN}/backup"


def read_if_exists(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def write_if_changed(path: Path, data: bytes) -> bool:
    changed = read_if_exists(path) != data
    if changed:
        write_atomic(path, data)
    return changed


def delete(root: Path, name: str) -> None:
    """Remove a file, if it is there, and the folders that this leaves empty."""
    (root / name).unlink(missing_ok=True)
    remove_empty_folders(root, (root / name).parent)


def remove_empty_folders(root: Path, folder: Path) -> None:
    """Remove `folder` and those above it, up to `root`, wherever they are empty."""
    while folder != root:
        if not folder.is_symlink():
            with suppress(OSError):
                folder.rmdir()
        folder = folder.parent


def remove_temporary_files(root: Path) -> None:
    """Those of a run that was killed."""
    pattern = f".*{TEMP_SUFFIX}"
    # A temporary file lies beside the real file, which may be at the far end of a link.
    linked = {(root / name).resolve().parent for name in (".roomodes", "AGENTS.md")}
    found = [path for folder in {root, *linked} for path in folder.glob(pattern)]
    for path in [*found, *(root / ".roo").rglob(pattern), *(root / ".agents").rglob(pattern)]:
        path.unlink(missing_ok=True)


def back_up(root: Path, name: str, data: bytes) -> str:
    """Keep `data` in the first numbered folder that has no other file of that name. Says where."""
    places = (f"{BACKUP}/{number}/{name}" for number in count(1))
    place = next(place for place in places if read_if_exists(root / place) in (None, data))
    write_if_changed(root / place, data)
    return place


def with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def with_line_ends_of(model: bytes, data: bytes) -> bytes:
    is_crlf = model.count(b"\r\n") * 2 > model.count(b"\n")
    return with_lf(data).replace(b"\n", b"\r\n") if is_crlf else data
