"""The search path: the folders that may hold skills, first wins."""

from __future__ import annotations

import os

from ..project import OWN, Project
from ..skills.model import Place
from ..support.errors import Finding, UsageError
from .disk import Disk
from .plugins import plugin_places

LIBRARIES = "~/.roo-commander/libraries"


def home_folders() -> tuple[str, str]:
    """The home folder, and Claude Code's."""
    home = os.path.expanduser("~")
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")
    return home, os.path.abspath(os.path.expanduser(claude))


def search_path(project: Project, disk: Disk, findings: list[Finding]) -> list[Place]:
    if project.sources:
        return [_source(folder, disk) for folder in project.sources]

    home, claude = home_folders()
    in_project = _usual(project.root, project.path(".claude"), disk)
    places = [Place("project", "project", folder, key) for key, folder in in_project.items()]
    places += [_configured(project, name, disk, findings) for name in project.settings.skill_dirs]
    for key, folder in _usual(home, claude, disk).items():
        places.append(Place("home", "home", folder, f"~/{key}", personal=True))
    places += plugin_places(project, claude, disk, findings)
    places += _libraries(disk)
    return [*places, Place("starter", "starter", project.path(f"{OWN}/skills"), f"{OWN}/skills")]


def _source(folder: str, disk: Disk) -> Place:
    if not disk.is_folder(folder):
        raise UsageError(f"--source {folder} is not a folder. Name a folder of skills.")
    name = os.path.basename(folder)
    return Place("source", name, folder, f"source:{name}")


def _usual(base: str, claude: str, disk: Disk) -> dict[str, str]:
    """The agents' skills folders in a project or a home folder, by their usual spelling."""
    for_modes = [name for name in _names(os.path.join(base, ".roo"), disk) if name[:7] == "skills-"]
    keys = [".roo/skills", *(f".roo/{name}" for name in for_modes), ".agents/skills"]
    folders = {key: os.path.join(base, *key.split("/")) for key in keys}
    return {**folders, ".claude/skills": os.path.join(claude, "skills")}


def _configured(project: Project, name: str, disk: Disk, findings: list[Finding]) -> Place:
    folder = os.path.normpath(os.path.join(project.root, os.path.expanduser(name)))
    if not disk.is_folder(folder):
        fix = "Create it, or correct the roo_skill_dirs answer."
        findings.append(Finding("warning", "folder", folder, "no such folder", fix))
    label = os.path.basename(folder)
    return Place("configured", label, folder, name, personal=name.startswith("~"))


def _libraries(disk: Disk) -> list[Place]:
    top = os.path.normpath(os.path.expanduser(LIBRARIES))
    places = []
    for origin in _names(top, disk):
        for name in _names(os.path.join(top, origin), disk):
            clone = os.path.join(top, origin, name)
            inner = os.path.join(clone, "skills")
            folder = inner if disk.is_folder(inner) else clone
            places.append(Place("library", name, folder, f"library:{name}", personal=True))
    return places


def _names(folder: str, disk: Disk) -> list[str]:
    try:
        return [entry.name for entry in disk.entries(folder) if entry.name[0] != "."]
    except OSError:
        return []
