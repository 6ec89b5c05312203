"""The installed, the locked and the newest version of a skill, and the way from one to another."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from roo_commander.support import git
from roo_commander.support.errors import Failure
from roo_commander.support.files import repository_of

from ...git import Side
from ..audit.review import AuditFinding, audit, audit_bundle, new_findings
from ..contents import (
    File,
    Files,
    content_hash,
    differences,
    executables,
    has_executable_bits,
    with_executables,
)
from ..sources.addresses import Source, to_stored
from ..sources.fetch import Fetcher, Snapshot
from ..sources.gather import Bundle, gather
from ..sources.repository import NoSuchRef
from ..sources.tree import Tree
from . import edits
from .lockfile import LockEntry, is_name
from .store import SkillFolder, Store, is_version
from .transaction import SkillChange


@dataclass(frozen=True)
class Version:
    """A skill as a source has it now."""

    snapshot: Snapshot
    bundle: Bundle
    entry: LockEntry


@dataclass(frozen=True)
class Update:
    name: str
    old: LockEntry
    new: Version
    base: Files  # the locked version as its source had it; failing that, the folder as it is
    has_base: bool  # the version that the user's edits started from was found
    commits: list[str] | None  # None if they cannot be listed
    findings: list[AuditFinding]  # the new ones
    is_edited: bool
    conflicts: list[str]
    change: SkillChange | None  # None if a conflict stands in the way

    @property
    def files(self) -> dict[str, str]:
        return differences(self.base, self.new.bundle.files)


def take(store: Store, snapshot: Snapshot, path: str) -> Version:
    """The skill at `path` in the source, with the entry that would lock it."""
    bundle = gather(snapshot.tree, path)
    plugin = snapshot.tree.plugin_of(path)
    entry = LockEntry(
        source=to_stored(snapshot.source, store.root),
        path=path,
        ref=snapshot.source.ref,
        commit=snapshot.commit,
        hash=content_hash(bundle.files),
        executable=executables(bundle.files),
        extras=bundle.extras,
        plugin=plugin if is_name(plugin) else "",
    )
    return Version(snapshot, bundle, entry)


def has_changed(old: LockEntry, new: LockEntry) -> bool:
    return (old.hash, old.executable) != (new.hash, new.executable)


def has_uncommitted_changes(version: Version) -> bool:
    """Whether a repository on this machine has other text on disk than the commit that is taken."""
    top, tree, folder = version.snapshot.source.folder, version.snapshot.tree, version.entry.path
    if not top or not version.entry.commit or not (top / folder).is_dir():
        return False
    for name, file in version.bundle.files.items():
        path = posixpath.join(folder, name)
        if tree.is_file(path) and (top / path).is_file():
            on_disk = File((top / path).read_bytes())
            # The bundle's copy is at hand, but its references may have been rewritten.
            if on_disk.data != file.data and on_disk.normal != File(tree.read(path)).normal:
                return True
    return False


def is_own_repository(store: Store, source: Source) -> bool:
    top = repository_of(str(store.root.resolve()))
    return bool(top) and source.folder == Path(top)


def newest_snapshot(fetcher: Fetcher, store: Store, source: Source, commit: str) -> Snapshot:
    """A locked source as it is now. `commit` is the locked one.

    A branch that was merged and then deleted gives way to the default branch.
    """
    if not source.ref:
        return fetcher.plain(source, with_ignored=False)
    try:
        return fetcher.newest(source)
    except NoSuchRef:
        if is_own_repository(store, source):
            return fetcher.newest(replace(source, ref="HEAD"))
        default = fetcher.newest(replace(source, ref=""))
        if not commit or fetcher.log(source, commit, default.commit, []) is None:
            raise
        return default


def fetch(fetcher: Fetcher, store: Store, entry: LockEntry) -> Bundle | None:
    """What the source had for `entry`, without any accepted edit. None if it no longer has that.

    The hash decides. So where the commit has been rebased away, the ref's newest one may still do.
    """
    source = store.source_of(entry)
    tree = fetcher.at(source, entry.commit) if entry.commit else None
    bundle = _matching(tree or newest_snapshot(fetcher, store, source, entry.commit).tree, entry)
    if not bundle and not entry.commit:  # Release 10.0 also took files that git ignores.
        return _matching(fetcher.plain(source).tree, entry)
    return bundle


def _matching(tree: Tree, entry: LockEntry) -> Bundle | None:
    if entry.path not in tree.skill_files:
        return None
    bundle = gather(tree, entry.path, entry.extras)
    bundle.files = with_executables(bundle.files, entry.executable)
    return bundle if content_hash(bundle.files) == entry.hash else None


def original(fetcher: Fetcher, store: Store, name: str, entry: LockEntry) -> Bundle | None:
    """The copy of the source's version that was kept here, or else what `fetch` gives."""
    if not entry.commit and (files := store.original(name, entry)):
        return Bundle(with_executables(files, entry.executable))
    return fetch(fetcher, store, entry)


def can_fetch_again(fetcher: Fetcher, store: Store, entry: LockEntry, files: Files) -> bool:
    """Whether a commit of the source has each of these files. If not, they need a backup."""
    bundle = None
    with suppress(Failure):
        bundle = fetch(fetcher, store, entry) if entry.commit and files else None
    held = bundle.files if bundle else {}
    return all(path in held and held[path].normal == file.normal for path, file in files.items())


def installed_entry(
    store: Store, name: str, locked: LockEntry, folder: SkillFolder
) -> LockEntry | None:
    """The version that the folder started from. None if nothing here has recorded that.

    Git moves a committed skill along with the lock. Any other stays as it was installed.
    """
    record = store.records.get(name)
    found = content_hash(folder.files)
    for entry in (locked, record.entry if record else locked):
        if found == entry.expected.hash:
            return entry
    if not folder.files or name in store.work_tree.tracked_folders:
        return locked
    if record:
        return record.entry
    is_only_version = all(e.expected.hash == locked.expected.hash for e in store.past_entries(name))
    return locked if is_only_version else None


def _files_of(
    fetcher: Fetcher, store: Store, name: str, entry: LockEntry, folder: SkillFolder
) -> Files | None:
    """What `entry` installs. The folder itself serves if those of its files are unedited."""
    recorded = store.records[name].paths if name in store.records else ()
    for files in (folder.files, {p: folder.files[p] for p in recorded if p in folder.files}):
        if content_hash(files) == entry.expected.hash:
            return with_executables(files, entry.expected.executable)
    with suppress(Failure):
        if bundle := original(fetcher, store, name, entry):
            return edits.apply(bundle.files, entry.accepted)
    return None


def _merge_base(
    fetcher: Fetcher, store: Store, name: str, locked: LockEntry, folder: SkillFolder
) -> tuple[LockEntry, Files | None]:
    """The version that the user's edits started from, and its files if they can be had."""
    entry = installed_entry(store, name, locked, folder)
    if not entry:
        return _unchanged_version(fetcher, store, name, locked, folder)
    files = _files_of(fetcher, store, name, entry, folder)
    record = store.records.get(name)
    is_installed_here = record and record.entry == entry
    if not files or is_installed_here or is_version(folder.files, entry):
        return entry, files
    if name not in store.work_tree.tracked_folders:
        return entry, files
    # Git does not bring a committed skill's ignored files. They are as installed here, or absent.
    here = (_files_of(fetcher, store, name, record.entry, folder) if record else None) or {}
    asked = (f"{name}/{path}" for path in {*files, *here})
    ignored = {path.removeprefix(f"{name}/") for path in git.ignored(store.skills, asked)}
    from_git = {path: file for path, file in files.items() if path not in ignored}
    return entry, from_git | {path: file for path, file in here.items() if path in ignored}


def _unchanged_version(
    fetcher: Fetcher, store: Store, name: str, locked: LockEntry, folder: SkillFolder
) -> tuple[LockEntry, Files | None]:
    """With no record, a version from the lock's history counts if its files are here, unedited."""
    found = []
    for entry in {e.expected.hash: e for e in (*store.past_entries(name), locked)}.values():
        if files := _files_of(fetcher, store, name, entry, folder):
            here = {p: file for p, file in folder.including(files).files.items() if p in files}
            if content_hash(here) == entry.expected.hash:
                found.append((entry, files))
    return max(found, key=lambda version: len(version[1]), default=(locked, None))


def is_behind(store: Store, name: str, locked: LockEntry) -> bool:
    """Whether a pull has brought a newer lock, and left the skill's folder as it was."""
    record = store.records.get(name)
    if not record or record.entry.expected.hash == locked.expected.hash:
        return False
    return installed_entry(store, name, locked, store.read(name, locked)) != locked


def plan_update(
    fetcher: Fetcher,
    store: Store,
    name: str,
    old: LockEntry,
    new: Version,
    prefer: Side | None = None,
) -> Update:
    """Merge the team's accepted edit into the new version, then the user's edits into that."""
    folder = store.read(name, old)
    locked = original(fetcher, store, name, old) if old.commit or old.accepted else None
    started_from, base = _merge_base(fetcher, store, name, old, folder)
    if not locked and not old.accepted:  # The source no longer has it, but the folder may.
        files = base if started_from == old else _files_of(fetcher, store, name, old, folder)
        locked = Bundle(files) if files else None

    target, entry, conflicts = new.bundle.files, new.entry, list[str]()
    if old.accepted and locked:
        teams = edits.apply(locked.files, old.accepted)
        target, conflicts = edits.merge(locked.files, teams, target, prefer)
        entry = replace(entry, accepted=edits.between(new.bundle.files, target))
    elif old.accepted:  # The edit cannot be told from the rest, so it stays only in the folder.
        base, conflicts = None, list(old.accepted.files)

    mine = folder.including({*(base or ()), *target}).files
    comparable = mine
    if not has_executable_bits(
        mine
    ):  # Here the executable bits say nothing, so they count as unchanged.
        comparable = with_executables(mine, started_from.expected.executable)
    is_edited = bool(mine and differences(base or {}, comparable))
    merged = target
    if "." in mine:  # a link or a file in the folder's place
        merged, conflicts = (target if prefer == "theirs" else mine), ["."]
    elif is_edited:
        merged, own_conflicts = edits.merge(base or {}, comparable, target, prefer)
        conflicts = sorted({*conflicts, *own_conflicts})

    change = SkillChange(name, entry, mine, merged, tuple(target), new.bundle.files)
    # An edit that merged cleanly is still in the result, so only the old version is replaced.
    replaced = {path: base[path] for path in change.writes if base and mine and path in base}
    if conflicts or not can_fetch_again(fetcher, store, started_from, replaced):
        change = replace(change, back_up=True)
    known = audit_bundle(locked) if locked else audit(mine)
    return Update(
        name=name,
        old=old,
        new=new,
        base=locked.files if locked else mine,
        has_base=base is not None,
        commits=_commits(fetcher, old, new),
        findings=new_findings(known, audit_bundle(new.bundle)),
        is_edited=is_edited or bool(entry.accepted),
        conflicts=conflicts,
        change=change if prefer or not conflicts else None,
    )


def _commits(fetcher: Fetcher, old: LockEntry, new: Version) -> list[str] | None:
    if not (old.commit and new.entry.commit):
        return None
    extras, links = new.bundle.extras, new.bundle.copied_links.values()
    paths = [old.path, new.entry.path, *extras.license, *extras.shared, *links]
    return fetcher.log(new.snapshot.source, old.commit, new.entry.commit, paths)
