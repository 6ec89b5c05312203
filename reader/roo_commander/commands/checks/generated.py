"""Are the generated files up to date?"""

from __future__ import annotations

from collections.abc import Iterator

from ...discovery.catalogue import Catalogue, discover
from ...generated import sync
from ...output.spelling import command
from ...project import INDEX, Project
from ...support.errors import Finding


def check(project: Project, catalogue: Catalogue) -> Iterator[Finding]:
    if not project.installed:
        return
    if project.sources:  # They are judged by the usual search path.
        project = project._replace(sources=())
        catalogue = discover(project)
    plan = sync.plan(project, catalogue)
    yield from plan.findings
    fix = f"Run `{command(project, 'sync-index')}`."
    for change in plan.changes:
        what = "the index is stale" if change.path == project.path(INDEX) else "this copy is stale"
        yield Finding("warning", "index", change.path, what, fix)
