"""What `init`, `update` and `uninstall` say. Their steps return notes, which are worded here."""

import json
import os
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from roo_commander import __version__
from roo_commander.hosts import HOSTS, Host
from roo_commander.output import out
from roo_commander.project import Project
from roo_commander.support.errors import Finding
from roo_commander.support.files import repository_of

from .state import Answers

FIND_AN_EDITOR = (
    "Open Roo Code or Zoo Code once, then run `roo-commander update --global`. If that finds no"
    ' editor either, choose "Edit Global Modes" on its Modes page, and add the path of that file'
    " with --modes-file PATH. If you use another agent instead, add --agent NAME."
)


class Event(Enum):
    """The messages, in the order of printing. Notes with the same {detail} share one line."""

    ADDED = "Added {subject}."
    RENEWED = "Wrote {subject}."
    REMOVED = "Removed {subject}."
    MERGED = "Merged your edits with our changes in {subject}."
    ENTRY_ADDED = "Added our part to {subject}."
    ENTRY_RENEWED = "Renewed our part of {subject}."
    ENTRY_REMOVED = "Removed our part from {subject}."
    BACKED_UP = "Kept the earlier {subject} under {detail}."
    MIGRATED = "{detail}"

    ENTRY_EDITED = "Our part of {subject} was edited, and those edits stay."
    OWN_COMMAND = "Your own {subject} stays in place of ours."
    NOT_A_FILE = "Left {subject} alone: a folder, or a link that leads nowhere."
    LEFT_EDITED = "Left {subject}: changed since we wrote it."
    LEFT_OTHER = "Left {subject}."
    LEFT_OUR_FOLDER = (
        "Left {subject}, which has files of yours, such as a lock or lists. Its backup folder has"
        " any file that ours replaced, so look there before you delete it."
    )

    SKILLS_FAILED = (
        "Warning: `skills {subject}` failed, for the reason above. The rest is installed."
    )
    CONFLICT = "Warning: resolve the conflict markers in {subject} before you use your agent."
    ENTRY_REFUSED = "Warning: left this file alone: {subject}: {detail} Then run this again."
    MODES_REJECTED = "Warning: Roo will show no mode from {subject}: {detail}"
    NO_MODES_FILE = (
        "Warning: no editor here has run Roo, so Roo lacks our mode and index. The rest is"
        f" installed.\n{FIND_AN_EDITOR}"
    )


CHANGES = list(Event)[: list(Event).index(Event.ENTRY_EDITED)]
# With one of these, the job is not done.
FAILURES = (Event.SKILLS_FAILED, Event.ENTRY_REFUSED, Event.MODES_REJECTED, Event.NO_MODES_FILE)


class Note(NamedTuple):
    event: Event
    subject: str = ""  # mostly a file's name
    detail: str = ""


@dataclass
class Installed:
    """What an install or an update did."""

    install: Project
    is_first: bool
    old_answers: Answers
    answers: Answers
    notes: list[Note]
    index_summary: str = ""
    findings: list[Finding] = field(default_factory=list)

    @property
    def status(self) -> int:
        is_unwritten = any(finding.kind in ("index", "tracked") for finding in self.findings)
        return int(is_unwritten or any(note.event in FAILURES for note in self.notes))


def show(lines: list[str]) -> None:
    out("".join(f"{line}\n" for line in lines))


def installed(done: Installed, update: str) -> list[str]:
    """`update` is the command that upgrades this install."""
    install, notes = done.install, done.notes
    if done.is_first:
        where = "for all your projects" if install.is_global else f"in {install.root}"
        lines = [f"Installed Roo Commander {__version__} {where}."]
        notes = [note for note in notes if note.event not in (Event.ADDED, Event.RENEWED)]
    else:
        lines = [_headline(done)]
    lines += [*describe(notes), done.index_summary]
    lines += [f"Warning: {finding}. {finding.fix}" for finding in done.findings]
    hosts = install.settings.hosts
    if done.is_first:
        if not install.is_global and repository_of(install.root):
            lines.append("Commit the new files, so that your team has them too.")
        lines += [f"To upgrade later, run: {update}", *_other_hosts(hosts, update)]
    had_before = [] if done.is_first else done.old_answers.get("roo_agents", [])
    for host in hosts:
        if host.name not in had_before:
            lines.append(f"In {host.title}:")
            lines += [f"  {n}. {step}" for n, step in enumerate(steps(install, host), 1)]
    if done.is_first:
        lines.append("Then describe a task as usual. /list-skills shows your skills.")
    return lines


def steps(install: Project, host: Host) -> list[str]:
    """What the user may want to allow in a host."""
    in_json = json.dumps(f"{install.reader} *", ensure_ascii=False)
    return [s.replace('"READER *"', in_json).replace("READER", install.reader) for s in host.steps]


def _other_hosts(chosen: list[Host], update: str) -> list[str]:
    found = []
    for host in HOSTS.values():
        if host not in chosen and any(os.path.isdir(os.path.expanduser(s)) for s in host.signs):
            found.append(host)
    if not found:
        return []
    titles, names = " and ".join(h.title for h in found), [h.name for h in (*chosen, *found)]
    options = " ".join(f"--agent {name}" for name in names)
    if "copier" in update:
        options = f'-d "roo_agents=[{", ".join(names)}]"'
    return [f"This machine also has {titles}. To install for that too, run: {update} {options}"]


def _headline(done: Installed) -> str:
    old, new = done.old_answers.get("_commit"), done.answers.get("_commit")
    if old and new and old != new:
        return f"Updated Roo Commander from {old} to {new}."
    if any(note.event in (*CHANGES, Event.CONFLICT) for note in done.notes):
        return f"Roo Commander is at version {__version__}."
    return f"Roo Commander is at version {__version__}, and its files needed no change."


def describe(notes: list[Note]) -> list[str]:
    groups: dict[tuple[Event, str], list[str]] = {}
    for event, subject, detail in sorted(notes, key=lambda note: list(Event).index(note.event)):
        if event is Event.BACKED_UP:  # One line for each backup folder.
            detail = detail.removesuffix(subject).removesuffix(Path(subject).name)
        groups.setdefault((event, detail), []).append(subject)
    lines = []
    for (event, detail), subjects in groups.items():
        is_routine = event in (Event.ADDED, Event.RENEWED, Event.REMOVED)
        subject = some_of(subjects) if is_routine else ", ".join(subjects)
        lines.append(event.value.format(subject=subject, detail=detail))
    return lines


def some_of(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
