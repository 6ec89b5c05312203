"""`skills restore`: install exactly what the lock names."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from roo_commander.support.errors import Failure
from roo_commander.support.files import write_atomic
from roo_commander.support.text import count

from ..contents import Files, content_hash, with_executables
from ..lock import edits, lockfile, transaction, versions
from ..lock.lockfile import Lock, LockEntry
from ..lock.store import Store
from ..lock.transaction import SkillChange
from ..progress import counting
from ..sources.fetch import Fetcher
from . import terminal, workspace
from .terminal import say, shown, skills_command

EXAMPLE = """\
roo-commander skills restore
roo-commander skills restore --check"""


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=False)
    about = "change nothing and fetch nothing; exit 1 on any difference"
    parser.add_argument("--check", action="store_true", help=about)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    if args.check:
        _check(args, workspace.open_store(args))
        return 0
    with workspace.changing(args) as store, Fetcher() as fetcher:
        if not store.lock_file.exists():
            raise Failure(f"{_no_lock(store)}\nWhoever ran `skills add` must commit it.")
        lock = _load_or_merge(store)
        names = workspace.locked_names(store, lock, args.names)
        changes = [_plan(fetcher, store, n, lock.skills[n]) for n in counting(names, "Checking")]
        restored = [change.name for change in changes if change.writes]
        dropped = {} if args.names else store.dropped(lock)
        changes += [
            SkillChange(name, None, old.files, back_up=True) for name, old in dropped.items()
        ]
        backups = transaction.apply(store, lock, changes)
        if restored:
            say(f"Restored {', '.join(restored)}.")
            terminal.say_what_git_ignores(args, store, restored)
        if dropped:
            say(f"Removed {', '.join(dropped)}: no longer in the lock.")
        terminal.say_backups(backups)
        workspace.refresh(args)
    say(f"{count(len(names), 'skill')} as locked.")
    return 0


def _no_lock(store: Store) -> str:
    return f"There is no {shown(store.lock_file)}, so no skill is locked."


def _check(args: Namespace, store: Store) -> None:
    if not store.lock_file.exists():
        say(_no_lock(store))
        return
    lock = lockfile.load(store.lock_file)
    names = workspace.locked_names(store, lock, args.names)
    if problems := store.problems(lock, names if args.names else None):
        say(*problems)
        raise Failure(
            "The skills are not as locked. To back up any edits and mend that, run: "
            f"{skills_command(args, 'restore', *args.names)}\n"
            f"To keep an edit for the whole team, run: {skills_command(args, 'accept', 'NAME')}"
        )
    say(f"{count(len(names), 'skill')} as locked.")


def _load_or_merge(store: Store) -> Lock:
    try:
        return lockfile.load(store.lock_file)
    except lockfile.MergeConflict:
        lock = lockfile.merged_from_git(store.lock_file)
    write_atomic(store.lock_file, lockfile.dumps(lock))
    say(f"Resolved the merge conflict in {shown(store.lock_file)}. Stage it with `git add`.")
    return lock


def _plan(fetcher: Fetcher, store: Store, name: str, entry: LockEntry) -> SkillChange:
    folder = store.read(name, entry)
    if content_hash(folder.files) == entry.expected.hash:
        files = with_executables(folder.files, entry.expected.executable)
        # A skill that git brought gets no record, so that git, and not we, will remove it.
        return SkillChange(
            name, entry, folder.files, files, tuple(files) if name in store.records else ()
        )
    original, files = _fetch(fetcher, store, name, entry)
    before = folder.including(files).files
    change = SkillChange(name, entry, before, files, tuple(files), original)
    replaced = {path: before[path] for path in change.writes if path in before}
    installed = store.records[name].entry if name in store.records else entry
    return replace(
        change, back_up=not versions.can_fetch_again(fetcher, store, installed, replaced)
    )


def _fetch(fetcher: Fetcher, store: Store, name: str, entry: LockEntry) -> tuple[Files, Files]:
    """The source's version of the skill: without the accepted edit, and with it."""
    try:
        if bundle := versions.original(fetcher, store, name, entry):
            return bundle.files, edits.apply(bundle.files, entry.accepted)
    except Failure as failure:
        raise Failure(f"Nothing was restored, because of {name}. {failure}") from None
    commit = f" (commit {terminal.short_commit(entry)})" if entry.commit else ""
    raise Failure(
        f"Nothing was restored: {entry.source} has no {name} with the locked hash{commit}."
        "\nCopy the folder from someone who has it, or lock the newest with `skills update`."
        " To restore the others, name them."
    )
