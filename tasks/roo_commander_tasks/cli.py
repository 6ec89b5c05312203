"""The installed `roo-commander` command: the reader's commands, and three that wrap Copier."""

from __future__ import annotations

import sys

from roo_commander import cli as reader
from roo_commander.arguments import Arguments, Command


def _run(args: Arguments) -> int:
    from .commands import lifecycle  # Copier takes half a second to import.

    getattr(lifecycle, args.command)(args)
    return 0


_DATA = {"data": ("d", "NAME=VALUE", "set an answer; repeatable")}
_DEFAULTS = {"defaults": ("", "", "ask nothing")}
COMMANDS = {
    "init": Command(
        _run,
        "[DIR]",
        "",
        "install into a project",
        {
            **_DEFAULTS,
            **_DATA,
            "source": ("s", "DIR", "one more folder of skills; repeatable"),
            "repo": ("", "URL", "a repository of skills to clone"),
            "force": ("f", "", "back up what is in the way, then install afresh"),
            "template": ("", "URL", "the repository that updates will come from"),
            "project": ("", "", "accepted; a project is the only scope"),
        },
    ),
    "update": Command(_run, "[DIR]", "", "upgrade, keeping your edits", {**_DEFAULTS, **_DATA}),
    "uninstall": Command(_run, "[DIR]", "", "remove what was added and not changed"),
}


def main() -> None:
    sys.exit(reader.main(commands={**reader.COMMANDS, **COMMANDS}))
