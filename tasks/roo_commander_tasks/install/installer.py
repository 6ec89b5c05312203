"""The one installer. Every step is safe to run again, so a run that is cut short is repeated."""

import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

from roo_commander import cli, migrations
from roo_commander.hosts import HOSTS, ROO, Host
from roo_commander.project import (
    MODES_FILES,
    OUR_FOLDER,
    Project,
    open_global_install,
    open_project,
    shared_root,
)
from roo_commander.skill import Skill
from roo_commander.support.errors import Failure, Finding
from roo_commander.support.files import TEMP_SUFFIX, alone_with, decode, is_inside, read_text
from roo_commander.sync import places, privacy

from .. import skills as team_skills
from ..files import (
    as_bytes,
    as_text,
    delete,
    delete_temporary_files,
    digest,
    files_under,
    read_if_exists,
    with_line_ends_of,
    write_if_changed,
)
from . import roo, template, user_files, zipapp
from .our_files import OurFiles
from .report import Event, Installed, Note, some_of
from .state import USUAL_ANSWERS, Answers, State, read_answers

# Packagers that read one of these do not read .gitignore.
OTHER_IGNORE_FILES = (".npmignore", ".vscodeignore", ".dockerignore")
MACHINE_FILES = ("*.local.txt", "backup", "installed", "unfinished*", "**/__pycache__")


@dataclass
class Job:
    state: State
    answers_file: str
    old_answers: Answers
    answers: Answers  # those that are known; the template has a default for the rest
    is_update: bool = False
    force: bool = False
    deleted: Collection[str] = ()  # see copier_update.py
    modes_files: Sequence[Path] = ()  # more of Roo's, for the global install
    skills_commands: Sequence[Sequence[str]] = ()  # to run before the index is written


class FilesInTheWay(Failure):
    """The user has files where ours would go. Whoever catches this says how to force the way."""


def install(job: Job) -> Installed:
    state = job.state
    with alone_with(state.root / state.our_folder):
        rendered = template.render({**job.answers, "roo_global": state.is_global})
        answers = yaml.safe_load(rendered[USUAL_ANSWERS])
        hosts = [host for name, host in HOSTS.items() if name in answers["roo_agents"]]
        notes = _write_files(job, _placed(state, rendered, hosts), answers, hosts)
        notes += zipapp.install(state)
        entries = _host_entries(job, rendered, hosts)
        state.stored.refused = {}
        notes += user_files.merge_all(state, entries, job.force)
        if state.is_global:
            notes += _list_modes_files(state, entries, hosts)
        else:
            ignores = ignore_entries(state, hosts)
            notes += user_files.merge_all(state, ignores, job.force)
            notes += _set_aside_users_indexes(state, hosts, job.force)
            entries |= ignores
        # Reading skills needs python-frontmatter. Plain Copier lacks it, but the zipapp holds it.
        sys.path.append(str(state.root / state.zipapp / "site-packages"))
        done = Installed(state.install, not state.exists, job.old_answers, answers, notes)
        _write_index(job, done)
        # Only now, since an entry that is no longer wanted may have kept a personal index private.
        for name in sorted(state.stored.shared.keys() - entries.keys()):
            done.notes += user_files.remove(state, name)
    return done


def _write_index(job: Job, done: Installed) -> None:
    from roo_commander.checks import index_summary
    from roo_commander.discovery import discover
    from roo_commander.sync import plan

    install = open_global_install() if job.state.is_global else open_project(str(job.state.root))
    assert install
    for words in job.skills_commands:
        if cli.main(["skills", *words], {"skills": team_skills.COMMAND}):
            done.notes.append(Note(Event.SKILLS_FAILED, words[0]))
    if not job.state.is_global:
        for line in migrations.upgrade_project(install):
            done.notes.append(Note(Event.MIGRATED, detail=line))
    remove_generated(job.state, install.settings.hosts)
    catalogue = discover(install)
    synced = plan.sync(install, catalogue)
    for path in synced.changed:
        event = Event.RENEWED if path.exists() else Event.REMOVED
        done.notes.append(Note(event, job.state.name_of(path)))
    done.findings = [*synced.findings, *blocked_skills(install, catalogue.offered)]
    done.install, done.index_summary = install, index_summary(install, catalogue)


def blocked_skills(project: Project, skills: Sequence[Skill]) -> Iterator[Finding]:
    """The project's skills that a host refuses to read, because its ignore file names them."""
    inside = [skill for skill in skills if is_inside(skill.path, project.root)]
    names = {os.path.relpath(skill.path, project.root): skill.name for skill in inside}
    for host in project.settings.hosts:
        path = project.path(host.ignore_file)
        ignored = GitIgnoreSpec.from_lines(read_text(path).splitlines())
        if blocked := [name for file, name in names.items() if ignored.match_file(file)]:
            cause = f"it stops {host.title} from reading {some_of(blocked)}"
            yield Finding("error", "ignored", path, cause, "Narrow its lines, so that skills pass.")


def _placed(state: State, rendered: dict[str, bytes], hosts: list[Host]) -> dict[str, bytes]:
    """The rendered files that belong to this install, by the names that they have in it."""
    placed = {}
    for name, data in rendered.items():
        if name.startswith(f"{OUR_FOLDER}/"):
            placed[state.our_folder + name.removeprefix(OUR_FOLDER)] = data
            continue
        for host in hosts:
            is_its = name.split("/")[0] == host.rules.split("/")[0]
            if is_its and (path := places.place(state.install, host, name)):
                placed[state.name_of(path)] = data
    return placed


def _write_files(
    job: Job, new: dict[str, bytes], answers: Answers, hosts: list[Host]
) -> list[Note]:
    """Write the rendered files, the state and the answers, in that order."""
    state, stored = job.state, job.state.stored
    old_files = partial(as_last_installed, state, job.old_answers)
    files = OurFiles(state, new, old_files, job.is_update, job.force, job.deleted)
    is_v9 = (job.force or not state.exists) and (state.root / migrations.V9_RULE).exists()
    own_commands = [] if is_v9 else _own_commands(job, files, answers, hosts)
    _refuse_if_in_the_way(job, files, own_commands, is_v9)
    remove_temporary_files(state, new)
    stored.answers_file = job.answers_file
    notes = files.write_all(own_commands)
    if state.is_global:
        stored.texts = {name: as_text(data) for name, data in new.items() if name in stored.files}
    else:  # The global answers are carried between machines, so what one holds must not alter them.
        answers["roo_own_commands"] = sorted({Path(name).stem for name in own_commands})
    if is_v9:
        notes += _remove_v9(state)
    return notes + _store_answers(job, answers)


def as_last_installed(state: State, answers: Answers) -> dict[str, bytes]:
    """Our files without anyone's edits, as far as they can be had."""
    if state.is_global:
        return {name: as_bytes(text) for name, text in state.stored.texts.items()}
    return _placed(state, template.render_as_installed(answers), list(HOSTS.values()))


def _remove_v9(state: State) -> list[Note]:
    """The rule by which we know version 9 goes last."""
    notes = []
    names = migrations.V9_GLOBAL_FILES if state.is_global else migrations.V9_PROJECT_FILES
    for name in reversed(names):
        if (data := read_if_exists(state.root / name)) is not None:
            notes.append(Note(Event.BACKED_UP, name, state.back_up(name, data)))
            delete(state.root, name)
    return notes


def _own_commands(job: Job, files: OurFiles, answers: Answers, hosts: list[Host]) -> list[str]:
    """The user's files that have our commands' names, and those that they have just taken over."""
    state = job.state
    examples = [places.place(state.install, host, f"{host.commands}/any.md") for host in hosts]
    folders = [path.parent for path in examples if path]
    taken_over = set(answers["roo_own_commands"]) - set(job.old_answers.get("roo_own_commands", []))
    own = []
    for name in files.new:
        is_taken_over = Path(name).stem in taken_over and files.users_content(name) is not None
        if (state.root / name).parent in folders and (files.is_foreign(name) or is_taken_over):
            own.append(name)
    return own


def _refuse_if_in_the_way(job: Job, files: OurFiles, own_commands: list[str], is_v9: bool) -> None:
    root = job.state.root
    for folder in sorted({parent for name in files.new for parent in Path(name).parents}):
        path = root / folder
        if path.is_file():
            raise Failure(
                f"Nothing was changed: {path} is a file, and we need a folder there.\n"
                "Move it away, then run this again."
            )
        if not (job.state.is_global or path.resolve().is_relative_to(root.resolve())):
            raise Failure(
                f"Nothing was changed: {folder.as_posix()} is a link that leaves the project.\n"
                "Make it a real folder, with links to single files in it if you like."
            )
    names = [name for name in files.new if files.is_foreign(name) and name not in own_commands]
    if job.force or job.old_answers or job.state.exists or not (names or is_v9):
        return
    # Take away whatever plain Copier has just written.
    for name in files.new:
        if read_if_exists(root / name) == files.new[name]:
            delete(root, name)
    delete(root, job.answers_file)
    if is_v9:
        raise FilesInTheWay("Nothing was changed: this was set up by Roo Commander v9.")
    raise FilesInTheWay(f"Nothing was changed: ours would replace your {', '.join(names)}.")


def remove_temporary_files(state: State, more: Collection[str] = ()) -> None:
    """Clear up after a run that was killed. Such a file lies beside the real one."""
    names = [
        *more,
        *state.stored.files,
        *state.stored.shared,
        state.zipapp,
        state.name,
        USUAL_ANSWERS,
    ]
    for folder in {(state.root / name).resolve().parent for name in names}:
        delete_temporary_files(folder.glob(".*"))
    delete_temporary_files(files_under(state.backups))


def _store_answers(job: Job, answers: Answers) -> list[Note]:
    """The file is rewritten only if an answer has changed. The user's comments then go on top."""
    state, name = job.state, job.answers_file
    old = read_if_exists(state.root / name) or b""
    comments = [line for line in decode(old).splitlines() if line.startswith("#")]
    users_comments = [line for line in comments if not re.search("NAME=VALUE|'s answers", line)]
    is_unchanged = answers == read_answers(state.root / name)
    notes = []
    if not is_unchanged and " #" in decode(old):  # One after a value has no place in the new file.
        notes.append(Note(Event.BACKED_UP, name, state.back_up(name, old)))
    state.stored.files[name] = digest(state.answers_text(answers))
    state.save()
    if not is_unchanged:
        new = state.answers_text(answers, users_comments)
        write_if_changed(state.root / name, with_line_ends_of(old, new))
    return notes


def _host_entries(job: Job, rendered: dict[str, bytes], hosts: list[Host]) -> dict[str, Any]:
    """Our entry in each of the hosts' files, as template/_entries/ gives them."""
    entries: dict[str, Any] = {}
    for host in hosts:
        entries |= yaml.safe_load(rendered.get(f"_entries/{host.name}.yml", b"")) or {}
    if mode := entries.pop(roo.MODES_FILE, None):
        entries |= dict.fromkeys(_modes_files(job), mode)
    for name in [name for name in entries if name.endswith(".json")]:
        # Where the user keeps these settings as JSON with comments, our entry goes there.
        if places.is_users(job.state.root / f"{name}c") and name not in job.state.stored.shared:
            entries[f"{name}c"] = entries.pop(name)
    return entries


def _modes_files(job: Job) -> list[str]:
    """Those that we know, find or are given. Editors may share one through a link."""
    state = job.state
    known = [state.root / name for name in state.stored.shared]
    known = [path for path in known if path.parent.is_dir()]
    names: dict[Path, str] = {}
    for path in (*known, *roo.modes_files(), *job.modes_files):
        names.setdefault(path.resolve(), state.name_of(path))
    return list(names.values())


def _list_modes_files(state: State, entries: dict[str, Any], hosts: list[Host]) -> list[Note]:
    """The reader keeps the index in these fresh."""
    names = "".join(f"{name}\n" for name in entries if name in state.stored.shared)
    write_if_changed(Path(state.install.path(MODES_FILES)), as_bytes(names))
    return [Note(Event.NO_MODES_FILE)] if ROO in hosts and not entries else []


def ignore_entries(state: State, hosts: list[Host]) -> dict[str, str]:
    """Our lines in the files that tell git and packagers how to treat ours."""
    # The index goes by its name alone. A teammate may still have that of a host that was dropped.
    names = [places.PERSONAL_INDEX]
    for host in hosts:
        names += [name for name in host.switch_files if not places.is_users(state.root / name)]
        if host.legacy_rules:
            names.append(f"{host.rules}/{places.LEGACY_COPY}")
    names += [f"{OUR_FOLDER}/{name}" for name in MACHINE_FILES]
    names.append(f"*{TEMP_SUFFIX}")  # A killed run can leave a personal file under such a name.
    lines = "".join(f"**/{name}\n" for name in names)
    entries = {name: lines for name in OTHER_IGNORE_FILES if (state.root / name).is_file()}
    entries[_nearest_gitignore(state)] = lines
    entries[".roo/.gitattributes"] = "/roo-commander.pyz binary\n"
    for path in places.shared_files(state.install, hosts):
        attributes = f"{state.name_of(path).split('/')[0]}/.gitattributes"
        # With this, two branches that each add a line to the index merge.
        entries[attributes] = entries.get(attributes, "") + f"{path.name} merge=union\n"
    return entries


def _nearest_gitignore(state: State) -> str:
    """Some packagers read only the nearest one, so a new one must not hide one further up."""
    root, top = state.root, shared_root(state.install)
    for folder in (root, *root.parents):
        if folder.is_relative_to(top) and (folder / ".gitignore").exists():
            return Path(os.path.relpath(folder / ".gitignore", root)).as_posix()
    return ".gitignore"


def _set_aside_users_indexes(state: State, hosts: list[Host], force: bool) -> list[Note]:
    """Back up a user's file that has the index's name. Without --force, it comes back later."""
    notes = []
    for path in places.shared_files(state.install, hosts):
        if places.is_users(path) and not migrations.is_old_index(path):
            name = state.name_of(path)
            backup = state.back_up(name, path.read_bytes())
            if not force:
                state.stored.displaced[name] = backup
            state.save()
            delete(state.root, name)
            notes.append(Note(Event.BACKED_UP, name, backup))
    return notes


def remove_generated(state: State, hosts_that_stay: list[Host]) -> bool:
    """Remove the generated files of all other hosts, and put back what they displaced.

    Says whether there were any.
    """
    install = state.install
    paths = places.personal_files(install, HOSTS.values())
    for host in [] if state.is_global else HOSTS.values():
        for folder in (host.rules, *host.spare_folders.values()):
            paths += [state.root / folder / name for name in places.INDEXES]
    wanted = places.personal_files(install, hosts_that_stay)
    wanted += places.shared_files(install, hosts_that_stay)
    had_any = False
    for path in set(paths) - set(wanted):
        if places.is_generated(path):
            had_any = True
            delete(state.root, str(path))
        with suppress(Failure, OSError):  # A line too many in `info/exclude` does no harm.
            privacy.forget(str(path), even_if_there=places.is_users(path))
        backup = state.root / state.stored.displaced.get(state.name_of(path), "")
        if backup.is_file() and not path.exists():
            os.renames(backup, path)
    return had_any
