"""The folders from which the search path is worked out. They are looked up on every run."""

from __future__ import annotations

import os

from ..project import Project
from ..support.files import is_inside


def home_folders() -> tuple[str, str]:
    """The home folder, and Claude Code's."""
    home = os.path.expanduser("~")
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")
    return home, os.path.abspath(os.path.expanduser(claude))


def repository_of(project: Project) -> str:
    """The top of the project's git repository, else the project. The home folder is never it."""
    home = os.path.expanduser("~")
    folder = project.root
    while not is_inside(home, folder) and folder != os.path.dirname(folder):
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return project.root
