"""`sync-index`: rewrite the generated files."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..generated import git, sync
from ..generated.changes import Change, apply
from ..output.console import err, out
from ..output.notices import troubles, warning
from ..output.spelling import command
from ..project import Project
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
    stale = plan.changes
    if args.check:
        never_made = git.never_made(project, stale)
        if stale := [change for change in stale if change.path not in never_made]:
            fix = command(project, "sync-index")
            raise Failure(f"Out of date: {_names(project, stale)}. Run: {fix}")
    apply(stale)
    done = f"Updated {_names(project, stale)}." if stale else "Up to date."
    out(f"{done} The index has {count(plan.skills, 'skill')} in {count(plan.size, 'byte')}.\n")
    return 0


def _names(project: Project, changes: list[Change]) -> str:
    names = [c.path.removeprefix(project.root + os.sep) for c in changes if c.kind != "attachment"]
    if attachments := len(changes) - len(names):
        names.append(count(attachments, "attachment"))
    return clip(one_line(", ".join(names)), 1000)
