"""`search`: the best matches for a keyword, a sentence or an error message."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..output.advice import command
from ..output.console import err, out_json
from ..output.listing import results_json, results_text
from ..search.query import MAX_ALSO, check, search
from ..skill.model import Skill
from ..support.shell import quote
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

EXAMPLE = '%(prog)s "roll back a failed deploy" --also "rollback" --also "helm"'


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
    results = search(catalogue.offered, query, args.also, args.limit, explain=args.json)
    notice = keep_fresh(project, catalogue)
    if args.json:
        err(notice)
        out_json(results_json(results))
        return 0

    def how_to_read(skill: Skill) -> str:
        if needs_paging(skill):
            return f"Run: {command(project, 'read', quote(skill.name))}"
        return shown_path(project, skill.path)

    flags = [f"--limit {args.limit}", *(["--verbose"] if args.verbose else [])]
    also = [f"--also {quote(words)}" for words in args.also]
    again = command(project, "search", quote(query), *also, *flags)
    text = results_text(results, catalogue, how_to_read, args.verbose)
    print_page(project, args, text, again, notice)
    return 0
