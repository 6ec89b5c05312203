"""The locked and the newest version of a skill, and the update from one to the other."""

import posixpath
from dataclasses import dataclass, replace

from ...git import Side
from ..audit.review import AuditFinding, audit, audit_bundle, new_findings
from ..contents import File, Files, content_hash, differences, executables
from ..sources.addresses import to_stored
from ..sources.fetch import Fetcher, Snapshot
from ..sources.gather import Bundle, gather
from ..sources.tree import Tree
from .lockfile import Entry
from .store import Store, is_as_locked, keeps_modes
from .three_way import merge
from .transaction import Change


@dataclass(frozen=True)
class Version:
    snapshot: Snapshot
    bundle: Bundle
    entry: Entry


def take(store: Store, snapshot: Snapshot, path: str) -> Version:
    bundle = gather(snapshot.tree, path)
    entry = Entry(
        source=to_stored(snapshot.source, store.root),
        path=path,
        ref=snapshot.source.ref,
        commit=snapshot.commit,
        hash=content_hash(bundle.files),
        executable=executables(bundle.files),
        extras=bundle.extras,
    )
    return Version(snapshot, bundle, entry)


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


def newest_snapshot(fetcher: Fetcher, store: Store, entry: Entry) -> Snapshot:
    source = store.source_of(entry)
    return fetcher.newest(source) if entry.commit else fetcher.plain(source)


def newest(store: Store, snapshot: Snapshot, entry: Entry) -> Version | None:
    """Nothing if the skill is gone from where it was."""
    path = snapshot.tree.resolve(entry.path)
    if path is None or not snapshot.tree.skill_file(path):
        return None
    version = take(store, snapshot, path)
    return replace(version, entry=replace(version.entry, source=entry.source))


def locked(fetcher: Fetcher, store: Store, name: str, entry: Entry) -> Bundle | None:
    """Exactly what the lock names, or nothing.

    The hash decides. So where the commit has been rebased away, the ref's newest one may still do.
    """
    if files := store.original(name, entry):
        return Bundle(with_locked_modes(files, entry))
    tree = fetcher.at(store.source_of(entry), entry.commit) if entry.commit else None
    return _matching(tree or newest_snapshot(fetcher, store, entry).tree, entry)


def _matching(tree: Tree, entry: Entry) -> Bundle | None:
    if not tree.skill_file(entry.path):
        return None
    bundle = gather(tree, entry.path, entry.extras)
    bundle.files = with_locked_modes(bundle.files, entry)
    return bundle if content_hash(bundle.files) == entry.hash else None


def with_locked_modes(files: Files, entry: Entry) -> Files:
    runs = set(entry.executable)
    return {
        path: file
        if file.kind == "link"
        else file._replace(kind="executable" if path in runs else "file")
        for path, file in files.items()
    }


def has_changed(old: Entry, new: Entry) -> bool:
    return (old.hash, old.executable) != (new.hash, new.executable)


@dataclass(frozen=True)
class Update:
    name: str
    old: Entry
    new: Version
    base: Files  # the locked version; failing that, the folder as it is
    has_base: bool
    commits: list[str] | None  # nothing if they cannot be told
    findings: list[AuditFinding]  # the new ones
    is_edited: bool
    conflicts: list[str]
    change: Change | None  # nothing if a conflict stands in the way

    @property
    def files(self) -> dict[str, str]:
        return differences(self.base, self.new.bundle.files)


def plan_update(
    fetcher: Fetcher, store: Store, name: str, old: Entry, new: Version, prefer: Side | None = None
) -> Update:
    local = store.read(name)
    source, theirs = new.snapshot.source, new.bundle.files
    commits = None
    if old.commit and new.entry.commit:
        paths = [entry.path or "." for entry in (old, new.entry)]
        paths += [*new.bundle.extras.license, *new.bundle.extras.shared]
        paths += new.bundle.copied_links.values()
        commits = fetcher.log(source, old.commit, new.entry.commit, paths)

    tree = fetcher.at(source, old.commit) if old.commit and new.entry.commit else None
    base = _matching(tree, old) if tree else None
    is_pristine = is_as_locked(local, old)
    if not base and (files := local if is_pristine else store.original(name, old)):
        base = Bundle(with_locked_modes(files, old))
    known = audit_bundle(base) if base else audit(local or {})

    # A folder that a pulled lock has left behind is out of date, not edited.
    is_behind = local and store.installed_here().get(name) == content_hash(local) != old.hash
    is_edited = bool(local) and not is_pristine and not is_behind
    merged, conflicts = theirs, list[str]()
    if local and is_edited:
        mine = local if keeps_modes(local) else with_locked_modes(local, old)
        merged, conflicts = merge(base.files if base else {}, mine, theirs, prefer)
        if "." in local:  # a link or a file in the folder's place
            merged, conflicts = (theirs if prefer == "theirs" else local), ["."]
    change = Change(name, new.entry, local, merged, back_up=bool(conflicts), original=theirs)
    return Update(
        name=name,
        old=old,
        new=new,
        base=base.files if base else local or {},
        has_base=bool(base),
        commits=commits,
        findings=new_findings(known, audit_bundle(new.bundle)),
        is_edited=is_edited,
        conflicts=conflicts,
        change=change if prefer or not conflicts else None,
    )
