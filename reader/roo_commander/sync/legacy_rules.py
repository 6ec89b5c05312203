"""Any file in `.roo/rules/` turns `.roorules` or `.clinerules` off, so we keep a copy there."""

from __future__ import annotations

import os

from ..project import INDEX, LEGACY_COPY, LEGACY_RULES, RULES, SHARED_RULES, Project
from ..roo.prompt import rule_files
from ..support.errors import Finding
from ..support.files import read_text
from .changes import is_ours, seal


def render(project: Project, findings: list[Finding]) -> str:
    """The text that the copy should have; none if there should be no copy."""
    path = project.path(LEGACY_COPY)
    current = read_text(path)
    source = next((name for name in LEGACY_RULES if read_text(project.path(name)).strip()), "")
    if current and not is_ours(path):
        if source:
            fix = f"Move your changes to {source}, delete this file and run sync-index."
            findings.append(Finding("warning", "index", path, "edited, so not refreshed", fix))
        return current
    if not source or (not current and _was_off(project)):
        return ""
    text = read_text(project.path(source)).rstrip("\n")
    return seal(f"<!-- A copy of {source}: edit that file, then run sync-index. -->\n{text}\n")


def _was_off(project: Project) -> bool:
    """Whether rules of the user's own, in the project or the home folder, had turned it off."""
    ours = {project.path(name) for name in (INDEX, *SHARED_RULES)}
    everywhere = os.path.join(os.path.expanduser("~"), ".roo", "rules")
    return bool({*rule_files(project.path(RULES)), *rule_files(everywhere)} - ours)
