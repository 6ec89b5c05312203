"""The lists of skills to leave out: the team's, and this machine's."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import NamedTuple

from ..project import HIDDEN, HIDDEN_LOCAL, Project
from ..skills.model import Skill
from .disk import Disk


class Pattern(NamedTuple):
    file: str
    text: str


def read_patterns(project: Project, disk: Disk) -> list[Pattern]:
    return [
        Pattern(file, line)
        for file in (HIDDEN, HIDDEN_LOCAL)
        for line in map(str.strip, disk.text(project.path(file)).split("\n"))
        if line and not line.startswith("#")
    ]


def hide(skill: Skill, patterns: list[Pattern]) -> Skill:
    names = (skill.name.casefold(), skill.folder_name.casefold())
    for file, text in patterns:
        pattern = text.casefold()
        if any(name == pattern or fnmatchcase(name, pattern) for name in names):
            return skill._replace(hidden_by=f"{text} in {file}")
    return skill
