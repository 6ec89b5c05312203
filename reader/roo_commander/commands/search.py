"""`search`: the best matches for a keyword, a sentence or an error message."""

from argparse import ArgumentParser, Namespace
from typing import Callable

from ..discovery import discover
from ..output import command, err, out_json
from ..search import MAX_ALSO, Results, check, search
from ..skill import Skill
from ..support.shell import quote
from ..support.text import one_line, shorten
from ..sync.index import needs_paging, shown_path
from . import (
    add_json,
    add_paging,
    add_source,
    add_verbose,
    keep_fresh,
    number,
    print_page,
    project_of,
)
from .list_skills import as_json

EXAMPLE = '%(prog)s "roll back a failed deploy" --also "rollback" --also "helm"'
DESCRIPTION_BYTES = 500


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="WORDS")
    parser.add_argument(
        "--also",
        action="append",
        default=[],
        metavar="WORDS",
        help=f"another phrasing, such as the technique's usual name or the likely tool; "
        f"repeatable, up to {MAX_ALSO}",
    )
    parser.add_argument(
        "--limit", type=number, default=8, metavar="N", help="how many matches (default 8)"
    )
    add_verbose(parser)
    add_json(parser)
    add_source(parser)
    add_paging(parser)


def run(args: Namespace) -> int:
    query = " ".join(args.words)
    check(query, args.also)
    project = project_of(args)
    catalogue = discover(project)
    results = search(catalogue.offered, query, args.also, args.limit)
    notice = keep_fresh(catalogue)
    if args.json:
        err(notice)
        out_json([{**as_json(hit), "corrections": results.corrections} for hit in results.hits])
        return 0

    def how_to_read(skill: Skill) -> str:
        if needs_paging(skill):
            return f"Run: {command(project, 'read', quote(skill.name))}"
        return shown_path(project, skill.path)

    also = [f"--also {quote(words)}" for words in args.also]
    again = command(project, "search", quote(query), *also, f"--limit {args.limit}")
    if args.verbose:
        again += " --verbose"
    text = results_text(results, how_to_read, args.verbose)
    print_page(project, args, text, again, notice)
    return 0


def results_text(results: Results, how_to_read: Callable[[Skill], str], verbose: bool) -> str:
    if not results.hits:
        return "No skill matches those words. `list` shows every skill.\n"
    parts = [f"Read {typo} as {word}.\n" for typo, word in results.corrections.items()]
    for position, skill in enumerate(results.hits, 1):
        mark = " (the user's own)" if skill.own else ""
        about = shorten(skill.description, DESCRIPTION_BYTES)
        if verbose:
            about = f"{one_line(skill.description)}\n   {one_line(skill.path)}"
        parts.append(f"{position}. {quote(skill.name)}{mark}: {about}\n   {how_to_read(skill)}\n")
    return "".join(parts)
