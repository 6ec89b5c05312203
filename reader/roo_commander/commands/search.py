"""`search`: the best matches for a keyword, a sentence or an error message."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..output.advice import command, troubles, warning
from ..output.console import Progress, err, out_json
from ..output.results import results_json, results_text
from ..search.query import MAX_ALSO, check, search
from ..support.shell import quote, unescape
from . import common
from .common import keep_fresh, print_page


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", type=unescape, metavar="WORDS")
    parser.add_argument(
        "--also",
        action="append",
        default=[],
        type=unescape,
        metavar="WORDS",
        help=f"another phrasing, such as the technique's usual name or the likely tool; "
        f"repeatable, up to {MAX_ALSO}",
    )
    parser.add_argument(
        "--limit", type=common.number, default=5, metavar="N", help="how many matches (default 5)"
    )
    common.add_verbose(parser)
    common.add_json(parser)
    common.add_source(parser)
    common.add_paging(parser)


def run(args: Namespace) -> int:
    query = " ".join(args.words)
    check(query, args.also)
    project = common.project_of(args)
    with Progress() as progress:
        catalogue = discover(project, progress.reading)
        results = search(
            project, catalogue.offered, query, args.also, args.limit, progress.indexing
        )
    keep_fresh(project, catalogue)
    notice = warning(project, troubles(catalogue))
    if args.json:
        err(notice)
        out_json(results_json(results))
        return 0

    def how_to_read(name: str, section: str) -> str:
        only = ["--section", quote(section)] if section else []
        return command(project, "read", quote(name), *only)

    flags = [f"--limit {args.limit}", *(["--verbose"] if args.verbose else [])]
    also = [f"--also {quote(words)}" for words in args.also]
    again = command(project, "search", quote(query), *also, *flags)
    text = results_text(results, catalogue, how_to_read, args.verbose)
    print_page(project, args, text, again, notice)
    return 0
