"""Find the skill folders under one place: shallowest first, then by name, links last.

The inside of a skill is searched after everything else, because a collection may have a SKILL.md at
its root. Each real folder is opened for its subfolders once, so links cannot multiply the work.
"""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from ..skill.model import Place
from ..support.errors import Finding
from ..support.files import real_path, resolved
from .disk import Disk

MAX_DEPTH = 6
MAX_FOLDERS = 50_000
TOOL_FOLDERS = (".git", "node_modules")
# Hidden folders in which published collections keep skills.
COLLECTION_FOLDERS = (".curated", ".experimental", ".system")
# Hidden folders that hold what was thrown away or set aside.
DISCARDED = "trash|backup|bak$|[._-]old|archive|cache|te?mp|history|disabled|deleted|venv|worktree"
# Where a skill or a repository keeps files of its own. A SKILL.md in there is a sample.
SUPPORT_FOLDERS = frozenset(
    {"asset", "doc", "eval", "example", "fixture", "reference", "resource", "sample", "script"}
    | {"template", "test", "testdata", "build", "dist", "pycache", "vendor", "venv"}
)

# Why a folder is not searched.
IN_TOOL_FOLDER = "in .git or node_modules"
IN_HIDDEN_FOLDER = "in a hidden folder that is not an agent's skills folder"
AMONG_SAMPLES = "among templates, fixtures or a skill's own files"
BEHIND_LINK = "behind a link inside a skill"
TOO_DEEP = f"more than {MAX_DEPTH} folders down"

Entries = list["os.DirEntry[str]"]


class Folder(NamedTuple):
    path: str
    real: str  # with links resolved
    parts: tuple[str, ...] = ()  # the folder names from the place down
    in_skill: bool = False  # inside a skill, or in a repository but outside its skills folder
    strict: bool = False  # the walk skips the samples in it, and follows few of its links
    sample: bool = False  # a template or a test's fixture


class SkillFile(NamedTuple):
    folder: Folder
    path: str  # of its SKILL.md
    real_path: str


class Walk:
    def __init__(self, place: Place, disk: Disk, opened: set[str]) -> None:
        """`opened` has real folders that another walk has searched, and gains this one's."""
        self.place, self.disk = place, disk
        self.opened = opened
        self.findings: list[Finding] = []
        self.passed_over: list[tuple[str, str]] = []  # a folder, and the reason
        self.plain_files: list[str] = []  # Git may have checked a link out as one of these.
        self._queue: deque[Folder] = deque()
        self._listed: dict[str, tuple[Entries, os.DirEntry[str] | None]] = {}
        self._count = 1

    def skills(self) -> Iterator[SkillFile]:
        place = self.place
        if not self.disk.exists(place.folder) and not os.path.lexists(place.folder):
            return
        whole = _is_whole_repository(place)
        self._queue.append(Folder(place.folder, resolved(place.folder), (), whole, whole))
        insides: deque[tuple[Folder, Entries]] = deque()
        while self._queue or insides:
            if not self._queue:
                self._open(*insides.popleft())
                continue
            folder = self._queue.popleft()
            try:
                entries, file = self._list(folder)
                path = os.path.join(folder.path, file.name) if file else ""
                size = self.disk.status(path).st_size if file else 0
            except NotADirectoryError:
                continue
            except OSError as error:
                if os.path.isfile(folder.path):  # Not every system calls this "not a directory".
                    continue
                if not folder.in_skill or str(error.filename).lower().endswith("skill.md"):
                    self.findings.append(_unreadable(folder.path, error))
                continue
            if file:
                yield SkillFile(folder, path, real_path(file, folder.real))
            # A stray or empty SKILL.md does not make a skill of the folder around other skills.
            if not (file and size and file.is_file()):
                self._open(folder, entries)
            elif folder.parts or place.plugin:
                insides.append((folder._replace(in_skill=True, strict=True), entries))
            else:
                self._open(folder._replace(in_skill=place.kind not in ("project", "home")), entries)

    def _list(self, folder: Folder) -> tuple[Entries, os.DirEntry[str] | None]:
        """Its entries and its SKILL.md. However many links lead to it, it is listed once."""
        self.disk.watch(folder.path)
        if folder.real not in self._listed:
            entries = self.disk.entries(folder.path)
            files = [entry for entry in entries if entry.name.lower() == "skill.md"]
            file = min(files, key=lambda entry: entry.name != "SKILL.md", default=None)
            self._listed[folder.real] = entries, file
        return self._listed[folder.real]

    def _open(self, folder: Folder, entries: Entries) -> None:
        """Queue the subfolders that may hold skills."""
        if folder.real in self.opened or self._count > MAX_FOLDERS:
            return
        if len(folder.parts) < MAX_DEPTH:
            self.opened.add(folder.real)
        children = []
        for entry in sorted(entries, key=lambda entry: entry.is_symlink()):
            if not (entry.is_symlink() or entry.is_dir()):
                self.plain_files.append(entry.path)
            elif entry.name.lower() == "skill.md" and not os.path.isdir(entry.path):
                continue
            elif reason := self._reason_to_skip(folder, entry):
                self.passed_over.append((entry.path, reason))
            else:
                children.append(entry)
        self._count += len(children)
        if self._count > MAX_FOLDERS:
            cause = f"over the limit of {MAX_FOLDERS:,} folders; the rest was not searched"
            fix = "Name the folder that holds the skills, not one far above it."
            self.findings.append(Finding("error", "skipped", self.place.folder, cause, fix))
        else:
            self._queue.extend(self._child(folder, entry) for entry in children)

    def _reason_to_skip(self, parent: Folder, entry: os.DirEntry[str]) -> str:
        name = entry.name
        if name in TOOL_FOLDERS:
            return IN_TOOL_FOLDER
        if len(parent.parts) == MAX_DEPTH:
            return TOO_DEEP
        if parent.parts and is_agent_folder(parent.parts[-1]) and not _is_skills_folder(name):
            return IN_HIDDEN_FOLDER
        if name[0] == "." and name not in COLLECTION_FOLDERS and not self._has_agent_skills(entry):
            return IN_HIDDEN_FOLDER
        if parent.strict:
            if _holds_samples(parent, name):
                return AMONG_SAMPLES
            # A skill's link may lead anywhere, so only one that plainly gives skills is followed.
            if entry.is_symlink() and not _is_skills_folder(name):
                to_skill = self.disk.exists(os.path.join(entry.path, "SKILL.md"))
                return "" if to_skill else BEHIND_LINK
        return ""

    def _has_agent_skills(self, entry: os.DirEntry[str]) -> bool:
        inside = self.disk.names(entry.path) if is_agent_folder(entry.name) else []
        return any(map(_is_skills_folder, inside))

    def _child(self, parent: Folder, entry: os.DirEntry[str]) -> Folder:
        return Folder(
            os.path.join(parent.path, entry.name),
            real_path(entry, parent.real),
            (*parent.parts, entry.name),
            parent.in_skill,
            parent.strict,
            parent.sample or _holds_samples(parent, entry.name),
        )


def walks(places: list[Place], disk: Disk) -> Iterator[Walk]:
    """A walk for each place. That of a whole repository skips its skills folder, walked earlier."""
    opened: dict[str, set[str]] = {}
    for place in places:
        walk = Walk(
            place, disk, set(opened.get(place.group, ())) if _is_whole_repository(place) else set()
        )
        yield walk
        if place.group:
            opened.setdefault(place.group, set()).update(walk.opened)


def _is_whole_repository(place: Place) -> bool:
    """Whether it is the top of a repository or plugin, whose skills folder is a place too."""
    return place.extra and (place.kind == "library" or place.folder == place.plugin)


def is_agent_folder(name: str) -> bool:
    """Whether it may be one such as .claude or .cursor. New agents come too fast for a list."""
    return (
        name[0] == "." and name not in COLLECTION_FOLDERS and not re.search(DISCARDED, name.lower())
    )


def is_support_folder(name: str) -> bool:
    return name.lower().strip("_").removesuffix("s") in SUPPORT_FOLDERS


def _is_skills_folder(name: str) -> bool:
    return name in ("skills", "skill") or name.startswith("skills-")


def _holds_samples(parent: Folder, name: str) -> bool:
    above = os.path.basename(parent.path)
    if parent.in_skill:  # Directly in a skills folder, `docs` or `test` is a skill's name.
        return is_support_folder(name) and not _is_skills_folder(above)
    return bool(parent.parts) and above.strip("_") in ("test", "tests") and name == "fixtures"


def _unreadable(folder: str, error: OSError) -> Finding:
    where = str(error.filename or folder)
    broken = not os.path.exists(where) and (os.path.islink(where) or os.path.islink(folder))
    cause = "a broken or circular link" if broken else f"cannot be read: {error.strerror}"
    fix = "Point it at a skill, or remove it." if broken else "Correct its permissions."
    return Finding("error", "skipped", where, cause, fix)
