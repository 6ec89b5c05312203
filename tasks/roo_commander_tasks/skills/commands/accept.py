"""`skills accept`: record an edit to an added skill in the lock, as the team's."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace

from roo_commander.support.errors import Failure

from ..audit import audit_bundle, new_findings
from ..contents import differences, main_file
from ..lock import edits, is_version
from ..lock.transaction import SkillChange
from ..lock.versions import Versions
from ..sources import Fetcher
from ..terminal import first_lines, say, shown, skills_command
from . import workspace

EXAMPLE = "roo-commander skills accept pdf"

MAX_EDIT_BYTES = 1_000_000


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=True)
    workspace.add_yes(parser)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    with workspace.changing(args) as store, Fetcher() as fetcher:
        versions, changes = Versions(store, fetcher), []
        for name in workspace.locked_names(store, args.names):
            try:
                change = _plan(args, versions, name)
            except Failure as failure:
                raise Failure(f"Nothing was accepted, because of {name}. {failure}") from None
            if change:
                changes.append(change)
        if names := ", ".join(change.name for change in changes):
            workspace.commit(
                args, store, changes, [f"Accepted {names} in {shown(store.lock_file)}."]
            )
    return 0


def _plan(args: Namespace, versions: Versions, name: str) -> SkillChange | None:
    entry = versions.store.lock.skills[name]
    folder = versions.store.read(name, entry)
    if is_version(folder.files, entry):
        say(f"{name} is as locked already.")
        return None
    if not main_file(folder.files):
        restore = skills_command(args, "restore", name)
        raise Failure(f"It is not a folder with a SKILL.md.\nTo get it back, run: {restore}")
    advice = f"First run: {skills_command(args, 'update', name)}"
    started_from = versions.installed_entry(name, folder) or entry
    if started_from.expected.hash != entry.expected.hash:
        cause = "The lock has changed since it was installed here, and accepting would undo that."
        raise Failure(f"{cause}\n{advice}")
    if not (original := versions.original(name, entry)):
        raise Failure(f"{entry.source} no longer has the version that you edited.\n{advice}")

    agreed = replace(original, files=edits.apply(original.files, entry.accepted))
    files, ignored = versions.edited_files(name, folder, agreed.files)
    if ignored:
        raise Failure(
            f"Git ignores {', '.join(ignored)}, and the lock would publish your edit there.\n"
            "Undo that edit, or share it: "
            + workspace.git_add_command([folder.path / path for path in ignored])
        )
    for path, file in files.items():
        if file.kind == "link":
            raise Failure(f"{path} is a link. Replace it with a copy.")
    _check_size(edits.least_size(original.files, files))
    if edit := edits.between(original.files, files):
        _check_size(len(json.dumps(asdict(edit))))

    change = SkillChange(name, replace(entry, accepted=edit), paths=tuple(files))
    change.original = original.files
    edited = replace(original, files=files)
    change.findings = new_findings(audit_bundle(agreed), audit_bundle(edited))
    lines = [f"{how} {path}" for path, how in differences(original.files, files).items()]
    lines += [f"left out {path}: it is private" for path in sorted(folder.private.keys() - files)]
    say(f"{name}: {'differs from' if edit else 'is the same as'} its source")
    say(*first_lines(lines, "  ", 100), *workspace.finding_lines(change.findings))
    return change


def _check_size(size: int) -> None:
    if size > MAX_EDIT_BYTES:
        raise Failure(
            f"The edit is over {MAX_EDIT_BYTES:,} bytes.\n"
            "Keep so large a change in a fork of the source, and add the skill from there."
        )
