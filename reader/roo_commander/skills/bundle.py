"""The files that come with a skill, and the placeholders that point to them."""

from __future__ import annotations

import os

from ..support.files import is_inside
from .model import Skill

MAX_FOLDERS = 50_000
NOT_LISTED = (".git", "node_modules", "__pycache__", ".venv", ".DS_Store")


def locate(skill: Skill, file: str) -> str | None:
    """The real path that `file` names, which may not exist; None if the skill may not serve it."""
    if not file or file.lower() in ("skill.md", "./skill.md"):
        return skill.path
    folder = os.path.realpath(skill.folder)
    given = os.path.join(folder, file.replace("\0", ""))
    if not os.path.lexists(given):
        given = given.replace("\\", "/")
    path = os.path.realpath(given)
    # At a circular link, Python up to 3.12 stops resolving and returns the rest as it stands.
    resolved = path == os.path.realpath(path)
    return path if resolved and is_inside(path, folder) else None


def files(skill: Skill, folder: str) -> list[str]:
    """The files under `folder`, as paths from the skill's own, shallowest first."""
    base = os.path.realpath(skill.folder)
    found = []
    for number, (parent, folders, names) in enumerate(os.walk(os.path.realpath(folder))):
        folders[:] = [name for name in folders if name not in NOT_LISTED and number < MAX_FOLDERS]
        prefix = (parent + os.sep)[len(base) + 1 :].replace(os.sep, "/")
        found += [prefix + name for name in names if name not in NOT_LISTED]
    found = [name for name in found if name.lower() != "skill.md"]
    return sorted(found, key=lambda name: (name.count("/"), name))


def has_placeholders(data: bytes) -> bool:
    return any(p in data for p in (b"${CLAUDE_PLUGIN_ROOT}", b"${CLAUDE_SKILL_DIR}", b"{baseDir}"))


def fill_in(skill: Skill, text: str) -> str:
    above, skills, _ = skill.folder.rpartition(f"{os.sep}skills{os.sep}")
    plugin = skill.place.plugin or (above if skills else skill.folder)
    text = text.replace("${CLAUDE_PLUGIN_ROOT}", plugin)
    return text.replace("${CLAUDE_SKILL_DIR}", skill.folder).replace("{baseDir}", skill.folder)
