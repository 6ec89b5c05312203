"""What git makes of the generated files."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable

from ..project import Project
from .changes import Change


def in_repository(project: Project) -> bool:
    folder = os.path.realpath(project.root)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return False
        folder = os.path.dirname(folder)
    return True


def ignored(project: Project, paths: Iterable[str]) -> set[str]:
    """Those that git ignores, and so does not track. None where git cannot say."""
    asked = b"\0".join(map(os.fsencode, paths))
    # A file system monitor is a program that the repository's settings could have git start.
    command = ["git", "-c", "core.fsmonitor=", "check-ignore", "-z", "--stdin"]
    try:
        done = subprocess.run(command, cwd=project.root, input=asked, capture_output=True)
    except OSError:
        return set()
    return {os.fsdecode(path) for path in done.stdout.split(b"\0") if path}


def never_made(project: Project, changes: list[Change]) -> set[str]:
    """The git-ignored files that are absent, as on a fresh clone. They do not count as stale."""
    absent = [change.path for change in changes if not os.path.lexists(change.path)]
    return ignored(project, absent) if absent else set()
