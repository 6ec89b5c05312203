"""The three tools. Their descriptions are sent with every request, so they are short."""

from __future__ import annotations

import json
from typing import Any, Callable, NamedTuple

from ..commands.answer import one_skill
from ..discovery.catalogue import Catalogue
from ..output.listing import list_text
from ..output.notices import troubles, warning
from ..output.reading import read
from ..output.results import results_text
from ..project import Project
from ..search.query import search
from ..support.shell import unescape

TEXT = {"type": "string"}


class Tool(NamedTuple):
    run: Callable[..., str]  # takes the project, its catalogue and the arguments
    description: str
    arguments: dict[str, dict[str, Any]]  # each one's JSON Schema
    required: list[str]


def _list_skills(project: Project, catalogue: Catalogue) -> str:
    return list_text(catalogue) + warning(project, troubles(catalogue))


def _search_skills(project: Project, catalogue: Catalogue, query: str) -> str:
    results = search(project, catalogue.offered, query)
    text = results_text(results, catalogue, lambda n, s: _call(n, section=s), verbose=False)
    return text + warning(project, troubles(catalogue))


def _read_skill(
    project: Project, catalogue: Catalogue, name: str, file: str = "", section: str = ""
) -> str:
    skill = one_skill(project, catalogue, unescape(name))
    headings = [unescape(section)] if section else []
    return read(skill, _call(skill.name, file="FILE"), unescape(file), headings=headings)


def _call(name: str, **more: str) -> str:
    arguments = {"name": name, **{key: value for key, value in more.items() if value}}
    return f"read_skill {json.dumps(arguments, ensure_ascii=False)}"


TOOLS = {
    "list_skills": Tool(_list_skills, "Every skill, by category.", {}, []),
    "search_skills": Tool(
        _search_skills,
        "The best skills for a keyword, a task or an error message.",
        {"query": TEXT},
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
    return next((name for name in names if not isinstance(arguments.get(name), str)), "")
