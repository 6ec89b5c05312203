"""One module for each command, with `add_arguments(parser)` and `run(args)`.

Here is what they share: options, keeping files fresh, finding a skill, and printing a page.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable

from ..discovery import Catalogue, lookup
from ..output import command, err, out, page_of, warning
from ..project import Project, find_root, open_project
from ..skill import Skill
from ..support.errors import Failure
from ..support.shell import quote
from ..support.text import clip, one_line
from ..sync import refresh

WARNING_BYTES = 450


def keep_fresh(catalogue: Catalogue) -> str:
    """Refresh the generated files. Gives a warning if that, or a skill, needs the user's care."""
    return warning(catalogue.project, [*refresh(catalogue), *catalogue.problems])


def one_skill(catalogue: Catalogue, name: str) -> Skill:
    found = lookup.matches(catalogue, name)
    if len(found) == 1:
        return found[0]
    shown = quote(clip(one_line(name), 100))
    if found:
        raise Failure(f"{shown} fits several skills. Use one of: {_names(found)}")
    if skipped := lookup.why_skipped(catalogue, name):
        raise Failure(f"Skill skipped: {one_line(str(skipped))}.\n{skipped.fix}")
    if near := lookup.nearest(catalogue, name):
        raise Failure(f"No skill is named {shown}. Nearest: {_names(near)}")
    search = command(catalogue.project, "search", '"WORDS"')
    raise Failure(f"No skill is named {shown}, or anything like it.\nTo search by topic: {search}")


def print_page(project: Project, args: Namespace, text: str, again: str, notice: str = "") -> None:
    """`again` is the command that gave `text`. What goes to stderr counts towards the limit."""
    if not args.all:
        # The room is always kept, so that a warning on one page moves no page break.
        text = page_of(text, args.page or 1, project.settings.page_bytes - WARNING_BYTES, again)
    err(notice, WARNING_BYTES)
    out(text)


def add_source(parser: ArgumentParser) -> None:
    about = "a folder of skills, in place of the search path; repeatable"
    parser.add_argument(
        "-s", "--source", action="append", default=[], type=non_empty, metavar="DIR", help=about
    )


def add_paging(parser: ArgumentParser) -> None:
    parser.add_argument("--page", type=number, metavar="N", help="which page")
    parser.add_argument("--all", action="store_true", help="no paging, for a person")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="a JSON array, unpaged")


def add_verbose(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="whole descriptions, and paths"
    )


def non_empty(value: str) -> str:
    if not value:
        raise ArgumentTypeError("needs a value")
    return value


def number(value: str) -> int:
    if not (value.isdecimal() and len(value) < 10 and int(value)):
        raise ArgumentTypeError(f"takes a whole number from 1 up, not {value!r}")
    return int(value)


def project_of(args: Namespace) -> Project:
    return open_project(find_root(), args.source)


def _names(skills: Iterable[Skill]) -> str:
    return ", ".join(quote(skill.name) for skill in list(skills)[:5])
