"""What `init`, `update` and `uninstall` say. Their steps return notes, which are worded here."""

import shutil
import sys
import sysconfig
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from roo_commander import __version__
from roo_commander.output.console import out
from roo_commander.support.errors import Finding
from roo_commander.support.shell import quote

from .state import USUAL_ANSWERS, Answers

MOST_FINDINGS = 2  # `doctor` has the rest


class Event(Enum):
    """The messages, in the order of printing. Notes with the same {detail} share one line."""

    ADDED = "Added {subject}."
    RENEWED = "Renewed {subject}."
    REMOVED = "Removed {subject}."
    MERGED = "Merged your edits with our changes in {subject}."
    PART_ADDED = "Added our part to {subject}."
    PART_RENEWED = "Renewed our part of {subject}."
    PART_REMOVED = "Removed our part from {subject}."
    PART_EDITED = "You edited our part of {subject}, and your edits stay."
    NOT_MERGED = "Your edits to {subject} stay, without our changes."
    OWN_COMMAND = "Your own {subject} stays in place of ours."
    DANGLING_LINK = "Left {subject} alone: a link of yours that leads nowhere."
    BACKED_UP = "Saved your {subject} under {detail}."
    MODE_BACKED_UP = "You had edited our mode in {subject}, so the file is saved as {detail}."
    INDEX_DISPLACED = "Your {subject} is kept as {detail}, until you uninstall."
    LEGACY_RULES_COPIED = (
        "Roo ignores .roorules and .clinerules once .roo/rules/ has files, so yours is copied to"
        " {subject}. Go on editing the original."
    )
    OLD_MODES_COPIED = "Copied your modes from {subject} to custom_modes.yaml, as Roo would have."
    CLONED = "Cloned {subject} into {detail}."
    PULLED = "Brought the skills in {detail} up to date."
    CLONE_NOT_INDEXED = (
        "With roo_personal_skills off, a cloned library is searched but not indexed. To share its"
        " skills with the team, use `roo-commander skills add`."
    )
    PACKAGE_AS_TEMPLATE = (
        "The project was installed from {subject}, which cannot be read here, so this package"
        " served as the template."
    )
    LEFT_EDITED = "Left {subject}: changed since we wrote it."
    LEFT_LAST_COPY = "Left {subject}: pinned from a skill that is no longer on this machine."
    LEFT_LEGACY_COPY = "Left {subject}: beside other rules, Roo ignores the original."
    LEFT_ADDED_SKILLS = "Left the skills that you added in {detail}, and {subject}."
    LEFT_OTHER = "Left {subject}."
    LEFT_LIBRARIES = "Left the cloned skills in {subject}, which other projects may use."
    CLONE_FAILED = "Warning: {detail}"
    CONFLICT = "Warning: resolve the conflict markers in {subject} before you use Roo."
    PART_REFUSED = "Warning: left this file alone: {subject}: {detail} Then run this again."
    MODES_REJECTED = "Warning: Roo will show no mode from {subject}: {detail}"
    NO_MODES_FILE = (
        "Warning: found no modes file of Roo Code or Zoo Code, so no mode knows of your skills yet."
        "\nOpen Roo once in your editor, then run this again. If that finds none, open Roo's Modes"
        ' page, choose "Edit Global Modes", and give the path of that file with --modes-file PATH.'
    )
    V9_MODE = "Warning: .roomodes has v9's mode. `roo-commander init --force` replaces it."
    AGENTS_FILE_HIDES = "Warning: some hosts read {subject} only while there is no AGENTS.md."
    IGNORED_BY_GIT = (
        "Warning: git ignores files of ours under .roo/, so it cannot undo an update. Your edits"
        " are still merged, or backed up."
    )
    TEMPLATE_DIRTY = (
        "Warning: the template has uncommitted changes, so the commit recorded for updates does not"
        " exist. Commit them, then copy again."
    )


PART_CHANGES = {Event.PART_ADDED, Event.PART_RENEWED, Event.PART_REMOVED}
CHANGES = {Event.ADDED, Event.RENEWED, Event.REMOVED, Event.MERGED, Event.CONFLICT}
CHANGES |= {*PART_CHANGES, Event.BACKED_UP, Event.MODE_BACKED_UP}
# The user must see every one of these names. Other lists are cut short.
NAMED_IN_FULL = {Event.CONFLICT, Event.NOT_MERGED, Event.LEFT_EDITED, Event.LEFT_LAST_COPY}
NAMED_IN_FULL |= PART_CHANGES


class Note(NamedTuple):
    event: Event
    subject: str = ""  # mostly a file's name
    detail: str = ""


@dataclass
class Installed:
    """What an install or an update did."""

    project: Path | None  # None for the install for all projects
    is_first: bool
    old_answers: Answers
    answers: Answers
    reader: str  # the command that modes run
    notes: list[Note]
    index_summary: str
    findings: list[Finding]


class Advice(NamedTuple):
    """The commands to advise, which depend on whether the package or plain Copier was run."""

    upgrade: str
    retry: str
    force: str


def advice_for(from_package: bool, answers_file: str) -> Advice:
    options = "--trust" + ("" if answers_file == USUAL_ANSWERS else f" -a {quote(answers_file)}")
    # What uvx runs is not installed, and the package under uvx would need its address again.
    under_uvx = Path(sys.prefix).parent.name.startswith("archive-v")
    copier = "uvx copier" if under_uvx else _program("copier")
    upgrade = f"{copier} update {options}"
    if from_package:
        return Advice(
            upgrade if under_uvx else f"{_program('roo-commander')} update",
            retry="repeat the command.",
            force="run init --force.",
        )
    return Advice(
        upgrade,
        retry=f"run in the project: {copier} recopy {options} --defaults --vcs-ref=:current:",
        force="add -d _force=true, or run roo-commander init --force.",
    )


def show(lines: list[str]) -> None:
    out("".join(f"{line}\n" for line in lines))


def installed_in_project(done: Installed, advice: Advice) -> list[str]:
    if not done.is_first:
        return _updated(done)
    return [
        f"Installed Roo Commander {__version__} in {done.project}.",
        *_first_install(done),
        f"Commit the new files. To upgrade later, run: {advice.upgrade}",
        *_next_in_roo(done),
    ]


def installed_for_user(done: Installed) -> list[str]:
    if not done.is_first:
        reaches_new_editor = any(note.event is Event.PART_ADDED for note in done.notes)
        return [*_updated(done), *(_next_in_roo(done) if reaches_new_editor else [])]
    return [
        f"Installed Roo Commander {__version__} for all your projects.",
        *_first_install(done),
        f"After you upgrade this package, run: {_program('roo-commander')} update --global",
        *_next_in_roo(done),
    ]


def in_the_way(names: list[str], is_v9: bool, advice: Advice) -> str:
    if is_v9:
        cause = "This project was set up by Roo Commander v9."
    else:
        cause = f"This project has files where ours would go: {', '.join(names)}."
    return f"{cause} Nothing was changed.\nTo move them to a backup and install, {advice.force}"


def describe(notes: list[Note]) -> list[str]:
    groups: dict[tuple[Event, str], list[str]] = {}
    for event, subject, detail in sorted(notes, key=lambda note: list(Event).index(note.event)):
        if event is Event.BACKED_UP:
            detail = detail.removesuffix(subject)  # one line for each backup folder
        groups.setdefault((event, detail), []).append(subject)
    return [
        event.value.format(
            subject=", ".join(subjects) if event in NAMED_IN_FULL else some_of(subjects),
            detail=detail,
        )
        for (event, detail), subjects in groups.items()
    ]


def some_of(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _first_install(done: Installed) -> list[str]:
    notes = [note for note in done.notes if note.event not in (Event.ADDED, Event.RENEWED)]
    return [*describe(notes), *_index(done)]


def _updated(done: Installed) -> list[str]:
    old, new = done.old_answers.get("_commit"), done.answers.get("_commit")
    set_now = [
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in done.answers.items()
        if done.old_answers and not key.startswith("_") and done.old_answers.get(key) != value
    ]
    if old and old != new:
        headline = f"Updated Roo Commander from {old} to {new}."
    elif set_now or any(note.event in CHANGES for note in done.notes):
        headline = f"Roo Commander stays at {new or __version__}."
    else:
        headline = f"Roo Commander stays at {new or __version__}: nothing changed."
    answers = [f"Set {', '.join(set_now)}."] if set_now else []
    return [headline, *answers, *describe(done.notes), *_index(done)]


def _index(done: Installed) -> list[str]:
    lines = [done.index_summary, *(f"{f}. {f.fix}" for f in done.findings[:MOST_FINDINGS])]
    if more := len(done.findings[MOST_FINDINGS:]):
        lines.append(f"For {more} more, run: {done.reader} doctor")
    return lines


def _next_in_roo(done: Installed) -> list[str]:
    """In the words of Roo's own settings."""
    toggles = "Execute, Subtasks and MCP" if done.answers["roo_mcp"] else "Execute and Subtasks"
    outside = "" if done.project else ' Under Read, tick "Include files outside workspace".'
    return [
        "Next, in Roo:",
        '  1. In Settings > Auto-Approve, tick "Auto-Approve Enabled" and turn on Read, so that'
        f" modes read skills without asking.{outside}",
        f'  2. Turn on {toggles}. Put this in "Allowed Auto-Execute Commands", then press Add and'
        " Save:",
        f"       {done.reader}",
        "  3. Describe a task in any mode, or pick the Roo Commander mode for one with several"
        " steps. /list-skills shows your skills.",
    ]


def _program(name: str) -> str:
    """How the user can run a program of this Python environment, which may not be activated."""
    path = None if shutil.which(name) else shutil.which(name, path=sysconfig.get_path("scripts"))
    return quote(Path(path).as_posix()) if path else name
