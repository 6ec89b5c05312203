"""Is the install whole?"""

from __future__ import annotations

import os
from collections.abc import Iterator

from ...project import REPAIR, SHARED_RULES, SLUG, ZIPAPP, Project
from ...roo import modes as roomodes
from ...support.errors import BadFile, Finding
from ...support.files import read_bytes
from ...support.yamltree import fields, plain


def check(project: Project) -> Iterator[Finding]:
    yield from _files(project)
    yield from _modes(project)


def _files(project: Project) -> Iterator[Finding]:
    if not project.installed:
        yield Finding(
            "note", "install", project.root, "Roo Commander is not installed here", REPAIR
        )
        return
    for name in (ZIPAPP, *SHARED_RULES):
        if not os.path.exists(project.path(name)):
            level = "error" if name == ZIPAPP else "warning"
            yield Finding(level, "install", project.path(name), "missing", REPAIR)


def _modes(project: Project) -> Iterator[Finding]:
    path = project.path(".roomodes")
    try:
        entries = (
            roomodes.modes(roomodes.host_text(read_bytes(path))) if os.path.exists(path) else []
        )
    except BadFile as error:
        cause = f"Roo would reject this file and hide every mode in it: {error.cause}"
        yield Finding("error", "roomodes", path, cause, error.fix, error.line)
    else:
        if project.installed and SLUG not in (plain(fields(entry)["slug"]) for entry in entries):
            yield Finding("error", "roomodes", path, f"the {SLUG} mode is missing", REPAIR)
