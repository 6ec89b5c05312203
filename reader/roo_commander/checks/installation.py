"""Is each install whole and up to date, and can this machine run what it names?"""

from __future__ import annotations

import glob
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator

from .. import __version__
from ..output.advice import python_here
from ..project import (
    COMMANDS,
    INDEX_END,
    INDEX_START,
    LOCK,
    OUR_FOLDER,
    REPAIR,
    RULES,
    SHARED_RULES,
    SLUG,
    USER_FOLDER,
    ZIPAPP,
    Project,
    modes_files,
)
from ..roo.modes import host_text, modes
from ..roo.prompt import rule_files
from ..support.errors import BadFile, Finding
from ..support.files import read_bytes, read_text
from ..support.shell import find_program, quote, split_command
from ..support.text import count
from ..support.yamltree import plain

MCP_SETTINGS = ".roo/mcp.json"
USER_REPAIR = "Run `roo-commander init --global`."
SLASH_COMMANDS = (
    *("wrap-session", "continue-session", "list-skills", "load-skill", "explore-idea"),
    *("plan-project", "plan-feature", "github-release", "release"),
)


def check(project: Project) -> Iterator[Finding]:
    """Check the project's files, whether or not it has an install of its own."""
    yield from _modes_file(project.path(".roomodes"), REPAIR if project.installed else "")
    yield from _rules(project)
    yield from _conflicts("rules", "", *_matching(project, f"{COMMANDS}/*.md"))
    locks = (project.path(f"{folder}/{LOCK}") for folder in (OUR_FOLDER, USER_FOLDER))
    yield from _conflicts("lock", "Run `roo-commander skills restore`, which merges them.", *locks)
    if not project.installed:
        if not project.user_wide:
            cause = "Roo Commander is not installed here"
            yield Finding("note", "install", project.root, cause, REPAIR)
        return
    yield from _reader(project, project.path(ZIPAPP))
    yield from _present(REPAIR, *map(project.path, SHARED_RULES))
    # The answers are searched as text, since a file with a conflict is not YAML.
    answers = [
        p for p in _matching(project, ".copier-answers*.y*ml") if "roo_python:" in read_text(p)
    ]
    fix = "They stop an update. Keep the newer version's lines, and delete the rest."
    yield from _conflicts("install", fix, project.path(f"{OUR_FOLDER}/state.json"), *answers)
    if any(re.search(r"^roo_mcp: *true", read_text(path), re.M) for path in answers):
        yield from _mcp_server(project)


def check_user_install(install: Project) -> Iterator[Finding]:
    yield from _reader(install, install.path(f"{USER_FOLDER}/{os.path.basename(ZIPAPP)}"))
    commands = [install.path(f"{COMMANDS}/{name}.md") for name in SLASH_COMMANDS]
    yield from _present(USER_REPAIR, *commands)
    yield from _conflicts("rules", "", *commands)
    if not (paths := modes_files(install)):
        fix = "Open Roo once and run `roo-commander init --global`, or give that --modes-file PATH."
        cause = "no editor has the Commander mode"
        yield Finding("error", "roomodes", install.path(USER_FOLDER), cause, fix)
    for path in paths:
        yield from _modes_file(path, USER_REPAIR, install)


def _reader(install: Project, path: str) -> Iterator[Finding]:
    """Is the zipapp at `path` whole and current, and what must Roo allow for it to run?"""
    if not (version := reader_version(path)):
        cause = "damaged" if os.path.exists(path) else "missing"
        yield Finding("error", "install", path, cause, USER_REPAIR if install.user_wide else REPAIR)
    elif version_numbers(version) < version_numbers(__version__):
        cause = f"this reader is version {version}, older than the {__version__} that you ran"
        yield Finding("warning", "version", path, cause, f"Run `{install.update_command}`.")
    if os.path.exists(journal := install.path(f"{install.our_folder}/unfinished/journal.json")):
        cause = "an install or an update did not finish"
        fix = "Run it again. After `copier update`, run `copier recopy --trust --defaults`."
        yield Finding("warning", "install", journal, cause, fix)

    python = install.settings.python
    program = next(iter(split_command(python)), "")
    if not find_program(program, install.root):
        cause = f"the rules spell Python `{python}`, which this machine does not have"
        yield Finding("warning", "python", install.root, cause, _python_fix(install, program))
    outside = ' (with "Include files outside workspace")' if install.user_wide else ""
    fix = (
        f'In Roo, open Settings > Auto-Approve. Turn on "Auto-Approve Enabled", Read{outside},'
        ' Subtasks and Execute. Under "Allowed Auto-Execute Commands" paste this prefix, press'
        f" Add, then Save: {install.reader}"
    )
    yield Finding("note", "approval", path, "Roo asks before each use, unless you allow it", fix)


def reader_version(zipapp: str) -> str:
    """The version of the reader in a zipapp, or an empty string if that is absent or damaged."""
    try:
        with zipfile.ZipFile(zipapp) as archive:
            source = archive.read("site-packages/roo_commander/__init__.py").decode()
    except (OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        return ""
    return "".join(re.findall(r'__version__ = "(.+)"', source))


def version_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _present(repair: str, *paths: str) -> Iterator[Finding]:
    for path in paths:
        if not (os.path.exists(path) and os.path.getsize(path)):
            cause = "empty" if os.path.exists(path) else "missing"
            yield Finding("warning", "install", path, cause, repair)


def _modes_file(path: str, repair: str, user_install: Project | None = None) -> Iterator[Finding]:
    """Would Roo accept this modes file?

    If `repair` is given, our mode must be in the file, and `repair` is the fix if it is not.
    If `user_install` is given, our mode must also hold that install's index.
    """
    try:
        entries = modes(host_text(read_bytes(path))) if os.path.exists(path) else []
    except BadFile as error:
        cause = f"Roo would reject this file and hide every mode in it: {error.cause}"
        yield Finding("error", "roomodes", path, cause, error.fix, error.line)
        return
    ours = {mode["slug"]: mode for mode in map(plain, entries)}.get(SLUG, {})
    text = ours.get("whenToUse", "")
    readers = set(re.findall(r'"([^"\n]+)/roo-commander\.pyz"', text))
    if repair and not ours:
        yield Finding("error", "roomodes", path, f"the {SLUG} mode is missing", repair)
    elif user_install and INDEX_END not in text.partition(INDEX_START)[2]:
        cause = f"the whenToUse of the {SLUG} mode has lost its {INDEX_START} lines"
        yield Finding("error", "roomodes", path, cause, f"Delete that mode. {repair}")
    elif user_install and (moved := readers - {user_install.our_folder_in_rules}):
        cause = f"the {SLUG} mode names a reader in another home folder: {min(moved)}"
        yield Finding("error", "roomodes", path, cause, f"Run `{user_install.update_command}`.")


def _matching(project: Project, pattern: str) -> list[str]:
    return sorted(map(os.path.normpath, glob.glob(f"{glob.escape(project.root)}/{pattern}")))


def _rules(project: Project) -> Iterator[Finding]:
    """What do the rules cost, and is anything among them that should not be?"""
    for folder in [project.path(RULES), *_matching(project, f"{RULES}-*")]:
        paths = rule_files(folder)
        for path in paths:
            name = os.path.basename(path)
            if name.startswith(".") or not name.lower().endswith((".md", ".mdc", ".txt")):
                cause = "a stray file, which Roo puts into the prompt"
                yield Finding("warning", "rules", path, cause, "Delete it, or move it elsewhere.")
            else:
                yield from _conflicts("rules", "", path)
        if paths:
            mode = os.path.basename(folder).partition("-")[2]
            whose = f"the {mode} mode" if mode else "every mode"
            cost = count(sum(map(os.path.getsize, paths)), "byte")
            fix = "None needed. To spend less, move detail into a skill."
            yield Finding("note", "cost", folder, f"{cost} in every request of {whose}", fix)


def _conflicts(kind: str, fix: str, *paths: str) -> Iterator[Finding]:
    fix = fix or "Keep the lines you want, and delete the rest with the markers."
    for path in paths:
        try:
            text = read_text(path)
        except BadFile as error:
            yield error.finding(kind, path)
            continue
        if marker := re.search(r"^(<{7}|>{7})( |$)", text, re.M):
            line = text.count("\n", 0, marker.start()) + 1
            yield Finding("error", kind, path, "merge conflict markers", fix, line)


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
        launcher = quote(f"{project.our_folder_in_rules}/add_launcher.py")
        return f"Run `{python} {launcher}` once. It adds `{program}` to your PATH."
    change = f"{project.update_command} --keep-version -d roo_python=python3"
    return f"Install it, or choose a spelling that every machine can have: {change}"
