"""`sync-index`: rewrite the generated files."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections import Counter

from ..discovery.catalogue import discover
from ..output.advice import command, problems, warning
from ..output.console import err, out
from ..project import Project, is_home, open_user_install
from ..support.errors import Failure
from ..support.text import clip, count, one_line, size
from ..sync import plan
from ..sync.changes import Change, seal
from . import common

EXAMPLE = "%(prog)s --check"


def add_arguments(parser: ArgumentParser) -> None:
    about = "write only the index, to this file"
    parser.add_argument("-o", "--output", type=common.text, metavar="FILE", help=about)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    common.add_source(parser)


def run(args: Namespace) -> int:
    project = common.project_of(args)
    if project.user_wide and not args.output:  # The global install never writes into a project.
        project = open_user_install() or project
    if is_home(project.root) and not project.installed and not args.output:
        raise Failure(
            "This is your home folder, where an index would turn off .roorules in every project.\n"
            "Run this in a project, or name a file with -o."
        )
    catalogue = discover(project)
    if args.check or args.output:
        planned = plan.plan(project, catalogue, args.output and os.path.abspath(args.output))
    else:
        planned = plan.sync(project, catalogue)
        if not project.user_wide and (for_all := open_user_install()):
            err(warning(project, [f for f in plan.sync(for_all).findings if f.level != "note"]))
    worth_saying = [f for f in planned.findings if f.level != "note"]
    err(warning(project, problems(catalogue) + worth_saying))
    changes = planned.changes
    if args.check:
        if changes := plan.stale(project, changes):
            fix = command(project, "sync-index")
            raise Failure(f"Out of date: {_names(project, changes)}. Run: {fix}")
    elif args.output:
        for change in changes:
            change.make()
    done = f"Updated {_names(project, changes)}." if changes else "Up to date."
    text, described, named, left_out = planned.skills_index
    skills = count(len(described) + len(named) + len(left_out), "skill")
    out(f"{done} The index has {skills} in {count(size(seal(text)), 'byte')}.\n")
    return 0


def _names(project: Project, changes: list[Change]) -> str:
    many = Counter(change.kind for change in changes if change.kind in ("attachment", "link"))
    names = [c.path.removeprefix(project.root + os.sep) for c in changes if c.kind not in many]
    names += [count(number, kind) for kind, number in many.items()]
    return clip(one_line(", ".join(names)), 1000)
