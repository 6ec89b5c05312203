"""`skills list`: a table of the project's skills, with where each came from and its state."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

from roo_commander.output import out_json
from roo_commander.support.text import count

from ..contents import walk_folder
from ..lock import Store
from ..terminal import counting, say, shown, skills_command
from . import workspace

EXAMPLE = "roo-commander skills list"


class Row(NamedTuple):
    """The fields are the keys of `--json`."""

    name: str
    state: str  # clean, edited, accepted or missing; unlocked if `skills add` did not install it
    size: int  # in bytes
    source: str | None = None
    ref: str | None = None  # these two are None for a source outside git
    commit: str | None = None


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="a JSON array of skills")
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    store = workspace.open_store(args)
    rows = _other_rows(store)
    for name, entry in counting(store.lock.skills.items(), "Checking"):
        origin = entry.source, entry.ref or None, entry.commit or None
        rows.append(Row(name, store.state(name), _size(store.skills / name), *origin))
    rows.sort(key=lambda row: row.name)
    if args.json:
        out_json([row._asdict() for row in rows])
        return 0
    if not rows:
        add = skills_command(args, "add", "SOURCE")
        say(f"{shown(store.skills)} has no skills. Get some with: {add}")
        return 0
    say(*_table(rows), "", f"{count(len(rows), 'skill')}.")
    states = {row.state for row in rows}
    if "missing" in states:
        say(f"To install the missing ones: {skills_command(args, 'restore', '--missing')}")
    if "edited" in states:
        say(f"To record an edit as meant: {skills_command(args, 'accept', 'NAME')}")
        say(f"To get the locked version back: {skills_command(args, 'restore', 'NAME')}")
    return 0


def _other_rows(store: Store) -> list[Row]:
    """The skills that are not in the lock, in such places as .roo/skills too."""
    files = store.skills.glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]")
    names = {file.parent.resolve(): file.parent.name for file in files}
    for skill in workspace.skills_here().values():
        if skill.place.in_project and not store.is_global:
            names.setdefault(Path(skill.real_folder), skill.name)
    for name in store.lock.skills:
        names.pop((store.skills / name).resolve(), None)
    return [Row(name, "unlocked", _size(folder)) for folder, name in names.items()]


def _size(folder: Path) -> int:
    return sum(item.size for _, item in walk_folder(folder.resolve()))


def _table(rows: list[Row]) -> list[str]:
    table = [("NAME", "STATE", "SIZE", "REF", "COMMIT", "SOURCE")]
    for row in rows:
        state = "not in the lock" if row.state == "unlocked" else row.state
        size = f"{row.size / 1000:,.1f} KB" if row.size else "-"
        commit = (row.commit or "-")[:7]
        ref = row.ref if row.ref and row.ref != row.commit else commit
        table.append((row.name, state, size, ref, commit, row.source or "-"))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
