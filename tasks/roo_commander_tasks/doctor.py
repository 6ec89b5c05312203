"""The package's `doctor`. To the reader's checks it adds those of the install, for each host."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging.version import Version

from roo_commander import __version__
from roo_commander.commands import doctor as reader_doctor
from roo_commander.discovery import discover
from roo_commander.hosts import HOSTS, ROO
from roo_commander.project import GLOBAL_FOLDER, LOCK, OUR_FOLDER, Project, installs_of
from roo_commander.skill import Skill
from roo_commander.support import git
from roo_commander.support.errors import BadFile, Failure, Finding
from roo_commander.support.files import read_text
from roo_commander.support.shell import find_program, split_command
from roo_commander.sync import places

from .install import copier_update, report, roo, user_files, zipapp
from .install.entries import GlobalMode, Mode, entry_in
from .install.installer import blocked_skills, ignore_entries
from .install.roo import check_modes
from .install.state import State
from .skills.lock import global_store, project_store

EXAMPLE, add_arguments = reader_doctor.EXAMPLE, reader_doctor.add_arguments
HEAVY_BYTES, MOST_HEAVY = 2000, 5  # of the user's own rule files


def run(args: Namespace) -> int:
    return reader_doctor.run(args, check)


def check(project: Project, skill: Skill | None) -> Iterator[Finding]:
    yield from blocked_skills(project, [skill] if skill else discover(project).offered)
    if skill:
        return
    installs = installs_of(project)
    for install in installs:
        try:
            yield from _install(install, State(Path(install.root), install.is_global))
        except BadFile as error:
            yield error.finding("install", install.path(install.our_folder))
    if not installs:
        cause, fix = "Roo Commander is not installed here", "Run `roo-commander init`."
        yield Finding("note", "install", project.root, cause, fix)
    yield from _locks(project)
    yield from _heavy_rules(project)


def _install(install: Project, state: State) -> Iterator[Finding]:
    repair = f"Run `{install.update_command} --keep-version`."
    if not install.settings.hosts:  # This package cannot keep so old a version.
        repair = f"Run `{install.update_command}`."
    reader = state.root / state.zipapp
    if not (version := zipapp.version_of(reader)):
        yield Finding("error", "install", str(reader), "missing or damaged", repair)
    elif version < Version(__version__):
        cause = f"this reader is version {version}, older than the {__version__} that you ran"
        yield Finding("warning", "version", str(reader), cause, f"Run `{install.update_command}`.")
    if (journal := copier_update.journal(state)).exists():
        fix = f"Run `{install.update_command}`."
        yield Finding("warning", "install", str(journal), "an update did not finish", fix)
    for name in sorted(state.stored.files.keys() - {state.zipapp}):
        yield from _our_file(install, state.root / name)
    entries = {name: record["installed"] for name, record in state.stored.shared.items()}
    entries |= state.stored.refused
    if not state.is_global:  # The project may have gained a packager's ignore file since.
        entries = ignore_entries(state, install.settings.hosts) | entries
    state.find_answers()  # This raises if they are damaged.
    for name, new in sorted(entries.items()):
        yield from _our_entry(state, name, new, repair)
    if state.is_global and ROO in install.settings.hosts:
        yield from _editors(state, {(state.root / name).resolve() for name in entries}, repair)
    if not state.is_global:
        yield from _ignored_indexes(install)
    program = split_command(install.settings.python)[0]
    if not find_program(program, install.root):
        cause = f"the rules spell Python `{install.settings.python}`, which this machine lacks"
        fix = (
            f"Put a `{program}` on your PATH, or run `{install.update_command} -d roo_python=NAME`."
        )
        yield Finding("warning", "python", install.root, cause, fix)
    for host in install.settings.hosts:
        cause = f"{host.title} may ask before it searches or reads a skill"
        yield Finding("note", "approval", str(reader), cause, " ".join(report.steps(install, host)))


def _ignored_indexes(install: Project) -> Iterator[Finding]:
    """A clone would have the install, but no index."""
    for path in places.shared_files(install, install.settings.hosts):
        with suppress(Failure):  # The project may be no repository.
            if git.ignored(install.root, [str(path), install.zipapp]) == {str(path)}:
                fix = "Take its line out of .gitignore, and commit it. It names no personal skill."
                yield Finding("warning", "index", str(path), "git ignores the project's index", fix)


def _our_file(install: Project, path: Path) -> Iterator[Finding]:
    text = read_text(str(path))
    if not text:
        fix = f"Unless that is on purpose, restore it from git, or run `{install.init_command}`."
        yield Finding("warning", "install", str(path), "missing or empty", fix)
    elif marker := re.search(r"^(<{7}|>{7})( |$)", text, re.M):
        line = text.count("\n", 0, marker.start()) + 1
        fix = "Keep the lines that you want, and delete the rest with the markers."
        yield Finding("error", "rules", str(path), "merge conflict markers", fix, line)


def _our_entry(state: State, name: str, new: Any, repair: str) -> Iterator[Finding]:
    path, entry = str(state.root / name), entry_in(state.root, name)
    kind = "roomodes" if isinstance(entry, Mode) else "install"
    reader = (state.root / state.zipapp).as_posix()
    try:
        text = user_files.read(state, name) or ""
        merged = entry.merge(text, new, new)  # This raises whatever would stop the repair.
        if isinstance(entry, Mode):
            check_modes(merged)
        if not entry.is_in(text):
            if name in state.stored.refused:
                repair = f"See that the file can be written. {repair}"
            yield Finding("error", kind, path, "our part of this file is missing", repair)
        elif isinstance(entry, GlobalMode) and reader not in entry.current(text).get(
            "whenToUse", ""
        ):
            cause = "our mode does not name this machine's reader"
            fix = f"Run `{state.install.init_command} --force`, which backs up your edits."
            yield Finding("error", kind, path, cause, fix)
    except BadFile as error:
        yield error.finding(kind, path)


def _editors(state: State, known: set[Path], repair: str) -> Iterator[Finding]:
    """`known` are the modes files that the global install has put our mode into, or tried to."""
    found = roo.modes_files()
    for path in found:
        if path.resolve() not in known:
            yield Finding("error", "roomodes", str(path), "this editor lacks our mode", repair)
    if not (known or found):
        cause = "no editor here has run Roo, so Roo lacks our mode"
        yield Finding("error", "roomodes", str(state.root), cause, report.FIND_AN_EDITOR)


def _locks(project: Project) -> Iterator[Finding]:
    """Locked skills that are not on this machine, as in a fresh clone."""
    for option, folder in (("", OUR_FOLDER), (" -g", GLOBAL_FOLDER)):
        path = project.path(f"{folder}/{LOCK}")
        if not os.path.exists(path):
            continue
        restore = f"roo-commander skills restore{option}"
        try:
            store = global_store() if option else project_store(Path(project.root))
            locked = store.lock.skills
        except Failure as failure:
            fix = f"Correct it, or restore it from git. `{restore}` resolves a merge conflict."
            yield Finding("error", "lock", path, str(failure), fix)
            continue
        if missing := [name for name in locked if not (store.skills / name).exists()]:
            cause = f"it names skills that are not here: {report.some_of(missing)}"
            fix = (
                f"Run `{restore} --missing` once their sources can be reached. If one is gone for"
                f" good, run `roo-commander skills remove{option} NAME`."
            )
            yield Finding("warning", "lock", path, cause, fix)
        if dropped := list(store.dropped()):
            cause = f"these skills have left it, but are still here: {report.some_of(dropped)}"
            yield Finding("warning", "lock", path, cause, f"Run `{restore}`, which removes them.")


def _heavy_rules(project: Project) -> Iterator[Finding]:
    """The user's largest rule files. A skill costs one line until it is needed."""
    sizes = {}
    for host in project.settings.hosts or HOSTS.values():
        is_legacy_off = host.legacy_rules and places.users_rules(project, host)
        for pattern in set(host.always_on) - set(host.legacy_rules if is_legacy_off else ()):
            top = Path.home() if pattern.startswith("~") else Path(project.root)
            for path in top.glob(pattern.removeprefix("~/")):
                if path.is_file() and path.name not in places.OUR_RULES:
                    sizes[path] = path.stat().st_size
    fix = (
        "If only some tasks need it, ask your agent to turn it into a skill, as the starter skill"
        " writing-findable-skills describes."
    )
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_HEAVY]:
        if sizes[path] >= HEAVY_BYTES:
            yield Finding("note", "cost", str(path), f"{sizes[path]:,} bytes in every request", fix)
