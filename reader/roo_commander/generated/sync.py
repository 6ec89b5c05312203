"""Bring the generated files up to date: pins, the copy of legacy rules, and the index."""

from __future__ import annotations

import os

from ..discovery.catalogue import Catalogue
from ..output.listing import troubles
from ..project import INDEX, LEGACY_COPY, RULES, SHARED_RULES, Project, rule_files
from ..support.errors import Finding
from ..support.files import is_sealed, read_text, seal, write_atomic
from ..support.text import clip, count, encode, one_line, size
from . import pins
from . import skills_index as index


class Report:
    def __init__(self, root: str) -> None:
        self.root = root
        self.changed: list[str] = []
        self.findings: list[Finding] = []
        self.summary = ""

    def names(self) -> str:
        shown = (path.removeprefix(self.root + os.sep) for path in self.changed)
        return clip(one_line(", ".join(shown)), 1000)

    def text(self) -> str:
        done = f"Updated {self.names()}." if self.changed else "Up to date."
        return f"{done} {self.summary}\n"


def sync(project: Project, output: str | None = None, write: bool = True) -> Report:
    """With `output`, only the index is written, and there."""
    report = Report(project.root)

    def put(path: str, text: str) -> None:
        if text != read_text(path):
            report.changed.append(path)
            if write and text:
                write_atomic(path, encode(text))
            elif write:
                os.remove(path)

    catalogue = None
    if not output:
        catalogue = Catalogue(project)
        for path, text in pins.refreshed(catalogue, report.findings).items():
            put(path, text)
        put(project.path(LEGACY_COPY), _legacy_copy(project, report.findings))
    if not catalogue or report.changed or not project.personal_skills:
        catalogue = Catalogue(project, personal=project.personal_skills)
    text = index.render(catalogue.skills, project.reader)
    put(os.path.abspath(output) if output else project.path(INDEX), text)
    report.findings[:0] = troubles(catalogue)
    offered = sum(skill.offered for skill in catalogue.skills)
    report.summary = f"The index has {count(offered, 'skill')} in {count(size(text), 'byte')}."
    return report


def _legacy_source(project: Project) -> str:
    """The file that Roo would read if `.roo/rules/` were empty."""
    names = (".roorules", ".clinerules")
    return next((name for name in names if read_text(project.path(name)).strip()), "")


def _legacy_copy(project: Project, findings: list[Finding]) -> str:
    """Any file in `.roo/rules/` turns the legacy file off, so a copy there stands in for it."""
    path = project.path(LEGACY_COPY)
    current = read_text(path)
    source = _legacy_source(project)
    if current and not is_sealed(current):
        if source:
            fix = f"Move your changes to {source}, delete this file and run sync-index."
            findings.append(Finding("warning", "index", path, "edited, so not refreshed", fix))
        return current
    ours = {project.path(name) for name in (INDEX, *SHARED_RULES)}
    already_off = not current and set(rule_files(project.path(RULES))) - ours
    if not source or already_off:
        return ""
    text = read_text(project.path(source)).rstrip("\n")
    return seal(f"<!-- A copy of {source}: edit that file, then run sync-index. -->\n{text}\n")
