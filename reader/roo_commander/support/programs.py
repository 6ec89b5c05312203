"""Take apart a stored spelling of Python, and find its program on this machine."""

from __future__ import annotations

import os
import re
import shutil
import sys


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
