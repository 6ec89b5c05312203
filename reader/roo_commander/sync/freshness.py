"""Keep this machine's index and attachments up to date, as a side effect of any answer."""

from __future__ import annotations

from ..discovery.catalogue import Catalogue
from ..project import COMMANDS, INDEX, LEGACY_COPY, LEGACY_RULES, Project
from ..support import cache
from ..support.errors import Failure

WATCHED = (INDEX, COMMANDS, LEGACY_COPY, *LEGACY_RULES, ".roo/.gitignore")


def refresh(project: Project, catalogue: Catalogue) -> bool:
    """Rewrite what git will not notice. Says whether something is left for `sync-index`."""
    if not project.installed or project.sources:
        return False
    path = cache.path_for("fresh", project.root)
    last = cache.load(path)
    if catalogue.scan.version and last and last["state"] == _state(project, catalogue):
        return bool(last["due"])
    try:
        due = _rewrite(project, catalogue)
    except (OSError, Failure):
        return False  # Read-only, or another run got there first. The next run tries again.
    cache.store(path, {"state": _state(project, catalogue), "due": due})
    return due


def _state(project: Project, catalogue: Catalogue) -> object:
    stamps = [cache.stamp(project.path(name)) for name in WATCHED]
    return catalogue.scan.version, tuple(project.settings), stamps


def _rewrite(project: Project, catalogue: Catalogue) -> bool:
    from . import (
        changes,  # Slow to import, and seldom needed.
        plan,
    )

    stale = plan.plan(project, catalogue).changes
    ours_alone = [change for change in stale if change.kind in ("index", "attachment")]
    if ours_alone and changes.in_repository(project):
        ignored = changes.ignored(project, [change.path for change in ours_alone])
        ours_alone = [change for change in ours_alone if change.path in ignored]
    changes.apply(ours_alone)
    return len(ours_alone) < len(stale)
