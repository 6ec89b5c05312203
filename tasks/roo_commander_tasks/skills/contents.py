"""The files of one skill, held in memory: read, write, compare and hash them, within limits."""

import hashlib
import os
import posixpath
import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from roo_commander.skill import header
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import encoding_of

# Running or browsing a skill leaves these behind. They are never copied, hashed or compared.
LITTER = frozenset({"__pycache__", ".DS_Store", "Thumbs.db"})


class OverLimit(Failure):
    pass


@dataclass
class Limit:
    files: int
    megabytes: int
    advice: str = "Put the skills that you need in a smaller repository or folder."

    def allows(self, files: int, size: int) -> bool:
        return files <= self.files and size <= self.megabytes * 1_000_000

    def check(self, what: str, files: int, size: int) -> None:
        if not self.allows(files, size):
            limit = f"{self.files:,} files" if files > self.files else f"{self.megabytes:,} MB"
            raise OverLimit(f"{what} is over the limit of {limit}. {self.advice}")


SOURCE_LIMIT = Limit(files=100_000, megabytes=1_000)
SKILL_LIMIT = Limit(files=10_000, megabytes=200, advice="Move the large files out of the skill.")


class File(NamedTuple):
    data: bytes  # for a link, its target
    kind: Literal["file", "executable", "link"] = "file"

    @property
    def is_text(self) -> bool:
        return self.kind != "link" and b"\0" not in self.data

    @property
    def normal(self) -> bytes:
        """The bytes to compare and hash, which are the same with LF and with CRLF line ends."""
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


def has_executable_bits(files: Files) -> bool:
    """Whether these files' executable bits mean anything.

    Windows has no such bit, and on a Windows disk Linux shows every file with one.
    """
    return os.name != "nt" and len(executables(files)) < len(files)


def with_executables(files: Files, paths: Iterable[str]) -> Files:
    """The same files, of which just those at `paths` are executable."""
    runs = set(paths)
    return {
        path: file
        if file.kind == "link"
        else File(file.data, "executable" if path in runs else "file")
        for path, file in files.items()
    }


def differences(old: Files, new: Files) -> dict[str, str]:
    """Each path that differs by more than its line ends, as added, removed or changed."""
    found = {}
    for path in sorted(old.keys() | new.keys()):
        if path not in old or path not in new:
            found[path] = "added" if path in new else "removed"
        elif (old[path].normal, old[path].kind) != (new[path].normal, new[path].kind):
            found[path] = "changed"
    return found


def list_folder(folder: Path) -> dict[str, int]:
    """The size of each file and link. Links are not followed, and a `.git` is not entered."""
    sizes = {}
    queue = [(".", str(folder))] if os.path.lexists(folder) else []
    for name, path in queue:
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode) and posixpath.basename(name) != ".git":
            prefix = "" if name == "." else f"{name}/"
            children = (child for child in os.listdir(path) if child not in LITTER)
            queue += [(prefix + child, os.path.join(path, child)) for child in children]
        elif stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
            sizes[name] = status.st_size
    return sizes


def read_files(folder: Path, sizes: dict[str, int]) -> Files:
    """`sizes` is what `list_folder` gave, or a part of that."""
    SKILL_LIMIT.check(str(folder), len(sizes), sum(sizes.values()))
    files: Files = {}
    for name in sizes:
        path = folder / name
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            files[name] = File(os.fsencode(os.readlink(path)), "link")
        elif stat.S_ISREG(mode):
            runs = os.name != "nt" and mode & 0o100
            files[name] = File(path.read_bytes(), "executable" if runs else "file")
    return files


def write_folder(folder: Path, files: Files) -> None:
    """Write files that are no links into a new folder, without their executable bits."""
    for name, file in files.items():
        check_file_name(name)
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)


def check_file_name(path: str) -> None:
    if os.name == "nt" and re.search(r'[\\:*?"<>|]|(^|/)git~1(/|$)', path, re.I):
        raise Failure(f"Windows cannot hold a file named {path!r}. Ask its author to rename it.")


def is_safe_path(path: str) -> bool:
    """Whether it has no `..` or `.git` in it. A crafted commit or lock can hold such paths."""
    names = path.split("/")
    return "..\\" not in path and all(n.rstrip(". ").lower() not in ("", ".git") for n in names)


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, nearest first. The last is the top, which is the empty path."""
    while path:
        path = path.rpartition("/")[0]
        yield path


class Frontmatter(NamedTuple):
    fields: dict[str, Any]
    start: int  # where it lies in the text
    end: int


def text_of(file: File) -> str:
    """With LF line ends. A lone CR is kept, so that lines are numbered as in an editor."""
    return file.data.decode(encoding_of(file.data), "replace").replace("\r\n", "\n")


def frontmatter_of(text: str, *keys: str) -> Frontmatter:
    """YAML is slow to load, so `fields` is empty unless one of `keys` may be among them."""
    try:
        start, end, inside, _ = header.locate(text, [])
        # A quoted key can be spelt with escapes.
        may_have = "\\" in inside or any(key in inside.lower() for key in keys)
        return Frontmatter(header.read(inside, 1, []) if may_have else {}, start, end)
    except BadFile:
        return Frontmatter({}, 0, 0)
