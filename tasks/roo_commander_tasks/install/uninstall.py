"""`uninstall`: remove what we added and the user has not changed."""

import shutil
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from roo_commander import migrations
from roo_commander.project import HIDDEN, MODES_FILES, SETTINGS, STARRED
from roo_commander.support.errors import Failure
from roo_commander.support.files import alone_with, remove_empty_folders
from roo_commander.sync import privacy

from ..files import delete, files_under, has_same_words, read_if_exists
from . import copier_update, installer, options, report, user_files
from .report import Event, Note
from .state import State

EXAMPLE = """\
roo-commander uninstall
roo-commander uninstall --global"""

add_arguments = options.add_scope


def run(args: Namespace) -> int:
    state = options.open_state(args)
    with alone_with(state.root / state.our_folder):
        if not state.exists and _settings(state).exists():
            raise Failure(
                f"Nothing was changed: {state.name}, the record of what was installed, is missing."
                f"\nRun `{state.install.init_command}` to write it again, then run this again."
            )
        notes = []
        for finding in migrations.remove_links(state.install):
            notes.append(Note(Event.MIGRATED, detail=str(finding)))
        # A teammate's uninstall takes the state away, and leaves this machine's generated files.
        had_generated = installer.remove_generated(state, hosts_that_stay=[])
        if not (state.exists or had_generated):
            remove_empty_folders(state.root, state.root / state.our_folder)
            raise Failure(f"Roo Commander is not installed: {state.root} has no {state.name}.")
        notes += _remove(state)
    # The state goes last, so a run that is cut short or meets a bad file can be repeated.
    is_finished = not any(note.event in report.FAILURES for note in notes)
    if is_finished:
        delete(state.root, state.name)
        if (state.root / state.our_folder).exists():
            notes.append(Note(Event.LEFT_OUR_FOLDER, state.our_folder))
    headline = "Removed Roo Commander from" if is_finished else "Not all could be removed from"
    report.show([f"{headline} {state.root}.", *report.describe(notes)])
    return 0 if is_finished else 1


def _remove(state: State) -> list[Note]:
    root, install, notes = state.root, state.install, []
    copier_update.put_back(state)
    installer.remove_temporary_files(state)
    if not state.is_global:
        notes += [Note(Event.MIGRATED, detail=line) for line in migrations.upgrade_project(install)]
    # Whole files before entries: on a full disk, that frees space to rewrite the user's files in.
    notes += _remove_files(state)
    if state.is_global:
        delete(root, install.path(MODES_FILES))
    for name in list(state.stored.shared):
        notes += user_files.remove(state, name)
    for name in (HIDDEN.local, STARRED.local):
        with suppress(Failure):
            privacy.forget(install.path(name))
    if files_under(state.backups) == [state.backups / ".gitignore"]:
        shutil.rmtree(state.backups)
    return notes


def _remove_files(state: State) -> list[Note]:
    answers_file, answers = state.find_answers()
    edited = {}
    for name in state.stored.files:
        data = read_if_exists(state.root / name)
        if data is not None and not state.is_as_written(name, data):
            edited[name] = data
    originals = installer.as_last_installed(state, answers) if edited else {}
    originals[answers_file] = state.answers_text(answers)

    notes = []
    for name in state.stored.files:
        path, original = state.root / name, originals.get(name, b"")
        if path.suffix == ".py":  # Running a script can leave bytecode beside it.
            shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
        if name in edited:
            is_known = state.is_as_written(name, original)
            is_reformatted = is_known and has_same_words(original, edited[name])
            # While the settings are there, any search would write the index again.
            if not (is_reformatted or path == _settings(state)):
                notes.append(Note(Event.LEFT_EDITED, name))
                continue
            notes.append(Note(Event.BACKED_UP, name, state.back_up(name, edited[name])))
        if path.is_dir() or (path.is_symlink() and path != _settings(state)):
            notes.append(Note(Event.LEFT_OTHER, name))
        else:
            delete(state.root, name)
    return notes


def _settings(state: State) -> Path:
    return state.root / state.our_folder / SETTINGS
