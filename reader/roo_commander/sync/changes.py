"""A change to one generated file, and how it is made."""

from __future__ import annotations

import os
from typing import Callable, NamedTuple

from ..project import Project
from ..support import git
from ..support.errors import Failure
from ..support.files import repository_of, write_atomic, write_link
from ..support.text import encode


class Link(NamedTuple):
    target: str
    copy: Callable[[], str]  # gives the text to write where no link can be made


class Change(NamedTuple):
    kind: str  # index, attachment, pin or legacy
    path: str
    content: str | Link  # no text to remove the file


def apply(changes: list[Change]) -> None:
    for kind, path, content in changes:
        if isinstance(content, Link):
            if not write_link(path, content.target):
                write_atomic(path, encode(content.copy()), through_link=False)
        elif content:
            write_atomic(path, encode(content), through_link=kind != "attachment")
        else:
            os.remove(path)


def in_repository(project: Project) -> bool:
    return bool(repository_of(os.path.realpath(project.root)))


def ignored(project: Project, paths: list[str]) -> set[str]:
    """Those that git ignores. None where git cannot say."""
    try:
        return git.ignored(project.root, paths)
    except Failure:
        return set()


def never_made(project: Project, changes: list[Change]) -> set[str]:
    """The git-ignored files that are absent, as on a fresh clone. They do not count as stale."""
    absent = [change.path for change in changes if not os.path.lexists(change.path)]
    return ignored(project, absent) if absent else set()
