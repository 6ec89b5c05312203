"""`skills hide`: keep skills out of the index, search and attachments."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.discovery.lists import Pattern, matcher
from roo_commander.discovery.lookup import matches
from roo_commander.project import HIDDEN, HIDDEN_LOCAL, find_root, open_project
from roo_commander.support.errors import UsageError
from roo_commander.support.shell import unescape
from roo_commander.support.text import clip

from ...skills import pattern_lists
from . import common
from .common import say


def add_arguments(parser: ArgumentParser) -> None:
    about = 'a name, or a pattern such as "azure-*"'
    parser.add_argument("patterns", nargs="+", type=unescape, metavar="PATTERN", help=about)
    about = "use this machine's list, which git ignores, and not the team's"
    parser.add_argument("--local", action="store_true", help=about)


def run(args: Namespace) -> int:
    if any(not p.strip() or p.lstrip()[0] == "#" or not p.isprintable() for p in args.patterns):
        raise UsageError("A pattern is one line of text that does not start with #.")
    project = open_project(find_root())
    catalogue = discover(project)
    file = HIDDEN_LOCAL if args.local else HIDDEN
    patterns, lines = [], []
    for pattern in map(str.strip, args.patterns):
        names = [s.name for s in filter(matcher([Pattern(file, pattern)]), catalogue.skills)]
        # The lists know a skill by its folder, but a user may give its frontmatter name.
        by_title = [] if names else [skill.name for skill in matches(catalogue, pattern)]
        patterns += by_title or [pattern]
        hidden = clip(", ".join(names or by_title), 1000) or "no skill yet"
        lines.append(f"{pattern} in {file} hides {hidden}.")
    pattern_lists.add(Path(project.root), file, patterns)
    say(*lines)
    common.refresh(args)
    return 0
