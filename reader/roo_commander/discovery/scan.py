"""Read every skill on the search path, doing again only what a change on disk calls for."""

from __future__ import annotations

import os
import zlib
from typing import Any, Callable, NamedTuple

from ..project import Project
from ..skills.model import Facts, Place, Skill, folder_name
from ..support import cache
from ..support.errors import BadFile, Finding
from ..support.files import read_bytes
from ..support.text import one_line
from .disk import Disk, unchanged
from .hidden import Pattern, read_patterns
from .locations import home_folders, search_path
from .walk import SkillFolder, walk

Progress = Callable[[int], None]  # told how many skills are done


class Scan(NamedTuple):
    places: list[Place]
    found: list[Skill]  # in the order of the search, under plain names that may repeat
    findings: list[Finding]
    patterns: list[Pattern]
    version: int  # changes with anything that was looked at; 0 if that was too recent to tell


def scan(project: Project, progress: Progress | None, cached: bool) -> Scan:
    path = cache.path_for("skills", (project.root, project.sources))
    stored = cache.load(path) if cached else None
    search = (home_folders(), project.settings.skill_dirs)
    parsed = {}
    if stored:
        last = _unpack(stored["scan"])
        if last.version and stored["search"] == search and unchanged(stored["stamps"]):
            return last
        parsed = {(s.path, stored["stamps"].get(s.path)): s.facts for s in last.found}

    disk = Disk()
    fresh = _scan_disk(project, disk, parsed, progress)
    stamps = {at: stamp for at, stamp in disk.stamps.items() if disk.is_settled(at)}
    if len(stamps) == len(disk.stamps):
        fresh = fresh._replace(version=zlib.crc32(ascii(stamps).encode()))
    if cached:
        cache.store(path, {"search": search, "stamps": stamps, "scan": _pack(fresh)})
    return fresh


def _scan_disk(
    project: Project,
    disk: Disk,
    parsed: dict[tuple[str, cache.Stamp | None], Facts],
    progress: Progress | None,
) -> Scan:
    findings: list[Finding] = []
    places = search_path(project, disk, findings)
    found = []
    for place in places:
        for at in walk(place, disk, findings):
            try:
                facts = parsed.get((at.path, disk.stamps[at.path])) or _parse(at.path)
            except BadFile as error:
                findings.append(error.finding("skipped", at.path))
            else:
                found.append(_skill(place, at, facts))
            if progress:
                progress(len(found))
    patterns = read_patterns(project, disk)
    return Scan(places, found, list(dict.fromkeys(findings)), patterns, version=0)


def _parse(path: str) -> Facts:
    from ..skills.parse import parse  # It imports YAML, which a run with no change can spare.

    try:
        return parse(read_bytes(path), os.path.basename(os.path.dirname(path)))
    except OSError as error:
        raise BadFile(f"cannot be read: {error.strerror}", "Correct its permissions.") from None


def _skill(place: Place, at: SkillFolder, facts: Facts) -> Skill:
    name = folder_name(place, at.parts)
    if place.plugin:
        name = f"{one_line(place.label)}:{name}"
    return Skill(name, place, at.parts, at.path, at.real_folder, facts)


def _pack(scan: Scan) -> tuple[Any, ...]:
    """As plain tuples, which is all that the cache can hold."""
    number = {place: position for position, place in enumerate(scan.places)}
    return (
        [tuple(place) for place in scan.places],
        [
            (s.name, number[s.place], s.parts, s.path, s.real_folder, tuple(s.facts))
            for s in scan.found
        ],
        [tuple(finding) for finding in scan.findings],
        [tuple(pattern) for pattern in scan.patterns],
        scan.version,
    )


def _unpack(packed: tuple[Any, ...]) -> Scan:
    places, found, findings, patterns, version = packed
    places = [Place(*place) for place in places]
    return Scan(
        places,
        [
            Skill(name, places[number], parts, path, real_folder, Facts(*facts))
            for name, number, parts, path, real_folder, facts in found
        ],
        [Finding(*finding) for finding in findings],
        [Pattern(*pattern) for pattern in patterns],
        version,
    )
