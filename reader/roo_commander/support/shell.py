"""Spell the commands that we print, and find the programs that they name."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys

_NEEDS_NO_QUOTES = r"[\w./:+][\w./:+-]*"
# Between double quotes, sh, cmd or PowerShell would still act on these.
_ACTS_IN_DOUBLE_QUOTES = r"""[$`"\\!%“”„]"""


def quote(word: str) -> str:
    """`word` as one argument. Double quotes are preferred, since every shell takes them."""
    if re.fullmatch(_NEEDS_NO_QUOTES, word):
        return word
    if re.search(_ACTS_IN_DOUBLE_QUOTES, word):
        return shlex.quote(word)
    return f'"{word}"'


def split_command(command: str) -> list[str]:
    """The program and its options. Double quotes hold spaces, and a backslash is no escape."""
    return [word.replace('"', "") for word in re.findall(r'(?:"[^"]*"|[^\s"])+', command)]


def find_program(program: str, folder: str = "") -> str | None:
    """What a shell in `folder`, or else here, would run."""
    if "/" in program or os.sep in program:
        program = os.path.join(folder, os.path.expanduser(program))
    path = shutil.which(program)
    # Windows comes with a `python3` and a `python` that only open its Store.
    in_store_folder = path and "WindowsApps" in path and path.lower().endswith(".exe")
    return None if in_store_folder and "WindowsApps" not in sys.executable else path
