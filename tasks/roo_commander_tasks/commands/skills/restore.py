"""`skills restore`: install exactly what the lock names."""

from argparse import ArgumentParser, Namespace

from roo_commander.support.errors import Failure
from roo_commander.support.files import write_atomic
from roo_commander.support.text import count

from ...skills.contents import Files, content_hash
from ...skills.lock import lockfile, transaction, versions
from ...skills.lock.store import Store, is_as_locked
from ...skills.lock.transaction import Change
from ...skills.sources.fetch import Fetcher
from . import common, report
from .common import say, shown, spell


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="all of them by default")
    about = "change nothing and fetch nothing; exit 1 on any difference"
    parser.add_argument("--check", action="store_true", help=about)
    common.add_global(parser)


def run(args: Namespace) -> int:
    store = common.open_store(args, writing=not args.check)
    if not store.lock_file.exists():
        message = f"There is no {shown(store.lock_file)}, so no skill is locked."
        if not args.check:
            raise Failure(f"{message}\nWhoever ran `skills add` must commit it.")
        say(message)
        return 0
    entries = lockfile.load(store.lock_file) if args.check else _load_or_merge(store)
    names = common.locked_names(store, entries, args.names)
    local = {name: store.read(name) for name in names}
    differing = {n: files for n, files in local.items() if not is_as_locked(files, entries[n])}
    dropped = {} if args.names else _dropped(store, entries)
    if args.check:
        _check(args, store, entries, differing, dropped)
    else:
        _restore(store, entries, differing, dropped)
        common.refresh(args)
    say(f"{count(len(names), 'skill')} as locked.")
    return 0


def _load_or_merge(store: Store) -> lockfile.Lock:
    try:
        return lockfile.load(store.lock_file)
    except lockfile.MergeConflict:
        entries = lockfile.merged_from_git(store.lock_file)
    write_atomic(store.lock_file, lockfile.dumps(entries))
    say(f"Resolved the merge conflict in {shown(store.lock_file)}. Stage it with `git add`.")
    return entries


def _dropped(store: Store, entries: lockfile.Lock) -> dict[str, Files]:
    """What this machine installed, is unedited, and has since been taken out of the lock."""
    found = {}
    for name, installed in store.installed_here().items():
        if name not in entries and (files := store.read(name)) and content_hash(files) == installed:
            found[name] = files
    return found


def _check(
    args: Namespace,
    store: Store,
    entries: lockfile.Lock,
    differing: dict[str, Files | None],
    dropped: dict[str, Files],
) -> None:
    lines = [f"{name}: no longer in the lock" for name in dropped]
    for name, files in differing.items():
        if not files:
            lines.append(f"{name}: missing")
        elif content_hash(files) == entries[name].hash:
            lines.append(f"{name}: its executable bits differ from the lock")
        else:
            lines.append(f"{name}: its files differ from the lock")
    if transaction.is_interrupted(store):
        lines.append("An earlier change was interrupted.")
    if lines:
        say(*lines)
        how = spell(args, "restore", *args.names)
        raise Failure(
            f"The skills are not as locked. To back up any edits and mend that, run: {how}"
        )


def _restore(
    store: Store,
    entries: lockfile.Lock,
    differing: dict[str, Files | None],
    dropped: dict[str, Files],
) -> None:
    installed = store.installed_here()
    changes = [Change(name, None, files, back_up=True) for name, files in dropped.items()]
    with Fetcher() as fetcher:
        for name, local in differing.items():
            entry = entries[name]
            found = content_hash(local) if local else None
            if local and found == entry.hash:
                files = versions.with_locked_modes(local, entry)
            else:
                files = _fetch(fetcher, store, name, entry)
            is_edited = found not in (entry.hash, installed.get(name))
            changes.append(Change(name, entry, local, files, back_up=is_edited))
    backups = transaction.apply(store, changes)
    if differing:
        say(f"Restored {', '.join(differing)}.")
    if dropped:
        say(f"Removed {', '.join(dropped)}: no longer in the lock.")
    report.say_backups(backups)


def _fetch(fetcher: Fetcher, store: Store, name: str, entry: lockfile.Entry) -> Files:
    try:
        bundle = versions.locked(fetcher, store, name, entry)
    except Failure as failure:
        raise Failure(f"Nothing was restored, because of {name}. {failure}") from None
    if not bundle:
        commit = f" (commit {report.at(entry)})" if entry.commit else ""
        raise Failure(
            f"Nothing was restored: {entry.source} has no {name} with the locked hash{commit}."
            "\nCopy the folder from someone who has it, or lock the newest with `skills update`."
            " To restore the others, name them."
        )
    return bundle.files
