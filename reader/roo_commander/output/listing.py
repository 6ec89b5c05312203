"""What `list` shows, and the one line of warning that may go with any answer."""

from __future__ import annotations

from ..discovery.catalogue import Catalogue
from ..project import Project
from ..skills.model import Skill
from ..support.errors import Finding
from ..support.text import clip, count, one_line, quote


def by_category(skills: list[Skill]) -> dict[str, list[Skill]]:
    """In order of name, with "Other" last. Categories that differ only in case are one."""
    spelling: dict[str, str] = {}
    groups: dict[str, list[Skill]] = {}
    for skill in skills:
        shelf = skill.shelf
        groups.setdefault(spelling.setdefault(shelf.lower(), shelf), []).append(skill)
    return dict(sorted(groups.items(), key=lambda group: (group[0] == "Other", group[0].lower())))


def label(skill: Skill) -> str:
    """The name as `read` takes it, with its marks."""
    name = quote(skill.name)
    if skill.pinned_as:
        same = skill.pinned_as == skill.name
        name += " (pinned)" if same else f" (pinned as {quote(skill.pinned_as)})"
    if skill.manual:
        name += " (manual only)"
    elif not skill.offered:
        name += " (shadowed)"
    return name


def entry(skill: Skill, verbose: bool) -> str:
    if not verbose:
        return f"{label(skill)}: {skill.summary}\n"
    return f"{label(skill)}: {one_line(skill.description)}\n  {one_line(skill.path)}\n"


def list_text(catalogue: Catalogue, verbose: bool = False) -> str:
    parts = [count(len(catalogue.skills), "skill") + "\n"]
    for category, skills in by_category(catalogue.skills).items():
        parts += [f"\n## {category}\n", *(f"- {entry(skill, verbose)}" for skill in skills)]
    if all(skill.spot.place is catalogue.places[-1] for skill in catalogue.skills):
        parts.append(where_it_looked(catalogue))
    return "".join(parts)


def where_it_looked(catalogue: Catalogue) -> str:
    if catalogue.skills and catalogue.project.sources:
        return ""
    folders = dict.fromkeys(f"  {one_line(place.folder)}\n" for place in catalogue.places)
    return (
        f"\nNo skills {'of your own ' if catalogue.skills else ''}were found. Looked in:\n"
        f"{''.join(folders)}A skill is a folder there that holds a SKILL.md.\n"
    )


def as_json(skill: Skill) -> dict[str, object]:
    return {
        "name": skill.name,
        "description": skill.description,
        "path": skill.path,
        "category": skill.shelf,
        "keywords": skill.keywords,
        "manual": skill.manual,
        "shadowed_by": skill.shadowed_by and skill.shadowed_by.name,
        "pinned_as": skill.pinned_as or None,
    }


def troubles(catalogue: Catalogue) -> list[Finding]:
    found = [finding for finding in catalogue.findings if finding.kind != "folder"]
    return found + [f for s in catalogue.skills if s.stray_line for f in s.encoding_findings()]


def notice(project: Project, findings: list[Finding]) -> str:
    if not findings:
        return ""
    first = findings[0]
    start = "Skipped" if first.kind == "skipped" else "Warning:"
    more = f" (and {len(findings) - 1:,} more)" if findings[1:] else ""
    return f"{start} {clip(one_line(str(first)), 260)}{more}. See: {project.command('doctor')}"
