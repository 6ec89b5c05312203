"""Are the generated files up to date, and is the index private where it should be?"""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..discovery.catalogue import Catalogue, discover
from ..output.advice import command
from ..project import INDEX, Project
from ..support.errors import Finding
from ..sync import changes, plan
from ..sync.changes import Change


def check(project: Project, catalogue: Catalogue) -> Iterator[Finding]:
    if not project.installed:
        return
    if project.sources:  # They are judged by the usual search path.
        project = project._replace(sources=())
        catalogue = discover(project)
    planned = plan.plan(project, catalogue)
    yield from planned.findings
    fix = f"Run `{command(project, 'sync-index')}`."
    never_made = changes.never_made(project, planned.changes)
    for change in planned.changes:
        level = "note" if change.path in never_made else "warning"
        kind = "attachment" if change.kind == "attachment" else "index"
        yield Finding(level, kind, change.path, _what_is_wrong(change), fix)

    index = project.path(INDEX)
    private = project.settings.personal_skills
    if private and changes.in_repository(project) and not changes.ignored(project, [index]):
        cause = "git does not ignore it, so it is not kept fresh and may name personal skills"
        fix = (
            f"Run `git rm --cached {INDEX}` and commit."
            " For one index that a team shares, answer roo_personal_skills=false."
        )
        yield Finding("note", "tracked", index, cause, fix)


def _what_is_wrong(change: Change) -> str:
    what = {"index": "the index", "attachment": "this attachment"}.get(change.kind, "this copy")
    if not os.path.lexists(change.path):
        return f"{what} is missing"
    if change.kind == "attachment" and not change.content:
        return f"{what} is stale: its skill is gone or not offered, or attachments are off"
    return f"{what} is stale"
