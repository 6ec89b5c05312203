"""Which skills are downloaded, starred or hidden, and so which are the user's own.

A skill is own if it is starred, or if nothing shows it to be downloaded and it is not in a crowd.
"""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase
from functools import cache
from typing import Callable

from ..project import GLOBAL_FOLDER, LOCK, OUR_FOLDER, Lists, Project
from ..skill import LOCKED, ListEntry, Place, Skill, comparable, composed
from ..support.files import is_inside, read_text, repository_of
from .disk import field, json_in, text_in
from .locations import folders_up_to_repository, in_home

# Up to this many in one folder are all own. Each further skill takes the mark from one more.
CROWD, CROWD_IN_PROJECT = 100, 150

_BY_PLACE = {"plugin": "a plugin", "library": "a cloned library", "starter": "Roo Commander"}
# A repository that holds one of these, usually behind a link, is the user's dotfiles.
_DOTFILES = ("", ".claude", ".claude/settings.json", ".claude/CLAUDE.md", ".gitconfig", ".zshrc")


class Downloads:
    """What the locks, the clones and the hosts say about where skills came from."""

    def __init__(self, project: Project, for_team: bool) -> None:
        self._users_paths = [project.root]
        locks = {project.path(".claude/skills"): f"{OUR_FOLDER}/{LOCK}"}
        npm_locks = [("project", f"{base}/{LOCK}") for base in folders_up_to_repository(project)]
        if not for_team:
            self._users_paths += map(in_home, _DOTFILES)
            locks[in_home(".claude/skills")] = f"{GLOBAL_FOLDER}/{LOCK}"
            state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
            for folder in ("~/.agents", f"{state}/skills"):
                npm_locks.append(("home", f"{folder}/.skill-lock.json"))

        self._locked = {}  # the entries of each of our locks, by the real folder that it fills
        for folder, lock in locks.items():
            if entries := field(json_in(project.path(lock), []), "skills", dict):
                self._locked[os.path.realpath(folder) + os.sep] = entries
        # npm's `skills` records a name, and may have copied that skill into any agent's folder.
        self._from_npm: set[tuple[str, str]] = set()
        for kind, lock in npm_locks:
            names = field(json_in(project.path(lock), []), "skills", dict)
            self._from_npm.update((kind, comparable(name)) for name in names)
        self._is_in_clone = cache(self._look_for_clone)
        self._bundled = cache(_bundled_by_hermes)

    def mark(self, skill: Skill, folder_above: str) -> Skill:
        """The skill, with `downloaded` set if anything says so. `folder_above` is a real path."""
        for folder, entries in self._locked.items():
            entry = entries.get(skill.real_folder.removeprefix(folder).partition(os.sep)[0])
            if entry is not None:
                source = re.split(r"[/\\:]", field(entry, "source", str).removesuffix(".git"))[-1]
                added_from = field(entry, "plugin", str) or source
                return skill._replace(downloaded=LOCKED, added_from=added_from)
        place, name = skill.place, skill.facts.title or skill.folder_name
        if skill.facts.is_pin:
            sign = "a pin"
        elif place.kind in _BY_PLACE:
            sign = _BY_PLACE[place.kind]
        elif self._from_npm and (place.kind, comparable(name)) in self._from_npm:
            sign = "npm's `skills`"
        elif ".system" in skill.parts or name in self._bundled(place.folder):
            sign = "an agent's built-in skills"
        elif self._is_in_clone(folder_above):
            sign = "a clone with a remote"
        else:
            return skill
        return skill._replace(downloaded=sign)

    def _look_for_clone(self, folder: str) -> bool:
        top = repository_of(folder)
        if not top or "dotfiles" in os.path.basename(top).lower():
            return False
        if any(is_inside(os.path.realpath(path), top) for path in self._users_paths):
            return False
        is_submodule = os.path.isfile(os.path.join(top, ".git"))
        return is_submodule or "[remote " in text_in(os.path.join(top, ".git", "config"))


def _bundled_by_hermes(folder: str) -> set[str]:
    lines = text_in(os.path.join(folder, ".bundled_manifest")).splitlines()
    return {line.partition(":")[0] for line in lines}


def mark_crowds(skills: list[Skill]) -> list[Skill]:
    """The same skills in any order, with `in_crowd` on those that lose the mark of being own.

    Those that say "our" or "we" keep it longest, and then the shortest.
    """
    marked = []
    by_place: dict[Place, list[Skill]] = {}
    for skill in skills:
        if skill.downloaded:
            marked.append(skill)
        else:
            by_place.setdefault(skill.place, []).append(skill)
    for place, together in by_place.items():
        limit = CROWD_IN_PROJECT if place.in_project else CROWD
        still_own = max(0, 2 * limit - len(together))
        if 0 < still_own < len(together):
            together.sort(key=lambda skill: (not skill.facts.says_our, skill.facts.size))
        marked += together[:still_own]
        marked += [skill._replace(in_crowd=True) for skill in together[still_own:]]
    return marked


def read_lists(project: Project, lists: Lists, for_team: bool) -> list[ListEntry]:
    files = list(lists)
    if for_team:
        files = [lists.team]
    elif project.is_global_install:
        files = [lists.all_projects]
    entries = []
    for file in files:
        for line in map(str.strip, read_text(project.path(file)).split("\n")):
            if line and not line.startswith("#"):
                entries.append(ListEntry(line, file))
    return entries


def matcher(entries: list[ListEntry]) -> Callable[[Skill], ListEntry | None]:
    """A function that gives the entry that fits a skill's name or its folder's, if any does."""
    by_pattern = {_fold(entry.pattern): entry for entry in reversed(entries)}
    globs = [pattern for pattern in reversed(by_pattern) if re.search(r"[*?[]", pattern)]

    def entry_for(skill: Skill) -> ListEntry | None:
        for name in (_fold(skill.name), _fold(skill.folder_name)):
            if name in by_pattern:
                return by_pattern[name]
            for glob in globs:
                if fnmatchcase(name, glob):
                    return by_pattern[glob]
        return None

    return entry_for


def mark_listed(
    skills: list[Skill],
    starred: list[ListEntry],
    hidden: list[ListEntry],
    switched_off: dict[str, ListEntry],
) -> list[Skill]:
    """The same skills, with `starred_by` and `hidden_by`. Claude Code's switches hide too."""
    if not (starred or hidden or switched_off):
        return skills
    star_of, hider_of = matcher(starred), matcher(hidden)
    result = []
    for skill in skills:
        star, hider = star_of(skill), hider_of(skill)
        if switched_off and not (hider or skill.place.plugin):
            hider = switched_off.get(composed(skill.folder_name))
        result.append(skill._replace(starred_by=star, hidden_by=hider) if star or hider else skill)
    return result


def _fold(name: str) -> str:
    return composed(name).casefold()
