"""Read within a limit, and write atomically."""

from __future__ import annotations

import json
import os
import stat
import time

from .errors import BadFile

MAX_FILE_BYTES = 5_000_000
TEMP_SUFFIX = ".roo-commander.tmp"  # Roo keeps *.tmp out of the prompt.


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


def temp_name(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.{os.urandom(4).hex()}{TEMP_SUFFIX}")


def write_atomic(
    path: str | os.PathLike[str], data: bytes, executable: bool = False, through_link: bool = True
) -> None:
    """Leave the file old or new, never half. Its permissions are kept."""
    path = os.path.realpath(path) if through_link else os.fspath(path)
    exists = os.path.exists(path) and not os.path.islink(path)
    if exists and not os.path.isfile(path):
        raise BadFile(f"{path} is not a regular file", "Move it away or choose another name.")
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temp = temp_name(path)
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


def write_link(path: str, target: str) -> bool:
    """Put a link in place of whatever is there. Says whether this file system has links."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    temp = temp_name(path)
    try:
        os.symlink(target, temp)
    except OSError:
        return False
    try:
        os.replace(temp, path)
    except BaseException:
        os.remove(temp)
        raise
    return True


def replace(source: str, target: str) -> None:
    """Windows refuses while another program has the target open, so wait up to two seconds."""
    for _ in range(20):
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(0.1)
    os.replace(source, target)


def is_inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it. Links are not resolved."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def remove(path: str | os.PathLike[str], root: str | os.PathLike[str]) -> None:
    """Remove a file, and the folders below `root` that this leaves empty."""
    os.remove(path)
    folder = os.path.dirname(path)
    while folder != os.fspath(root) and not os.path.islink(folder) and not os.listdir(folder):
        os.rmdir(folder)
        folder = os.path.dirname(folder)
