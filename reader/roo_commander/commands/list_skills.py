"""`list`: every skill, by category."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..output.advice import command
from ..output.console import err, out_json
from ..output.listing import as_json, list_text
from . import add_json, add_paging, add_source, add_verbose, keep_fresh, print_page, project_of

EXAMPLE = "%(prog)s --verbose"


def add_arguments(parser: ArgumentParser) -> None:
    add_verbose(parser)
    add_json(parser)
    add_source(parser)
    add_paging(parser)


def run(args: Namespace) -> int:
    project = project_of(args)
    catalogue = discover(project)
    notice = keep_fresh(project, catalogue)
    if args.json:
        err(notice)
        out_json([as_json(skill) for skill in catalogue.skills])
    else:
        again = command(project, "list", *(["--verbose"] if args.verbose else []))
        print_page(project, args, list_text(catalogue, args.verbose), again, notice)
    return 0
