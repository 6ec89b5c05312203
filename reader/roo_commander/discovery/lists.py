"""The lists that star and hide skills."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase, translate
from typing import Callable

from ..project import (
    HIDDEN,
    HIDDEN_GLOBAL,
    HIDDEN_LOCAL,
    STARRED,
    STARRED_GLOBAL,
    STARRED_LOCAL,
    Project,
)
from ..skill.model import ListEntry, Skill, composed
from ..support.files import read_text

# The team's list, the user's for this project, and the user's for all projects.
HIDDEN_FILES = (HIDDEN, HIDDEN_LOCAL, HIDDEN_GLOBAL)
STARRED_FILES = (STARRED, STARRED_LOCAL, STARRED_GLOBAL)


def read_lists(project: Project, files: tuple[str, ...], for_team: bool) -> list[ListEntry]:
    if for_team:
        files = files[:1]
    elif project.is_global_install:
        files = files[-1:]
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
    # One test of each name settles most skills, however many patterns there are.
    any_glob = re.compile("|".join(map(translate, globs)) or "(?!)")

    def entry_for(skill: Skill) -> ListEntry | None:
        for name in (_fold(skill.name), _fold(skill.folder_name)):
            if name in by_pattern:
                return by_pattern[name]
            if any_glob.match(name):
                return next(by_pattern[glob] for glob in globs if fnmatchcase(name, glob))
        return None

    return entry_for


def marked(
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
