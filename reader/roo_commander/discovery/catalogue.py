"""Every skill on the search path, each under a name of its own."""

from __future__ import annotations

from typing import NamedTuple

from ..project import HIDDEN, Project
from ..skills.model import Place, Skill
from ..support.errors import Finding
from ..support.text import one_line
from .hidden import hide
from .pin_sources import source_of
from .scan import Progress, Scan, scan


class Pin(NamedTuple):
    copy: Skill
    source: str  # the name of the skill that it is a copy of, if that is on this machine


class Catalogue(NamedTuple):
    skills: tuple[Skill, ...]  # by name
    aliases: dict[str, str]  # more names that `read` takes, and the skill's own
    pins: tuple[Pin, ...]
    scan: Scan

    @property
    def places(self) -> list[Place]:
        return self.scan.places

    @property
    def findings(self) -> list[Finding]:
        return self.scan.findings

    @property
    def offered(self) -> list[Skill]:
        return [skill for skill in self.skills if skill.offered]

    def named(self, name: str) -> Skill | None:
        name = self.aliases.get(name, name)
        return next((skill for skill in self.skills if skill.name == name), None)


def discover(project: Project, progress: Progress | None = None, cached: bool = True) -> Catalogue:
    return _catalogue(scan(project, progress, cached))


def for_team(catalogue: Catalogue) -> Catalogue:
    """The catalogue that every clone has: no personal skills, and no local list of hidden ones."""
    whole = catalogue.scan
    return _catalogue(
        whole._replace(
            places=[place for place in whole.places if not place.personal],
            found=[skill for skill in whole.found if not skill.place.personal],
            patterns=[pattern for pattern in whole.patterns if pattern.file == HIDDEN],
        )
    )


def _catalogue(found: Scan) -> Catalogue:
    named: dict[str, Skill] = {}
    aliases: dict[str, str] = {}
    by_folder: dict[str, str] = {}  # Two ways to one folder are one skill.
    copies: dict[str, Skill] = {}
    for skill in found.found:
        if skill.facts.pin_of:
            copies.setdefault(skill.real_folder, skill)
        elif skill.real_folder not in by_folder:
            skill = _with_free_name(skill, named, aliases)
            named[skill.name] = skill
            by_folder[skill.real_folder] = skill.name
        elif skill.name not in named:
            aliases.setdefault(skill.name, by_folder[skill.real_folder])

    live = list(named.values())
    pins = []
    for copy in copies.values():
        source = source_of(copy, live)
        pins.append(Pin(copy, source.name if source else ""))
        # Without its source, as on a teammate's machine, the pin is all there is.
        skill = source or _with_free_name(copy, named, aliases)._replace(overridden=False)
        if not source or not copy.place.personal:
            named[skill.name] = skill._replace(
                pinned_as="" if copy.place.personal else copy.folder_name
            )

    skills = sorted(named.values(), key=lambda skill: (skill.name.lower(), skill.name))
    if found.patterns:
        skills = [hide(skill, found.patterns) for skill in skills]
    return Catalogue(tuple(skills), aliases, tuple(pins), found)


def _with_free_name(skill: Skill, named: dict[str, Skill], aliases: dict[str, str]) -> Skill:
    winner = named.get(aliases.get(skill.name, skill.name))
    if not winner:
        return skill
    # Namesakes within one place, such as api/testing and web/testing, are both wanted.
    same_place = winner.place == skill.place
    label = "/".join(skill.parts[:-1]) if same_place and skill.parts[:-1] else skill.place.label
    name = base = f"{one_line(label)}:{skill.folder_name}"
    number = 1
    while name in named or name in aliases:
        number += 1
        name = f"{base}:{number}"
    return skill._replace(name=name, shadowed_by=winner.name, overridden=not same_place)
