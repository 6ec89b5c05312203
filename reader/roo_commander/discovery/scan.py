"""Read every skill on the search path, doing again only what a change on disk calls for."""

from __future__ import annotations

import os
import re
import zlib
from typing import Any, Callable, NamedTuple

from ..project import Project
from ..skills.model import Facts, Place, Skill
from ..support import cache
from ..support.errors import BadFile, Finding
from ..support.files import is_inside, read_bytes
from .copies import mark_copies
from .disk import Disk, unchanged
from .hidden import Pattern, read_patterns, read_switches
from .locations import home_folders, repository_of, search_path
from .names import mark_rivals, plain_names
from .walk import SkillFolder, is_for_own_files, walks

PLACEHOLDER = (
    r"\W*(TODO\b|Replace (this )?with\b)|\[.*\]$|\{\{"  # a description still to be written
)
_REST = Skill._fields.index("facts") + 1

Progress = Callable[[int], None]  # told how many skills are done


class Scan(NamedTuple):
    places: list[Place]
    found: list[Skill]  # in the order in which they get names, under plain ones that may repeat
    findings: list[Finding]
    patterns: list[Pattern]
    version: int  # changes with anything that was looked at; 0 if that was too recent to tell


def scan(project: Project, progress: Progress | None, cached: bool) -> Scan:
    path = cache.path_for("skills", (project.root, project.sources))
    stored = cache.load(path) if cached else None
    search = (home_folders(), repository_of(project), project.settings.skill_dirs)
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
    repository = os.path.realpath(repository_of(project))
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
    found = mark_rivals(mark_copies(found, real_paths))
    patterns = read_patterns(project, disk)
    if not project.sources:
        patterns += read_switches(project, home_folders()[1], disk, findings)
    return Scan(places, found, list(dict.fromkeys(findings)), patterns, version=0)


def _parse(path: str) -> Facts:
    from ..skills.parse import parse  # It imports YAML, which a run with no change can spare.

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
