"""Work out which generated files are out of date, and rewrite them."""

from __future__ import annotations

from typing import NamedTuple

from ..discovery.catalogue import Catalogue, discover, for_team
from ..project import INDEX, LEGACY_COPY, Project, open_user_install
from ..roo.prompt import spellings
from ..support.errors import Finding
from ..support.files import read_text
from ..support.text import size
from . import attachments, legacy_rules, pins, skills_index
from .changes import Change, apply


class Plan(NamedTuple):
    changes: list[Change]
    findings: list[Finding]
    skills: int  # in the index
    size: int  # of the index, in bytes


def plan(project: Project, catalogue: Catalogue, output: str | None = None) -> Plan:
    """With `output`, the plan is for the index alone, at that path."""
    indexed = (catalogue if project.settings.personal_skills else for_team(catalogue)).offered
    attach = project.installed and project.settings.attach
    attached_as = spellings(skill.name for skill in indexed) if attach else {}
    index = skills_index.render(indexed, project.settings, attached_as)

    findings: list[Finding] = []
    files = [Change("index", output or project.path(INDEX), index)]
    if not output:
        files += [
            Change("pin", *pin) for pin in pins.refreshed(project, catalogue, findings).items()
        ]
        legacy = legacy_rules.render(project, findings)
        files.append(Change("legacy", project.path(LEGACY_COPY), legacy))
    changes = [file for file in files if file.content != read_text(file.path)]
    if project.installed and not output:
        # A team's index cannot heed this machine's list of hidden skills, but attachments do.
        hidden = {skill.path for skill in catalogue.skills if skill.hidden_by}
        wanted = {attached_as[s.name]: s for s in indexed if attach and s.path not in hidden}
        changes[:0] = attachments.changes(project, wanted, findings)
    return Plan(changes, findings, len(indexed), size(index))


def sync_installs(project: Project) -> bool:
    """Sync the project's install, and the one for all projects. Says whether there is either."""
    installs = [found for found in (project, open_user_install()) if found and found.installed]
    for install in installs:
        sync(install)
    return bool(installs)


def sync(project: Project) -> Plan:
    """Bring every generated file up to date."""
    planned = plan(project, discover(project))
    apply(planned.changes)
    return planned
