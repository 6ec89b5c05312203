"""Keep this machine's generated files up to date, as a side effect of any answer."""

from __future__ import annotations

from ..discovery.catalogue import Catalogue
from ..project import (
    CATALOGUE,
    COMMANDS,
    INDEX,
    LEGACY_COPY,
    LEGACY_RULES,
    LINKS,
    Project,
    modes_files,
    open_user_install,
)
from ..support import cache
from ..support.errors import Failure

IN_PROJECT = (INDEX, LEGACY_COPY, *LEGACY_RULES, ".roo/.gitignore", ".git/info/exclude")


def refresh(project: Project, catalogue: Catalogue) -> bool:
    """Rewrite the files that git ignores. Says whether something is left for `sync-index`.

    Under the install for all projects, that install is refreshed, and the project is not touched.
    """
    install = open_user_install() if project.user_wide else project
    if not install or not install.installed or project.sources:
        return False
    path = cache.path_for("fresh", project.root)
    last = cache.load(path)
    if catalogue.scan.version and last and last["state"] == _state(install, catalogue):
        return bool(last["due"])

    from .plan import sync  # Slow to import, and seldom needed.

    try:
        due = bool(sync(install, catalogue if install is project else None, unasked=True).changes)
    except (OSError, Failure):
        return False  # Read-only, or another run got there first. The next run tries again.
    cache.store(path, {"state": _state(install, catalogue), "due": due})
    return due


def _state(install: Project, catalogue: Catalogue) -> object:
    names = [COMMANDS, f"{install.our_folder}/{CATALOGUE}", f"{install.our_folder}/{LINKS}"]
    names += modes_files(install) if install.user_wide else IN_PROJECT
    stamps = [cache.stamp(install.path(name)) for name in names]
    return catalogue.scan.version, tuple(install.settings), stamps
