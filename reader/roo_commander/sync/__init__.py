"""The files that the reader writes: the index, and what a host needs beside it.

`index` words the index, `places` knows where the files lie, `plan` writes them, and `privacy` keeps
the personal ones out of git. `refresh`, here, does all that as a side effect of any answer.
"""

import zlib
from collections.abc import Iterable

from ..discovery import Catalogue
from ..project import installs_of
from ..support import cache
from ..support.errors import Failure, Finding
from ..support.text import encode


def refresh(catalogue: Catalogue) -> list[Finding]:
    """Refresh the project's install and the global one. Gives what the user should be told.

    The cache remembers what the last refresh depended on. While that holds, nothing is done.
    """
    project = catalogue.project
    if project.sources:
        return []
    record = cache.path_for("fresh", project.root)
    skills = _summary(catalogue)
    last = cache.load(record)
    if last and last["skills"] == skills and last["stamps"] == _stamps(last["stamps"]):
        return [Finding(*finding) for finding in last["findings"]]

    from . import plan  # Slow to import, and seldom needed.

    findings: list[Finding] = []
    watched: list[str] = []
    for install in installs_of(project):
        if not install.settings.hosts:  # It is an older release's, and has its own reader.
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


def _summary(catalogue: Catalogue) -> int:
    """A number that changes with anything that the index says, and not with a skill's body."""
    said = [repr(installs_of(catalogue.project))]
    for skill in catalogue.skills:
        marks = skill.offered, skill.own, skill.starred_by, skill.facts.is_plain_file, skill.modes
        said.append(f"{skill.path} {skill.name} {skill.title} {skill.description} {marks}")
    return zlib.crc32(encode("\n".join(said)))


def _stamps(paths: Iterable[str]) -> dict[str, object]:
    return {path: cache.stamp(path) for path in paths}
