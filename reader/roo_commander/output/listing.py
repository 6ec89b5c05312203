"""What `list` shows."""

from __future__ import annotations

from collections.abc import Iterable

from ..discovery.catalogue import Catalogue
from ..skill.model import Skill, by_category
from ..support.shell import quote
from ..support.text import count, one_line
from ..sync.catalogue_file import counts


def label(skill: Skill) -> str:
    """The name as `read` takes it, with its marks."""
    name = quote(skill.name)
    if skill.pinned_as:
        same = skill.pinned_as == skill.name
        name += " (pinned)" if same else f" (pinned as {quote(skill.pinned_as)})"
    if skill.facts.manual:
        name += " (manual only)"
    elif skill.overridden:
        name += " (shadowed)"
    elif skill.hidden_by:
        name += f" (hidden by {one_line(skill.hidden_by)})"
    return name


def entry(skill: Skill, verbose: bool) -> str:
    if not verbose:
        return f"{label(skill)}: {skill.facts.summary}\n"
    return f"{label(skill)}: {one_line(skill.description)}\n  {one_line(skill.path)}\n"


def list_text(catalogue: Catalogue, verbose: bool = False) -> str:
    groups = by_category(catalogue.skills)
    parts = [count(len(catalogue.skills), "skill") + "\n", counts(groups)]
    for category, skills in groups.items():
        parts += [f"\n## {category}\n", *(f"- {entry(skill, verbose)}" for skill in skills)]
    if all(skill.place.kind == "starter" for skill in catalogue.skills):
        parts.append(where_it_looked(catalogue))
    return "".join(parts)


def where_it_looked(catalogue: Catalogue) -> str:
    folders = dict.fromkeys(f"  {one_line(place.folder)}\n" for place in catalogue.places)
    return (
        f"\nNo skills {'of your own ' if catalogue.skills else ''}were found. Looked in:\n"
        f"{''.join(folders)}A skill is a folder there that holds a SKILL.md.\n"
    )


def names(skills: Iterable[Skill]) -> str:
    return ", ".join(quote(skill.name) for skill in list(skills)[:5])


def as_json(skill: Skill) -> dict[str, object]:
    return {
        "name": skill.name,
        "description": skill.description,
        "path": skill.path,
        "category": skill.category,
        "keywords": skill.facts.keywords,
        "manual": skill.facts.manual,
        "shadowed_by": skill.shadowed_by or None,
        "hidden_by": skill.hidden_by or None,
        "own": skill.own,
        "pinned_as": skill.pinned_as or None,
    }
