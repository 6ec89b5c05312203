"""The three tools. Their descriptions are sent with every request, so they are short."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

from ..commands.common import one_skill
from ..discovery.catalogue import Catalogue
from ..output.advice import problems, warning
from ..output.listing import list_text, results_text
from ..output.reading import read
from ..project import Project
from ..search.query import search

TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}  # a single string is taken too


class Tool(NamedTuple):
    run: Callable[..., str]  # takes the project, its catalogue and the arguments
    description: str
    arguments: dict[str, dict[str, Any]]  # each one's JSON Schema
    required: list[str]


def _list_skills(project: Project, catalogue: Catalogue) -> str:
    return list_text(catalogue) + warning(project, problems(catalogue))


def _search_skills(
    project: Project, catalogue: Catalogue, query: str, also: Sequence[str] = ()
) -> str:
    also = [also] if isinstance(also, str) else also
    results = search(catalogue.offered, query, also)
    text = results_text(results, catalogue, lambda skill: _call(skill.name), verbose=False)
    return text + warning(project, problems(catalogue))


def _read_skill(
    project: Project, catalogue: Catalogue, name: str, file: str = "", section: str = ""
) -> str:
    skill = one_skill(project, catalogue, name)
    headings = [section] if section else []
    return read(project, skill, _call(skill.name, file="FILE"), file, headings=headings)


def _call(name: str, **more: str) -> str:
    """The `read_skill` call that the model should make next."""
    return f"read_skill {json.dumps({'name': name, **more}, ensure_ascii=False)}"


TOOLS = {
    "list_skills": Tool(_list_skills, "Every skill, by category.", {}, []),
    "search_skills": Tool(
        _search_skills,
        "Find skills, one technology a search. query: one sentence or an exact error, never a "
        "whole task. also: the technique's usual name, and the likely tool. Choose a hit, or none.",
        {"query": TEXT, "also": TEXTS},
        ["query"],
    ),
    "read_skill": Tool(
        _read_skill,
        "A skill's whole instructions; or one bundled file, or one section by its heading.",
        {"name": TEXT, "file": TEXT, "section": TEXT},
        ["name"],
    ),
}


def wrong_argument(tool: Tool, arguments: dict[str, Any]) -> str:
    """The name of one that is missing or of the wrong type, if any."""
    names = [*tool.required, *arguments]
    return next(
        (name for name in names if not _fits(arguments.get(name), tool.arguments[name])), ""
    )


def _fits(value: object, schema: dict[str, Any]) -> bool:
    items = value if schema == TEXTS and isinstance(value, list) else [value]
    return all(isinstance(item, str) for item in items)
