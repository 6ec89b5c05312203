"""How a command is spelt so that it runs, as printed, on this machine and from this folder."""

from __future__ import annotations

import os
import sys

from ..project import ZIPAPP, Project
from ..support.cache import PROGRAM
from ..support.programs import find_program, split_command
from ..support.shell import escape, quote


def command(project: Project, name: str, *arguments: str) -> str:
    """A reader command. Each argument is spelt already: see `support.shell.quote`."""
    sources = [f"-s {quote(_slashes(source))}" for source in project.sources]
    return " ".join([_program(project), name, *sources, *arguments])


def python_here(stored: str) -> str:
    """The project's spelling of Python if this machine has it, else one that it has."""
    for spelling in (stored, "python3", "python", "py -3"):
        if spelling.strip('" ') and find_program(split_command(spelling)[0]):
            return spelling
    return _path(sys.executable)


def _program(project: Project) -> str:
    if os.path.isdir(PROGRAM):  # the installed package
        folder, name = os.path.split(sys.argv[0])
        on_path = folder in os.get_exec_path() or not name.startswith("roo")
        return "roo-commander" if on_path else _path(sys.argv[0])
    in_root = os.path.realpath(ZIPAPP) == os.path.realpath(PROGRAM)
    return f"{python_here(project.settings.python)} {ZIPAPP if in_root else _path(PROGRAM)}"


def _path(path: str) -> str:
    """A path for the shell itself, which knows nothing of our escapes."""
    whole = _slashes(os.path.abspath(path))
    same_drive = os.path.splitdrive(whole)[0] == os.path.splitdrive(os.getcwd())[0]
    if escape(whole) != whole and same_drive:
        return quote("./" + _slashes(os.path.relpath(path)))
    return quote(whole)


def _slashes(path: str) -> str:
    return path.replace(os.sep, "/")
