"""`skills unhide`: take patterns off the lists of hidden skills."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.discovery.lookup import matches
from roo_commander.project import HIDDEN, HIDDEN_LOCAL, find_root, open_project
from roo_commander.support.errors import Failure
from roo_commander.support.shell import unescape

from ...skills import pattern_lists
from . import common


def add_arguments(parser: ArgumentParser) -> None:
    about = "as it stands in the list"
    parser.add_argument("patterns", nargs="+", type=unescape, metavar="PATTERN", help=about)
    parser.add_argument("--local", action="store_true", help="leave the team's list alone")


def run(args: Namespace) -> int:
    project = open_project(find_root())
    files = [HIDDEN_LOCAL] if args.local else [HIDDEN, HIDDEN_LOCAL]
    before = discover(project)
    unlisted = []
    for pattern in args.patterns:
        spellings = [pattern, *(skill.name for skill in matches(before, pattern))]
        changed = [f for f in files if pattern_lists.remove(Path(project.root), f, spellings)]
        common.say(*(f"Took {pattern} out of {file}." for file in changed))
        if not changed:
            unlisted.append(pattern)
    common.refresh(args)

    after = discover(project)
    problems = []
    for pattern in args.patterns:
        if still := [skill for skill in matches(after, pattern) if skill.hidden_by]:
            problems.append(
                f"{still[0].name} is still hidden by {still[0].hidden_by}. Unhide that."
            )
        elif pattern in unlisted:
            problems.append(
                f"{pattern} is not in {' or '.join(files)}. Give it as it stands there."
            )
    if problems:
        raise Failure("\n".join(problems))
    return 0
