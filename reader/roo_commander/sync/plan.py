"""Work out which generated files are out of date, and rewrite them."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import NamedTuple

from ..discovery.catalogue import Catalogue, discover, for_team
from ..project import (
    CATALOGUE,
    COMMANDS,
    HIDDEN_LOCAL,
    INDEX,
    LEGACY_COPY,
    STARRED_LOCAL,
    Project,
)
from ..roo.prompt import spellings
from ..skill.model import Skill
from ..support.errors import Failure, Finding
from ..support.files import read_text
from ..support.mutex import alone_with
from ..support.text import count, one_line
from . import attachments, catalogue_file, index, legacy_rules, links, pins, privacy
from .changes import Change, seal, to_text

# Roo reads every command file at each keystroke in its `/` menu, so more would slow it down.
MAX_ATTACHED = 300
PRIVATE = ("catalogue", "attachment", "link")  # the kinds of file that are never committed


class Plan(NamedTuple):
    changes: list[Change]
    findings: list[Finding]
    skills_index: index.SkillsIndex
    attached: dict[str, Skill]  # by their spelling in /skill.NAME
    linked: dict[str, Skill]

    def summary(self, project: Project) -> str:
        star = "skills star -g NAME" if project.user_wide else "skills star NAME"
        _, described, named, left_out = self.skills_index
        return (
            f"The index describes {count(len(described), 'skill')}, names {len(named):,} more and "
            f"leaves out {len(left_out):,}. To put one first: roo-commander {star}"
        )


def sync(project: Project, catalogue: Catalogue | None = None, unasked: bool = False) -> Plan:
    """Bring the generated files up to date, and give the changes that were needed.

    If `unasked`, no file that git would commit is changed, and the plan has the changes left to do.
    """
    with alone_with(project.path(project.our_folder)):
        return _sync(project, catalogue or discover(project), unasked)


def _sync(project: Project, catalogue: Catalogue, unasked: bool) -> Plan:
    privacy.exclude(private_paths(project, with_index=project.settings.personal_skills))
    planned = plan(project, catalogue)
    left = []
    if unasked:
        shared = privacy.not_ignored(c.path for c in planned.changes if c.kind != "modes")
        left = [c for c in planned.changes if c.path in shared or c.kind in ("pin", "legacy")]
    left_paths = {change.path for change in left}
    for change in planned.changes:
        if change.path not in left_paths:
            change.make()
    if not project.settings.personal_skills:  # Only now does the index name no personal skill.
        privacy.exclude([project.path(INDEX)], wanted=False)
    links.record_checksums(project, planned.linked.values())
    return planned._replace(changes=left) if unasked else planned


def plan(project: Project, catalogue: Catalogue, output: str | None = None) -> Plan:
    """Work out the changes, and make none. With `output`, plan only the index, at that path."""
    findings: list[Finding] = []
    indexed = _indexed(project, catalogue, "" if output else project.path(INDEX), findings)
    linked = linked_skills(project, catalogue, indexed) if project.installed else {}
    spelt = spellings(skill.name for skill in indexed) if project.installed else {}
    spelt.update({s.name: name for name, s in linked.items() if project.settings.personal_skills})
    written = index.render(project, indexed, spelt)
    if output:
        return Plan(to_text("index", output, seal(written.text)), findings, written, {}, {})

    changes, attached = [], {}
    if project.installed:
        eligible = catalogue.offered if project.settings.personal_skills else indexed
        attached = _attached(project, linked, eligible, written)
        changes = _private_changes(project, catalogue, linked, attached, findings)
    if project.is_user_install:
        from . import modes_files  # It needs YAML, which is slow to import.

        changes += modes_files.changes(project, written.text, findings)
    else:
        changes += to_text("index", project.path(INDEX), seal(written.text))
        for path, text in pins.refreshed(project, catalogue, findings).items():
            changes += to_text("pin", path, text)
        legacy = legacy_rules.render(project, findings)
        changes += to_text("legacy", project.path(LEGACY_COPY), legacy)
    return Plan(changes, findings, written, attached, linked)


def stale(project: Project, changes: list[Change]) -> list[Change]:
    """The changes that make the install out of date. A missing file that git ignores does not."""
    if not project.settings.personal_skills:  # A team's check must ignore personal skills.
        changes = [change for change in changes if change.kind not in ("catalogue", "link")]
    never_made: set[str] = set()
    with suppress(Failure):
        never_made = privacy.ignored(c.path for c in changes if not os.path.lexists(c.path))
    return [change for change in changes if change.path not in never_made]


def private_paths(project: Project, with_index: bool) -> list[str]:
    """The paths that may hold personal text, and that git must therefore ignore."""
    names = [INDEX] if with_index and not project.is_user_install else []
    if project.installed:
        names += [f"{COMMANDS}/{attachments.PREFIX}*.md", f"{project.our_folder}/{CATALOGUE}"]
        names += [links.folder(project)]
    paths = [project.path(name) for name in names]
    paths += filter(os.path.exists, map(project.path, (HIDDEN_LOCAL, STARRED_LOCAL)))
    return [os.path.realpath(path) if os.path.isfile(path) else path for path in paths]


def _indexed(
    project: Project, catalogue: Catalogue, path: str, findings: list[Finding]
) -> list[Skill]:
    """The skills that an index at `path` may name."""
    if not project.settings.personal_skills:
        return _team_skills(project, catalogue)
    if not path or project.is_user_install or not project.installed:
        return catalogue.offered
    real = os.path.realpath(path)
    if not (reason := privacy.not_ignored([real]).get(real)):
        return catalogue.offered
    fix = (
        f"Run `git rm --cached {INDEX}` and commit."
        " For one index that a team shares, answer roo_personal_skills=false."
    )
    # The first release's index was committed. It keeps the personal skills that it has.
    there = _names_in(read_text(path))
    team = {skill.path for skill in _team_skills(project, catalogue)}
    allowed = [skill for skill in catalogue.offered if skill.path in team or skill.name in there]
    cause = f"no personal skill is added to it, and it is not kept fresh: {one_line(reason)}"
    level = "warning" if len(allowed) < len(catalogue.offered) else "note"
    findings.append(Finding(level, "tracked", path, cause, fix))
    return allowed


def _names_in(index_text: str) -> set[str]:
    """The skills that an index names: at the start of an item, or in a line of bare names."""
    lists = re.findall(r"^[^-#<\n][^`\n]*(?<!\.)$", index_text, re.M)
    name = r"""('.+?'|".+?"|[^\s,]+?)"""  # One that holds a space is in quotes.
    items = re.findall(rf"^- {name}:? ", index_text, re.M)
    listed = re.findall(rf"{name}(?![^\s,])", "\n".join(lists))
    return {found.strip("'\"") for found in (*items, *listed)}


def _team_skills(project: Project, catalogue: Catalogue) -> list[Skill]:
    """Those that a clone has too, or gets from the lock: none that git ignores."""
    shared = [s for s in catalogue.scan.found if s.place.in_project and not s.locked]
    ignored: set[str] = set()
    with suppress(Failure):
        ignored = privacy.ignored(path for s in shared for path in (s.folder, s.path))
    without = {s.path for s in shared if s.folder in ignored or s.path in ignored}
    return for_team(catalogue, without=without).offered


def linked_skills(project: Project, catalogue: Catalogue, indexed: list[Skill]) -> dict[str, Skill]:
    """The skills that get a link, by its name."""
    skills = catalogue.linkable
    spelt = spellings(skills)
    if not project.settings.personal_skills:  # A team's names are spelt the same for everyone.
        team = spellings(skill.name for skill in indexed)
        taken = {spelling.lower() for spelling in team.values()}
        spelt = {name: s for name, s in spelt.items() if s.lower() not in taken} | team
    return {spelt[name]: skill for name, skill in skills.items() if spelt.get(name, ".")[0] != "."}


def _attached(
    project: Project, linked: dict[str, Skill], eligible: list[Skill], written: index.SkillsIndex
) -> dict[str, Skill]:
    everything = project.settings.attach_all or len(eligible) <= MAX_ATTACHED
    named = {*written.described, *written.named}
    paths = {skill.path for skill in eligible if everything or skill.own or skill.name in named}
    return {
        name: skill
        for name, skill in linked.items()
        if project.settings.attach and skill.offered and (skill.path in paths or skill.starred_by)
    }


def _private_changes(
    project: Project,
    catalogue: Catalogue,
    linked: dict[str, Skill],
    attached: dict[str, Skill],
    findings: list[Finding],
) -> list[Change]:
    """The changes to links, attachments and the catalogue, less those that git would commit."""
    known = links.known_checksums(project, catalogue.skills)
    path = os.path.realpath(project.path(f"{project.our_folder}/{CATALOGUE}"))
    changes = [
        *links.changes(project, linked, known, findings),
        *attachments.changes(project, attached, known, findings),
        *to_text("catalogue", path, catalogue_file.render(project, linked)),
    ]
    shared = privacy.not_ignored(change.path for change in changes if not change.removes)
    if not (project.user_wide or privacy.is_safe_from_git_init(project, CATALOGUE)):
        # An earlier release made this install, and its rules have no use for these files yet.
        changes = [change for change in changes if change.kind == "attachment"]
    for path, reason in list(shared.items())[:3]:
        cause = f"not written, since it may hold personal text: {one_line(reason)}"
        fix = "If git tracks it, run `git rm --cached` on it. Then run `sync-index`."
        findings.append(Finding("warning", "tracked", path, cause, fix))
    return [change for change in changes if change.path not in shared]
