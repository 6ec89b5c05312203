"""`skills list`: a table of the project's skills, with where each came from and its state."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

from roo_commander.discovery.catalogue import discover
from roo_commander.output.console import out_json
from roo_commander.project import is_home, open_project
from roo_commander.support.text import count

from ...files import files_under
from ..lock import lockfile
from ..lock.store import Store
from . import workspace
from .terminal import say, shown, skills_command

EXAMPLE = "roo-commander skills list"


class Row(NamedTuple):
    """The fields are the keys of `--json`."""

    name: str
    source: str | None  # none for a skill that is not in the lock
    commit: str | None  # none for a source outside git too
    state: str
    size: int  # in bytes


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="a JSON array of skills")
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    store = workspace.open_store(args)
    lock = lockfile.load(store.lock_file)
    rows = []
    for name, state in store.states(lock).items():
        entry = lock.skills.get(name)
        source, commit = (entry.source, entry.commit or None) if entry else (None, None)
        rows.append(Row(name, source, commit, state, store.size(name)))
    rows = sorted([*rows, *_in_other_folders(store, rows)], key=lambda row: row.name)
    if args.json:
        out_json([row._asdict() for row in rows])
    elif rows:
        say(*_table(rows), "", f"{count(len(rows), 'skill')}.", *_advice(args, rows))
    else:
        add = skills_command(args, "add", "SOURCE")
        say(f"{shown(store.skills)} has no skills. Get some with: {add}")
    return 0


def _in_other_folders(store: Store, known: list[Row]) -> list[Row]:
    """The project's skills in such places as .roo/skills, where `skills add` puts none."""
    if is_home(str(store.root)):
        return []
    folders = {(store.skills / row.name).resolve() for row in known}
    return [
        Row(skill.name, None, None, "unlocked", _size(Path(skill.real_folder)))
        for skill in discover(open_project(str(store.root))).skills
        if skill.place.in_project and Path(skill.real_folder) not in folders
    ]


def _size(folder: Path) -> int:
    return sum(file.lstat().st_size for file in files_under(folder))


def _table(rows: list[Row]) -> list[str]:
    cells = [("NAME", "STATE", "SIZE", "COMMIT", "SOURCE")]
    for row in rows:
        size = f"{row.size / 1000:,.1f} KB" if row.size else "-"
        cells.append((row.name, row.state, size, (row.commit or "-")[:7], row.source or "-"))
    name_width, _, size_width, _, _ = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        f"{name:<{name_width}}  {state:<8}  {size:>{size_width}}  {commit:<7}  {source}"
        for name, state, size, commit, source in cells
    ]


def _advice(args: Namespace, rows: list[Row]) -> list[str]:
    advice = {
        "missing": f"To install the missing ones: {skills_command(args, 'restore')}",
        "edited": f"To record an edit as meant: {skills_command(args, 'accept', 'NAME')}\n"
        f"To get the locked version, as after a pull: {skills_command(args, 'restore', 'NAME')}",
    }
    states = {row.state for row in rows}
    return [line for state in advice if state in states for line in advice[state].split("\n")]
