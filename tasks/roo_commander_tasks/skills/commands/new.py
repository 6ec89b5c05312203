"""`skills new`: make a valid skill to fill in."""

import os
import re
from argparse import ArgumentParser, Namespace

from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.files import write_atomic

from ..lock import lockfile
from ..terminal import say, shown, skills_command
from . import workspace
from .check import TESTS_FILE

MAX_NAME = 64
EXAMPLE = "roo-commander skills new stripe-webhooks"
TEMPLATE = """\
---
name: "{name}"
description: >-
  TODO: say what this does for {words}, naming the job and the technology first.
  Use when (the requests and error messages that a user would type).
---

# {title}

TODO: say in two or three sentences which problem this solves.

## Steps

1. TODO: write imperatives with their reasons. Leave out what any model knows.

## Check the result

TODO: say how to tell that it worked.
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="such as stripe-webhooks")
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    name = args.name
    check_name(name)
    with workspace.changing(args) as store:
        folder = store.skills / name
        if os.path.lexists(folder) or name in store.lock.skills:
            raise Failure(f"{shown(folder)} exists, or is in the lock. Choose another name.")
        words = name.replace("-", " ")
        text = TEMPLATE.format(name=name, words=words, title=words.capitalize())
        write_atomic(folder / "SKILL.md", text.encode())
    tests = store.our_folder / TESTS_FILE
    say(
        f"Made {shown(folder / 'SKILL.md')}. Fill it in, then run: roo-commander doctor {name}",
        f"To test that a search finds it, add this to {shown(tests)}:",
        "",
        f"{name}:",
        f'  - "a request about {words}, as a user would type it"',
        "",
        f"Then run: {skills_command(args, 'check')}",
    )
    workspace.refresh(args, [name])
    return 0


def check_name(name: str) -> None:
    """Refuse a name that some host does not accept, or that Windows cannot give a folder."""
    is_plain = re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) and lockfile.is_name(name)
    if not is_plain or len(name) > MAX_NAME:
        raise UsageError(
            f"{name!r} cannot name a skill and its folder.\n"
            f"Use up to {MAX_NAME} lower-case letters, digits and single hyphens, as in acme-pdf."
        )
