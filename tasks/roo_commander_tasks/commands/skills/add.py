"""`skills add`: copy skills from a source, with those that they require, and lock them."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.shell import unescape
from roo_commander.support.text import count

from ...skills.audit.review import AuditFinding, audit_bundle
from ...skills.contents import Files, differences, with_executables
from ...skills.lock import lockfile, transaction, versions
from ...skills.lock.lockfile import Entry, Follow, Lock
from ...skills.lock.store import Store
from ...skills.lock.transaction import Change
from ...skills.lock.versions import Version
from ...skills.sources import addresses, foreign_lock, requirements
from ...skills.sources.fetch import Fetcher, Snapshot
from ...skills.sources.offers import Offer, OfferFinder
from . import choose, common, report
from .common import say, shown, spell

EXAMPLE = """\
roo-commander skills add anthropics/skills --skill pdf
roo-commander skills add obra/superpowers --all --follow"""


def add_arguments(parser: ArgumentParser) -> None:
    about = "owner/repo, a git or tree URL, a folder, or a skills-lock.json"
    parser.add_argument("source", type=unescape, metavar="SOURCE", help=about)
    about = "a skill to take; repeatable"
    parser.add_argument(
        "--skill", action="append", default=[], type=unescape, metavar="NAME", help=about
    )
    parser.add_argument("--all", action="store_true", help="take every skill")
    about = "with --all: whether `skills update` also brings the source's new skills"
    parser.add_argument("--follow", action=BooleanOptionalAction, help=about)
    parser.add_argument("-l", "--list", action="store_true", help="only list the skills")
    common.add_yes(parser)
    common.add_global(parser)


def run(args: Namespace) -> int:
    if args.all and args.skill:
        raise UsageError("Give --skill or --all, not both.")
    if args.follow is not None and (not args.all or _lock_path(args)):
        raise UsageError("--follow and --no-follow go with --all, and a repository or a folder.")
    store = common.open_store(args, writing=False)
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
        with common.changing(args) as store:
            plan = Additions(args, store, lockfile.load(store.lock_file), finder)
            is_ours = path and path.resolve().parent in (store.root, store.root / ".agents")
            for name, offer in chosen.items():
                plan.add(offer, foreign_lock.npm_folders(store, name) if is_ours else [])
            plan.add_required()
            mentioned = plan.offer_mentioned()
            report.confirm(args, plan.findings)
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


def is_in_destination(store: Store, offer: Offer) -> bool:
    """Whether the source's skill is one of those in the folder that skills are added to."""
    top = offer.snapshot.source.folder
    return top is not None and (top / offer.path).resolve().is_relative_to(store.skills.resolve())


class Additions:
    """The skills that a command is about to add. Each is described as it is planned."""

    def __init__(self, args: Namespace, store: Store, lock: Lock, finder: OfferFinder) -> None:
        self.args, self.store, self.lock, self.finder = args, store, lock, finder
        self.changes: dict[str, Change] = {}
        self.findings: list[AuditFinding] = []
        self.npm_folders: dict[Path, str] = {}  # npm's copies and links, and our name for each
        self._versions: dict[str, Version] = {}
        self._required: list[tuple[str, Version, str]] = []  # who needs it, and its name
        self._names = {name.casefold(): name for name in lock.skills}

    def has(self, name: str) -> bool:
        return name.casefold() in self._names or os.path.lexists(self.store.skills / name)

    def add(self, offer: Offer, npm_folders: list[Path] | None = None) -> None:
        name = offer.name
        if is_in_destination(self.store, offer):
            raise Failure(
                f"Nothing was installed: {name} is in {shown(self.store.skills)} already, and"
                " cannot be its own source.\nCommit it there, or add it from somewhere else."
            )
        if npm_folders and name not in self.lock.skills and lockfile.is_name(npm_folders[0].name):
            name = npm_folders[0].name
        if name in self.changes or self._names.setdefault(name.casefold(), name) != name:
            raise Failure(
                f"Nothing was installed: two skills would share the folder {name}."
                "\nRemove one of the two, or leave it out by naming the others with --skill."
            )
        version = self._versions[name] = versions.take(self.store, offer.snapshot, offer.path)
        top = offer.snapshot.source.folder
        npms = [f for f in npm_folders or () if not top or f != top / offer.path]
        self.npm_folders |= dict.fromkeys(npms, name)
        if old := self.lock.skills.get(name):
            self.changes[name] = self._plan_again(name, old, version)
        else:
            self.changes[name] = self._plan_new(name, version, self.store.skills / name in npms)
        self.require(name, version, requirements.declared_in(version.bundle.files))

    def _plan_new(self, name: str, version: Version, replaces_npms: bool) -> Change:
        files, entry = version.bundle.files, version.entry
        folder = self.store.read(name).including(files)
        is_in_the_way = bool(folder.files) and not _is_copy(folder.files, version)
        if is_in_the_way and not replaces_npms:
            raise Failure(
                f"Nothing was installed: {shown(folder.path)} exists, and was not installed by"
                " `skills add`.\nMove it away, or leave it out by naming the others with --skill."
            )
        findings = audit_bundle(version.bundle)
        self.findings += findings
        commit = f" at {report.at(entry)}" if entry.commit else ""
        say(f"{name}: {count(len(files), 'file')} from {entry.source}{commit}")
        say(*report.bundle_lines(version.bundle), *report.finding_lines(findings))
        if versions.has_uncommitted_changes(version):
            say("  The source has uncommitted changes to it, which are not taken.")
        back_up = is_in_the_way and not folder.path.is_symlink()
        return Change(name, entry, folder.files, files, tuple(files), files, back_up)

    def _plan_again(self, name: str, old: Entry, version: Version) -> Change:
        if not _is_same_skill(self.store, old, version):
            raise Failure(
                f"Nothing was installed: you have another {name}, from {old.source}.\n"
                f"To replace it, first run: {spell(self.args, 'remove', name)}"
            )
        if not versions.has_changed(old, version.entry) and self.store.read(name, old).files:
            say(f"{name} is installed already.")
            return Change(name, replace(version.entry, accepted=old.accepted))
        update = versions.plan_update(self.finder.fetcher, self.store, name, old, version)
        say(*report.update_lines(update))
        if not update.change:
            raise Failure(
                f"Nothing was installed, because of that conflict. To back your edits up, run: "
                f"{spell(self.args, 'remove' if old.accepted else 'restore', name)}\n"
                "Then add it again."
            )
        self.findings += update.findings
        return update.change

    def require(self, needed_by: str, version: Version, names: list[str]) -> None:
        self._required += [(needed_by, version, name) for name in names]

    def add_required(self, left_out: Collection[str] = ()) -> None:
        """Each from the source of the skill that requires it. The list grows on the way."""
        while self._required:
            needed_by, version, name = self._required.pop()
            if lockfile.is_name(name) and self.has(name):
                continue
            offer = self.finder.near(version.snapshot, name, version.entry.path)
            if not offer:
                say(f"Warning: {needed_by} requires {name}, which {version.entry.source} lacks.")
            elif offer.name in left_out:
                say(f"Warning: {needed_by} requires {offer.name}, which you removed.")
            elif not self.has(offer.name):
                say(f"{needed_by} requires {offer.name}.")
                self.add(offer)

    def offer_mentioned(self) -> dict[str, tuple[Offer, list[str]]]:
        """On a terminal, offer the absent skills that the texts name. Gives those still absent."""
        asked: set[str] = set()
        while True:
            mentioned = self._mentioned()
            new = [offer for name, (offer, _) in mentioned.items() if name not in asked]
            if not new or self.args.yes or not common.can_ask():
                return mentioned
            asked |= mentioned.keys()
            for offer in choose.tick("Their text refers to these skills. Add any of them?", new):
                self.add(offer)
            self.add_required()

    def _mentioned(self) -> dict[str, tuple[Offer, list[str]]]:
        found: dict[str, tuple[Offer, list[str]]] = {}
        for referrer, version in self._versions.items():
            snapshot = version.snapshot
            for collection, name in dict.fromkeys(requirements.mentioned_in(version.bundle.files)):
                if name not in snapshot.tree.skill_folder_names or self.has(name):
                    continue
                offer = self.finder.near(snapshot, name, version.entry.path)
                if (
                    offer
                    and requirements.fits(collection, offer.plugin)
                    and not self.has(offer.name)
                ):
                    found.setdefault(offer.name, (offer, []))[1].append(referrer)
        return found


def _is_same_skill(store: Store, old: Entry, new: Version) -> bool:
    """The same source, at any ref, and the same folder unless the skill has moved."""
    before, now = store.source_of(old), store.source_of(new.entry)
    if before.folder and now.folder and before.folder / old.path == now.folder / new.entry.path:
        return True
    has_moved = old.path not in new.snapshot.tree.skill_files
    return addresses.is_same(before.url, now.url) and (old.path == new.entry.path or has_moved)


def _is_copy(local: Files, version: Version) -> bool:
    """Another tool's copy of this very version can be locked without loss. It may lack files."""
    changes = differences(with_executables(local, version.entry.executable), version.bundle.files)
    may_lack = {
        "metadata.json",
        *(path.rpartition("/")[2] for path in version.entry.extras.license),
    }
    return all(how == "added" and path in may_lack for path, how in changes.items())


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
        report.say_what_git_ignores(args, store, added)
    report.say_backups(backups)
    for folder, name in plan.npm_folders.items():
        if backup := foreign_lock.replace_with_link(store, folder, store.skills / name):
            say(f"{shown(folder)} now leads to that copy. What it held is kept in {shown(backup)}.")
    if args.follow:
        say(f"`{spell(args, 'update')}` will also bring this source's new skills.")
    common.refresh(args)
    for skill in common.skills_called(added):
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
        say(f"To add what is missing, run: {spell(args, 'add', source, *words)}")
