"""What `init`, `update` and `uninstall` say: a line for each kind of thing that happened."""

import shutil
import sys
import sysconfig
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from roo_commander import __version__
from roo_commander.output.console import out
from roo_commander.project import ZIPAPP
from roo_commander.support.shell import quote

from .notes import Event, Note
from .state import USUAL_ANSWERS

if TYPE_CHECKING:
    from .steps import Request, Result

# In the order in which they are said. {subject} lists all the notes that have the same {detail}.
WORDS = {
    Event.ADDED: "Added {subject}.",
    Event.RENEWED: "Renewed {subject}.",
    Event.REMOVED: "Removed {subject}.",
    Event.MERGED: "Merged your edits with our changes in {subject}.",
    Event.PART_ADDED: "Added our part to {subject}.",
    Event.PART_RENEWED: "Renewed our part of {subject}.",
    Event.PART_REMOVED: "Removed our part from {subject}.",
    Event.PART_EDITED: "You edited our part of {subject}, and your edits stay.",
    Event.NOT_MERGED: "Your edits to {subject} stay, without our changes.",
    Event.OWN_COMMAND: "Your own {subject} stays in place of ours.",
    Event.DANGLING_LINK: "Left {subject} alone: a link of yours that leads nowhere.",
    Event.BACKED_UP: "Saved your {subject} under {detail}.",
    Event.INDEX_DISPLACED: "Your {subject} is kept as {detail}, until you uninstall.",
    Event.LEGACY_RULES_COPIED: (
        "Roo ignores .roorules and .clinerules once .roo/rules/ has files, so yours is copied to"
        " {subject}. Go on editing the original."
    ),
    Event.CLONED: "Cloned {subject} into {detail}.",
    Event.PULLED: "Brought the skills in {detail} up to date.",
    Event.CLONE_NOT_INDEXED: (
        "With roo_personal_skills off, a cloned library is searched but not indexed. To share its"
        " skills with the team, use `roo-commander skills add`."
    ),
    Event.INDEX_TRACKED: (
        "Git tracks the index, which may name your personal skills. To stop that, run:"
        " git rm --cached {subject}"
    ),
    Event.LEFT_EDITED: "Left {subject}: changed since we wrote it.",
    Event.LEFT_LAST_COPY: "Left {subject}: pinned from a skill that is no longer on this machine.",
    Event.LEFT_LEGACY_COPY: "Left {subject}: beside other rules, Roo ignores the original.",
    Event.LEFT_ADDED_SKILLS: "Left the skills that you added in .claude/skills/, and {subject}.",
    Event.LEFT_OTHER: "Left {subject}.",
    Event.LEFT_LIBRARIES: "Left the cloned skills in {subject}, which other projects may use.",
    Event.CLONE_FAILED: "Warning: {detail}",
    Event.CONFLICT: "Warning: resolve the conflict markers in {subject} before you use Roo.",
    Event.PART_REFUSED: "Warning: left this file alone: {subject}: {detail} Then run this again.",
    Event.MODES_REJECTED: "Warning: Roo will show no mode from {subject}: {detail}",
    Event.V9_MODE: "Warning: .roomodes has v9's mode. `roo-commander init --force` replaces it.",
    Event.AGENTS_FILE_HIDES: "Warning: some hosts read {subject} only while there is no AGENTS.md.",
    Event.IGNORED_BY_GIT: (
        "Warning: git ignores files of ours under .roo/, so it cannot undo an update. Your edits"
        " are still merged, or backed up."
    ),
    Event.TEMPLATE_DIRTY: (
        "Warning: the template has uncommitted changes, so the commit recorded for updates does not"
        " exist. Commit them, then copy again."
    ),
}
CHANGES = {Event.ADDED, Event.RENEWED, Event.REMOVED, Event.MERGED, Event.CONFLICT}
CHANGES |= {Event.PART_ADDED, Event.PART_RENEWED, Event.PART_REMOVED, Event.BACKED_UP}
# The user must see every one of these names. Other lists are cut short.
NAMED_IN_FULL = {Event.CONFLICT, Event.NOT_MERGED, Event.LEFT_EDITED, Event.LEFT_LAST_COPY}


class Commands(NamedTuple):
    """What to advise, which depends on whether the package or plain Copier was run."""

    upgrade: str
    retry: str
    force: str


def commands_for(from_package: bool, answers_file: str) -> Commands:
    options = "--trust" + ("" if answers_file == USUAL_ANSWERS else f" -a {quote(answers_file)}")
    # What uvx runs is not installed, and the package under uvx would need its address again.
    under_uvx = Path(sys.prefix).parent.name.startswith("archive-v")
    copier = "uvx copier" if under_uvx else _program("copier")
    upgrade = f"{copier} update {options}"
    if from_package:
        return Commands(
            upgrade if under_uvx else f"{_program('roo-commander')} update",
            retry="repeat the command.",
            force="run init --force.",
        )
    return Commands(
        upgrade,
        retry=f"run in the project: {copier} recopy {options} --defaults --vcs-ref=:current:",
        force="add -d _force=true, or run roo-commander init --force.",
    )


def show(lines: list[str]) -> None:
    out("".join(f"{line}\n" for line in lines))


def installed(request: "Request", result: "Result", commands: Commands) -> list[str]:
    index = _index_lines(result.index_summary)
    if result.is_update or result.was_installed:
        return [_headline(result), *_changed_answers(result), *describe(result.notes), *index]
    notes = [note for note in result.notes if note.event not in (Event.ADDED, Event.RENEWED)]
    toggles = "Execute, Subtasks and MCP" if result.answers["roo_mcp"] else "Execute and Subtasks"
    return [
        f"Installed Roo Commander {__version__} in {request.root}.",
        *describe(notes),
        *index,
        "Next:",
        f"  1. In Roo's Auto-Approve settings, turn on the main switch, then {toggles}.",
        f"  2. Under Execute, allow this command prefix: {result.python} {ZIPAPP}",
        "  3. Pick the Roo Commander mode and describe a task, or type /list-skills.",
        f"Commit the new files. To upgrade later, run: {commands.upgrade}",
    ]


def in_the_way(names: list[str], is_v9: bool, commands: Commands) -> str:
    if is_v9:
        cause = "This project was set up by Roo Commander v9."
    else:
        cause = f"This project has files where ours would go: {', '.join(names)}."
    return f"{cause} Nothing was changed.\nTo move them to a backup and install, {commands.force}"


def describe(notes: list[Note]) -> list[str]:
    groups: dict[tuple[Event, str], list[str]] = {}
    for event, subject, detail in sorted(notes, key=lambda note: list(WORDS).index(note.event)):
        if event is Event.BACKED_UP:
            detail = detail.removesuffix(subject)  # one line for each backup folder
        groups.setdefault((event, detail), []).append(subject)
    return [
        WORDS[event].format(
            subject=", ".join(subjects) if event in NAMED_IN_FULL else some_of(subjects),
            detail=detail,
        )
        for (event, detail), subjects in groups.items()
    ]


def some_of(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _headline(result: "Result") -> str:
    old, new = result.old_answers.get("_commit"), result.answers.get("_commit")
    if old and old != new:
        return f"Updated Roo Commander from {old} to {new}."
    changed = _changed_answers(result) or any(note.event in CHANGES for note in result.notes)
    return f"Roo Commander stays at {new or __version__}{'.' if changed else ': nothing changed.'}"


def _changed_answers(result: "Result") -> list[str]:
    changed = [
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in result.answers.items()
        if result.old_answers and not key.startswith("_") and result.old_answers.get(key) != value
    ]
    return [f"Set {', '.join(changed)}."] if changed else []


def _index_lines(summary: str) -> list[str]:
    """The reader's count of skills, and the first of any warnings that it gave."""
    first, *warnings = summary.strip().splitlines()
    return [first[max(first.find("The index"), 0) :], *warnings[:2]]


def _program(name: str) -> str:
    """How the user can run a program of this Python environment, which may not be activated."""
    path = None if shutil.which(name) else shutil.which(name, path=sysconfig.get_path("scripts"))
    return quote(Path(path).as_posix()) if path else name
