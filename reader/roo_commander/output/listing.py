"""What `list` and `search` show, as text and as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING, Callable

from ..discovery.catalogue import Catalogue
from ..skill.model import Skill, by_category
from ..support.shell import quote
from ..support.text import clip, count, one_line, shorten

if TYPE_CHECKING:  # `list` must not wait for SQLite to be imported.
    from ..search.query import Results


SUMMARY_BYTES = 160  # of a description, in a list
DESCRIPTION_BYTES = 500  # and in a search hit


def _label(skill: Skill) -> str:
    """The name as `read` takes it, with its marks."""
    name = quote(skill.name)
    if skill.facts.manual:
        name += " (manual only)"
    elif skill.shadowed_by:
        name += " (shadowed)"
    elif skill.hidden_by:
        name += f" (hidden by {one_line(str(skill.hidden_by))})"
    return name


def _entry(skill: Skill, verbose: bool) -> str:
    if not verbose:
        return f"{_label(skill)}: {clip(one_line(skill.description[:400]), SUMMARY_BYTES)}\n"
    return f"{_label(skill)}: {one_line(skill.description)}\n  {one_line(skill.path)}\n"


def list_text(catalogue: Catalogue, verbose: bool = False) -> str:
    groups = by_category(catalogue.skills)
    parts = [count(len(catalogue.skills), "skill") + "\n"]
    for category, skills in groups.items():
        parts += [f"\n## {category}\n", *(f"- {_entry(skill, verbose)}" for skill in skills)]
    if all(skill.place.kind == "starter" for skill in catalogue.skills):
        parts.append(_where_it_looked(catalogue))
    return "".join(parts)


def _where_it_looked(catalogue: Catalogue) -> str:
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
        "category": skill.category,
        "keywords": skill.facts.keywords,
        "manual": skill.facts.manual,
        "shadowed_by": skill.shadowed_by or None,
        "hidden_by": str(skill.hidden_by) if skill.hidden_by else None,
        "own": skill.own,
    }


def results_json(results: Results) -> list[dict[str, object]]:
    return [
        {
            **as_json(hit.skill),
            "matched": hit.matched,
            "section": hit.section or None,
            "weak": hit.weak,
            "corrections": results.corrections,
        }
        for hit in results.hits
    ]


def results_text(
    results: Results, catalogue: Catalogue, how_to_read: Callable[[Skill], str], verbose: bool
) -> str:
    if not results.hits:
        looked = "" if catalogue.skills else _where_it_looked(catalogue)
        return f"No skill matches those words.\n{looked}"
    parts = [f"Read {typo} as {word}.\n" for typo, word in results.corrections.items()]
    for number, hit in enumerate(results.hits, 1):
        skill, mark = hit.skill, " (the user's own)" if hit.skill.own else ""
        about = shorten(skill.description, DESCRIPTION_BYTES)
        if verbose:
            about = f"{one_line(skill.description)}\n   {one_line(skill.path)}"
        parts.append(f"{number}. {_label(skill)}{mark}: {about}\n   {how_to_read(skill)}\n")
    if all(hit.weak for hit in results.hits):
        parts.append("\nThese hold few of your words, so perhaps none of them fits.\n")
    return "".join(parts)
