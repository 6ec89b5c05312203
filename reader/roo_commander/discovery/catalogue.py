"""Every skill on the search path, each under a name of its own."""

from __future__ import annotations

from typing import NamedTuple

from ..project import Project
from ..skill.model import Place, Skill, composed
from ..support.errors import Finding
from .lists import TEAM_FILES, apply
from .names import Names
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
    unlisted: tuple[Skill, ...] = ()  # copies and samples, which can still be read
    as_first_named: tuple[Skill, ...] = ()  # those that the first release found, under its names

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
        return next((s for s in (*self.skills, *self.unlisted) if s.name == name), None)


def discover(project: Project, progress: Progress | None = None, cached: bool = True) -> Catalogue:
    return _catalogue(scan(project, progress, cached))


def for_team(catalogue: Catalogue) -> Catalogue:
    """The catalogue that every clone has: no personal skills, and no local list of hidden ones."""
    whole = catalogue.scan
    return _catalogue(
        whole._replace(
            places=[place for place in whole.places if not place.personal],
            found=[skill for skill in whole.found if not skill.place.personal],
            patterns=[pattern for pattern in whole.patterns if pattern.file in TEAM_FILES],
        )
    )


def _catalogue(found: Scan) -> Catalogue:
    names = Names(found.places)
    late, samples = [], []
    pinned: dict[str, Skill] = {}
    for skill in found.found:
        if skill.facts.pin_of:
            pinned.setdefault(skill.real_folder, skill)
        elif skill.sample:
            samples.append(skill)
        elif skill.name == skill.first_name:
            names.add(skill)
        elif skill.first_name:
            names.add_to_rename(skill)
        else:
            late.append(skill)

    sources = _sources(list(pinned.values()), [*names.skills.values(), *late]) if pinned else {}
    # Without its source, as on a teammate's machine, the pin is all there is.
    alone = [copy for copy, source in sources.items() if not source]
    for copy in alone:
        if copy.first_name:
            names.add(copy)
    as_first_named = tuple(names.skills.values())
    names.rename()
    for skill in (*late, *alone, *samples):
        names.add(skill)

    pins = []
    for copy, source in sources.items():
        skill = names.in_folder((source or copy).real_folder)
        pins.append(Pin(copy, skill.name if source else ""))
        if not source:
            names.skills[skill.name] = skill = skill._replace(overridden=False)
        if not (copy.place.personal or copy.place.late):
            names.skills[skill.name] = skill._replace(pinned_as=copy.folder_name)

    everything = names.in_order()
    unlisted = [skill for skill in everything if not skill.listed]
    skills = [skill for skill in everything if skill.listed]
    skills = apply(skills, found.patterns)
    return Catalogue(
        tuple(skills), names.final_aliases(), tuple(pins), found, tuple(unlisted), as_first_named
    )


def _sources(pins: list[Skill], skills: list[Skill]) -> dict[Skill, Skill | None]:
    """Asked before any skill is renamed, since an old pin has the old name."""
    full_names = {pin.facts.pin_of for pin in pins}
    # One quick pass leaves `source_of` only the skills with a pinned name or folder name.
    endings = {name.rpartition(":")[2] for name in full_names}
    endings |= {pin.facts.pin_identity.rpartition("/")[2] for pin in pins}
    near = [
        skill
        for skill in skills
        if (not skill.copy_of or skill.name in full_names)
        and (
            not skill.parts
            or composed(skill.parts[-1]) in endings
            or skill.name.rpartition(":")[2] in endings
        )
    ]
    return {pin: source_of(pin, near) for pin in pins}
