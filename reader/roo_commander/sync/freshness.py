"""Keep the git-ignored files up to date, as a side effect of any answer, and at little cost."""

from __future__ import annotations

import zlib
from collections.abc import Iterable

from ..discovery.catalogue import Catalogue
from ..project import Project, open_global_install
from ..support import cache
from ..support.errors import Failure, Finding
from ..support.text import encode


def refresh(project: Project, catalogue: Catalogue) -> list[Finding]:
    """Refresh the project's install and the global one. Gives what the user should be told.

    The cache remembers what the last refresh depended on. While that holds, nothing is done.
    """
    if project.sources:
        return []
    record = cache.path_for("fresh", project.root)
    skills = _summary(project, catalogue)
    last = cache.load(record)
    if last and last["skills"] == skills and last["stamps"] == _stamps(last["stamps"]):
        return [Finding(*finding) for finding in last["findings"]]

    from . import plan  # Slow to import, and seldom needed.

    findings: list[Finding] = []
    watched: list[str] = []
    for install in (project, open_global_install()):
        if not (install and install.installed and install.settings.hosts):
            continue
        try:
            known = catalogue if install is project else None
            findings += plan.sync(install, known, with_shared=False).findings
        except (OSError, Failure):
            return findings  # It is read-only, or has just been removed. The next run tries again.
        watched += plan.watched_paths(install)
    lasting = [tuple(finding) for finding in findings if finding.kind != "backup"]
    cache.store(record, {"skills": skills, "stamps": _stamps(watched), "findings": lasting})
    return findings


def _summary(project: Project, catalogue: Catalogue) -> int:
    """A number that changes with anything that the index says, and not with a skill's body."""
    said = [repr((project, open_global_install()))]
    for skill in catalogue.skills:
        marks = skill.offered, skill.own, skill.starred_by, skill.is_plain_file, skill.modes
        said.append(f"{skill.path} {skill.name} {skill.title} {skill.description} {marks}")
    return zlib.crc32(encode("\n".join(said)))


def _stamps(paths: Iterable[str]) -> dict[str, object]:
    return {path: cache.stamp(path) for path in paths}
