"""Every skill on the search path, each under a name of its own."""

from __future__ import annotations

import os

from ..project import Project
from ..skills.model import Skill
from ..support.errors import BadFile, Failure, Finding
from ..support.text import clip, one_line, quote
from .locations import search_path
from .walk import Spot, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Progress = Callable[[str], None]


class Catalogue:
    def __init__(
        self, project: Project, personal: bool = True, progress: Progress | None = None
    ) -> None:
        self.project = project
        self.progress = progress
        self.findings: list[Finding] = []
        self.skills: list[Skill] = []
        self.pins: list[Skill] = []
        self.by_name: dict[str, Skill] = {}
        everywhere = search_path(project, self.findings)
        self.places = [place for place in everywhere if personal or not place.personal]

        seen: dict[str, Skill | None] = {}
        for place in self.places:
            for spot in walk(place, self.findings):
                if spot.real not in seen:
                    if progress and len(seen) % 200 == 199:
                        progress(f"Reading skills: {len(seen) + 1:,}")
                    skill = seen[spot.real] = _load(project, spot, self.findings)
                    if skill and skill.pin_of:
                        self.pins.append(skill)
                    elif skill:
                        self._add(skill)
                elif (skill := seen[spot.real]) and not skill.pin_of:
                    self.by_name.setdefault(spot.name, skill)
        for pin in self.pins:
            source = self.source_of(pin)
            if not source:  # as on a teammate's machine: the pin is all there is
                self._add(source := pin)
            if not pin.spot.place.personal:
                source.pinned_as = pin.spot.folder_name
        self.skills.sort(key=lambda skill: (skill.name.lower(), skill.name))
        project.memo.save(forget_unused=personal)

    def _add(self, skill: Skill) -> None:
        skill.shadowed_by = self.by_name.get(skill.name)
        if skill.shadowed_by:
            spot = skill.spot
            sibling = skill.shadowed_by.spot.place is spot.place and spot.parts[:-1]
            label = one_line("/".join(spot.parts[:-1]) if sibling else spot.place.label)
            skill.name = base = f"{label}:{spot.folder_name}"
            number = 1
            while skill.name in self.by_name:
                number += 1
                skill.name = f"{base}:{number}"
        self.by_name[skill.name] = skill
        self.skills.append(skill)

    def source_of(self, pin: Skill) -> Skill | None:
        source = self.by_name.get(pin.pin_of)
        return source if source and not source.pin_of else None

    def get(self, name: str) -> Skill:
        """By its name, else by its folder or frontmatter name in any letter case."""
        if name in self.by_name:
            return self.by_name[name]
        wanted = _loose(name)
        tests: list[Callable[[Skill], tuple[str, ...]]] = [
            lambda skill: (skill.name,),
            lambda skill: (skill.spot.folder_name, skill.title, skill.pinned_as),
        ]
        for names in tests:
            found = [s for s in self.skills if wanted and wanted in map(_loose, names(s))]
            found = [s for s in found if s.shadowed_by not in found]
            if len(found) == 1:
                return found[0]
            if found:
                raise Failure(f"{_shown(name)} fits several skills. Use one of: {_names(found)}")
        raise Failure(self._not_found(name))

    def _not_found(self, name: str) -> str:
        from difflib import get_close_matches

        wanted = _loose(name)[:200]
        for finding in self.findings:
            path = finding.path
            folder = os.path.dirname(path) if path.lower().endswith("skill.md") else path
            if finding.kind == "skipped" and wanted == _loose(os.path.basename(folder)):
                return f"Skill skipped: {one_line(str(finding))}.\n{finding.fix}"
        known = {_loose(s.spot.folder_name): s for s in self.skills if s.offered}
        near = get_close_matches(wanted, known, n=3, cutoff=0.75)
        near += [other for other in known if f"-{wanted}-" in f"-{other}-" and other not in near]
        if near:
            return f"No skill is named {_shown(name)}. Nearest: {_names([known[n] for n in near])}"
        return (
            f"The skill {_shown(name)} does not exist, and no name is near it. Do not retry it.\n"
            f"Search by topic instead: {self.project.command('search', 'WORDS')}"
        )


def find(project: Project, name: str) -> Skill:
    """One skill. The usual case, a folder name, stops at the first that has it."""
    for place in search_path(project, []):
        for spot in walk(place, [], first=name):
            if spot.name == name and (skill := _load(project, spot, [])) and not skill.pin_of:
                project.memo.save()
                return skill
    return Catalogue(project).get(name)


def _load(project: Project, spot: Spot, findings: list[Finding]) -> Skill | None:
    try:
        facts = project.memo.get(spot.path, _parse, spot.status)
    except OSError as error:
        facts = {"skipped": (f"cannot be read: {error.strerror}", "Correct its permissions.", 1)}
    if "skipped" in facts:
        findings.append(BadFile(*facts["skipped"]).finding("skipped", spot.path))
        return None
    return Skill(spot, facts)


def _parse(path: str) -> dict[str, Any]:
    from ..skills.parse import parse_file

    return parse_file(path)


def _loose(name: str) -> str:
    return "-".join(name.casefold().replace("_", " ").split()).strip("/")


def _shown(name: str) -> str:
    return quote(clip(one_line(name), 100))


def _names(skills: list[Skill]) -> str:
    return ", ".join(quote(skill.name) for skill in skills[:5])
