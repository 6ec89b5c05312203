"""Is the install whole, and can this machine run what it names?"""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Iterator

from ..output.advice import python_here
from ..project import OWN, REPAIR, SHARED_RULES, SLUG, ZIPAPP, Project
from ..roo import modes as roomodes
from ..support.errors import BadFile, Finding
from ..support.files import read_bytes, read_text
from ..support.shell import find_program, split_command
from ..support.yamltree import fields, plain

MCP_SETTINGS = ".roo/mcp.json"


def check(project: Project) -> Iterator[Finding]:
    yield from _modes(project)
    if not project.installed:
        cause = "Roo Commander is not installed here"
        yield Finding("note", "install", project.root, cause, REPAIR)
        return
    answers = _answers_files(project)
    yield from _files(project)
    for path in (project.path(f"{OWN}/state.json"), *answers):
        yield from _conflicts(path)
    yield from _python(project)
    if any(re.search(r"^roo_mcp: *true", text, re.M) for text in answers.values()):
        yield from _mcp_server(project)


def _answers_files(project: Project) -> dict[str, str]:
    """Ours, by path. They are searched as text, since one with a conflict is not YAML."""
    paths = glob.glob(os.path.join(glob.escape(project.root), ".copier-answers*.y*ml"))
    return {path: text for path in sorted(paths) if "roo_python:" in (text := read_text(path))}


def _files(project: Project) -> Iterator[Finding]:
    for name in (ZIPAPP, *SHARED_RULES):
        if not os.path.exists(project.path(name)):
            level = "error" if name == ZIPAPP else "warning"
            yield Finding(level, "install", project.path(name), "missing", REPAIR)
        elif not os.path.getsize(project.path(name)):
            yield Finding("warning", "install", project.path(name), "empty", REPAIR)
    journal = project.path(f"{OWN}/unfinished/journal.json")
    if os.path.exists(journal):
        cause = "an install or an update did not finish"
        fix = "Run it again. After `copier update`, run `copier recopy --trust --defaults`."
        yield Finding("warning", "install", journal, cause, fix)


def _conflicts(path: str) -> Iterator[Finding]:
    text = read_text(path)
    if marker := re.search(r"^(<{7}|>{7})( |$)", text, re.M):
        cause = "merge conflict markers, which stop an update or an uninstall"
        fix = "Keep the lines of the newer version, and delete the others with the markers."
        yield Finding("error", "install", path, cause, fix, text.count("\n", 0, marker.start()) + 1)


def _python(project: Project) -> Iterator[Finding]:
    spelling = project.settings.python
    program = next(iter(split_command(spelling)), "")
    if not find_program(program, project.root):
        cause = f"the rules spell Python `{spelling}`, which this machine does not have"
        yield Finding("warning", "python", project.root, cause, _python_fix(project, program))


def _mcp_server(project: Project) -> Iterator[Finding]:
    path = project.path(MCP_SETTINGS)
    try:
        program = json.loads(read_text(path) or "{}")["mcpServers"][SLUG]["command"]
    except json.JSONDecodeError as error:
        cause = "not valid JSON, so Roo starts none of its servers"
        fix = "Remove comments, trailing commas and conflict markers."
        yield Finding("error", "mcp", path, cause, fix, error.lineno)
    except (KeyError, TypeError):
        yield Finding("error", "mcp", path, f"roo_mcp is on, but {SLUG} is no server here", REPAIR)
    else:
        # Roo fills in ${...} from the editor's environment, which may not be this one.
        if "${" not in str(program) and not find_program(str(program), project.root):
            cause = f"the MCP server is started with `{program}`, which this machine does not have"
            yield Finding("warning", "mcp", path, cause, _python_fix(project, str(program)))


def _python_fix(project: Project, program: str) -> str:
    python = python_here(project.settings.python)
    if [program] != split_command(project.settings.python)[:1]:
        return f"Correct that command: the project's Python is `{project.settings.python}`."
    if re.fullmatch(r"py|python[\d.]*", program):
        return f"Run `{python} {OWN}/add_launcher.py` once. It adds `{program}` to your PATH."
    change = "roo-commander update --keep-version -d roo_python=python3"
    return f"Install it, or choose a spelling that every machine can have: {change}"


def _modes(project: Project) -> Iterator[Finding]:
    path = project.path(".roomodes")
    try:
        entries = (
            roomodes.modes(roomodes.host_text(read_bytes(path))) if os.path.exists(path) else []
        )
    except BadFile as error:
        cause = f"Roo would reject this file and hide every mode in it: {error.cause}"
        yield Finding("error", "roomodes", path, cause, error.fix, error.line)
    else:
        if project.installed and SLUG not in (plain(fields(entry)["slug"]) for entry in entries):
            yield Finding("error", "roomodes", path, f"the {SLUG} mode is missing", REPAIR)
