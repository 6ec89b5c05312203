"""`skills accept`: record an edit to an added skill in the lock, as the team's."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from roo_commander.support.errors import Failure

from ..contents import differences, has_executable_bits, with_executables
from ..lock import edits, lockfile, transaction, versions
from ..lock.store import Store, is_version
from ..lock.transaction import SkillChange
from ..sources.fetch import Fetcher
from . import terminal, workspace
from .terminal import say, shown, skills_command

EXAMPLE = "roo-commander skills accept pdf"

MAX_EDIT_BYTES = 1_000_000


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=True)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    with workspace.changing(args) as store, Fetcher() as fetcher:
        lock = lockfile.load(store.lock_file)
        names = workspace.locked_names(store, lock, args.names)
        planned = (_plan(args, fetcher, store, name, lock.skills[name]) for name in names)
        if changes := [change for change in planned if change]:
            transaction.apply(store, lock, changes)
            accepted = [change.name for change in changes]
            say(f"Accepted {', '.join(accepted)} in {shown(store.lock_file)}.")
            terminal.say_what_git_ignores(args, store, accepted)
    return 0


def _plan(
    args: Namespace, fetcher: Fetcher, store: Store, name: str, entry: lockfile.LockEntry
) -> SkillChange | None:
    folder = store.read(name, entry)
    if is_version(folder.files, entry):
        say(f"{name} is as locked already.")
        return None
    if not any(path.lower() == "skill.md" for path in folder.files):
        raise Failure(
            f"Nothing was accepted: {shown(folder.path)} is not a folder with a SKILL.md.\n"
            f"To get it back, run: {skills_command(args, 'restore', name)}"
        )
    started_from = versions.installed_entry(store, name, entry, folder)
    if not started_from or started_from.expected.hash != entry.expected.hash:
        raise Failure(
            f"Nothing was accepted: the lock has changed since {name} was installed here, and"
            " accepting would undo that.\nTo merge the two, first run: "
            + skills_command(args, "update", name)
        )
    if not (original := versions.original(fetcher, store, name, entry)):
        raise Failure(
            f"Nothing was accepted: {entry.source} no longer has the {name} that you edited.\n"
            f"First run: {skills_command(args, 'update', name)}"
        )
    folder = folder.including(original.files)
    files = folder.files
    if not has_executable_bits(files):
        files = with_executables(files, entry.expected.executable)
    if link := next((path for path, file in files.items() if file.kind == "link"), ""):
        raise Failure(f"Nothing was accepted: {name}/{link} is a link. Replace it with a copy.")
    edit = edits.between(original.files, files)
    if edit and len(json.dumps(edit.files)) > MAX_EDIT_BYTES:
        raise Failure(
            f"Nothing was accepted: the edit to {name} is over {MAX_EDIT_BYTES:,} bytes."
            "\nKeep so large a change in a fork of the source, and add the skill from there."
        )
    lines = [f"{how} {path}" for path, how in differences(original.files, files).items()]
    lines += [f"left out {path}: it is not shared through git" for path in sorted(folder.private)]
    say(
        f"{name}: {'differs from' if edit else 'is the same as'} its source",
        *terminal.first_lines(lines, "  ", 100),
    )
    return SkillChange(
        name, replace(entry, accepted=edit), paths=tuple(files), original=original.files
    )
