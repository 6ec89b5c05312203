"""`skills remove`: take added skills out, with a backup of what cannot be fetched again."""

import shutil
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from roo_commander.support.errors import Failure

from ..contents import OverLimit, list_folder, read_files
from ..lock import lockfile, transaction, versions
from ..lock.lockfile import Follow, Lock, LockEntry
from ..lock.store import Store
from ..lock.transaction import SkillChange
from ..sources import foreign_lock, requirements
from ..sources.fetch import Fetcher
from ..sources.offers import find_offers
from . import terminal, workspace
from .terminal import say, shown

EXAMPLE = "roo-commander skills remove pdf"


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=True)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    with workspace.changing(args) as store, Fetcher() as fetcher:
        lock = lockfile.load(store.lock_file)
        follows, declined = _decline(fetcher, store, lock, args.names)
        typed = [name for name in args.names if name not in declined]
        names = workspace.locked_names(store, lock, typed) if typed else []
        changes = [_plan(fetcher, store, name, lock.skills[name]) for name in names]
        links = [link for name in names for link in foreign_lock.links_to(store, name)]
        backups = transaction.apply(store, lock, changes, _follows_without(follows, lock, names))
        for name in names:  # What is still there is in the backup, or is empty folders and caches.
            if (store.skills / name).is_dir():
                shutil.rmtree(store.skills / name)
        for link in links:
            link.unlink()
        if names:
            say(f"Removed {', '.join(names)}.")
        if declined:
            say(f"Updates will not bring {', '.join(sorted(declined))}.")
        terminal.say_backups(backups)
        _warn_of_dependents(store, {name: lock.skills[name] for name in names})
        workspace.refresh(args)
    for skill in workspace.skills_called(names):
        say(f"There is another {skill.name}, in {shown(Path(skill.folder))}.")
    return 0


def _plan(fetcher: Fetcher, store: Store, name: str, entry: LockEntry) -> SkillChange:
    folder = store.read(name, entry)
    # A remote source is not downloaded just to ask whether it still has the skill.
    is_at_hand = store.source_of(entry).folder and not folder.private
    is_safe = is_at_hand and versions.can_fetch_again(fetcher, store, entry, folder.files)
    return SkillChange(name, None, folder.files, back_up=not is_safe)


def _decline(
    fetcher: Fetcher, store: Store, lock: Lock, names: list[str]
) -> tuple[list[Follow], set[str]]:
    """Leave out those of `names` that are not installed yet, and that a followed source offers."""
    if not (absent := set(names) - lock.skills.keys()):
        return lock.follows, set()
    follows, declined = [], set()
    for follow in lock.follows:
        offered = set()
        with suppress(Failure):  # The name is then refused as one that is not in the lock.
            snapshot = versions.newest_snapshot(fetcher, store, store.source_of(follow), "")
            offered = {offer.name for offer in find_offers(snapshot, fetcher.scratch()).skills}
        declined |= absent & offered
        follows.append(replace(follow, left_out=(*follow.left_out, *absent & offered)))
    return follows, declined


def _follows_without(before: list[Follow], lock: Lock, names: list[str]) -> list[Follow]:
    """Removed skills stay out of later updates. With a source's last skill, following ends."""
    follows = []
    for follow in before:
        covered = {name for name, entry in lock.skills.items() if follow.covers(entry)}
        if covered and covered <= set(names):
            say(f"{follow.source} is no longer followed, as none of its skills is left.")
        else:
            left_out = {*follow.left_out, *covered.intersection(names)}
            follows.append(replace(follow, left_out=tuple(sorted(left_out))))
    return follows


def _warn_of_dependents(store: Store, removed: dict[str, LockEntry]) -> None:
    lines = []
    for folder in sorted(store.skills.glob("*/")):
        sizes = list_folder(folder.resolve())
        files = {}
        with suppress(OverLimit, OSError):
            files = read_files(folder, {p: sizes[p] for p in sizes if p.lower().endswith(".md")})
        required = {name.rpartition(":")[2].casefold() for name in requirements.declared_in(files)}
        mentioned = {
            name
            for collection, name in requirements.mentioned_in(files)
            if name in removed and requirements.fits(collection, removed[name].plugin)
        }
        for name in removed if required or mentioned else ():
            if name.casefold() in required:
                lines.append(f"Warning: {folder.name} requires {name}.")
            elif name in mentioned:
                lines.append(f"Warning: {folder.name} refers to {name}.")
    say(*terminal.first_lines(lines, ""))
