"""`sync-index`: rewrite the generated files."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..generated import sync
from ..output.console import err, out
from ..output.notices import troubles, warning
from ..output.spelling import command
from ..support.errors import Failure
from ..support.text import clip, count, one_line
from . import options


def add_arguments(parser: ArgumentParser) -> None:
    about = "write only the index, to this file"
    parser.add_argument("-o", "--output", type=options.text, metavar="FILE", help=about)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    options.add_source(parser)


def run(args: Namespace) -> int:
    project = options.project_of(args)
    in_home = os.path.realpath(project.root) == os.path.realpath(os.path.expanduser("~"))
    if in_home and not project.installed and not args.output:
        raise Failure(
            "This is your home folder, where an index would turn off .roorules in every project.\n"
            "Run this in a project, or name a file with -o."
        )
    catalogue = discover(project)
    plan = sync.plan(project, catalogue, args.output and os.path.abspath(args.output))
    err(warning(project, troubles(catalogue) + plan.findings))
    paths = (change.path.removeprefix(project.root + os.sep) for change in plan.changes)
    names = clip(one_line(", ".join(paths)), 1000)
    if not args.check:
        sync.apply(plan.changes)
    elif plan.changes:
        raise Failure(f"Out of date: {names}. Run: {command(project, 'sync-index')}")
    done = f"Updated {names}." if names else "Up to date."
    out(f"{done} The index has {count(plan.skills, 'skill')} in {count(plan.size, 'byte')}.\n")
    return 0
