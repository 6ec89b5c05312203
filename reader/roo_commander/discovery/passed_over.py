"""Look where the walk does not, to say why a SKILL.md there is not offered. Nothing is cached."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ..project import Project, is_home
from ..skill.model import Place
from ..support.errors import Finding
from ..support.files import TEXT_LINK, TEXT_LINK_FIX, real_path, resolved, text_link_target
from .catalogue import Catalogue
from .disk import Disk
from .walk import MAX_FOLDERS, TOOL_FOLDERS, Walk, is_support_folder, walks

MAX_SUBPROJECT_FOLDERS = 5000

_MOVE = "If it is meant as a skill, move it into a skills folder, or link to it from one."


def passed_over(catalogue: Catalogue) -> Iterator[Finding]:
    known = {skill.real_folder for skill in catalogue.scan.found}
    found_anyway = known | {os.path.realpath(place.folder) for place in catalogue.places}
    searched: set[str] = set()
    for walk in walks(catalogue.places, Disk()):
        folders = {at.folder.real for at in walk.skills()}
        searched |= folders | walk.opened
        top = walk.place.folder
        for path in (os.path.dirname(top), top, *walk.plain_files):
            # A SKILL.md that is such a link was reported when it was read.
            if os.path.basename(path).lower() != "skill.md" and (target := text_link_target(path)):
                level = "note" if os.path.realpath(target) in found_anyway else "error"
                yield Finding(level, "skipped", path, TEXT_LINK, TEXT_LINK_FIX)
        yield from _below(walk, searched, known)
    project = catalogue.scan.project
    if not (project.sources or is_home(project.root)):
        yield from _in_subprojects(project, known)


def not_offered(path: str, where: str) -> Finding:
    return Finding("note", "passed-over", path, f"not offered: it lies {where}", _MOVE)


def _below(walk: Walk, searched: set[str], known: set[str]) -> Iterator[Finding]:
    """Each SKILL.md under the folders that the walk passed over, shallowest first."""
    queue = [(folder, resolved(folder), where) for folder, where in walk.passed_over]
    for folder, real, where in islice(queue, MAX_FOLDERS):
        if real in searched:
            continue
        searched.add(real)
        with suppress(OSError):
            for entry in Disk().entries(folder):
                if entry.name.lower() == "skill.md" and real not in known:
                    yield not_offered(entry.path, where)
                if entry.is_symlink() or entry.is_dir():
                    queue.append((entry.path, real_path(entry, real), where))
    if len(queue) > MAX_FOLDERS:
        cause = f"only {MAX_FOLDERS:,} of the folders passed over here were examined"
        yield Finding("note", "passed-over", walk.place.folder, cause, _MOVE)


def _in_subprojects(project: Project, known: set[str]) -> Iterator[Finding]:
    """Skills such as apps/web/.claude/skills/x. Every run would be slow if it looked for them."""
    missed = {
        skill.path: walk.place.key
        for walk in walks(list(_subproject_places(project.root)), Disk())
        for skill in walk.skills()
        if skill.folder.real not in known
    }
    folders = list(dict.fromkeys([*project.settings.skill_dirs, *missed.values()]))
    has_install = project.installed or project.user_wide
    command = f"{project.update_command} --keep-version" if has_install else "roo-commander init"
    fix = f'Add the folder: {command} -d "roo_skill_dirs={folders}"'
    for path in missed:
        finding = not_offered(path, "in a subfolder's skills folder, which is not searched")
        yield finding._replace(level="warning", fix=fix)


def _subproject_places(root: str) -> Iterator[Place]:
    """Shallowest first, and not in hidden folders, samples, skills, links or other repositories."""
    queue = [root]
    for folder in islice(queue, MAX_SUBPROJECT_FOLDERS):
        names = Disk().names(folder)
        if folder != root and (".git" in names or "SKILL.md" in names):
            continue
        for name in names:
            path = os.path.join(folder, name)
            if name in (".claude", ".agents", ".roo") and folder != root:
                key = f"{os.path.relpath(path, root)}/skills".replace(os.sep, "/")
                yield Place("project", "project", os.path.join(path, "skills"), key)
            is_wanted = not (name[0] == "." or name in TOOL_FOLDERS or is_support_folder(name))
            if is_wanted and os.path.isdir(path) and not os.path.islink(path):
                queue.append(path)


def is_failed_link_to(path: str, name: str) -> bool:
    """Whether `path` should have been a link to a folder that has a skill of that name."""
    target = text_link_target(path)
    return bool(target) and any(
        os.path.isfile(os.path.join(target, inner, name, "SKILL.md")) for inner in ("", "skills")
    )
