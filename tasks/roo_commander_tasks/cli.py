"""The installed `roo-commander` command: the reader's commands, and the package's own."""

import sys

from roo_commander import cli as reader
from roo_commander.cli import Command

COMMANDS = {
    "init": Command("roo_commander_tasks.commands.init", "install for one project, or for all"),
    "update": Command("roo_commander_tasks.commands.update", "upgrade, keeping your edits"),
    "uninstall": Command(
        "roo_commander_tasks.commands.uninstall", "remove what was added and not changed"
    ),
    "skills": Command("roo_commander_tasks.skills.commands", "get, lock, update and vet skills"),
}


def main() -> None:
    sys.exit(reader.main(commands={**reader.COMMANDS, **COMMANDS}))
