"""`uninstall`: remove what we added and the user has not changed."""

import glob
import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.discovery.locations import LIBRARIES
from roo_commander.project import (
    CATALOGUE,
    COMMANDS,
    HIDDEN_LOCAL,
    INDEX,
    LEGACY_COPY,
    LOCK,
    RULES,
    STARRED_LOCAL,
    DamagedSettings,
    Project,
    open_project,
)
from roo_commander.roo.prompt import rule_files
from roo_commander.support import git
from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.files import remove_empty_folders
from roo_commander.support.mutex import alone_with
from roo_commander.sync import attachments, links, pins, privacy
from roo_commander.sync.changes import is_ours
from roo_commander.sync.plan import linked_skills, private_paths
from roo_commander.sync.privacy import by_repository, ignored

from ..files import delete, files_under
from ..install import report, unfinished, user_wide
from ..install.entries import PARTS
from ..install.report import Event, Note
from ..install.state import State
from ..install.user_files import remove_part

EXAMPLE = """\
roo-commander uninstall
roo-commander uninstall --global"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="DIR", help="the project; by default, here")
    about = "the install for all your projects"
    parser.add_argument("-g", "--global", dest="for_user", action="store_true", help=about)


def run(args: Namespace) -> int:
    if args.for_user and args.folder:
        raise UsageError("--global is for all projects, so it takes no folder.")
    root = Path.home() if args.for_user else Path(args.folder or ".").expanduser().resolve()
    with alone_with(root):
        return _uninstall(user_wide.open_state() if args.for_user else State(root), args.for_user)


def _uninstall(state: State, for_user: bool) -> int:
    if not state.exists:
        remove_empty_folders(state.root, state.root / state.our_folder)
        init = "init --global" if for_user else "init"
        raise Failure(
            f"{state.root} has no {state.name}, the record of what was installed.\n"
            f"If Roo Commander is there all the same, run `roo-commander {init}` and then this."
        )
    notes = _remove_for_user(state) if for_user else _remove_from_project(state)
    # The state goes last, so a run that is cut short or meets a bad file can be repeated.
    is_finished = not any(note.event is Event.PART_REFUSED for note in notes)
    if is_finished:
        delete(state.root, state.name)
    notes += _left_behind(state, notes, "~/.claude/skills/" if for_user else ".claude/skills/")
    headline = "Removed Roo Commander from" if is_finished else "Not all could be removed from"
    report.show([f"{headline} {state.root}.", *report.describe(notes)])
    return 0 if is_finished else 1


def _remove_for_user(state: State) -> list[Note]:
    notes = user_wide.remove_entries(state)
    notes += remove_generated(Project(str(state.root), installed=True, user_wide=True))
    return notes + _remove_files(state, list(state.files))


def _remove_from_project(state: State) -> list[Note]:
    root = state.root
    try:
        project = open_project(str(root))
    except DamagedSettings as damaged:
        project = damaged.project
    unfinished.remove_temporary_files(root)
    notes = unfinished.abandon(state) + _remove_pins(project) + _remove_files(state, [INDEX])
    notes += remove_generated(Project(str(root), installed=True))

    # Whole files before parts: on a full disk, that frees the space to rewrite the user's files in.
    notes += _remove_files(state, list(state.files))
    other_rules = set(rule_files(str(root / RULES))) - {str(root / LEGACY_COPY)}
    if other_rules and state.is_ours(LEGACY_COPY):
        notes.append(Note(Event.LEFT_LEGACY_COPY, LEGACY_COPY))
    else:
        notes += _remove_files(state, [LEGACY_COPY])
    _put_back_users_index(state)
    for part in PARTS:
        notes += remove_part(state, part)
    return notes


def _remove_pins(project: Project) -> list[Note]:
    root, notes = Path(project.root), []
    for slug, pin in pins.in_project(project, discover(project)).items():
        name = f"{pins.FOLDER}/{slug}"
        if not is_ours(pin.copy.path):
            notes.append(Note(Event.LEFT_EDITED, name))
        elif not pin.source:
            notes.append(Note(Event.LEFT_LAST_COPY, name))
        else:
            pins.take_back(project, pin)
    for folder in [*(root / pins.FOLDER).glob("*"), root / pins.FOLDER]:
        remove_empty_folders(root, folder)
    return notes


def _remove_files(state: State, names: Sequence[str]) -> list[Note]:
    notes = []
    for name in names:
        path = state.root / name
        if state.is_ours(name) and not path.is_symlink():
            path.unlink()
        elif path.is_file():
            notes.append(Note(Event.LEFT_EDITED, name))
        if path.suffix == ".py":  # Running a script can leave bytecode beside it.
            for bytecode in path.parent.glob("__pycache__/*.pyc"):
                bytecode.unlink()
        remove_empty_folders(state.root, path.parent / "__pycache__")
    return notes


def _put_back_users_index(state: State) -> None:
    root = state.root
    if state.displaced:
        backup = root / state.displaced
        if backup.is_file() and not (root / INDEX).exists():
            (root / RULES).mkdir(exist_ok=True)
            backup.replace(root / INDEX)
        remove_empty_folders(root, backup.parent)
    if files_under(state.backups) == [state.backups / ".gitignore"]:
        delete(state.backups.parent, f"{state.backups.name}/.gitignore")


def _left_behind(state: State, said: list[Note], added_skills: str) -> list[Note]:
    """What is still in our folder and has not been named yet. A folder is named as a whole."""
    own, libraries = state.root / state.our_folder, Path(LIBRARIES).expanduser()
    named = {state.root / name for name in (state.name, *(note.subject for note in said))}
    notes = []
    for path in sorted(own.iterdir() if own.is_dir() else []):
        name = f"{state.our_folder}/{path.name}{'/' if path.is_dir() else ''}"
        if path.name == LOCK:
            notes.append(Note(Event.LEFT_ADDED_SKILLS, name, added_skills))
        elif path != libraries and set(files_under(path) if path.is_dir() else [path]) - named:
            notes.append(Note(Event.LEFT_OTHER, name))
    if any(libraries.glob("*/*")):
        notes.append(Note(Event.LEFT_LIBRARIES, LIBRARIES))
    return notes


def remove_generated(project: Project) -> list[Note]:
    """Remove the attachments, the links, the catalogue, and our lines in git's `info/exclude`."""
    root, catalogue = Path(project.root), discover(project)
    known = links.known_checksums(project, catalogue.skills)
    linked = linked_skills(project, catalogue, [])
    for change in attachments.changes(project, {}, known, []):
        delete(root, change.path)
    for change in links.changes(project, {}, known, []):
        links.clear(change.path, linked.get(os.path.basename(change.path)), known)
    checksums = os.path.join(links.folder(project), links.CHECKSUMS)
    for path in filter(
        os.path.isfile, (checksums, project.path(f"{project.our_folder}/{CATALOGUE}"))
    ):
        delete(root, path)
    with suppress(OSError):
        os.rmdir(links.folder(project))
    # A personal list or an edited attachment is left behind, so git must go on ignoring it.
    paths = private_paths(project, with_index=True)
    paths += map(project.path, (HIDDEN_LOCAL, STARRED_LOCAL))
    privacy.exclude([path for path in paths if not _is_still_ignored(path)], wanted=False)
    remove_empty_folders(root, root / COMMANDS)
    left = sorted((root / COMMANDS).glob(f"{attachments.PREFIX}*.md"))
    return [Note(Event.LEFT_OTHER, f"{COMMANDS}/{path.name}") for path in left]


def _is_still_ignored(path: str) -> bool:
    """Whether git ignores a file there, in any worktree: they all share one `info/exclude`."""
    for top, (name,) in by_repository([path]).items():
        pattern = glob.escape(os.path.dirname(name)) + "/" + os.path.basename(name)
        with suppress(Failure):
            listed = git.text(top, "worktree", "list", "--porcelain")
            trees = {top, *re.findall(r"^worktree (.+)", listed, re.M)}
            return any(ignored(glob.glob(f"{glob.escape(tree)}/{pattern}")) for tree in trees)
    return False
