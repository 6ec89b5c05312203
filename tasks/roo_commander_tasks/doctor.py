"""The package's `doctor`. To the reader's checks it adds those of the install, for each host."""

import glob
import os
import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from packaging.version import Version
from pathspec import GitIgnoreSpec

from roo_commander import __version__
from roo_commander.commands import doctor as reader_doctor
from roo_commander.discovery.catalogue import discover
from roo_commander.hosts import HOSTS, ROO
from roo_commander.hosts.roo_modes import host_text, modes
from roo_commander.project import Project, is_home, modes_files, open_user_install
from roo_commander.skill.model import Skill
from roo_commander.support.errors import BadFile, Failure, Finding
from roo_commander.support.files import read_bytes, read_text
from roo_commander.support.shell import find_program, split_command
from roo_commander.sync import places

from .install import copier_update, editors, report, zipapp
from .install.entries import GlobalMode, Mode, entry_in
from .install.state import State

EXAMPLE, add_arguments = reader_doctor.EXAMPLE, reader_doctor.add_arguments
HEAVY_BYTES, MOST_HEAVY = 2000, 5  # of the user's own rule files


def run(args: Namespace) -> int:
    return reader_doctor.run(args, check)


def check(project: Project, skill: Skill | None) -> Iterator[Finding]:
    yield from blocked_skills(project, skill)
    if skill:
        return
    installs = [one for one in (project, open_user_install()) if one and one.installed]
    for install in installs:
        try:
            yield from _install(install, State(Path(install.root), install.user_wide))
        except Failure as failure:
            path = install.path(install.our_folder)
            yield Finding("error", "install", path, str(failure), "Do as that says.")
    if not installs:
        cause, fix = "Roo Commander is not installed here", "Run `roo-commander init`."
        yield Finding("note", "install", project.root, cause, fix)
    yield from _locks(project)
    yield from _heavy_rules(project)


def blocked_skills(project: Project, only: Skill | None = None) -> Iterator[Finding]:
    """The project's skills that a host refuses to read, because its ignore file names them."""
    for host in project.settings.hosts:
        path = project.path(host.ignore_file)
        if not (host.ignore_file and os.path.isfile(path)):
            continue
        ignored = GitIgnoreSpec.from_lines(read_text(path).splitlines())
        blocked = []
        for skill in [only] if only else discover(project).offered:
            file = Path(skill.path)
            if file.is_relative_to(project.root) and ignored.match_file(
                file.relative_to(project.root)
            ):
                blocked.append(skill.name)
        if blocked:
            cause = f"it stops {host.title} from reading {report.some_of(blocked)}"
            yield Finding("error", "ignored", path, cause, "Narrow its lines, so that skills pass.")


def _install(install: Project, state: State) -> Iterator[Finding]:
    repair = f"Run `{install.update_command} --keep-version`."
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
    has_roo = ROO in install.settings.hosts
    names = set(state.stored.shared)
    if has_roo and not state.is_global:  # The state lacks it if it could not be merged.
        names.add(".roomodes")
    for name in sorted(names):
        yield from _our_entry(state, name, repair)
    if has_roo and state.is_global and not modes_files(install):
        fix = f"Run `{install.update_command}`."
        if not editors.modes_files():
            fix = f"Open Roo once in your editor, or drop it with --agent. {fix}"
        yield Finding("error", "roomodes", str(reader.parent), "no editor's Roo has our mode", fix)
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


def _our_file(install: Project, path: Path) -> Iterator[Finding]:
    text = read_text(str(path))
    if not text:
        fix = f"Run `{install.init_command}`, unless you removed it on purpose."
        yield Finding("warning", "install", str(path), "missing or empty", fix)
    elif marker := re.search(r"^(<{7}|>{7})( |$)", text, re.M):
        line = text.count("\n", 0, marker.start()) + 1
        fix = "Keep the lines that you want, and delete the rest with the markers."
        yield Finding("error", "rules", str(path), "merge conflict markers", fix, line)


def _our_entry(state: State, name: str, repair: str) -> Iterator[Finding]:
    path, entry = state.root / name, entry_in(state.root, name)
    kind = "roomodes" if isinstance(entry, Mode) else "install"
    try:
        text = host_text(read_bytes(str(path))) if path.exists() else ""
        if text and isinstance(entry, Mode):
            modes(text)
        if not entry.is_in(text):
            yield Finding("error", kind, str(path), "our part of this file is missing", repair)
        elif isinstance(entry, GlobalMode):
            reader = (state.root / state.zipapp).as_posix()
            if reader not in entry.current(text).get("whenToUse", ""):
                cause = "our mode does not name this machine's reader"
                yield Finding("error", kind, str(path), cause, repair)
    except BadFile as error:
        yield error.finding(kind, str(path))


def _locks(project: Project) -> Iterator[Finding]:
    """Locked skills that are not on this machine, as in a fresh clone."""
    from .skills.lock import lockfile
    from .skills.lock.store import global_store, project_store

    stores = {" -g": global_store}
    if not is_home(project.root):
        stores[""] = lambda: project_store(Path(project.root))
    for option, open_store in stores.items():
        fix = f"Run `roo-commander skills restore{option}`."
        try:
            store = open_store()
            locked = lockfile.load(store.lock_file).skills
        except Failure as failure:
            yield Finding("error", "lock", project.root, str(failure), "Do as that says.")
            continue
        if missing := [name for name in locked if not (store.skills / name).exists()]:
            cause = f"it names skills that are not here: {report.some_of(missing)}"
            yield Finding("warning", "lock", str(store.lock_file), cause, fix)


def _heavy_rules(project: Project) -> Iterator[Finding]:
    """The user's largest rule files. A skill costs one line until it is needed."""
    ours = (places.SHARED_INDEX, places.PERSONAL_INDEX, places.LEGACY_COPY, *places.SHARED_RULES)
    sizes = {}
    for host in project.settings.hosts or HOSTS.values():
        for pattern in host.always_on:
            top = os.path.expanduser("~") if pattern.startswith("~") else project.root
            for path in glob.glob(pattern.removeprefix("~/"), root_dir=top, recursive=True):
                if Path(top, path).is_file() and Path(path).name not in ours:
                    sizes[str(Path(top, path))] = Path(top, path).stat().st_size
    fix = (
        "If only some tasks need it, ask your agent to turn it into a skill, as the starter skill"
        " writing-findable-skills describes."
    )
    for path in sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_HEAVY]:
        if sizes[path] >= HEAVY_BYTES:
            yield Finding("note", "cost", path, f"{sizes[path]:,} bytes in every request", fix)
