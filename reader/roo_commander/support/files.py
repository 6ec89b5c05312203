"""Read within a limit, write whole and one process at a time, and resolve links."""

from __future__ import annotations

import json
import os
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING

from . import cache
from .errors import BadFile, Failure

if TYPE_CHECKING:  # `read` does without it, and starts sooner.
    from pathlib import Path

MAX_FILE_BYTES = 5_000_000
TEMP_SUFFIX = ".roo-commander.tmp"  # Roo keeps *.tmp out of the prompt.
TEXT_LINK_FIX = "Clone again with `git clone -c core.symlinks=true`, or copy the real folder here."

WAIT_SECONDS = 60
_held: set[str] = set()  # the locks of this process, which may ask again for one that it has


def read_bytes(path: str) -> bytes:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise BadFile("not a regular file", "Replace it with a text file.")
    if status.st_size > MAX_FILE_BYTES:
        raise BadFile(
            f"{status.st_size:,} bytes is over the size limit of {MAX_FILE_BYTES:,}",
            "Split it into smaller files.",
        )
    with open(path, "rb") as file:
        return file.read()


def encoding_of(data: bytes) -> str:
    return json.detect_encoding(data)


def decode(data: bytes, encoding: str = "") -> str:
    text = data.decode(encoding or encoding_of(data), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str) -> str:
    """The file's text, or nothing if there is no such file."""
    try:
        return decode(read_bytes(path)) if os.path.isfile(path) else ""
    except BadFile as error:
        raise BadFile(f"{path}: {error.cause}", error.fix) from None


def read_json(path: str) -> object:
    try:
        return json.loads(decode(read_bytes(path)))
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise BadFile("not valid JSON", "Correct that line.", line) from None


def write_atomic(
    path: str | os.PathLike[str], data: bytes, executable: bool = False, through_link: bool = True
) -> None:
    """Leave the file old or new, never half. Its permissions are kept."""
    path = os.path.realpath(path) if through_link else os.fspath(path)
    exists = os.path.exists(path) and not os.path.islink(path)
    if exists and not os.path.isfile(path):
        raise BadFile(f"{path} is not a regular file", "Move it away or choose another name.")
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    temp = os.path.join(folder, f".{name}.{os.urandom(4).hex()}{TEMP_SUFFIX}")
    try:
        with open(temp, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        mode = stat.S_IMODE(os.stat(path if exists else temp).st_mode)
        os.chmod(temp, mode | (mode & 0o444) >> 2 if executable else mode)
        replace(temp, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        if os.path.exists(temp):
            os.remove(temp)


def replace(source: str, target: str) -> None:
    """Windows refuses while another program has the target open, so wait up to two seconds."""
    for _ in range(20):
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(0.1)
    os.replace(source, target)


@contextmanager
def alone_with(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other process is changing `path`, which need not exist.

    SQLite is the standard library's one file lock for every system, and a kill releases it.
    The lock lies in the cache folder. Where that cannot be written, we go on without one.
    """
    import sqlite3  # It is slow to import.

    name = f"{zlib.crc32(os.fsencode(os.path.realpath(path))):08x}.mutex"
    mutex = os.path.join(cache.folder(), name)
    if mutex in _held:
        yield
        return
    with ExitStack() as stack:
        with suppress(OSError, sqlite3.Error):
            cache.make_room(mutex)
            database = stack.enter_context(closing(sqlite3.connect(mutex, timeout=WAIT_SECONDS)))
            os.utime(mutex)  # The cache drops files that look unused.
            try:
                database.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                raise Failure(
                    f"Could not lock {path} ({error}).\n"
                    "If another command is changing it, let that end and run this again."
                ) from None
        _held.add(mutex)
        stack.callback(_held.remove, mutex)
        yield


def backup_place(backups: Path, name: str, data: bytes | None = None) -> Path:
    """`backups/N/name`, with the first N that is free or holds `data`. Git ignores all backups."""
    if not (backups / ".gitignore").exists():
        write_atomic(backups / ".gitignore", b"*\n")
    number = 1
    while os.path.lexists(place := backups / str(number) / name):
        if place.is_file() and place.read_bytes() == data:
            break
        number += 1
    place.parent.mkdir(parents=True, exist_ok=True)
    return place


def repository_of(path: str) -> str:
    """The top folder of the git repository that `path` lies in, or nothing if there is none."""
    while not os.path.exists(os.path.join(path, ".git")):
        if path == os.path.dirname(path):
            return ""
        path = os.path.dirname(path)
    return path


def is_inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it. Links are not resolved."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def remove_empty_folders(root: str | os.PathLike[str], folder: str | os.PathLike[str]) -> None:
    """Remove `folder` and those above it, wherever they are empty and lie below `root`."""
    root, folder = os.fspath(root), os.fspath(folder)
    while folder != root and is_inside(folder, root):
        if not os.path.islink(folder):
            with suppress(OSError):
                os.rmdir(folder)
        folder = os.path.dirname(folder)


def resolved(path: str) -> str:
    """The real path, if the system can reach it. A very long chain of links would crash Python."""
    return os.path.realpath(path) if os.path.exists(path) else path


def real_path(entry: os.DirEntry[str], real_parent: str) -> str:
    path = os.path.join(real_parent, entry.name)
    return resolved(path) if _is_link(entry) else path


def _is_link(entry: os.DirEntry[str]) -> bool:
    """A Windows junction is no symlink to Python, but its inode differs from its target's."""
    try:
        return entry.is_symlink() or entry.inode() != (os.stat(entry.path).st_ino or None)
    except OSError:
        return False
