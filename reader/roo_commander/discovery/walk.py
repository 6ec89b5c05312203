"""Find the skill folders under one place: shallowest first, then by name, links last."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from ..skills.model import Place
from ..support.errors import Finding
from .disk import Disk

MAX_DEPTH = 6
MAX_FOLDERS = 50_000
NEVER = (".git", "node_modules")


class SkillFolder(NamedTuple):
    parts: tuple[str, ...]  # the folder names from the place down
    path: str  # of its SKILL.md
    real_folder: str


def walk(place: Place, disk: Disk, findings: list[Finding]) -> Iterator[SkillFolder]:
    if not disk.exists(place.folder) and not os.path.lexists(place.folder):
        return
    queue: list[tuple[str, str, tuple[str, ...]]] = [
        (place.folder, os.path.realpath(place.folder), ())
    ]
    seen = set()
    for folder, real, parts in queue:
        try:
            path, status = _skill_file(folder, disk)
            if status:
                yield SkillFolder(parts, path, real)
                # A stray or empty SKILL.md must not hide the skills below it.
                if (parts or place.plugin) and stat.S_ISREG(status.st_mode) and status.st_size:
                    continue
            if len(parts) == MAX_DEPTH or real in seen:
                continue
            seen.add(real)
            children = sorted(
                (entry.is_symlink(), entry.name)
                for entry in disk.entries(folder)
                if entry.name not in NEVER and (entry.is_symlink() or entry.is_dir())
            )
        except NotADirectoryError:
            continue
        except OSError as error:
            findings.append(_unreadable(folder, error))
            continue
        if len(queue) + len(children) > MAX_FOLDERS:
            cause = f"over the limit of {MAX_FOLDERS:,} folders; the rest was not searched"
            fix = "Name the folder that holds the skills, not one far above it."
            findings.append(Finding("error", "skipped", place.folder, cause, fix))
            return
        for is_link, name in children:
            child = os.path.join(folder, name)
            real_child = os.path.realpath(child) if is_link else os.path.join(real, name)
            queue.append((child, real_child, (*parts, name)))


def _skill_file(folder: str, disk: Disk) -> tuple[str, os.stat_result | None]:
    path = os.path.join(folder, "SKILL.md")
    try:
        return path, disk.status(path)
    except FileNotFoundError:
        names = [entry.name for entry in disk.entries(folder) if entry.name.lower() == "skill.md"]
    if not names:
        return path, None
    path = os.path.join(folder, names[0])
    return path, disk.status(path)


def _unreadable(folder: str, error: OSError) -> Finding:
    where = str(error.filename or folder)
    broken = not os.path.exists(where) and (os.path.islink(where) or os.path.islink(folder))
    cause = "a broken or circular link" if broken else f"cannot be read: {error.strerror}"
    fix = "Point it at a skill, or remove it." if broken else "Correct its permissions."
    return Finding("error", "skipped", where, cause, fix)
