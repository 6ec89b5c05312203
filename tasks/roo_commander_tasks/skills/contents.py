"""The files of one skill, held in memory: read, write, compare and hash them, within limits."""

import hashlib
import os
import posixpath
import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from roo_commander.skill import header
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import write_atomic

# Running or browsing a skill leaves these behind. They are never copied, hashed or compared.
LITTER = frozenset({"__pycache__", ".DS_Store", "Thumbs.db"})

# As in run-tests or kit:run-tests. A version number or a conjunction is none.
_REQUIRED_NAME = re.compile(r"(?!(?:and|or|v?\d+)$)(?:[\w.-]+:)?\w[\w-]*")


class OverLimit(Failure):
    pass


@dataclass
class Limit:
    files: int
    megabytes: int
    advice: str = "Put the skills that you need in a smaller repository or folder."

    def check(self, what: str, files: int, size: int) -> None:
        if files > self.files:
            raise OverLimit(f"{what} is over the limit of {self.files:,} files. {self.advice}")
        if size > self.megabytes * 1_000_000:
            raise OverLimit(f"{what} is over the limit of {self.megabytes:,} MB. {self.advice}")


SOURCE_LIMIT = Limit(files=100_000, megabytes=1_000)
SKILL_LIMIT = Limit(files=10_000, megabytes=200, advice="Move the large files out of the skill.")


class File(NamedTuple):
    data: bytes  # for a link, its target
    kind: str = "file"  # or executable, or link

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
    runs, changed = set(paths), dict(files)
    for path, file in files.items():
        if file.kind != "link":
            changed[path] = File(file.data, "executable" if path in runs else "file")
    return changed


def differences(old: Files, new: Files) -> dict[str, str]:
    """Each path that differs by more than its line ends, as added, removed or changed."""
    found = {}
    for path in sorted(old.keys() | new.keys()):
        if path not in old or path not in new:
            found[path] = "added" if path in new else "removed"
        elif (old[path].normal, old[path].kind) != (new[path].normal, new[path].kind):
            found[path] = "changed"
    return found


class Item(NamedTuple):
    """A file that has not been read yet."""

    kind: str  # as for a File, or else "repository"
    size: int
    key: str  # its path on disk, or git's name for its content


def walk_folder(folder: Path) -> Iterator[tuple[str, Item]]:
    """Links are not followed, and a `.git` is not entered."""
    queue = [(".", str(folder))] if os.path.lexists(folder) else []
    for name, path in queue:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            yield name, Item("link", status.st_size, path)
        elif stat.S_ISREG(status.st_mode):
            runs = os.name != "nt" and status.st_mode & 0o100
            yield name, Item("executable" if runs else "file", status.st_size, path)
        elif posixpath.basename(name) == ".git":
            yield name, Item("repository", 0, path)
        elif stat.S_ISDIR(status.st_mode):
            for child in set(os.listdir(path)) - LITTER:
                queue.append((f"{name}/{child}".removeprefix("./"), os.path.join(path, child)))


def list_folder(folder: Path) -> dict[str, Item]:
    return dict(walk_folder(folder))


def read_from_disk(item: Item) -> bytes:
    if item.kind == "link":
        return os.fsencode(os.readlink(item.key))
    return Path(item.key).read_bytes()


def read_files(folder: Path, items: dict[str, Item]) -> Files:
    """`items` is what `list_folder` gave, or a part of that."""
    SKILL_LIMIT.check(str(folder), len(items), sum(item.size for item in items.values()))
    files = {}
    for name, item in items.items():
        if item.kind != "repository":
            files[name] = File(read_from_disk(item), item.kind)
    return files


def write_file(path: Path, file: File) -> None:
    """An existing file keeps its permissions, but for the executable bits."""
    if path.is_symlink() or file.kind == "link":
        path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    if file.kind == "link":
        path.symlink_to(os.fsdecode(file.data))
        return
    if path.exists():
        write_atomic(path, file.data)
    else:  # A new file has no old content to protect, and this is quicker.
        path.write_bytes(file.data)
    mode = stat.S_IMODE(path.stat().st_mode)
    path.chmod(mode | (mode & 0o444) >> 2 if file.kind == "executable" else mode & ~0o111)


def write_folder(folder: Path, files: Files) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        check_file_name(name)
        write_file(folder / name, file)


def check_file_name(path: str) -> None:
    if os.name == "nt" and re.search(r'[\\:*?"<>|]|(^|/)git~1(/|$)', path, re.I):
        raise Failure(f"Windows cannot hold a file named {path!r}. Ask its author to rename it.")


def main_file(files: Files) -> str:
    """The path of the SKILL.md, however that is spelt. Empty if there is none."""
    return min((path for path in files if path.lower() == "skill.md"), default="")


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


def field_of(text: str, key: str) -> object:
    """A field of a SKILL.md's frontmatter. None if that cannot be read, which the audit reports."""
    if key in text.lower():  # YAML is slow to load.
        with suppress(BadFile):
            return header.header_of(text).fields.get(key)
    return None


def metadata_of(text: str, key: str) -> object:
    """A value under `metadata` in the frontmatter of a SKILL.md."""
    metadata = field_of(text, "metadata") if key in text else None
    return metadata.get(key) if isinstance(metadata, dict) else None


def required_skills(text: str) -> list[str]:
    """The names in a SKILL.md's `metadata.requires`: a list, or text with spaces or commas.

    Some authors name programs under that key, in prose or in a mapping. That names no skill.
    """
    value = metadata_of(text, "requires") or ""
    words = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    names = words.replace(",", " ").split()
    is_prose = words != words.lower() or not all(map(_REQUIRED_NAME.fullmatch, names))
    return [] if is_prose else list(dict.fromkeys(names))
