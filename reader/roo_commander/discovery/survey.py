"""Make the catalogue afresh: walk the search path, read each SKILL.md, and name the skills."""

from __future__ import annotations

import os
import re

from ..project import Project, shared_root
from ..skill.model import UNWRITTEN, Facts, Place, Skill
from ..support.cache import Stamp
from ..support.errors import BadFile, Finding
from ..support.files import is_inside, read_bytes
from . import lists, old_names
from .catalogue import Catalogue, Pin, Scan
from .copies import mark_copies, source_of_pin
from .disk import Disk
from .locations import search_path
from .names import Names, plain_name
from .own import mark_collections, mark_origins
from .walk import SkillFile, is_support_folder, walks


def survey(project: Project, disk: Disk, parsed: dict[tuple[str, Stamp | None], Facts]) -> Scan:
    """`parsed` has the facts of an earlier run, by each file's path and stamp."""
    findings: list[Finding] = []
    places = search_path(project, disk, findings)
    repository = os.path.realpath(shared_root(project))
    found = []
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
        findings += walk.findings
    found = mark_origins(old_names.oldest_first(found), project, disk)
    patterns = list(lists.read_patterns(project, disk, findings))
    return Scan(project, places, found, list(dict.fromkeys(findings)), patterns)


def _parse(path: str) -> Facts:
    from ..skill.parse import parse  # It imports YAML, which is slow.

    try:
        return parse(read_bytes(path), os.path.basename(os.path.dirname(path)))
    except OSError as error:
        raise BadFile(f"cannot be read: {error.strerror}", "Correct its permissions.") from None


def _skill(place: Place, at: SkillFile, facts: Facts, repository: str) -> Skill:
    folder = at.folder
    if place.kind in ("project", "configured") and not is_inside(at.real_path, repository):
        place = place._replace(personal=True)  # A link leads out, so a clone would not have it.
    name = plain_name(place, folder.parts, facts.title)
    is_template = any(map(is_support_folder, folder.parts)) and re.match(
        UNWRITTEN, facts.description
    )
    sample = folder.sample or bool(is_template)
    return Skill(place, facts, None, name, folder.parts, at.path, at.real_path, folder.real, sample)


def catalogue_of(scan: Scan) -> Catalogue:
    found = mark_collections(mark_copies(scan.found))
    skills = [skill for skill in found if not (skill.facts.pin_of or skill.sample)]
    pinned: dict[str, Skill] = {}
    for skill in found:
        if skill.facts.pin_of:
            pinned.setdefault(skill.real_folder, skill)
    sources = {copy: source_of_pin(copy, skills) for copy in pinned.values()}
    # Without its source, as on a teammate's machine, a pin counts as a skill.
    skills += [copy for copy, source in sources.items() if not source]

    names = Names(scan.places)
    old_names.claim(names, skills, found)
    for skill in (*skills, *(s for s in found if s.sample and not s.facts.pin_of)):
        names.add(skill)

    pins = []
    for copy, source in sources.items():
        skill = names.in_folder((source or copy).real_folder)
        pins.append(Pin(copy, skill.name if source else ""))
        if not source:
            skill = skill._replace(overridden=False)
        if not (copy.place.personal or copy.place.label == "parent"):
            skill = skill._replace(pinned_as=copy.folder_name)
        names.skills[skill.name] = skill

    named = sorted(names.skills.values(), key=lambda skill: (skill.name.lower(), skill.name))
    listed = lists.apply([skill for skill in named if skill.listed], scan.patterns)
    unlisted = [skill for skill in named if not skill.listed]
    aliases = {alias: names.by_folder[folder] for alias, folder in names.aliases.items()}
    return Catalogue(
        tuple(listed), tuple(unlisted), aliases, tuple(pins), scan._replace(found=found)
    )
