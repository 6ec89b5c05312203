"""What `skills add` or `skills update` is about to do: plan it, describe it, and carry it out."""

import os
from argparse import Namespace
from dataclasses import replace

from roo_commander.support.errors import Failure
from roo_commander.support.files import decode
from roo_commander.support.text import count

from ...git import Side
from ..audit import audit_bundle
from ..contents import Files, ancestors, differences, main_file, required_skills
from ..lock import Store, is_version
from ..lock.lockfile import LockEntry
from ..lock.transaction import SkillChange
from ..lock.versions import Update, Version, Versions, has_changed, short_commit
from ..sources import Fetcher
from ..sources.gather import IN_OTHER_SKILL, SHARED
from ..sources.offers import Offer, find_offers, folder_name_for
from ..terminal import first_lines, say, shown, skills_command
from . import workspace


class NameTaken(Failure):
    """The folder for a new skill holds something else."""


class FolderOfTheUsers(NameTaken):
    pass


class Plan:
    def __init__(self, args: Namespace, store: Store, fetcher: Fetcher) -> None:
        self.args, self.store, self.fetcher = args, store, fetcher
        self.versions = Versions(store, fetcher)
        self.follows = list(store.lock.follow)
        self.added: dict[str, SkillChange] = {}
        self.updates: dict[str, Update] = {}
        self.relocked: list[SkillChange] = []  # unchanged skills, at another commit or ref
        self.taken: dict[str, Version] = {}  # of each skill that is added or updated
        self.failures: list[str] = []  # why parts of the job stay undone
        self.names_by_location = dict(store.names_by_location)  # with those that are planned
        self._folded_names = {name.casefold(): name for name in store.lock.skills}
        self._required: list[tuple[str, str]] = []  # a skill, and a name that it requires

    def name_for(self, offer: Offer, otherwise: str = "") -> str:
        """The name that a skill is locked under, if it is."""
        if self._is_locked_as(offer, offer.name):
            return offer.name
        return self.names_by_location.get(offer.location) or otherwise or offer.name

    def add(
        self, offer: Offer, name: str = "", *, renames: bool = False, replaces: bool = False
    ) -> None:
        """Plan to install a skill in the folder `name`, or to move the one that is locked there.

        With `renames`, its frontmatter gets that name too. With `replaces`, a folder that is in the
        way goes to the backup.
        """
        if self.is_in_destination(offer):
            raise Failure(
                f"Nothing was installed: {offer.name} is in {shown(self.store.skills)} already, and"
                " cannot be its own source.\nCommit it there, or add it from somewhere else."
            )
        name = name or self.name_for(offer)
        other = self._folded_names.get(name.casefold())
        if other and not self._is_locked_as(offer, name):
            raise NameTaken(
                f"{offer.name} was not added, since you have another {other}.\n"
                f"{self.advice_to_rename(offer)}\n"
                f"To replace yours, first run: {skills_command(self.args, 'remove', other)}"
            )
        old = self.store.lock.skills.get(name)
        new_name = name if renames or (old and old.renamed_to) else ""
        version = self.versions.take(offer.snapshot, offer.path, old, new_name)
        if not old:
            self.added[name] = self._plan_new(offer, name, version, replaces)
            self._take(name, version, known={})
        elif has_changed(old, version.entry) or self.store.state(name) == "missing":
            self.update(name, version)
        else:
            say(f"{name} is installed already.")
            self.relock(name, version)

    def _plan_new(self, offer: Offer, name: str, version: Version, replaces: bool) -> SkillChange:
        files = version.bundle.files
        there = self.store.read(name).including(files)
        # Another tool's copy of this version can be locked without loss.
        is_copy = all(path in files and files[path].normal == there[path].normal for path in there)
        if not is_copy and not replaces:
            raise FolderOfTheUsers(
                f"{offer.name} was not added: {shown(self.store.skills / name)} exists, and was not"
                f" installed by `skills add`.\n{self.advice_to_rename(offer)}"
            )
        change = SkillChange(name, version.entry, there, files, tuple(files), files)
        change.back_up = not is_copy and not (self.store.skills / name).is_symlink()
        change.findings = audit_bundle(version.bundle)
        return change

    def advice_to_rename(self, offer: Offer) -> str:
        words = (
            offer.snapshot.source.as_typed,
            "--skill",
            offer.path or offer.name,
            "--as",
            "NAME",
        )
        return f"To have both, run: {skills_command(self.args, 'add', *words)}"

    def _is_locked_as(self, offer: Offer, name: str) -> bool:
        """Whether the skill locked under `name` is this one, perhaps from before it moved."""
        if name in self.taken or not (old := self.store.lock.skills.get(name)):
            return False
        location, snapshot = self.store.source_of(old).location, offer.snapshot
        is_same_source = location == replace(snapshot.source, path=old.path).location
        has_moved = is_same_source and old.path not in snapshot.tree.skill_files
        return location == offer.location or has_moved

    def is_in_destination(self, offer: Offer) -> bool:
        top, skills = offer.snapshot.source.folder, self.store.skills.resolve()
        return top is not None and (top / offer.path).resolve().is_relative_to(skills)

    def update(self, name: str, version: Version, prefer: Side | None = None) -> None:
        self.updates[name] = self.versions.plan_update(name, version, prefer)
        self._take(name, version, known=self.updates[name].old_files)

    def relock(self, name: str, version: Version) -> None:
        entry = replace(version.entry, accepted=self.store.lock.skills[name].accepted)
        self.relocked.append(SkillChange(name, entry))
        self.names_by_location[self.store.source_of(entry).location] = name

    def _take(self, name: str, version: Version, known: Files) -> None:
        """What the `known` version required has been dealt with, and may have been removed."""
        self.taken[name] = version
        self._folded_names[name.casefold()] = name
        self.names_by_location[self.store.source_of(version.entry).location] = name
        new = set(_requirements(version.bundle.files)) - set(_requirements(known))
        self._required += [(name, required) for required in sorted(new)]

    def is_left_out(self, offer: Offer) -> bool:
        """Whether the user removed it from a source that they follow."""
        for follow in self.follows:
            path = self.store.path_in(follow, offer.location)
            has_name = {offer.name, offer.skill.title} & set(follow.left_out)
            if path is not None and (path in follow.left_out_paths or has_name):
                return offer.location not in self.names_by_location
        return False

    def has(self, name: str) -> bool:
        return name.casefold() in self._folded_names or os.path.lexists(self.store.skills / name)

    def add_required(self) -> None:
        """Add each required skill from the source of the skill that needs it, and what it needs."""
        for needed_by, name in self._required:  # This grows as skills are added.
            if self.has(folder_name_for(name)):
                continue
            snapshot, _, entry = self.taken[needed_by]
            offers = find_offers(self.fetcher, snapshot, path="")
            found = offers.called(f"{entry.plugin}:{name}") or offers.called(name)
            found = found or offers.called(name.rpartition(":")[2])
            found = [offer for offer in found if offer.is_listed] or found
            if len(found) != 1:
                number = count(len(found), "skill")
                say(f"Warning: {needed_by} requires {name}. {entry.source} has {number} so called.")
                continue
            [offer] = found
            if self.is_left_out(offer):
                say(f"Warning: {needed_by} requires {offer.name}, which you removed.")
            elif not self.has(offer.name) and offer.location not in self.names_by_location:
                say(f"{needed_by} requires {offer.name}.")
                self.add(offer)

    def describe(self, name: str) -> None:
        _, bundle, entry = self.taken[name]
        update = self.updates.get(name)
        if update:
            self._describe_update(name, update)
        else:
            commit = f" at {short_commit(entry)}" if entry.commit else ""
            say(f"{name}: {count(len(bundle.files), 'file')} from {entry.source}{commit}")
        copied = [f"copied {path} to {SHARED}/{path}" for path in bundle.extras.shared]
        left = []
        for path, cause in bundle.left.items():
            if cause != IN_OTHER_SKILL or not self._is_in_sibling(entry, path):
                left.append(f"left {path}: {cause}")
        change = update.change if update else self.added[name]
        say(*first_lines(copied, "  "), *first_lines(left, "  "))
        say(*workspace.finding_lines(change.findings))
        if update and update.conflicts:
            unknown = "" if update.has_base else " (the version that you edited cannot be had)"
            say(f"  Your edits conflict with this in: {', '.join(update.conflicts)}{unknown}")
        elif update and update.is_edited:
            say("  Your edits merge with this cleanly.")

    def _is_in_sibling(self, entry: LockEntry, path: str) -> bool:
        """Whether a path of the source is in a skill that is installed under its folder's name."""
        for folder in (path, *ancestors(path)):
            location = replace(self.store.source_of(entry), path=folder).location
            if self.names_by_location.get(location) == folder.rpartition("/")[2]:
                return True
        return False

    def _describe_update(self, name: str, update: Update) -> None:
        old, (_, bundle, new) = self.store.lock.skills[name], self.taken[name]
        move = f"{short_commit(old)} -> {short_commit(new)}" if new.commit else "changed"
        say(f"{name}: {move if has_changed(old, new) else 'as locked'}, in {new.source}")
        if old.path != new.path:
            say(f"  moved from {old.path or '.'} to {new.path or '.'}")
        files = differences(update.old_files, bundle.files)
        say(*first_lines([f"{how} {path}" for path, how in files.items()], "  ", 100))

    def carry_out(self, prefer: Side | None = None) -> list[SkillChange]:
        """A skill with a conflict stays as it is, unless a side is preferred."""
        updated = {}
        for name, update in self.updates.items():
            if update.conflicts and not prefer:
                self.failures.append(self._conflict_advice(name))
            else:
                updated[name] = update.change
        done = [f"Updated {', '.join(updated)}."] if updated else []
        if self.added:
            where = f"to {shown(self.store.skills)}, locked in {shown(self.store.lock_file)}"
            done.append(f"Added {count(len(self.added), 'skill')} {where}.")
        changes = [*updated.values(), *self.added.values(), *self.relocked]
        workspace.commit(self.args, self.store, changes, done, self.follows)
        for name, change in updated.items():
            if prefer == "mine" and change.entry and not is_version(change.after, change.entry):
                accept = skills_command(self.args, "accept", name)
                say(f"To make your version the team's, run: {accept}")
        return changes

    def _conflict_advice(self, name: str) -> str:
        ref = self.taken[name].entry.ref
        to = ["--to", ref] if ref != self.store.lock.skills[name].ref else []
        update = skills_command(self.args, "update", name, *to)
        return (
            f"{name} is as it was. To see the source's side: {update} --diff\n"
            "Then undo your edits to those lines, or choose whose lines win there:\n"
            f"  {update} --prefer mine\n  {update} --prefer theirs"
        )

    def finish(self) -> None:
        workspace.refresh(self.args, self.added)
        if self.failures:
            raise Failure("\n".join(self.failures))


def _requirements(files: Files) -> list[str]:
    return required_skills(decode(files[main].data)) if (main := main_file(files)) else []
