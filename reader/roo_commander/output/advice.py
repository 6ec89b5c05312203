"""The commands and warnings that go with an answer, spelt so that they run as printed."""

from __future__ import annotations

import os
import sys

from ..discovery.catalogue import Catalogue
from ..project import ZIPAPP, Project
from ..support.cache import PROGRAM
from ..support.errors import Finding
from ..support.shell import find_program, quote, split_command
from ..support.text import clip, one_line


def command(project: Project, name: str, *arguments: str) -> str:
    """A reader command. The caller has quoted the arguments with `support.shell.quote`."""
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
    global_install = project._replace(is_global=True)
    if os.path.realpath(PROGRAM) == os.path.realpath(project.path(global_install.zipapp)):
        return global_install.reader
    in_root = os.path.realpath(ZIPAPP) == os.path.realpath(PROGRAM)
    return f"{python_here(project.settings.python)} {ZIPAPP if in_root else _path(PROGRAM)}"


def _path(path: str) -> str:
    return quote(_slashes(os.path.abspath(path)))


def _slashes(path: str) -> str:
    return path.replace(os.sep, "/")


def problems(catalogue: Catalogue) -> list[Finding]:
    """What may explain why a skill is missing from an answer, or garbled in it."""
    found = [f for f in catalogue.findings if f.level != "note" and f.kind != "folder"]
    garbled = (skill for skill in catalogue.skills if skill.facts.stray_line)
    return found + [finding for skill in garbled for finding in skill.encoding_findings()]


def warning(project: Project, findings: list[Finding]) -> str:
    if not findings:
        return ""
    first = findings[0]
    start = "Skipped" if first.kind == "skipped" else "Warning:"
    more = f" (and {len(findings) - 1:,} more)" if findings[1:] else ""
    return f"{start} {clip(one_line(str(first)), 260)}{more}. See: {command(project, 'doctor')}"
