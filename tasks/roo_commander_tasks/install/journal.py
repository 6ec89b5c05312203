"""Our files as they were before Copier ran. It is on disk from then until the task has finished.

Copier overwrites files in place, and may be stopped in the middle of one. With the journal, the
task can tell what the user had, and a run that was cut short can be finished by the next.
"""

import json
import os
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import yaml

from roo_commander.project import OWN, ZIPAPP
from roo_commander.support.errors import Failure
from roo_commander.support.files import write_atomic
from roo_commander.support.ownership import digest

from .. import SOURCE
from ..files import back_up, delete, read_if_exists, remove_temporary_files
from ..git import try_git
from .answers import SECOND_FILE, USUAL_FILE, Answers, find_answers
from .notes import Event, Note
from .state import State, leaves_project

FOLDER = f"{OWN}/unfinished"
RECORD = f"{FOLDER}/journal.json"
IGNORE_FILE = f"{FOLDER}/.gitignore"  # An abandoned journal must not make the project dirty.


@dataclass
class Journal:
    is_update: bool
    head: str  # the project's commit
    answers_file: str  # empty in a first install
    digests: dict[str, str]  # as state.json had them
    texts: dict[str, str | None]  # None for a file that was absent
    links: dict[str, str]
    files_are_done: bool = False

    def content(self, name: str) -> bytes | None:
        text = self.texts.get(name)
        return None if text is None else text.encode("utf-8", "surrogateescape")

    def answers(self) -> Answers:
        return dict(yaml.safe_load(self.content(self.answers_file) or b"") or {})


def begin(state: State, is_update: bool) -> list[Note]:
    """Write a new journal, in place of any earlier one."""
    root = state.root
    notes = abandon(root)
    answers_file = find_answers(state)[0] or ""
    names = {*_template_names(), *state.files, USUAL_FILE, SECOND_FILE, answers_file} - {ZIPAPP, ""}
    contents = {name: read_if_exists(root / name) for name in sorted(names)}
    journal = Journal(
        is_update,
        try_git(root, "rev-parse", "HEAD"),
        answers_file,
        state.files,
        texts={
            name: None if data is None else data.decode("utf-8", "surrogateescape")
            for name, data in contents.items()
        },
        links={name: os.readlink(root / name) for name in contents if (root / name).is_symlink()},
    )
    write_atomic(root / IGNORE_FILE, b"*\n")
    _save(root, journal)
    return notes


def mark_files_done(state: State, journal: Journal) -> None:
    """The rendered files are right. If a later step fails, the user may mend or delete them.

    Only the old answers are still needed, and which files are to stay deleted.
    """
    texts: dict[str, str | None] = {n: None for n in state.files if not (state.root / n).exists()}
    if journal.answers_file:
        texts[journal.answers_file] = journal.texts[journal.answers_file]
    done = replace(journal, digests=state.files, texts=texts, links={}, files_are_done=True)
    _save(state.root, done)


def current(root: Path) -> Journal | None:
    """The journal of an unfinished run. After a commit, the project's files count instead."""
    journal = _load(root)
    return journal if journal and journal.head == try_git(root, "rev-parse", "HEAD") else None


def recover(root: Path) -> Journal | None:
    """Make the project fit for Copier to run in again, after a run that may have been cut short."""
    remove_temporary_files(root)
    journal = _load(root)
    if not journal and (root / FOLDER).exists():
        finish(root)
    for name in {USUAL_FILE, SECOND_FILE, journal.answers_file if journal else ""} - {""}:
        now, before = read_if_exists(root / name), journal.content(name) if journal else None
        if now is not None and now != before and _is_cut_short(now):
            if before:
                write_atomic(root / name, before)
            elif journal or not now:
                delete(root, name)
    finish_if_nothing_changed(root)
    return current(root)


def finish(root: Path) -> None:
    delete(root, RECORD)
    delete(root, IGNORE_FILE)


def finish_if_nothing_changed(root: Path) -> None:
    """After a refusal there is nothing to resume."""
    journal = _load(root)
    if not journal or journal.files_are_done:
        return
    if all(read_if_exists(root / name) == journal.content(name) for name in journal.texts):
        finish(root)


def abandon(root: Path) -> list[Note]:
    """Drop a journal that will not be resumed, backing up each edit that only it still has."""
    journal = _load(root)
    if not journal:
        return []
    notes = []
    for name, recorded in journal.digests.items():
        data = journal.content(name)
        if name == journal.answers_file or not data or digest(data) == recorded:
            continue
        if data != read_if_exists(root / name):
            notes.append(Note(Event.BACKED_UP, name, back_up(root, name, data)))
    finish(root)
    return notes


def _template_names() -> set[str]:
    """The files that the template can write under .roo/, whatever the answers are."""
    template = SOURCE / "template"
    paths = (path for path in (template / ".roo").rglob("*") if path.is_file())
    names = (path.relative_to(template).as_posix().removesuffix(".jinja") for path in paths)
    return {re.sub(r"{%.*?%}", "", name) for name in names}


def _save(root: Path, journal: Journal) -> None:
    write_atomic(root / RECORD, json.dumps(asdict(journal), indent=1).encode())


def _load(root: Path) -> Journal | None:
    data = read_if_exists(root / RECORD)
    if data is None:
        return None
    try:
        journal = Journal(**json.loads(data))
        if not any(map(leaves_project, [journal.answers_file, *journal.digests, *journal.texts])):
            return journal
    except (TypeError, ValueError):
        pass
    raise Failure(f"{RECORD} is damaged. Move it away, then run this again.")


def _is_cut_short(answers: bytes) -> bool:
    """Is this the start of our answers file, without the whole of its last key?"""
    heading = b"# Roo Commander's answers."
    if not heading.startswith(answers[: len(heading)]):
        return False
    last_value = answers.partition(b"\nroo_skill_dirs:")[2]
    return not (last_value.strip() and last_value.endswith(b"\n"))
