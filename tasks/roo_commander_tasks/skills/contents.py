"""The files of one skill, held in memory: read, write, compare and hash them."""

import hashlib
import os
import re
import unicodedata
from pathlib import Path
from typing import Literal, NamedTuple

from roo_commander.support.errors import Failure

# Running or browsing a skill leaves these behind. They are never copied, hashed or compared.
LITTER = frozenset({"__pycache__", ".DS_Store", "Thumbs.db"})


class File(NamedTuple):
    data: bytes  # for a link, its target
    kind: Literal["file", "executable", "link"] = "file"

    @property
    def is_text(self) -> bool:
        return self.kind != "link" and b"\0" not in self.data

    @property
    def normal(self) -> bytes:
        """The same whichever line ends git has checked it out with."""
        if self.kind == "link":
            return b"link\0" + self.data
        return self.data.replace(b"\r\n", b"\n") if self.is_text else self.data


# By path within the skill, with `/`. A link or file in place of the whole folder has the path ".".
Files = dict[str, File]


def content_hash(files: Files) -> str:
    """Part of the lock's format: a change here needs a new format number."""
    lines = sorted(
        unicodedata.normalize("NFC", path).encode("utf-8", "surrogateescape")
        + f"\0{hashlib.sha256(file.normal).hexdigest()}\n".encode()
        for path, file in files.items()
    )
    return "sha256:" + hashlib.sha256(b"".join(lines)).hexdigest()


def executables(files: Files) -> tuple[str, ...]:
    return tuple(sorted(path for path, file in files.items() if file.kind == "executable"))


def differences(old: Files, new: Files) -> dict[str, str]:
    """Each path that differs by more than its line ends, as added, removed or changed."""
    found = {}
    for path in sorted(old.keys() | new.keys()):
        if path not in old or path not in new:
            found[path] = "added" if path in new else "removed"
        elif (old[path].normal, old[path].kind) != (new[path].normal, new[path].kind):
            found[path] = "changed"
    return found


def read_folder(folder: Path) -> Files | None:
    """Nothing if it does not exist. Links are not followed."""
    if not os.path.lexists(folder):
        return None
    files: Files = {}
    queue = [folder]
    for path in queue:
        name = path.relative_to(folder).as_posix()
        if path.is_symlink():
            files[name] = File(os.fsencode(os.readlink(path)), "link")
        elif path.is_dir():
            queue += [child for child in path.iterdir() if child.name not in LITTER]
        elif path.is_file():
            runs = os.name != "nt" and path.stat().st_mode & 0o100
            files[name] = File(path.read_bytes(), "executable" if runs else "file")
    return files


def write_folder(folder: Path, files: Files) -> None:
    """`folder` must be new. Links come last, so that nothing is written through one."""
    for name, file in sorted(files.items(), key=lambda item: item[1].kind == "link"):
        if os.name == "nt" and re.search(r'[\\:*?"<>|]|(^|/)git~1(/|$)', name, re.I):
            raise Failure(
                f"Windows cannot hold a file named {name!r}. Ask its author to rename it."
            )
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if file.kind == "link":
            path.symlink_to(os.fsdecode(file.data))
            continue
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(path, flags, 0o777 if file.kind == "executable" else 0o666), "wb") as out:
            out.write(file.data)
