"""skill-tests.yml: for each skill, requests that must find it in a search."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from roo_commander.discovery.catalogue import Catalogue
from roo_commander.discovery.lookup import matches
from roo_commander.project import Project
from roo_commander.search.query import search
from roo_commander.support import yamltree
from roo_commander.support.errors import BadFile, UsageError
from roo_commander.support.files import read_text
from roo_commander.support.text import clip, one_line

from .progress import counting

FILE_NAME = "skill-tests.yml"  # beside the lock
FIRST_HITS = 3
_FORM = "Write `NAME:` on a line, and under it a line `  - REQUEST` for each request."


class SearchTest(NamedTuple):
    skill: str
    text: str
    line: int


def read_requests(path: str) -> list[SearchTest]:
    text = read_text(path)
    try:
        root = yamltree.compose(text)
    except yamltree.SYNTAX_ERRORS as error:
        line, cause = yamltree.explain(error, text)
        raise BadFile(f"not valid YAML ({cause})", f"{_FORM} Try quotes around it.", line) from None
    if not yamltree.plain(root):
        return []
    if root.id != "mapping":
        raise BadFile("it does not start with a skill's name", _FORM, yamltree.line_of(root))
    # Not through a dictionary, which would drop the first list of a name that is given twice.
    return [
        SearchTest(str(yamltree.plain(name)), _text_of(node), yamltree.line_of(node))
        for name, value in root.value
        for node in (value.value if value.id == "sequence" else [value])
    ]


def _text_of(node: Any) -> str:
    if node.id != "scalar":
        fix = "Put it in quotes, as YAML needs for text with a colon or a bracket in it."
        raise BadFile("a request is not text", fix, yamltree.line_of(node))
    if not node.value.strip():
        raise BadFile("a request is missing", _FORM, yamltree.line_of(node))
    return str(node.value)


def failures(
    project: Project, catalogue: Catalogue, requests: list[SearchTest]
) -> Iterator[BadFile]:
    for request in counting(requests, "Trying requests"):
        try:
            _try(project, catalogue, request)
        except BadFile as error:
            yield error


def _try(project: Project, catalogue: Catalogue, request: SearchTest) -> None:
    name, text, line = request
    found = matches(catalogue, name)
    if len(found) != 1:
        cause = f"the project has {'several skills' if found else 'no skill'} called {name}"
        raise BadFile(cause, "Use a name from `roo-commander skills list`.", line)
    if not found[0].offered:
        fix = f"`roo-commander doctor {name}` says why. Mend that, or remove its requests."
        raise BadFile(f"{name} is left out of every search", fix, line)
    try:
        hits = search(catalogue.offered, text, limit=FIRST_HITS).hits
    except UsageError as error:
        raise BadFile("this request cannot be searched for", str(error), line) from None
    if found[0].path not in [hit.skill.path for hit in hits]:
        others = ", ".join(hit.skill.name for hit in hits) or "nothing"
        cause = f'"{clip(one_line(text), 200)}" finds {others}, and not {name}'
        raise BadFile(cause, "Put the words of that request into the skill's description.", line)
