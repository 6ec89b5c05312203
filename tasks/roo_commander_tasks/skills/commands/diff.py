"""`skills diff`: the team's edits as a patch, or the text that a change of the lock brings."""

import hashlib
import posixpath
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.output import err, out
from roo_commander.support import git
from roo_commander.support.errors import Failure, UsageError

from ...files import as_text, with_line_ends_of
from ...git import try_git
from ..audit import audit, new_findings
from ..contents import File, Files, differences, is_within, write_folder
from ..lock import Store, edits, is_version, lockfile
from ..lock.lockfile import Lock, LockEntry
from ..lock.versions import Versions, short_commit
from ..sources import Fetcher
from ..terminal import say, visible
from . import workspace

EXAMPLE = """\
roo-commander skills diff pdf > pdf.patch
roo-commander skills diff --since origin/main"""

_GIT_DIFF = (
    "-c core.autocrlf=false diff --no-index --no-prefix --no-renames --unified=3"
    " --no-color --no-ext-diff --no-textconv"
)


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=False)
    about = "instead, show what the lock's change since this git revision does to the text"
    parser.add_argument("--since", metavar="REV", help=about)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    store = workspace.open_store(args)
    with Fetcher() as fetcher:
        versions = Versions(store, fetcher)
        if args.since is not None:
            _show_since(versions, args.since, args.names)
            return 0
        names = workspace.locked_names(store, args.names)
        patch = b"".join(_patch_for_source(versions, name) for name in names)
    if not patch:
        err("No skill differs from its source.")
    elif sys.stdout.isatty():
        say(*as_text(patch).split("\n")[:-1])
    else:
        out(patch)
    return 0


def _patch_for_source(versions: Versions, name: str) -> bytes:
    """The skill as it is here, or else as the team accepted it, in the source's own paths."""
    locked = versions.store.lock.skills[name]
    folder = versions.store.read(name, locked)
    entry = versions.installed_entry(name, folder) or locked
    if not entry.accepted and (not folder.files or is_version(folder.files, entry)):
        return b""
    if not (fetched := versions.fetch(entry)):
        raise Failure(f"{entry.source} no longer has the {name} that was edited. Update it first.")
    tree, bundle = fetched
    edited = edits.apply(bundle.files, entry.accepted)
    if folder.files:
        edited, ignored = versions.edited_files(name, folder, edited)
        for path in ignored:
            err(f"Left out {name}/{path}, since git ignores it.")
    before, after = {}, {}
    for path, how in differences(bundle.files, edited).items():
        origin = bundle.origins.get(path) or posixpath.join(entry.path, path)
        if how == "added":
            after[origin] = edited[path]
        elif how == "changed":
            before[origin] = tree.read(origin)
            after[origin] = _as_in_source(before[origin], bundle.files[path], edited[path])
        elif is_within(origin, entry.path):  # Deleting our copy of a licence is not for the source.
            before[origin] = tree.read(origin)
    if not (patch := _git_diff(before, after, "--binary")):
        return b""
    return (
        visible(f"# {name}, against {entry.source} at {short_commit(entry)}").encode()
        + b"\n"
        + patch
    )


def _as_in_source(source: File, installed: File, edited: File) -> File:
    """The edited file, with the source's line ends, and its lines where `add` rewrote them."""
    if not (source.is_text and edited.is_text):
        return edited
    ours, theirs = installed.normal.splitlines(True), source.normal.splitlines(True)
    originals = dict(zip(ours, theirs, strict=True)) if len(ours) == len(theirs) else {}
    lines = (originals.get(line, line) for line in edited.normal.splitlines(True))
    return edited._replace(data=with_line_ends_of(source.data, b"".join(lines)))


def _show_since(versions: Versions, revision: str, names: list[str]) -> None:
    old, new = _lock_at(versions.store, revision).skills, versions.store.lock.skills
    if unknown := set(names) - {*old, *new}:
        raise Failure(f"{min(unknown)} is not in the lock, and was not at {revision}.")
    changed, unavailable = False, []
    for name in sorted(names or old | new):
        was, now = old.get(name), new.get(name)
        if lockfile.meaning(was) == lockfile.meaning(now):
            continue
        changed = True
        say(f"{name}: {_label(was)} -> {_label(now)}")
        before, after = _locked_files(versions, name, was), _locked_files(versions, name, now)
        if before is None or after is None:
            unavailable.append(name)
        if after is not None:  # Without the old version, all of the new one is shown.
            known = audit(before) if before else []
            say(*workspace.finding_lines(new_findings(known, audit(after)) if after else []))
            show(name, before or {}, after)
    if unavailable:
        raise Failure(f"Not both versions could be fetched of: {', '.join(unavailable)}.")
    if not changed:
        say(f"No skill's text has changed in the lock since {revision}.")


def _lock_at(store: Store, revision: str) -> Lock:
    options = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if not (commit := try_git(store.lock_file.resolve().parent, "rev-parse", *options)):
        raise UsageError(
            f"There is no branch, tag or commit called {revision} in the lock's repository.\n"
            "In a shallow clone, fetch it first."
        )
    return lockfile.from_git(store.lock_file, commit) or Lock()


def _label(entry: LockEntry | None) -> str:
    if not entry:
        return "not locked"
    version = f" {entry.ref} ({short_commit(entry)})" if entry.commit else ""
    return entry.source + version + (" with an accepted edit" if entry.accepted else "")


def _locked_files(versions: Versions, name: str, entry: LockEntry | None) -> Files | None:
    """What `restore` would install. None if that cannot be had."""
    return versions.files_of(name, entry, versions.store.read(name, entry)) if entry else {}


def show(name: str, before: Files, after: Files) -> None:
    """Print for a person how two versions differ. No setting in the skill can hide a line."""
    sides: list[Files] = [{}, {}]
    for path in differences(before, after):
        for side, files in zip(sides, (before, after), strict=True):
            if file := files.get(path):
                is_readable = file.is_text or path.lower().endswith(".md")
                summary = f"binary, SHA-256 {hashlib.sha256(file.data).hexdigest()}\n".encode()
                side[f"{name}/{path}"] = file._replace(data=file.normal if is_readable else summary)
    say(*as_text(_git_diff(sides[0], sides[1], "--text")).split("\n")[:-1])


def _git_diff(before: Files, after: Files, form: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        write_folder(Path(scratch, "a"), before)
        write_folder(Path(scratch, "b"), after)
        return git.run(scratch, *_GIT_DIFF.split(), form, "a", "b", ok=(0, 1))
