"""Walk the search path, and read each SKILL.md that is new or has changed."""

from __future__ import annotations

import os
import re
from typing import Callable

from ..project import Project, home_folders, shared_root
from ..skill.model import Facts, Place, Skill
from ..support import cache
from ..support.errors import BadFile, Finding
from ..support.files import is_inside, read_bytes
from .copies import mark_copies
from .disk import Disk
from .lists import Pattern, read_patterns, read_switches
from .locations import search_path
from .names import mark_rivals, plain_names
from .own import mark_collections
from .walk import SkillFolder, is_for_own_files, walks

# A description that is still to be written.
PLACEHOLDER = r"\W*(TODO\b|Replace (this )?with\b)|\[[^]]*\]$|\{\{"


def survey(
    project: Project,
    disk: Disk,
    parsed: dict[tuple[str, cache.Stamp | None], Facts],
    progress: Callable[[int], None] | None,
) -> tuple[list[Place], list[Skill], list[Finding], list[Pattern]]:
    """`parsed` has the facts of an earlier run, by each file's path and stamp."""
    findings: list[Finding] = []
    places = search_path(project, disk, findings)
    repository = os.path.realpath(shared_root(project))
    found = []
    real_paths = {}
    read_now: dict[tuple[str, str], Facts] = {}  # Many links may lead to one file.
    for walk in walks(places, disk):
        for at in walk.skills():
            file = (at.real_path, at.folder.real)
            try:
                facts = parsed.get((at.path, disk.stamps[at.path])) or read_now.get(file)
                read_now[file] = facts = facts or _parse(at.path)
            except BadFile as error:
                findings.append(error.finding("skipped", at.path))
            else:
                found.append(_skill(walk.place, at, facts, repository))
                real_paths[at.path] = at.real_path
            if progress:
                progress(len(found))
        findings += walk.findings
    found.sort(key=lambda skill: not skill.first_name)
    found = mark_collections(mark_rivals(mark_copies(found, real_paths)), project, disk)
    patterns = read_patterns(project, disk)
    if not project.sources:
        patterns += read_switches(project, home_folders()[1], disk, findings)
    return places, found, list(dict.fromkeys(findings)), patterns


def _parse(path: str) -> Facts:
    from ..skill.parse import parse  # It imports YAML, which a run with no change can spare.

    try:
        return parse(read_bytes(path), os.path.basename(os.path.dirname(path)))
    except OSError as error:
        raise BadFile(f"cannot be read: {error.strerror}", "Correct its permissions.") from None


def _skill(place: Place, at: SkillFolder, facts: Facts, repository: str) -> Skill:
    folder = at.folder
    if place.kind in ("project", "configured") and not is_inside(at.real_path, repository):
        place = place._replace(personal=True)  # A link leads out, so a clone would not have it.
    name, first_name = plain_names(place, folder.parts, facts.title)
    blank_form = any(map(is_for_own_files, folder.parts)) and re.match(
        PLACEHOLDER, facts.description
    )
    return Skill(
        name,
        place,
        folder.parts,
        at.path,
        folder.real,
        facts,
        first_name="" if folder.late else first_name,
        sample=folder.sample or bool(blank_form),
    )
