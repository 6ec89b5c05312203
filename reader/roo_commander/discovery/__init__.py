"""Find every skill, and give each a unique name.

Start at `discover`. `locations` and `claude_code` give the places to search, and `walk` finds the
skills in each. `marks` tells downloads from the user's own skills, and stars and hides them. Only
the walk is cached, by `disk`: once for each place, whichever project asks. `lookup` finds the skill
that a user means by a name, or says why there is none.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..project import HIDDEN, OUR_FOLDER, STARRED, Project, shared_root
from ..skill import Facts, Place, Skill
from ..support.errors import Finding
from ..support.files import is_inside, repository_of, resolved
from ..support.text import one_line
from . import locations, marks
from .claude_code import TEAM_SETTINGS, ClaudeCode
from .walk import contents_of, is_agent_folder


class Catalogue(NamedTuple):
    project: Project
    skills: tuple[Skill, ...]  # sorted by name
    copies: tuple[Skill, ...]  # repeats of those, which are not listed
    places: list[Place]
    findings: list[Finding]

    @property
    def offered(self) -> list[Skill]:
        return [skill for skill in self.skills if skill.offered]

    @property
    def problems(self) -> list[Finding]:
        """What may explain why a skill is missing from an answer, or garbled in it."""
        found = [f for f in self.findings if f.level != "note" and f.kind != "folder"]
        for skill in self.skills:
            found += skill.encoding_findings()
        return found

    def named(self, name: str) -> Skill | None:
        return next((skill for skill in self.skills if skill.name == name), None)


def discover(project: Project, cached: bool = True) -> Catalogue:
    """All the skills that the project has on this machine."""
    found = _Found(project, for_team=False, cached=cached)
    if project.sources:
        found.claude.switched_off.clear()
        found.add(locations.source_places(project))
    else:
        found.add(locations.project_places(project, found.findings, for_team=False))
        found.add(locations.user_places(project, found.findings))
        found.add(found.claude.plugin_places())
        found.add(locations.library_places())
        found.add([Place("starter", "starter", project.path(f"{project.our_folder}/skills"))])
    return found.catalogue()


def discover_for_team(project: Project) -> Catalogue:
    """What a clone has once `skills restore` has run, which is the same on every machine.

    Raises Failure if git cannot say what it ignores.
    """
    found = _Found(project, for_team=True, cached=True)
    for place in locations.project_places(project, found.findings, for_team=True):
        if is_inside(os.path.realpath(place.folder), found.repository):
            found.add([place])
    settings = project.path(TEAM_SETTINGS)
    paths = [finding.path for finding in found.findings]
    paths += [skill.path for skill in found.skills if not skill.locked]
    if found.claude.switched_off:
        paths.append(settings)
    absent = _absent_from_a_clone(project, paths)
    found.skills = [skill for skill in found.skills if skill.path not in absent]
    found.findings = [finding for finding in found.findings if finding.path not in absent]
    if settings in absent:
        found.claude.switched_off.clear()
    found.add([Place("starter", "starter", project.path(f"{OUR_FOLDER}/skills"))])
    return found.catalogue()


def _absent_from_a_clone(project: Project, paths: list[str]) -> set[str]:
    """Those that git ignores, or that lie behind a link to what it ignores or does not have."""
    from ..support import git  # slow to import

    top = shared_root(project)
    real_top = os.path.realpath(top)
    absent = set()
    to_ask: dict[str, set[str]] = {}
    for path in paths:
        real = resolved(path.replace(top, real_top, 1))
        if not is_inside(real, real_top):
            absent.add(path)
        elif is_inside(path, top):
            to_ask[path] = {_as_git_knows(path, top), _as_git_knows(real, real_top)}
    if to_ask and repository_of(top) == top:
        ignored = git.ignored(top, set().union(*to_ask.values()))
        absent.update(path for path, names in to_ask.items() if names & ignored)
    return absent


def _as_git_knows(path: str, top: str) -> str:
    """The path from `top`, as far as its first link or submodule. Git knows nothing beyond."""
    name = "."
    for part in os.path.relpath(path, top).split(os.sep):
        name += f"/{part}"
        if os.path.islink(f"{top}/{name}") or os.path.exists(f"{top}/{name}/.git"):
            break
    return name


class _Found:
    """What the places searched so far hold."""

    def __init__(self, project: Project, for_team: bool, cached: bool) -> None:
        self.project, self.for_team, self.cached = project, for_team, cached
        self.repository = os.path.realpath(shared_root(project))
        self.places: list[Place] = []
        self.skills: list[Skill] = []
        self.findings: list[Finding] = []
        self.claude = ClaudeCode(project, self.findings, for_team)
        self.downloads = marks.Downloads(project, for_team)

    def add(self, places: Iterable[Place]) -> None:
        for place in places:
            self.places.append(place)
            if os.path.lexists(place.folder):
                self._add_contents(place)

    def _add_contents(self, place: Place) -> None:
        rows, findings, plugin_folders = contents_of(place, self.cached)
        self.findings += map(Finding._make, findings)
        prefix = f"{place.label}:" if place.plugin else ""
        skills = []
        for facts, name, about, folder_above in rows:
            skill = Skill(place, Facts._make(facts), prefix + name, *about)
            skills.append(self.downloads.mark(skill, folder_above))

        for plugin in self.claude.plugins_among(place, plugin_folders):
            # The plugin says which skills it has, but one at its top is an ordinary skill.
            is_enabled = self.claude.is_enabled(plugin)
            inside = plugin.root + os.sep
            at_top = [skill for skill in skills if is_enabled and skill.folder == plugin.root]
            skills = [skill for skill in skills if not skill.path.startswith(inside)] + at_top
            if is_enabled:
                inner = self.claude.places_of(plugin, place)
                self.add(one for one in inner if not (at_top and one.folder == plugin.root))

        if place.in_project:
            for number, skill in enumerate(skills):
                if not is_inside(skill.real_path, self.repository):  # A link leads out.
                    skills[number] = skill._replace(place=place._replace(personal=True))
        self.skills += skills

    def catalogue(self) -> Catalogue:
        originals, copies = _apart_from_copies(sorted(self.skills, key=_rank))
        skills = marks.mark_crowds(_uniquely_named(originals))
        starred = marks.read_lists(self.project, STARRED, self.for_team)
        hidden = marks.read_lists(self.project, HIDDEN, self.for_team)
        skills = marks.mark_listed(skills, starred, hidden, self.claude.switched_off)
        skills.sort(key=lambda skill: skill.name.lower())

        findings = list(dict.fromkeys(self.findings))
        return Catalogue(self.project, tuple(skills), tuple(copies), self.places, findings)


def _rank(skill: Skill) -> tuple[bool, ...]:
    """Lowest wins: the project's over a personal one, and then an own one over a download."""
    kind, is_personal = skill.place.kind, skill.place.personal
    is_projects = kind == "project" or not is_personal
    return skill.facts.is_pin, kind == "starter", not is_projects, bool(skill.downloaded)


def _apart_from_copies(skills: list[Skill]) -> tuple[list[Skill], list[Skill]]:
    """The first of each skill, and its copies: links to it, and those made for other agents.

    A project's skill and the same one in the home folder are not copies: one shadows the other.
    """
    names = Counter([skill.name for skill in skills])
    files = Counter([skill.real_path for skill in skills])
    first: dict[object, Skill] = {}
    originals, copies = [], []
    for skill in skills:
        original = skill
        if names[skill.name] > 1 or files[skill.real_path] > 1:
            keys = [(key, skill.modes) for key in _shared_with_copies(skill)]
            original = next((first[key] for key in keys if key in first), skill)
            first.update(dict.fromkeys(keys, original))
        if original is skill:
            originals.append(skill)
        else:
            copies.append(skill._replace(copy_of=original.path))
    return originals, copies


def _shared_with_copies(skill: Skill) -> list[object]:
    """Two skills are copies if they have one of these in common."""
    place = skill.place
    keys: list[object] = [skill.real_folder, (skill.real_path, place.group)]
    keys.append((skill.name, skill.facts.gist, place.kind))
    for depth, part in enumerate(skill.parts):
        if is_agent_folder(part):  # REPO/.claude/skills/x and REPO/.cursor/skills/x
            keys.append((skill.name, skill.description, place.folder, skill.parts[:depth]))
    return keys


def _uniquely_named(skills: list[Skill]) -> list[Skill]:
    """The first skill keeps its name. A later one of that name gets one such as home:deploy."""
    named: dict[str, Skill] = {}
    later = []
    for skill in skills:
        if named.setdefault(skill.name, skill) is not skill:
            later.append(skill)
    numbers: Counter[str] = Counter()
    for skill in later:
        winner = named[skill.name]
        label = "/".join(skill.parts[:-1]) if skill.place == winner.place else ""
        name = qualified = one_line(f"{label or skill.place.label}:{skill.name.split(':')[-1]}")
        while name in named:
            numbers[qualified] += 1
            name = f"{qualified}:{numbers[qualified] + 1}"
        shadowed_by = winner.name if _shadows(winner, skill) else ""
        named[name] = skill._replace(name=name, shadowed_by=shadowed_by)
    return list(named.values())


def _shadows(winner: Skill, other: Skill) -> bool:
    """If not, both are offered: api/testing and web/testing, or skills for different modes."""
    if _rank(winner) == _rank(other):
        return winner.place.group != other.place.group and winner.modes == other.modes
    return other.facts.is_pin or winner.modes in ((), other.modes)
