"""The installed, the locked and the newest version of a skill, and the way from one to another."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from roo_commander.support import git
from roo_commander.support.errors import Failure

from ...git import Side
from ..audit import audit_bundle, new_findings
from ..contents import (
    Files,
    content_hash,
    differences,
    executables,
    has_executable_bits,
    list_folder,
    read_files,
    with_executables,
)
from ..sources import Fetcher, Snapshot
from ..sources.gather import Bundle, Extras, gather
from ..sources.tree import Tree
from . import SkillFolder, Store, edits, is_version, lockfile
from .lockfile import Follow, LockEntry
from .transaction import SkillChange


class Version(NamedTuple):
    """A skill as a source has it now, with the entry that would lock it."""

    snapshot: Snapshot
    bundle: Bundle
    entry: LockEntry


class Update(NamedTuple):
    change: SkillChange  # to be made only if there are no conflicts, or a side was preferred
    old_files: Files  # the locked version as its source had it; failing that, the folder as it is
    conflicts: list[str]
    has_base: bool  # the version that the user's edits started from was found
    is_edited: bool


def has_changed(old: LockEntry, new: LockEntry) -> bool:
    return (old.hash, old.executable) != (new.hash, new.executable)


def short_commit(entry: LockEntry) -> str:
    return entry.commit[:7] or "a folder"


@dataclass
class Versions:
    store: Store
    fetcher: Fetcher

    def take(self, snapshot: Snapshot, path: str, old: LockEntry | None, new_name: str) -> Version:
        """Another choice of shared files than the `old` entry's is no change in itself."""
        bundle = gather(snapshot.tree, path, new_name=new_name)
        if old and old.shared and old.shared != bundle.extras.shared:
            as_locked = gather(snapshot.tree, path, Extras(old.license, old.shared), new_name)
            if content_hash(as_locked.files) == old.hash:
                bundle = as_locked
        plugin = snapshot.tree.plugin_of(path)
        entry = LockEntry(
            source=self.store.address_of(snapshot.source),
            path=path,
            ref=snapshot.source.ref,
            commit=snapshot.commit,
            hash=content_hash(bundle.files),
            executable=executables(bundle.files),
            license=bundle.extras.license,
            shared=bundle.extras.shared,
            plugin=plugin if lockfile.is_name(plugin) else "",
            renamed_to=new_name,
        )
        return Version(snapshot, bundle, entry)

    def newest(self, item: LockEntry | Follow, commit: str = "") -> Snapshot:
        """A locked source as it is now. `commit` is the locked one."""
        source = self.store.source_of(item)
        if not source.ref:
            return self.fetcher.plain(source, with_ignored=False)
        return self.fetcher.newest(source, commit)

    def locked_tree(self, entry: LockEntry) -> Tree | None:
        """The source at the locked commit, if it has one and still has that."""
        source = self.store.source_of(entry)
        return self.fetcher.repository(source).tree(entry.commit) if entry.commit else None

    def fetch(self, entry: LockEntry) -> tuple[Tree, Bundle] | None:
        """What the source had for `entry`, without any accepted edit. None if that is gone.

        The hash decides. So where the commit has been rebased away, the ref's newest may still do.
        """
        for tree in self._trees_for(entry):
            if entry.path in tree.skill_files:
                extras = Extras(entry.license, entry.shared)
                bundle = gather(tree, entry.path, extras, entry.renamed_to)
                bundle.files = with_executables(bundle.files, entry.executable)
                if content_hash(bundle.files) == entry.hash:
                    return tree, bundle
        return None

    def _trees_for(self, entry: LockEntry) -> Iterator[Tree]:
        yield self.locked_tree(entry) or self.newest(entry, entry.commit).tree
        if not entry.commit:  # The skill may have been locked with a file that git ignores.
            yield self.fetcher.plain(self.store.source_of(entry)).tree

    def original(self, name: str, entry: LockEntry) -> Bundle | None:
        """The source's version of `entry`: the copy that was kept here, or else the source's."""
        copy = self.store.installed / "originals" / name
        if content_hash(files := read_files(copy, list_folder(copy))) == entry.hash:
            return Bundle(with_executables(files, entry.executable))
        fetched = self.fetch(entry)
        return fetched[1] if fetched else None

    def files_of(self, name: str, entry: LockEntry, folder: SkillFolder) -> Files | None:
        """What `entry` installs. The folder itself serves if those of its files are unedited."""
        recorded = self.store.records[name].paths if name in self.store.records else ()
        for files in (folder.files, {p: folder.files[p] for p in folder.files.keys() & recorded}):
            if content_hash(files) == entry.expected.hash:
                return with_executables(files, entry.expected.executable)
        with suppress(Failure):
            if bundle := self.original(name, entry):
                return edits.apply(bundle.files, entry.accepted)
        return None

    def edited_files(self, name: str, folder: SkillFolder, base: Files) -> tuple[Files, list[str]]:
        """The folder's files as they may be shown to others, given the `base` of the edits.

        An edit to a file that git ignores is left out. Also gives the paths of those files.
        """
        files = folder.including(base)
        if not has_executable_bits(files):
            files = with_executables(files, executables(base))
        ignored = self.store.work_tree.ignored(files, inside=name) & base.keys()
        withheld = sorted(ignored & differences(base, files).keys())
        return files | {path: base[path] for path in withheld}, withheld

    def can_fetch_again(self, entry: LockEntry, files: Files) -> bool:
        """Whether a commit of the source has each of these files. If not, they need a backup."""
        with suppress(Failure):
            if files and entry.commit and (fetched := self.fetch(entry)):
                held = fetched[1].files
                return all(
                    path in held and held[path].normal == files[path].normal for path in files
                )
        return not files

    def installed_entry(self, name: str, folder: SkillFolder) -> LockEntry | None:
        """The version that the folder started from. None if nothing here can tell.

        Git moves a committed skill along with the lock. Any other stays as it was installed.
        """
        locked, record = self.store.lock.skills[name], self.store.records.get(name)
        found = content_hash(folder.files)
        if not folder.files or found == locked.expected.hash:
            return locked
        if record and found == record.entry.expected.hash:
            return record.entry
        if name in self.store.work_tree.tracked_folders:
            return locked
        return record.entry if record else None

    def is_behind(self, name: str) -> bool:
        """Whether a pull has brought a newer lock, and left the skill's folder as it was."""
        locked, record = self.store.lock.skills[name], self.store.records.get(name)
        if not record or record.entry.expected.hash == locked.expected.hash:
            return False
        return self.installed_entry(name, self.store.read(name, locked)) != locked

    def _merge_base(self, name: str, entry: LockEntry, folder: SkillFolder) -> Files | None:
        """The files that the user's edits started from, if they can be had."""
        files = self.files_of(name, entry, folder)
        record = self.store.records.get(name)
        is_installed_here = record and record.entry.expected.hash == entry.expected.hash
        if not files or is_installed_here or is_version(folder.files, entry):
            return files
        if name in self.store.work_tree.tracked_folders:
            # Git brought this version without its ignored files, so their absence is no edit.
            ignored = git.ignored(self.store.skills, (f"{name}/{path}" for path in files))
            return {path: file for path, file in files.items() if f"{name}/{path}" not in ignored}
        return files

    def plan_update(self, name: str, new: Version, prefer: Side | None) -> Update:
        """Merge the team's accepted edit into the new version, then the user's edits into that."""
        old = self.store.lock.skills[name]
        folder = self.store.read(name, old)
        started_from = self.installed_entry(name, folder)
        base = self._merge_base(name, started_from, folder) if started_from else None
        original = self.original(name, old)
        if not original and not old.accepted and (files := self.files_of(name, old, folder)):
            original = Bundle(files)

        target, entry, conflicts, agreed = new.bundle.files, new.entry, list[str](), []
        if original:
            teams = edits.apply(original.files, old.accepted)
            agreed = audit_bundle(replace(original, files=teams))
            if old.accepted:
                target, conflicts = edits.merge(original.files, teams, target, prefer)
                entry = replace(entry, accepted=edits.between(new.bundle.files, target))
        elif old.accepted:  # The edit cannot be told from the rest, so it stays only in the folder.
            base, conflicts = None, list(old.accepted.files)

        on_disk = mine = folder.including({*(base or ()), *target})
        if not has_executable_bits(mine):  # Here the bits say nothing, so they count as unchanged.
            mine = with_executables(mine, (started_from or old).expected.executable)
        is_edited = bool(mine and differences(base or {}, mine))
        merged = target
        if "." in mine:  # a link or a file in the folder's place
            merged, conflicts = (target if prefer == "theirs" else mine), ["."]
        elif is_edited:
            merged, more = edits.merge(base or {}, mine, target, prefer)
            conflicts = sorted({*conflicts, *more})

        change = SkillChange(name, entry, on_disk, merged, tuple(target), new.bundle.files)
        change.findings = new_findings(agreed, audit_bundle(replace(new.bundle, files=target)))
        # An edit that merged cleanly is still in the result, so only the old version is replaced.
        replaced = {path: base[path] for path in change.writes if base and mine and path in base}
        change.back_up = bool(conflicts) or not self.can_fetch_again(started_from or old, replaced)
        old_files = original.files if original else on_disk
        is_edited = is_edited or bool(entry.accepted)
        return Update(change, old_files, conflicts, base is not None, is_edited)
