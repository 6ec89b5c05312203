"""`uninstall`: remove what we added and the user has not changed."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.discovery.locations import LIBRARIES
from roo_commander.project import (
    COMMANDS,
    INDEX,
    LEGACY_COPY,
    OWN,
    RULES,
    DamagedSettings,
    Project,
    open_project,
)
from roo_commander.roo.prompt import rule_files
from roo_commander.support.errors import Failure
from roo_commander.support.ownership import is_ours
from roo_commander.sync import pins, plan

from ..files import delete, files_under, remove_empty_folders
from ..install import report, unfinished
from ..install.entries import PARTS
from ..install.notes import Event, Note
from ..install.state import State
from ..install.user_files import remove_part
from ..skills.lock import lockfile

STATE, BACKUP = f"{OWN}/state.json", f"{OWN}/backup"
SKILLS_LOCK = f"{OWN}/{lockfile.FILE_NAME}"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR")


def run(args: Namespace) -> int:
    root = Path(args.folder).expanduser().resolve()
    notes = uninstall(root)
    is_finished = not (root / STATE).exists()
    headline = "Removed Roo Commander from" if is_finished else "Not all could be removed from"
    report.show([f"{headline} {root}.", *report.describe(notes)])
    return 0 if is_finished else 1


def uninstall(root: Path) -> list[Note]:
    """The state goes last, so a run that is cut short or meets a bad file can be repeated."""
    state = State(root)
    if not state.exists:
        remove_empty_folders(root, root / OWN)
        raise Failure(
            f"{root} has no {STATE}, the record of what was installed.\n"
            "If Roo Commander is there all the same, run `roo-commander init` and then this."
        )
    try:
        project = open_project(str(root))
    except DamagedSettings as damaged:
        project = damaged.project
    unfinished.remove_temporary_files(root)
    notes = unfinished.abandon(state) + _remove_pins(project)
    plan.remove_generated(project)
    remove_empty_folders(root, root / COMMANDS)
    # Whole files before parts: on a full disk, that frees the space to rewrite the user's files in.
    notes += _remove_files(state)
    for part in PARTS:
        notes += remove_part(state, part)
    if not any(note.event is Event.PART_REFUSED for note in notes):
        delete(root, STATE)
    return notes + _left_behind(root, {note.subject for note in notes})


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


def _remove_files(state: State) -> list[Note]:
    root, notes = state.root, []
    names = [*state.files, INDEX, LEGACY_COPY]
    going = [name for name in names if state.is_ours(name) and not (root / name).is_symlink()]
    staying_rules = set(map(Path, rule_files(str(root / RULES)))) - {root / n for n in going}
    if LEGACY_COPY in going and staying_rules:
        names.remove(LEGACY_COPY)
        notes.append(Note(Event.LEFT_LEGACY_COPY, LEGACY_COPY))
    for path in list((root / OWN).rglob("__pycache__/*.pyc")):
        path.unlink()
    for name in names:
        if name in going:
            (root / name).unlink()
        elif (root / name).is_file():
            notes.append(Note(Event.LEFT_EDITED, name))
        remove_empty_folders(root, (root / name).parent / "__pycache__")

    if state.displaced:
        backup = root / state.displaced
        if backup.is_file() and not (root / INDEX).exists():
            (root / RULES).mkdir(exist_ok=True)
            backup.replace(root / INDEX)
        remove_empty_folders(root, backup.parent)
    if files_under(state.backups) == [state.backups / ".gitignore"]:
        delete(root, f"{BACKUP}/.gitignore")
    return notes


def _left_behind(root: Path, mentioned: set[str]) -> list[Note]:
    paths = sorted(path for path in (root / OWN).rglob("*") if path.is_file())
    names = (path.relative_to(root).as_posix() for path in paths)
    names = (f"{BACKUP}/" if name.startswith(f"{BACKUP}/") else name for name in names)
    notes = [
        Note(Event.LEFT_ADDED_SKILLS if name == SKILLS_LOCK else Event.LEFT_OTHER, name)
        for name in dict.fromkeys(names)
        if name not in mentioned and name != STATE
    ]
    if any(Path(LIBRARIES).expanduser().glob("*/*")):
        notes.append(Note(Event.LEFT_LIBRARIES, LIBRARIES))
    return notes
