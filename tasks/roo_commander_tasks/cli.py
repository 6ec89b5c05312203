"""The installed `roo-commander` command: the reader's commands, and the package's own."""

import sys

from roo_commander import cli as reader
from roo_commander.cli import Command

from . import skills

COMMANDS = {
    "init": Command("roo_commander_tasks.install.init", "install for one project, or for all"),
    "update": Command("roo_commander_tasks.install.update", "upgrade, keeping your edits"),
    "uninstall": Command(
        "roo_commander_tasks.install.uninstall", "remove what was added and not changed"
    ),
    "skills": skills.COMMAND,
    "doctor": Command("roo_commander_tasks.doctor", "what is wrong, and each fix"),
}


def run(argv: list[str]) -> int:
    return reader.main(argv, {**reader.COMMANDS, **COMMANDS})


def main() -> None:
    sys.exit(run(sys.argv[1:]))
