"""The search path: the folders that may hold skills, first wins."""

from __future__ import annotations

import os

from ..project import OWN, Project
from ..support.errors import Finding, UsageError

LIBRARIES = "~/.roo-commander/libraries"


class Place:
    def __init__(self, label: str, folder: str, personal: bool = False, plugin: str = "") -> None:
        self.label = label  # qualifies the name of a shadowed skill
        self.folder = folder
        self.personal = personal  # on this machine only, so not for a team's index
        self.plugin = plugin  # the plugin's own folder; its skills are called label:name


def search_path(project: Project, findings: list[Finding]) -> list[Place]:
    if project.sources:
        for source in project.sources:
            if not os.path.isdir(source):
                raise UsageError(f"--source {source} is not a folder. Name a folder of skills.")
        return [Place(os.path.basename(source), source) for source in project.sources]

    home = os.path.expanduser("~")
    claude = os.path.expanduser(
        os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")
    )
    claude = os.path.abspath(claude)
    places = [Place("project", f) for f in _usual(project.root, project.path(".claude"))]
    for name in project.skill_dirs:
        folder = os.path.normpath(os.path.join(project.root, os.path.expanduser(name)))
        places.append(Place(os.path.basename(folder), folder, personal=name.startswith("~")))
        if not os.path.isdir(folder):
            fix = "Create it, or correct the roo_skill_dirs answer."
            findings.append(Finding("warning", "folder", folder, "no such folder", fix))
    places += [Place("home", folder, personal=True) for folder in _usual(home, claude)]
    if os.path.exists(os.path.join(claude, "plugins")):
        from .plugins import plugin_folders

        for name, root, folder in plugin_folders(project, claude, findings):
            places.append(Place(name, folder, personal=True, plugin=root))
    for origin in _children(os.path.expanduser(LIBRARIES)):
        for clone in _children(origin):
            inner = os.path.join(clone, "skills")
            folder = inner if os.path.isdir(inner) else clone
            places.append(Place(os.path.basename(clone), folder, personal=True))
    return [*places, Place("starter", project.path(f"{OWN}/skills"))]


def _usual(base: str, claude: str) -> list[str]:
    roo = os.path.join(base, ".roo")
    return [
        os.path.join(roo, "skills"),
        *_children(roo, "skills-"),
        os.path.join(base, ".agents", "skills"),
        os.path.join(claude, "skills"),
    ]


def _children(folder: str, prefix: str = "") -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return []
    return [os.path.join(folder, n) for n in names if n.startswith(prefix) and n[0] != "."]
