"""Which skills are the user's own? They come first in the index and in search.

They are the starred ones, the project's, and personal ones that came from no collection.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ..project import LOCK, USER_FOLDER, Project
from ..skill.model import Skill
from ..support.errors import BadFile
from ..support.files import is_inside, repository_of
from .disk import Disk

# More personal skills than this, from no known collection, must be a collection that was copied.
MAX_LOOSE = 40
COPIED = f"a copied collection, as there are over {MAX_LOOSE} such personal skills"

_BY_PLACE = {"plugin": "a plugin", "library": "a cloned library", "starter": "Roo Commander"}
_LOCKS = {
    f"{USER_FOLDER}/{LOCK}": "`skills add -g`",
    "~/.agents/.skill-lock.json": "npm's `skills`",
    "~/.local/state/skills/.skill-lock.json": "npm's `skills`",
}


def mark_collections(skills: list[Skill], project: Project, disk: Disk) -> list[Skill]:
    """The same skills, with `collection` on each that the user got from elsewhere."""
    locked = dict(_locked(project, disk))
    clones: dict[str, bool] = {}

    def collection(skill: Skill) -> str:
        if skill.place.kind in _BY_PLACE:
            return _BY_PLACE[skill.place.kind]
        if skill.place.is_projects:
            return ""
        if skill.place.kind == "home" and skill.folder_name in locked:
            return locked[skill.folder_name]
        top = repository_of(skill.real_folder)
        if top not in clones:
            clones[top] = _is_collection_clone(top, project, disk)
        return "a clone with a remote" if clones[top] else ""

    skills = [skill._replace(collection=collection(skill)) for skill in skills]
    loose = {
        s.real_folder for s in skills if s.listed and not (s.collection or s.place.is_projects)
    }
    if len(loose) <= MAX_LOOSE:
        return skills
    return [
        skill if skill.collection or skill.place.is_projects else skill._replace(collection=COPIED)
        for skill in skills
    ]


def _locked(project: Project, disk: Disk) -> Iterator[tuple[str, str]]:
    """The name of each personal skill that a lock records, and which tool wrote that lock."""
    locks = dict(_LOCKS)
    if state := os.environ.get("XDG_STATE_HOME"):
        locks[f"{state}/skills/.skill-lock.json"] = "npm's `skills`"
    for file, tool in locks.items():
        with suppress(OSError, BadFile):
            lock = disk.json(project.path(file))
            if isinstance(lock, dict) and isinstance(lock.get("skills"), dict):
                yield from ((name, tool) for name in lock["skills"])


def _is_collection_clone(top: str, project: Project, disk: Disk) -> bool:
    """A repository that holds the home folder, or all of ~/.claude, is the user's dotfiles."""
    around = (os.path.realpath(project.path(name)) for name in ("~", "~/.claude", "."))
    if not top or any(is_inside(folder, top) for folder in around):
        return False
    git_folder = disk.watch(os.path.join(top, ".git"))
    if os.path.isfile(git_folder):  # a submodule or a worktree
        return True
    return bool(re.search(r"^\s*\[remote ", disk.text(os.path.join(git_folder, "config")), re.M))
