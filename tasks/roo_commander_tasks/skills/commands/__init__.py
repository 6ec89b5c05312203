"""`skills`: get, lock, update, find and check a team's skills."""

import signal
import textwrap
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from . import accept, add, audit, check, diff, find, new, patterns, remove, restore, update
from . import list as list_skills

EXAMPLE = "roo-commander skills add anthropics/skills --skill pdf"

COMMANDS = {
    "add": (add, "copy skills from a repository or folder, and lock them"),
    "remove": (remove, "take added skills out again"),
    "update": (update, "move to the sources' newest commits, keeping your edits"),
    "restore": (restore, "install exactly what the lock names"),
    "accept": (accept, "record your edit to an added skill in the lock, as the team's"),
    "diff": (diff, "your edits as a patch, or the text that a change of the lock brings"),
    "list": (list_skills, "the project's skills, with their sources, states and sizes"),
    "find": (find, "search sources for skills that you do not have yet"),
    "check": (check, "for CI: check the lock, the project's skills and skill-tests.yml"),
    "star": (patterns, "count skills as your own, which come first in the index and in search"),
    "unstar": (patterns, "take patterns off the lists of starred skills"),
    "hide": (patterns, "keep skills out of the index and of search"),
    "unhide": (patterns, "take patterns off the lists of hidden skills"),
    "audit": (audit, "what to know about a skill before trusting it"),
    "new": (new, "make a valid skill to fill in"),
}


def add_arguments(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="action", metavar="COMMAND", required=True)
    for name, (module, about) in COMMANDS.items():
        command = commands.add_parser(
            name, help=about, description=about, formatter_class=RawDescriptionHelpFormatter
        )
        command.epilog = "example:\n" + textwrap.indent(module.EXAMPLE, "  ")
        module.add_arguments(command)


def run(args: Namespace) -> int:
    module, _ = COMMANDS[args.action]
    # As after Ctrl+C: stop git, remove scratch folders, and undo a change that is under way.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(module.run(args))
    finally:
        signal.signal(signal.SIGTERM, before)
