"""Small operations on the user's files, each safe to repeat after an interruption."""

import hashlib
import os
import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from roo_commander.support.files import TEMP_SUFFIX, remove_empty_folders, write_atomic


def read_if_exists(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def files_under(folder: Path) -> list[Path]:
    """At any depth. A link to a folder is not followed, and not listed."""
    return sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def write_if_changed(path: Path, data: bytes) -> bool:
    changed = read_if_exists(path) != data
    if changed:
        write_atomic(path, data)
    return changed


def delete(root: Path, name: str) -> None:
    """Remove a file, if it is there, and the folders that this leaves empty."""
    (root / name).unlink(missing_ok=True)
    remove_empty_folders(root, (root / name).parent)


def delete_temporary_files(paths: Iterable[Path]) -> None:
    """Delete those of `paths` that `write_atomic` left behind when it was killed."""
    for path in paths:
        if path.match(f".*{TEMP_SUFFIX}"):
            path.unlink(missing_ok=True)


def back_up(backups: Path, name: str, source: bytes | Path) -> Path:
    """Keep a copy as `backups/N/name`, where N is the first number that has no such name yet.

    A file or folder is copied with its permissions, and a link is copied as a link. Bytes that
    were backed up under this name before are not stored again. Git ignores all backups.
    """
    write_if_changed(backups / ".gitignore", b"*\n")
    places = (backups / str(number) / name for number in count(1))
    place = next(p for p in places if not os.path.lexists(p) or read_if_exists(p) == source)
    place.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(source, bytes):
        write_if_changed(place, source)
    elif source.is_dir() and not source.is_symlink():
        shutil.copytree(source, place, symlinks=True)
    else:
        shutil.copy2(source, place, follow_symlinks=False)
    return place


def as_text(data: bytes) -> str:
    """Any bytes, as text that `as_bytes` turns back into the same bytes."""
    return data.decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def with_lf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n")


def with_line_ends_of(model: bytes, data: bytes) -> bytes:
    """`data`, with CRLF line ends if most of `model`'s lines have them."""
    is_crlf = model.count(b"\r\n") * 2 > model.count(b"\n")
    return with_lf(data).replace(b"\n", b"\r\n") if is_crlf else data


def digest(data: bytes) -> str:
    """A short hash, by which we know a file that we wrote. Line ends make no difference to it."""
    return hashlib.sha256(with_lf(data)).hexdigest()[:16]
