"""`skills update`: move to the sources' newest commits, merging local edits."""

from argparse import ArgumentParser, Namespace

from roo_commander.support.errors import Failure

from ...skills.lock import lockfile, transaction, versions
from ...skills.lock.store import Store
from ...skills.lock.transaction import Change
from ...skills.lock.versions import Update
from ...skills.sources.fetch import Fetcher, Snapshot
from . import common, report
from .common import say, spell


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="all of them by default")
    about = "change nothing; exit 1 if there is an update"
    parser.add_argument("--check", action="store_true", help=about)
    parser.add_argument("--diff", action="store_true", help="change nothing; show every line")
    about = "whose lines win where both sides changed them; your version is backed up"
    parser.add_argument("--prefer", choices=["mine", "theirs"], help=about)
    common.add_yes(parser)
    common.add_global(parser)


def run(args: Namespace) -> int:
    only_look = args.check or args.diff
    store = common.open_store(args, writing=not only_look)
    entries = lockfile.load(store.lock_file)
    names = common.locked_names(store, entries, args.names)
    if not names:
        say(f"No skills are locked. To get some, run: {spell(args, 'add', 'SOURCE')}")
        return 0
    with Fetcher() as fetcher:
        planned = [_plan(args, fetcher, store, name, entries[name]) for name in names]
    updates = [plan for plan in planned if isinstance(plan, Update)]
    for update in updates:
        say(*report.update_lines(update), *(report.diff_lines(update) if args.diff else ()))
    if not updates:
        say("No skill has an update.")
    if only_look:
        if args.check and updates:
            raise Failure(
                f"There is an update. To take it, run: {spell(args, 'update', *args.names)}"
            )
        return 0

    ready = [update for update in updates if update.change]
    report.confirm(args, [finding for update in ready for finding in update.findings])
    changes = [plan.change if isinstance(plan, Update) else plan for plan in planned]
    backups = transaction.apply(store, [change for change in changes if change])
    if ready:
        say(f"Updated {', '.join(update.name for update in ready)}.")
    report.say_backups(backups)
    common.refresh(args)
    if stuck := [update.name for update in updates if not update.change]:
        others = f"\nThe same goes for {', '.join(stuck[1:])}." if stuck[1:] else ""
        raise Failure(report.way_forward(args, stuck[0]) + others)
    return 0


def _plan(
    args: Namespace, fetcher: Fetcher, store: Store, name: str, entry: lockfile.Entry
) -> Update | Change | None:
    """A skill that is the same in a newer commit needs only a change to the lock."""
    try:
        snapshot = versions.newest_snapshot(fetcher, store, entry)
        new = versions.newest(store, snapshot, entry)
        if new and versions.has_changed(entry, new.entry):
            return versions.plan_update(fetcher, store, name, entry, new, args.prefer)
    except Failure as failure:
        raise Failure(f"Nothing was updated, because of {name}. {failure}") from None
    if not new:
        say(
            f"{name} is gone from {entry.source}, and stays as it is.",
            *_moved(args, name, snapshot, entry),
        )
    return Change(name, new.entry, None) if new and new.entry != entry else None


def _moved(args: Namespace, name: str, snapshot: Snapshot, entry: lockfile.Entry) -> list[str]:
    tree = snapshot.tree
    namesakes = (folder for folder in tree.folders if folder.endswith(f"/{name}") or folder == name)
    if not (path := next(filter(tree.skill_file, namesakes), None)):
        return []
    address = snapshot.source.public_url + (f"#{entry.ref}" if entry.ref else "")
    return [f"  To follow it to {path}, run: {spell(args, 'add', address, '--skill', name)}"]
