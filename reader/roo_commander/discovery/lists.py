"""The lists that hide and star skills, and Claude Code's switches, which hide them too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import translate
from typing import Callable, NamedTuple

from ..project import (
    HIDDEN,
    HIDDEN_GLOBAL,
    HIDDEN_LOCAL,
    STARRED,
    STARRED_GLOBAL,
    STARRED_LOCAL,
    Project,
    home_folders,
)
from ..skill.model import ListEntry, Skill, composed
from ..support.errors import Finding
from .claude_code import TEAM_SETTINGS, field, load, settings_files
from .disk import Disk

SWITCHES = "skillOverrides"
HIDDEN_FILES = (HIDDEN, HIDDEN_LOCAL, HIDDEN_GLOBAL)
STARRED_FILES = (STARRED, STARRED_LOCAL, STARRED_GLOBAL)
TEAM_FILES = (HIDDEN, STARRED, TEAM_SETTINGS)


class Pattern(NamedTuple):
    file: str
    text: str
    switch: str = ""  # from Claude Code's settings, where the text is a name: "on" or "off"


def read_patterns(project: Project, disk: Disk, findings: list[Finding]) -> Iterator[Pattern]:
    for file in (*HIDDEN_FILES, *STARRED_FILES):
        if file.startswith("~") or not project.is_user_install:
            lines = map(str.strip, disk.text(project.path(file)).split("\n"))
            yield from (Pattern(file, line) for line in lines if line and line[0] != "#")
    if project.sources:
        return
    for file, path in settings_files(project, home_folders()[1]).items():
        for name, value in field(load(path, disk, findings), SWITCHES, dict).items():
            yield Pattern(file, name, "off" if value in ("off", "user-invocable-only") else "on")


def apply(skills: list[Skill], patterns: list[Pattern]) -> list[Skill]:
    """The same skills, with `hidden_by` and `starred_by` on those that the patterns name."""
    if stars := [pattern for pattern in patterns if pattern.file in STARRED_FILES]:
        reason = matcher(stars)
        skills = [s._replace(starred_by=why) if (why := reason(s)) else s for s in skills]
    if hides := [pattern for pattern in patterns if pattern.file not in STARRED_FILES]:
        reason = matcher(hides)
        skills = [s._replace(hidden_by=why) if (why := reason(s)) else s for s in skills]
    return skills


def matcher(patterns: list[Pattern]) -> Callable[[Skill], ListEntry | None]:
    """A function that says which pattern or switch names a skill, if any, and in which file."""
    switches = {_fold(pattern.text): pattern for pattern in patterns if pattern.switch}
    off = {name: ListEntry(p.text, p.file) for name, p in switches.items() if p.switch == "off"}
    lines = {_fold(p.text): ListEntry(p.text, p.file) for p in reversed(patterns) if not p.switch}
    globs = {translate(text): why for text, why in lines.items() if re.search(r"[*?[]", text)}
    # One test of each name settles most skills, however many patterns there are.
    any_glob = re.compile("|".join(globs) or "(?!)").match

    def reason(skill: Skill) -> ListEntry | None:
        name, folder = _fold(skill.name), _fold(skill.folder_name)
        if why := lines.get(name) or lines.get(folder) or off.get(name):
            return why
        if any_glob(name) or any_glob(folder):
            return next(w for g, w in globs.items() if re.match(g, name) or re.match(g, folder))
        return None if skill.place.plugin else off.get(_fold(skill.title))

    return reason


def _fold(name: str) -> str:
    return composed(name).casefold()
