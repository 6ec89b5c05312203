"""`list`: every skill, by category."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..output.advice import command
from ..output.console import err, out_json
from ..output.listing import as_json, list_text
from . import common
from .common import keep_fresh, print_page

EXAMPLE = "%(prog)s --verbose"


def add_arguments(parser: ArgumentParser) -> None:
    common.add_verbose(parser)
    common.add_json(parser)
    common.add_source(parser)
    common.add_paging(parser)


def run(args: Namespace) -> int:
    project = common.project_of(args)
    catalogue = discover(project)
    notice = keep_fresh(project, catalogue)
    if args.json:
        err(notice)
        out_json([as_json(skill) for skill in catalogue.skills])
    else:
        again = command(project, "list", *(["--verbose"] if args.verbose else []))
        print_page(project, args, list_text(catalogue, args.verbose), again, notice)
    return 0
