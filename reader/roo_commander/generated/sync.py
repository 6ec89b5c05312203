"""Work out which generated files are out of date, and rewrite them."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..discovery.catalogue import Catalogue, discover, for_team
from ..project import INDEX, LEGACY_COPY, ZIPAPP, Project
from ..support.errors import Finding
from ..support.files import read_text, write_atomic
from ..support.text import encode, size
from . import legacy_rules, pins, skills_index


class Change(NamedTuple):
    path: str
    text: str  # none to remove the file


class Plan(NamedTuple):
    changes: list[Change]
    findings: list[Finding]
    skills: int  # in the index
    size: int  # of the index, in bytes


def plan(project: Project, catalogue: Catalogue, output: str | None = None) -> Plan:
    """With `output`, the plan is for the index alone, at that path."""
    findings: list[Finding] = []
    indexed = (catalogue if project.settings.personal_skills else for_team(catalogue)).offered
    index = skills_index.render(indexed, f"{project.settings.python} {ZIPAPP}")
    texts = {output or project.path(INDEX): index}
    if not output:
        texts.update(pins.refreshed(project, catalogue, findings))
        texts[project.path(LEGACY_COPY)] = legacy_rules.render(project, findings)
    changes = [Change(path, text) for path, text in texts.items() if text != read_text(path)]
    return Plan(changes, findings, len(indexed), size(index))


def apply(changes: list[Change]) -> None:
    for path, text in changes:
        if text:
            write_atomic(path, encode(text))
        else:
            os.remove(path)


def sync(project: Project) -> Plan:
    """Bring every generated file up to date."""
    planned = plan(project, discover(project))
    apply(planned.changes)
    return planned
