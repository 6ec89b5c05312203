"""Plan the skills that `skills add` or `skills update` will add, with those that they require."""

import os
from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from roo_commander.support.errors import Failure
from roo_commander.support.text import count

from ..audit.review import AuditFinding, audit_bundle
from ..contents import Files, differences, with_executables
from ..lock import lockfile, versions
from ..lock.lockfile import Lock, LockEntry
from ..lock.store import Store
from ..lock.transaction import SkillChange
from ..lock.versions import Version
from ..sources import addresses, requirements
from ..sources.offers import Offer, OfferFinder
from . import choose, terminal
from .terminal import say, shown, skills_command


def is_in_destination(store: Store, offer: Offer) -> bool:
    """Whether the source's skill is one of those in the folder that skills are added to."""
    top = offer.snapshot.source.folder
    return top is not None and (top / offer.path).resolve().is_relative_to(store.skills.resolve())


class Additions:
    """The skills that a command is about to add. Each is described as it is planned."""

    def __init__(self, args: Namespace, store: Store, lock: Lock, finder: OfferFinder) -> None:
        self.args, self.store, self.lock, self.finder = args, store, lock, finder
        self.changes: dict[str, SkillChange] = {}
        self.findings: list[AuditFinding] = []
        self.npm_folders: dict[Path, str] = {}  # npm's copies and links, and our name for each
        self._versions: dict[str, Version] = {}
        self._required: list[tuple[str, Version, str]] = []  # name and version, and what it needs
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
        npm_copies = [f for f in npm_folders or () if not top or f != top / offer.path]
        self.npm_folders |= dict.fromkeys(npm_copies, name)
        if old := self.lock.skills.get(name):
            self.changes[name] = self._plan_again(name, old, version)
        else:
            self.changes[name] = self._plan_new(
                name, version, self.store.skills / name in npm_copies
            )
        self.require(name, version, requirements.declared_in(version.bundle.files))

    def _plan_new(self, name: str, version: Version, replaces_npm_copy: bool) -> SkillChange:
        files, entry = version.bundle.files, version.entry
        folder = self.store.read(name).including(files)
        is_in_the_way = bool(folder.files) and not _is_copy(folder.files, version)
        if is_in_the_way and not replaces_npm_copy:
            raise Failure(
                f"Nothing was installed: {shown(folder.path)} exists, and was not installed by"
                " `skills add`.\nMove it away, or leave it out by naming the others with --skill."
            )
        findings = audit_bundle(version.bundle)
        self.findings += findings
        commit = f" at {terminal.short_commit(entry)}" if entry.commit else ""
        say(f"{name}: {count(len(files), 'file')} from {entry.source}{commit}")
        say(*terminal.bundle_lines(version.bundle), *terminal.finding_lines(findings))
        if versions.has_uncommitted_changes(version):
            say("  The source has uncommitted changes to it, which are not taken.")
        back_up = is_in_the_way and not folder.path.is_symlink()
        return SkillChange(name, entry, folder.files, files, tuple(files), files, back_up)

    def _plan_again(self, name: str, old: LockEntry, version: Version) -> SkillChange:
        if not _is_same_skill(self.store, old, version):
            raise Failure(
                f"Nothing was installed: you have another {name}, from {old.source}.\n"
                f"To replace it, first run: {skills_command(self.args, 'remove', name)}"
            )
        if not versions.has_changed(old, version.entry) and self.store.read(name, old).files:
            say(f"{name} is installed already.")
            return SkillChange(name, replace(version.entry, accepted=old.accepted))
        update = versions.plan_update(self.finder.fetcher, self.store, name, old, version)
        say(*terminal.update_lines(update))
        if not update.change:
            raise Failure(
                f"Nothing was installed, because of that conflict. To back your edits up, run: "
                f"{skills_command(self.args, 'remove' if old.accepted else 'restore', name)}\n"
                "Then add it again."
            )
        self.findings += update.findings
        return update.change

    def require(self, needed_by: str, version: Version, names: list[str]) -> None:
        self._required += [(needed_by, version, name) for name in names]

    def add_required(self, left_out: Collection[str] = ()) -> None:
        """Add each required skill from the source of the skill that needs it, and what it needs."""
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
            if not new or self.args.yes or not terminal.can_ask():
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


def _is_same_skill(store: Store, old: LockEntry, new: Version) -> bool:
    """The same source, at any ref, and the same folder unless the skill has moved."""
    before, now = store.source_of(old), store.source_of(new.entry)
    if before.folder and now.folder and before.folder / old.path == now.folder / new.entry.path:
        return True
    has_moved = old.path not in new.snapshot.tree.skill_files
    return addresses.is_same(before.url, now.url) and (old.path == new.entry.path or has_moved)


def _is_copy(local: Files, version: Version) -> bool:
    """Whether `local` is another tool's copy of this version, which can be locked without loss."""
    changes = differences(with_executables(local, version.entry.executable), version.bundle.files)
    may_lack = {
        "metadata.json",
        *(path.rpartition("/")[2] for path in version.entry.extras.license),
    }
    return all(how == "added" and path in may_lack for path, how in changes.items())
