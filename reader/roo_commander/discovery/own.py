"""Which skills are the user's own? They come first in the index and in search.

They are the starred ones, the project's, and personal ones that came from no collection. A great
many skills in one place are taken for a collection too, since nobody wrote or chose each of them.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from functools import cache

from ..project import LOCK, OUR_FOLDER, USER_FOLDER, Project, home_folders
from ..skill.model import ADDED, Origin, Skill, loose
from ..support.files import is_inside, repository_of
from .claude_code import field, load
from .disk import Disk

MAX_OWN = 40  # from one personal folder, or from one source that a project took skills from
MAX_WRITTEN_IN_PROJECT = 150

_BY_PLACE = {"plugin": "a plugin", "library": "a cloned library", "starter": "Roo Commander"}
# A repository that holds one of these, usually behind a link, is the user's own dotfiles.
_DOTFILES = ("", ".claude", ".claude/settings.json", ".claude/CLAUDE.md", ".gitconfig", ".zshrc")


def mark_origins(skills: list[Skill], project: Project, disk: Disk) -> list[Skill]:
    """The same skills, with `origin` on each that a lock records or that lies in a clone."""
    home, claude = home_folders()

    def entries(lock: str, tool: str) -> dict[str, Origin]:
        skills = field(load(project.path(lock), disk, []), "skills", dict)
        return {
            name: Origin(tool, field(entry, "source", str), field(entry, "plugin", str))
            for name, entry in skills.items()
            if name.isprintable()
        }

    ours = {
        os.path.realpath(os.path.join(top, "skills", name)): origin
        for top, lock in ((project.path(".claude"), OUR_FOLDER), (claude, USER_FOLDER))
        for name, origin in entries(f"{lock}/{LOCK}", ADDED).items()
    }
    # npm's `skills` records a name, and may have copied that skill into any agent's folder.
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    npm_locks = [("project", "skills-lock.json"), ("home", "~/.agents/.skill-lock.json")]
    from_npm = {
        (kind, loose(name)): origin
        for kind, lock in (*npm_locks, ("home", f"{state}/skills/.skill-lock.json"))
        for name, origin in entries(lock, "npm's `skills`").items()
    }
    users = [project.root, claude, *(os.path.join(home, name) for name in _DOTFILES)]
    users = [os.path.realpath(path) for path in users]

    repository_around = cache(repository_of)  # Most skills have the same parent folder.

    @cache
    def clone(top: str) -> Origin | None:
        is_users = "dotfiles" in os.path.basename(top) or any(is_inside(p, top) for p in users)
        if not top or is_users:
            return None
        is_submodule = os.path.isfile(os.path.join(top, ".git"))
        has_remote = re.search(r"^\s*\[remote ", disk.text(os.path.join(top, ".git/config")), re.M)
        return Origin("a clone with a remote", top) if is_submodule or has_remote else None

    def origin(skill: Skill) -> Origin | None:
        folder = os.path.dirname(skill.real_path)
        is_top = os.path.exists(os.path.join(folder, ".git"))
        return (
            ours.get(skill.real_folder)
            or from_npm.get((skill.place.kind, loose(skill.title or skill.folder_name)))
            or clone(folder if is_top else repository_around(os.path.dirname(folder)))
        )

    return [skill._replace(origin=found) if (found := origin(skill)) else skill for skill in skills]


def mark_collections(skills: list[Skill]) -> list[Skill]:
    """The same skills, with `collection` set on each that the user did not write or choose."""

    def group(skill: Skill) -> tuple[bool, str]:
        place = skill.place
        return place.in_project, skill.origin.source if skill.origin else place.group or place.key

    sizes = Counter(group(skill) for skill in skills if skill.listed)

    def collection(skill: Skill) -> str:
        place, origin = skill.place, skill.origin
        if place.kind in _BY_PLACE:
            return _BY_PLACE[place.kind]
        if origin and not place.in_project:
            return origin.how
        limit = MAX_WRITTEN_IN_PROJECT if place.in_project and not origin else MAX_OWN
        if sizes[group(skill)] <= limit:
            return ""
        return f"a {'source' if origin else 'folder'} of over {limit} skills"

    return [s._replace(collection=why) if (why := collection(s)) else s for s in skills]
