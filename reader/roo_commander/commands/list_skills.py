"""`list`: every skill, by category."""

from argparse import ArgumentParser, Namespace
from itertools import groupby
from operator import attrgetter

from ..discovery import Catalogue, discover
from ..output import command, err, out_json
from ..skill import Skill
from ..support.shell import quote
from ..support.text import clip, count, one_line
from . import add_json, add_paging, add_source, add_verbose, keep_fresh, print_page, project_of

EXAMPLE = "%(prog)s --verbose"
SUMMARY_BYTES = 160  # of a description


def add_arguments(parser: ArgumentParser) -> None:
    add_verbose(parser)
    add_json(parser)
    add_source(parser)
    add_paging(parser)


def run(args: Namespace) -> int:
    project = project_of(args)
    catalogue = discover(project)
    notice = keep_fresh(catalogue)
    if args.json:
        err(notice)
        out_json([as_json(skill) for skill in catalogue.skills])
    else:
        again = command(project, "list", *(["--verbose"] if args.verbose else []))
        print_page(project, args, list_text(catalogue, args.verbose), again, notice)
    return 0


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
    parts = [count(len(catalogue.skills), "skill") + "\n"]
    by_category = attrgetter("category")
    for category, skills in groupby(sorted(catalogue.skills, key=by_category), by_category):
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
