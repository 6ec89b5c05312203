"""One spelling of an argument for sh, cmd and PowerShell, which Roo also approves by prefix.

Only double quotes work in all three, and no way of escaping does. So a character that any of them
would act on is written as its number, `~x24~` for `$`, and the reader turns it back.
"""

from __future__ import annotations

import os
import re
import shutil
import sys

_BARE = "-_./:+"  # need no quotes
_QUOTED = " @,()[]#'~="  # mean nothing inside double quotes
_POWERSHELL_QUOTES = "“”„"
_ESCAPE = r"~x([0-9a-f]{1,5}|10[0-9a-f]{4})~"


def quote(word: str) -> str:
    """`word` as one argument of a reader command."""
    if word and word[0] != "-" and all(c.isalnum() or c in _BARE for c in word):
        return word
    return f'"{escape(word)}"'


def escape(word: str) -> str:
    """`word` as it may stand between double quotes."""
    return "".join(
        c if _is_safe(word, position) else f"~x{ord(c):x}~" for position, c in enumerate(word)
    )


def unescape(word: str) -> str:
    return re.sub(_ESCAPE, lambda found: chr(int(found[1], 16)), word) if "~x" in word else word


def _is_safe(word: str, position: int) -> bool:
    c = word[position]
    looks_like_option = c == "-" and position == 0
    # The first could be taken for an escape; Roo takes the second for a substitution of zsh's.
    if looks_like_option or word.startswith(("~x", "=(", "+(", "@("), position):
        return False
    if c.isascii():
        return c.isalnum() or c in _BARE or c in _QUOTED
    return c.isprintable() and c not in _POWERSHELL_QUOTES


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
