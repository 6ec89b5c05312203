"""`skills restore`: install exactly what the lock names."""

import os
from argparse import ArgumentParser, Namespace

from roo_commander.support.errors import Failure
from roo_commander.support.files import write_atomic
from roo_commander.support.text import count

from ..contents import content_hash, with_executables
from ..lock import Store, edits, lockfile
from ..lock.transaction import SkillChange
from ..lock.versions import Versions, short_commit
from ..sources import Fetcher
from ..terminal import counting, say, shown, skills_command
from . import workspace

EXAMPLE = """\
roo-commander skills restore
roo-commander skills restore --check"""


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=False)
    about = "change nothing and fetch nothing; exit 1 on any difference"
    parser.add_argument("--check", action="store_true", help=about)
    about = "install only the skills that are absent, and replace or remove nothing"
    parser.add_argument("--missing", action="store_true", help=about)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    store = workspace.open_store(args)
    if not store.lock_file.exists():
        no_lock = f"There is no {shown(store.lock_file)}, so no skill is locked."
        if not (args.check or store.is_global):
            raise Failure(f"{no_lock}\nWhoever ran `skills add` must commit it.")
        if not args.missing:
            say(no_lock)
    elif args.check:
        _check(args, store)
    else:
        with workspace.changing(args) as store, Fetcher() as fetcher:
            _resolve_conflict(store)
            _restore(args, Versions(store, fetcher))
    return 0


def _check(args: Namespace, store: Store) -> None:
    names = workspace.locked_names(store, args.names)
    if problems := store.problems(names if args.names else None):
        say(*problems)
        raise Failure(
            "The skills are not as locked. To back up any edits and mend that, run: "
            f"{skills_command(args, 'restore', *args.names)}\n"
            f"To keep an edit for the whole team, run: {skills_command(args, 'accept', 'NAME')}"
        )
    say(f"{count(len(names), 'skill')} as locked.")


def _resolve_conflict(store: Store) -> None:
    try:
        store.lock = lockfile.load(store.lock_file)
    except lockfile.MergeConflict:
        write_atomic(store.lock_file, lockfile.dumps(lockfile.merged_from_git(store.lock_file)))
        say(f"Resolved the merge conflict in {shown(store.lock_file)}. Stage it with `git add`.")


def _restore(args: Namespace, versions: Versions) -> None:
    """A source that is out of reach keeps back only its own skills."""
    store, changes, failures = versions.store, [], []
    names = workspace.locked_names(store, args.names)
    for name in counting(names, "Checking"):
        try:
            if not (args.missing and os.path.lexists(store.skills / name)):
                changes.append(_plan(versions, name))
            elif store.state(name) == "edited":
                say(f"{shown(store.skills / name)} differs from the lock, and stays as it is.")
        except Failure as failure:
            failures.append(f"{name} was not restored. {failure}")
    restored = [change.name for change in changes if change.writes]
    done = [f"Restored {', '.join(restored)}."] if restored else []
    if not (args.names or args.missing):
        for name, files in store.dropped().items():
            changes.append(SkillChange(name, None, files, back_up=True))
            done.append(f"Removed {name}: no longer in the lock.")
    workspace.commit(args, store, changes, done)  # What the lock names has been agreed to.
    workspace.refresh(args, set(restored))
    if failures:
        raise Failure("\n".join(failures))
    if not args.missing:
        say(f"{count(len(names), 'skill')} as locked.")


def _plan(versions: Versions, name: str) -> SkillChange:
    store = versions.store
    entry, record = store.lock.skills[name], store.records.get(name)
    folder = store.read(name, entry)
    if content_hash(folder.files) == entry.expected.hash:
        files = with_executables(folder.files, entry.expected.executable)
        # A skill that git brought gets no record, so that git, and not we, will remove it.
        return SkillChange(name, entry, folder.files, files, tuple(files) if record else ())
    if not (original := versions.original(name, entry)):
        raise Failure(
            f"{entry.source} ({short_commit(entry)}) has no {name} with the locked hash.\n"
            "Copy the folder from someone who has it, or lock the newest with `skills update`."
        )
    files = edits.apply(original.files, entry.accepted)
    change = SkillChange(name, entry, folder.including(files), files, tuple(files), original.files)
    replaced = {path: change.before[path] for path in change.before.keys() & change.writes}
    change.back_up = not versions.can_fetch_again(record.entry if record else entry, replaced)
    return change
