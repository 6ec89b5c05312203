"""Small operations on the user's files, each safe to repeat after an interruption."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from roo_commander.support.files import (
    TEMP_SUFFIX,
    backup_place,
    remove_empty_folders,
    write_atomic,
)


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


def back_up(backups: Path, name: str, source: bytes | Path) -> Path:
    """Keep a copy of these bytes, or of a file, folder or link with its permissions."""
    if isinstance(source, bytes):
        place = backup_place(backups, name, source)
        write_atomic(place, source)
    elif source.is_dir() and not source.is_symlink():
        place = backup_place(backups, name)
        shutil.copytree(source, place, symlinks=True)
    else:
        place = backup_place(backups, name)
        shutil.copy2(source, place, follow_symlinks=False)
    return place


def delete(root: Path, name: str) -> None:
    """Remove a file, if it is there, and the folders that this leaves empty."""
    (root / name).unlink(missing_ok=True)
    remove_empty_folders(root, (root / name).parent)


def delete_temporary_files(paths: Iterable[Path]) -> None:
    """Delete those of `paths` that `write_atomic` left behind when it was killed."""
    for path in paths:
        if path.match(f".*{TEMP_SUFFIX}"):
            path.unlink(missing_ok=True)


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


def has_same_words(one: bytes, other: bytes) -> bool:
    """Whether two texts differ only in spacing and punctuation, as after a formatter's run."""
    layout = rb"[^A-Za-z0-9\x80-\xff]"
    return re.sub(layout, b"", one) == re.sub(layout, b"", other)


def digest(data: bytes) -> str:
    """A short hash, by which we know a file that we wrote. Line ends make no difference to it."""
    return hashlib.sha256(with_lf(data)).hexdigest()[:16]
