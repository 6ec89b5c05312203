"""Read every skill on the search path, doing again only what a change on disk calls for."""

from __future__ import annotations

import zlib
from typing import Any, Callable, NamedTuple

from ..project import Project, home_folders, shared_root
from ..skill.model import Facts, Place, Skill
from ..support import cache
from ..support.errors import Finding
from .disk import Disk, unchanged
from .lists import Pattern

_REST = Skill._fields.index("facts") + 1

Progress = Callable[[int], None]  # told how many skills are done


class Scan(NamedTuple):
    places: list[Place]
    found: list[Skill]  # in the order in which they get names, under plain ones that may repeat
    findings: list[Finding]
    patterns: list[Pattern]
    version: int  # changes with anything that was looked at; 0 if that was too recent to tell


def scan(project: Project, progress: Progress | None, cached: bool) -> Scan:
    path = cache.path_for("skills", (project.root, project.sources, project.own, project.installed))
    stored = cache.load(path) if cached else None
    search = (home_folders(), shared_root(project), project.settings.skill_dirs)
    parsed = {}
    if stored:
        last = _unpack(stored["scan"])
        if last.version and stored["search"] == search and unchanged(stored["stamps"]):
            return last
        parsed = {(s.path, stored["stamps"].get(s.path)): s.facts for s in last.found}

    from .survey import survey  # A run with no change can spare all that it imports.

    disk = Disk()
    fresh = Scan(*survey(project, disk, parsed, progress), version=0)
    stamps = {at: stamp for at, stamp in disk.stamps.items() if disk.is_settled(at)}
    if len(stamps) == len(disk.stamps):
        fresh = fresh._replace(version=zlib.crc32(ascii(stamps).encode()))
    if cached:
        cache.store(path, {"search": search, "stamps": stamps, "scan": _pack(fresh)})
    return fresh


def _pack(scan: Scan) -> tuple[Any, ...]:
    """As plain tuples, which is all that the cache can hold."""
    places = list(dict.fromkeys([*scan.places, *(skill.place for skill in scan.found)]))
    number = {place: position for position, place in enumerate(places)}
    return (
        [tuple(place) for place in places],
        [number[place] for place in scan.places],
        [
            (s.name, number[s.place], s.parts, s.path, s.real_folder, tuple(s.facts), s[_REST:])
            for s in scan.found
        ],
        [tuple(finding) for finding in scan.findings],
        [tuple(pattern) for pattern in scan.patterns],
        scan.version,
    )


def _unpack(packed: tuple[Any, ...]) -> Scan:
    places, searched, found, findings, patterns, version = packed
    places = [Place(*place) for place in places]
    return Scan(
        [places[number] for number in searched],
        [
            Skill._make((name, places[number], parts, path, real_folder, Facts._make(facts), *rest))
            for name, number, parts, path, real_folder, facts, rest in found
        ],
        [Finding(*finding) for finding in findings],
        [Pattern(*pattern) for pattern in patterns],
        version,
    )
