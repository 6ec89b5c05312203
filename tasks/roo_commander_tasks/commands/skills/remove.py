"""`skills remove`: take added skills out, keeping any edits in a backup."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...skills.lock import lockfile, transaction
from ...skills.lock.store import is_as_locked
from ...skills.lock.transaction import Change
from . import common, report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", metavar="NAME")
    common.add_global(parser)


def run(args: Namespace) -> int:
    store = common.open_store(args)
    entries = lockfile.load(store.lock_file)
    names = common.locked_names(store, entries, args.names)
    changes = []
    for name in names:
        local = store.read(name)
        changes.append(Change(name, None, local, back_up=not is_as_locked(local, entries[name])))
    backups = transaction.apply(store, changes)
    common.say(f"Removed {', '.join(names)}.")
    report.say_backups(backups)
    common.refresh(args)
    for skill in common.skills_called(names):
        common.say(f"There is another {skill.name}, in {common.shown(Path(skill.folder))}.")
    return 0
