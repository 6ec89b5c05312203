"""`skills update`: move to the sources' newest commits, merging local edits."""

from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import replace

from roo_commander.support.errors import Failure

from ..lock import lockfile, transaction, versions
from ..lock.lockfile import Follow, Lock, LockEntry
from ..lock.store import Store, is_version
from ..lock.transaction import SkillChange
from ..lock.versions import Update, Version
from ..progress import counting
from ..sources import requirements
from ..sources.fetch import Fetcher, Snapshot
from ..sources.offers import OfferFinder
from . import terminal, workspace
from .additions import Additions, is_in_destination
from .terminal import say, skills_command

EXAMPLE = """\
roo-commander skills update --diff
roo-commander skills update pdf"""


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=False)
    about = "change nothing; exit 1 if there is an update"
    parser.add_argument("--check", action="store_true", help=about)
    parser.add_argument("--diff", action="store_true", help="change nothing; show every line")
    about = "whose lines win where both sides changed them; your version is backed up"
    parser.add_argument("--prefer", choices=["mine", "theirs"], help=about)
    workspace.add_yes(parser)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    only_look = args.check or args.diff
    opened = nullcontext(workspace.open_store(args)) if only_look else workspace.changing(args)
    with opened as store, Fetcher() as fetcher:
        lock = lockfile.load(store.lock_file)
        names = workspace.locked_names(store, lock, args.names)
        if not names and not lock.follows:
            say(f"No skills are locked. To get some, run: {skills_command(args, 'add', 'SOURCE')}")
            return 0
        plan = Updates(args, store, lock, OfferFinder(fetcher))
        for name in counting(names, "Checking"):
            try:
                plan.check(name, lock.skills[name], catch_up=not only_look)
            except Failure as failure:
                raise Failure(f"Nothing was updated, because of {name}. {failure}") from None
        for update in plan.updates:
            say(*terminal.update_lines(update), *(terminal.diff_lines(update) if args.diff else ()))
        plan.plan_new_skills()
        has_left = plan.say_what_is_gone()
        if not (plan.updates or plan.additions.changes):
            say("No skill has an update.")
            if args.check and has_left:
                raise Failure("A followed source has dropped a skill that is still installed.")
        elif args.check:
            how = skills_command(args, "update", *args.names)
            raise Failure(f"There is an update. To take it, run: {how}")
        if not only_look:
            plan.carry_out()
    return 0


class Updates:
    """What has changed in the sources, and the changes that this calls for here."""

    def __init__(self, args: Namespace, store: Store, lock: Lock, finder: OfferFinder) -> None:
        self.args, self.store, self.lock, self.finder = args, store, lock, finder
        self.updates: list[Update] = []
        self.relocked: list[SkillChange] = []  # unchanged skills at a newer commit
        self.gone: list[str] = []
        self.additions = Additions(args, store, lock, finder)
        self.follows = lock.follows
        self._locked_folders = {(entry.source, entry.path) for entry in lock.skills.values()}
        self._deleted_refs: set[str] = set()  # a line about each

    def check(self, name: str, old: LockEntry, catch_up: bool) -> None:
        """With `catch_up`, a folder that is older than a pulled lock counts as an update too."""
        new = self._newest(name, old)
        if not new:
            self.gone.append(name)
        elif versions.has_changed(old, new.entry) or (
            catch_up and versions.is_behind(self.store, name, old)
        ):
            fetcher, prefer = self.finder.fetcher, self.args.prefer
            self.updates.append(versions.plan_update(fetcher, self.store, name, old, new, prefer))
        elif (entry := replace(new.entry, accepted=old.accepted)) != old:
            self.relocked.append(SkillChange(name, entry))

    def _snapshot(self, item: LockEntry | Follow, commit: str) -> Snapshot:
        source = self.store.source_of(item)
        snapshot = versions.newest_snapshot(self.finder.fetcher, self.store, source, commit)
        if snapshot.source.ref != item.ref:
            line = f"{item.source} no longer has {item.ref}, so {snapshot.source.ref} is used."
            self._deleted_refs.add(line)
        return snapshot

    def _newest(self, name: str, old: LockEntry) -> Version | None:
        """A skill that has left its folder is looked for by name. None if it is gone."""
        snapshot = self._snapshot(old, old.commit)
        path = snapshot.tree.resolve(old.path)
        if path is None or path not in snapshot.tree.skill_files:
            names = (name, old.path.rpartition("/")[2] or name)
            offers = (self.finder.near(snapshot, known_as, old.path) for known_as in names)
            moved = (
                offer.path
                for offer in offers
                if offer
                and offer.is_listed
                and not is_in_destination(self.store, offer)
                and (old.source, offer.path) not in self._locked_folders
            )
            if (path := next(moved, None)) is None:
                return None
        self._locked_folders.add((old.source, path))
        version = versions.take(self.store, snapshot, path)
        return replace(version, entry=replace(version.entry, source=old.source))

    def plan_new_skills(self) -> None:
        """Those that an updated skill now requires, and those new in a followed source."""
        for update in self.updates:
            before = requirements.declared_in(update.base)
            now = requirements.declared_in(update.new.bundle.files)
            if update.change:
                self.additions.require(update.name, update.new, [n for n in now if n not in before])
        if not self.args.names:
            self.follows = [self._follow(follow) for follow in self.lock.follows]
        self.additions.add_required({name for f in self.follows for name in f.left_out})

    def say_what_is_gone(self) -> bool:
        """Says whether a skill has left a followed source."""
        say(*sorted(self._deleted_refs))
        has_left = False
        for name in self.gone:
            entry = self.lock.skills[name]
            has_left |= any(follow.covers(entry) for follow in self.lock.follows)
            say(
                f"{name} is gone from {entry.source}, and stays as it is.",
                f"  To take it out, run: {skills_command(self.args, 'remove', name)}",
            )
        return has_left

    def _follow(self, follow: Follow) -> Follow:
        """Plan to add the source's new skills."""
        covered = [entry for entry in self.lock.skills.values() if follow.covers(entry)]
        snapshot = self._snapshot(follow, covered[0].commit if covered else "")
        sources = {follow.source, *(entry.source for entry in covered)}
        known = {path for source, path in self._locked_folders if source in sources}
        is_there = snapshot.tree.resolve(follow.path) in snapshot.tree.folders
        for offer in self.finder.of(snapshot).skills if is_there else []:
            is_new = (
                offer.is_listed and offer.path not in known and offer.name not in follow.left_out
            )
            if not is_new or is_in_destination(self.store, offer):
                continue
            if self.additions.has(offer.name):
                say(f"{offer.name} is new in {follow.source}, but you have another of that name.")
            else:
                refuse = skills_command(self.args, "remove", offer.name)
                say(f"{offer.name} is new in {follow.source}. To keep it out, run: {refuse}")
                self.additions.add(offer)
        return replace(follow, ref=snapshot.source.ref)

    def carry_out(self) -> None:
        args, store = self.args, self.store
        ready = {update.name: update for update in self.updates if update.change}
        findings = [finding for update in ready.values() for finding in update.findings]
        terminal.confirm(args, findings + self.additions.findings)
        changes = [update.change for update in ready.values() if update.change]
        added = self.additions.changes
        backups = transaction.apply(
            store, self.lock, [*changes, *self.relocked, *added.values()], self.follows
        )
        if ready:
            say(f"Updated {', '.join(ready)}.")
        if added:
            say(f"Added {', '.join(added)}.")
        terminal.say_backups(backups)
        if ready or added:
            terminal.say_what_git_ignores(args, store, [*ready, *added])
        for change in changes if args.prefer == "mine" else []:
            if change.entry and not is_version(change.after, change.entry):
                accept = skills_command(args, "accept", change.name)
                say(f"To make your version the team's, run: {accept}")
        workspace.refresh(args)
        if stuck := [update.name for update in self.updates if not update.change]:
            others = f"\nThe same goes for {', '.join(stuck[1:])}." if stuck[1:] else ""
            raise Failure(terminal.conflict_advice(args, stuck[0]) + others)
