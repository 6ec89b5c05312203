"""Manage the skills of a team: their sources, their lock and their audit."""

from roo_commander.cli import Command

COMMAND = Command("roo_commander_tasks.skills.commands", "get, lock, update and vet skills")
