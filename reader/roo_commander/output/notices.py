"""The line of warning that may go with an answer."""

from __future__ import annotations

from ..discovery.catalogue import Catalogue
from ..project import Project
from ..support.errors import Finding
from ..support.text import clip, one_line, size
from .spelling import command

DUE_BYTES = 120


def troubles(catalogue: Catalogue) -> list[Finding]:
    """What may explain why a skill is missing from an answer, or garbled in it."""
    found = [f for f in catalogue.findings if f.level != "note" and f.kind != "folder"]
    garbled = (skill for skill in catalogue.skills if skill.facts.stray_line)
    return found + [finding for skill in garbled for finding in skill.encoding_findings()]


def sync_is_due(project: Project) -> str:
    lead = "The index or a pin is out of date."
    line = f"{lead} Run: {command(project, 'sync-index')}"
    return line if size(line) < DUE_BYTES else f"{lead} Run this program with sync-index."


def warning(project: Project, findings: list[Finding]) -> str:
    if not findings:
        return ""
    first = findings[0]
    start = "Skipped" if first.kind == "skipped" else "Warning:"
    more = f" (and {len(findings) - 1:,} more)" if findings[1:] else ""
    return f"{start} {clip(one_line(str(first)), 260)}{more}. See: {command(project, 'doctor')}"
