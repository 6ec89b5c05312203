"""`skills add`: copy skills from a source, with those that they require, and lock them."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import replace
from pathlib import Path

from roo_commander.support.errors import UsageError
from roo_commander.support.text import count

from ..lock import lockfile, transaction, versions
from ..lock.lockfile import Follow
from ..lock.store import Store
from ..sources import addresses, foreign_lock
from ..sources.fetch import Fetcher, Snapshot
from ..sources.offers import Offer, OfferFinder
from . import choose, terminal, workspace
from .additions import Additions, is_in_destination
from .terminal import say, shown, skills_command

EXAMPLE = """\
roo-commander skills add anthropics/skills --skill pdf
roo-commander skills add obra/superpowers --all --follow"""


def add_arguments(parser: ArgumentParser) -> None:
    about = "owner/repo, a git or tree URL, a folder, or a skills-lock.json"
    parser.add_argument("source", metavar="SOURCE", help=about)
    about = "a skill to take; repeatable"
    parser.add_argument("--skill", action="append", default=[], metavar="NAME", help=about)
    parser.add_argument("--all", action="store_true", help="take every skill")
    about = "with --all: whether `skills update` also brings the source's new skills"
    parser.add_argument("--follow", action=BooleanOptionalAction, help=about)
    parser.add_argument("-l", "--list", action="store_true", help="only list the skills")
    workspace.add_yes(parser)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    if args.all and args.skill:
        raise UsageError("Give --skill or --all, not both.")
    if args.follow is not None and (not args.all or _lock_path(args)):
        raise UsageError("--follow and --no-follow go with --all, and a repository or a folder.")
    store = workspace.open_store(args)
    with Fetcher() as fetcher:
        finder = OfferFinder(fetcher)
        snapshot = None
        if path := _lock_path(args):
            chosen = choose.from_lock(finder, path, args.skill)
            say("These are the sources' newest versions, which may not be those that it hashed.")
        else:
            snapshot = _open(args, store, fetcher)
            chosen = {offer.name: offer for offer in _choose(args, store, finder, snapshot)}
        if args.list:
            choose.show(list(chosen.values()))
            return 0
        with workspace.changing(args) as store:
            plan = Additions(args, store, lockfile.load(store.lock_file), finder)
            is_ours = path and path.resolve().parent in (store.root, store.root / ".agents")
            for name, offer in chosen.items():
                plan.add(offer, foreign_lock.npm_folders(store, name) if is_ours else [])
            plan.add_required()
            mentioned = plan.offer_mentioned()
            terminal.confirm(args, plan.findings)
            _install(plan, _follows(plan, snapshot))
    _say_mentioned(args, mentioned)
    return 0


def _lock_path(args: Namespace) -> Path | None:
    path = Path(os.path.expanduser(args.source))
    is_lock = args.source.lower().endswith(".json") and not addresses.is_remote(args.source)
    return path.absolute() if is_lock and not path.is_dir() else None


def _open(args: Namespace, store: Store, fetcher: Fetcher) -> Snapshot:
    source = addresses.parse(args.source, Path.cwd())
    snapshot = fetcher.open(source)
    if snapshot.commit and not source.ref and versions.is_own_repository(store, snapshot.source):
        # The project's own skills move with whichever branch is checked out.
        return replace(snapshot, source=replace(snapshot.source, ref="HEAD"))
    return snapshot


def _choose(args: Namespace, store: Store, finder: OfferFinder, snapshot: Snapshot) -> list[Offer]:
    found = choose.at_least_one(snapshot, finder.of(snapshot))
    if names := [name for name in (snapshot.source.skill, *args.skill) if name not in ("", "*")]:
        if args.follow is not None:
            raise UsageError("--follow takes all of a source's skills, so leave out @NAME.")
        return choose.named(found, names)
    say(*choose.skipped(found))
    if others := [offer for offer in found.skills if not is_in_destination(store, offer)]:
        found = replace(found, skills=others)
    return found.public if args.all or args.list or args.skill else choose.pick(found)


def _follows(plan: Additions, snapshot: Snapshot | None) -> list[Follow]:
    """The followed sources after this command. A skill that is added is no longer left out."""
    follows = []
    for follow in plan.lock.follows:
        added = {
            n for n, change in plan.changes.items() if change.entry and follow.covers(change.entry)
        }
        follow = replace(follow, left_out=tuple(n for n in follow.left_out if n not in added))
        follows.append(follow)
    if not snapshot:
        return follows
    source = snapshot.source
    path = snapshot.tree.resolve(source.path) or ""
    this = Follow(addresses.to_stored(source, plan.store.root), path, source.ref)
    others = [
        f for f in follows if not (addresses.is_same(f.source, this.source) and f.path == path)
    ]
    if plan.args.follow is False:
        return others
    # Adding all of a followed source again, at another ref, moves the following there too.
    if plan.args.follow or (plan.args.all and others != follows):
        return [*others, this]
    return follows


def _install(plan: Additions, follows: list[Follow]) -> None:
    args, store = plan.args, plan.store
    backups = transaction.apply(store, plan.lock, list(plan.changes.values()), follows)
    if added := [name for name, change in plan.changes.items() if change.after]:
        what = count(len(added), "skill")
        say(f"Added {what} to {shown(store.skills)}, locked in {shown(store.lock_file)}.")
        terminal.say_what_git_ignores(args, store, added)
    terminal.say_backups(backups)
    for folder, name in plan.npm_folders.items():
        if backup := foreign_lock.replace_with_link(store, folder, store.skills / name):
            say(f"{shown(folder)} now leads to that copy. What it held is kept in {shown(backup)}.")
    if args.follow:
        say(f"`{skills_command(args, 'update')}` will also bring this source's new skills.")
    workspace.refresh(args)
    for skill in workspace.skills_called(added):
        if Path(skill.real_folder) != (store.skills / skill.name).resolve():
            say(f"The {skill.name} in {shown(Path(skill.folder))} is found first, and hides it.")
        elif skill.hidden_by:
            say(f"{skill.name} is hidden by {skill.hidden_by}.")


def _say_mentioned(args: Namespace, mentioned: dict[str, tuple[Offer, list[str]]]) -> None:
    options: dict[str, list[str]] = {}
    for name, (offer, referrers) in sorted(mentioned.items()):
        say(
            f"{name} is not installed, and is referred to by {', '.join(dict.fromkeys(referrers))}."
        )
        options.setdefault(addresses.to_typed(offer.snapshot.source), []).extend(["--skill", name])
    for source, words in options.items():
        say(f"To add what is missing, run: {skills_command(args, 'add', source, *words)}")
