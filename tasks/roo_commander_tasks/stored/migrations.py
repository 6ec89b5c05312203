"""Bring a stored state.json up to the present format.

To change the format, add a function to the end of MIGRATIONS. Each takes the stored object from
the format before it to its own. They run in order, in memory, and the next save stores the result.
"""

from typing import Any

from roo_commander.project import ZIPAPP


def keep_all_digests_by_path(stored: dict[str, Any]) -> None:
    """Format 1 had keys of their own for the digests of the reader and of the answers file."""
    digests = {ZIPAPP: stored.pop("zipapp", ""), stored["answers_file"]: stored.pop("answers", "")}
    stored["files"].update({name: digest for name, digest in digests.items() if digest})


MIGRATIONS = [keep_all_digests_by_path]
FORMAT = len(MIGRATIONS) + 1


def migrate(stored: dict[str, Any]) -> None:
    for migration in MIGRATIONS[stored["format"] - 1 :]:
        migration(stored)
