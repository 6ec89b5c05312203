"""Every skill on the search path, each under a name of its own. It is cached between runs."""

from __future__ import annotations

import os
import zlib
from collections.abc import Collection
from typing import Any, NamedTuple

from ..project import Project, home_folders, shared_root
from ..skill.model import Facts, ListEntry, Origin, Place, Skill
from ..support import cache
from ..support.errors import Finding
from .disk import Disk, unchanged
from .lists import TEAM_FILES, Pattern


class Scan(NamedTuple):
    """What the walk found on disk, before the skills get their unique names."""

    project: Project
    places: list[Place]
    found: list[Skill]  # in the order in which they get names; two may still share a name
    findings: list[Finding]
    patterns: list[Pattern]
    version: int = 0  # a checksum of every stamp; 0 if a file changed too recently to trust it


class Pin(NamedTuple):
    copy: Skill
    source: str  # the name of the skill that it is a copy of, if that is on this machine


class Catalogue(NamedTuple):
    skills: tuple[Skill, ...]  # sorted by name
    unlisted: tuple[Skill, ...]  # copies and samples, which can still be read
    aliases: dict[str, str]  # other names that `read` takes, each with the skill's own name
    pins: tuple[Pin, ...]
    scan: Scan

    @property
    def places(self) -> list[Place]:
        return self.scan.places

    @property
    def version(self) -> int:
        """Changes whenever anything found does. It is 0 if it cannot be trusted yet."""
        return self.scan.version

    @property
    def findings(self) -> list[Finding]:
        return self.scan.findings

    @property
    def offered(self) -> list[Skill]:
        return [skill for skill in self.skills if skill.offered]

    @property
    def linkable(self) -> dict[str, Skill]:
        """The skills that may get a link, by name. Manual-only ones get it for /load-skill."""
        return {s.name: s for s in self.skills if not (s.hidden_by or s.overridden)}

    def named(self, name: str) -> Skill | None:
        name = self.aliases.get(name, name)
        return next((s for s in (*self.skills, *self.unlisted) if s.name == name), None)


def discover(project: Project, cached: bool = True) -> Catalogue:
    """The cached catalogue if nothing has changed. Otherwise only changed files are read again."""
    path = cache.path_for(
        "skills", (project.root, project.sources, project.our_folder, project.installed)
    )
    state = os.environ.get("XDG_STATE_HOME")
    inputs = (home_folders(), state, shared_root(project), project.settings.skill_dirs)
    parsed = {}
    if cached and (stored := cache.load(path)):
        last = _unpack(project, stored["catalogue"])
        if last.scan.version and stored["inputs"] == inputs and unchanged(stored["stamps"]):
            return last
        parsed = {(s.path, stored["stamps"].get(s.path)): s.facts for s in last.scan.found}

    from .survey import catalogue_of, survey  # slow to import

    disk = Disk()
    scan = survey(project, disk, parsed)
    stamps = {at: stamp for at, stamp in disk.stamps.items() if disk.is_settled(at)}
    if len(stamps) == len(disk.stamps):
        scan = scan._replace(version=zlib.crc32(ascii(stamps).encode()))
    fresh = catalogue_of(scan)
    if cached:
        cache.store(path, {"inputs": inputs, "stamps": stamps, "catalogue": _pack(fresh)})
    return fresh


def discover_for_team(project: Project) -> Catalogue:
    """What a clone has once `skills restore` has run."""
    from ..support import git

    catalogue = discover(project)
    shared = [s.path for s in catalogue.scan.found if not (s.place.personal or s.locked)]
    try:
        return for_team(catalogue, git.ignored(project.root, shared))
    except git.GitFailure:
        return for_team(catalogue)


def for_team(catalogue: Catalogue, without: Collection[str] = ()) -> Catalogue:
    """What a clone has: no personal skill or list, and no skill whose `path` is in `without`."""
    from .survey import catalogue_of

    whole, left_out = catalogue.scan, set(without)
    shared = (s for s in whole.found if not (s.place.personal or s.path in left_out))
    return catalogue_of(
        whole._replace(
            places=[place for place in whole.places if not place.personal],
            found=[skill._replace(copy_of="", collection="") for skill in shared],
            patterns=[pattern for pattern in whole.patterns if pattern.file in TEAM_FILES],
        )
    )


def _pack(catalogue: Catalogue) -> dict[str, Any]:
    """As plain values, which load much faster than a pickle. Skills and places are numbered."""
    scan = catalogue.scan
    skills = _numbered([*scan.found, *catalogue.skills, *catalogue.unlisted])
    places = _numbered([*scan.places, *(skill.place for skill in skills)])
    return {
        "places": [tuple(place) for place in places],
        "skills": [
            (
                places[s.place],
                tuple(s.facts),
                tuple(s.origin or ()),
                tuple(s.hidden_by or ()),
                tuple(s.starred_by or ()),
                s[3:-2],
            )
            for s in skills
        ],
        "searched": [places[place] for place in scan.places],
        "found": [skills[skill] for skill in scan.found],
        "listed": [skills[skill] for skill in catalogue.skills],
        "unlisted": [skills[skill] for skill in catalogue.unlisted],
        "pins": [(skills[pin.copy], pin.source) for pin in catalogue.pins],
        "aliases": catalogue.aliases,
        "findings": [tuple(finding) for finding in scan.findings],
        "patterns": [tuple(pattern) for pattern in scan.patterns],
        "version": scan.version,
    }


def _numbered(items: list[Any]) -> dict[Any, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _unpack(project: Project, packed: dict[str, Any]) -> Catalogue:
    places = [Place(*place) for place in packed["places"]]
    skills = [
        Skill._make(
            (
                places[place],
                Facts._make(facts),
                Origin(*origin) if origin else None,
                *rest,
                ListEntry(*hidden) if hidden else None,
                ListEntry(*starred) if starred else None,
            )
        )
        for place, facts, origin, hidden, starred, rest in packed["skills"]
    ]
    scan = Scan(
        project,
        [places[number] for number in packed["searched"]],
        [skills[number] for number in packed["found"]],
        [Finding(*finding) for finding in packed["findings"]],
        [Pattern(*pattern) for pattern in packed["patterns"]],
        packed["version"],
    )
    return Catalogue(
        tuple(skills[number] for number in packed["listed"]),
        tuple(skills[number] for number in packed["unlisted"]),
        packed["aliases"],
        tuple(Pin(skills[number], source) for number, source in packed["pins"]),
        scan,
    )
