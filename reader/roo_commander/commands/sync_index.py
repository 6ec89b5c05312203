"""`sync-index`: rewrite the generated files."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..output.advice import command, troubles, warning
from ..output.console import err, out
from ..project import Project
from ..support.errors import Failure
from ..support.text import clip, count, one_line
from ..sync import plan
from ..sync.changes import Change, apply, never_made
from . import common


def add_arguments(parser: ArgumentParser) -> None:
    about = "write only the index, to this file"
    parser.add_argument("-o", "--output", type=common.text, metavar="FILE", help=about)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    common.add_source(parser)


def run(args: Namespace) -> int:
    project = common.project_of(args)
    in_home = os.path.realpath(project.root) == os.path.realpath(os.path.expanduser("~"))
    if in_home and not project.installed and not args.output:
        raise Failure(
            "This is your home folder, where an index would turn off .roorules in every project.\n"
            "Run this in a project, or name a file with -o."
        )
    catalogue = discover(project)
    planned = plan.plan(project, catalogue, args.output and os.path.abspath(args.output))
    err(warning(project, troubles(catalogue) + planned.findings))
    stale = planned.changes
    if args.check:
        absent = never_made(project, stale)
        if stale := [change for change in stale if change.path not in absent]:
            fix = command(project, "sync-index")
            raise Failure(f"Out of date: {_names(project, stale)}. Run: {fix}")
    apply(stale)
    done = f"Updated {_names(project, stale)}." if stale else "Up to date."
    skills, size = count(planned.skills, "skill"), count(planned.size, "byte")
    out(f"{done} The index has {skills} in {size}.\n")
    return 0


def _names(project: Project, changes: list[Change]) -> str:
    names = [c.path.removeprefix(project.root + os.sep) for c in changes if c.kind != "attachment"]
    if attachments := len(changes) - len(names):
        names.append(count(attachments, "attachment"))
    return clip(one_line(", ".join(names)), 1000)
