"""The journal of an install or update: our files as they were before Copier ran.

Copier overwrites files in place, and may be stopped in the middle of one. With the journal, the
task can tell what the user had, and a run that was cut short can be finished by the next.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from roo_commander.project import OUR_FOLDER, ZIPAPP
from roo_commander.support.files import write_atomic

from .. import SOURCE, journal
from ..files import delete, delete_temporary_files, digest, files_under, read_if_exists
from ..git import try_git
from ..journal import Journal
from .report import Event, Note
from .state import SECOND_ANSWERS, USUAL_ANSWERS, Answers, State, leaves_project

FOLDER = f"{OUR_FOLDER}/unfinished"


@dataclass
class Run:
    """An install or update that has begun.

    One release may write its journal and another read it, so do not rename these fields.
    """

    files: Journal
    is_update: bool
    head: str  # the project's commit
    answers_file: str  # empty in a first install
    digests: dict[str, str]  # as state.json had them
    files_are_done: bool = False

    def save(self) -> None:
        self.files.facts = {key: value for key, value in vars(self).items() if key != "files"}
        self.files.save()

    def old_answers(self) -> Answers:
        return dict(yaml.safe_load(self.files.content(self.answers_file) or b"") or {})


def begin(state: State, is_update: bool) -> list[Note]:
    """Write a new journal, in place of any earlier one."""
    notes = abandon(state)
    answers_file = state.find_answers()[0] or ""
    names = {*_template_names(), *state.files, USUAL_ANSWERS, SECOND_ANSWERS, answers_file}
    files = Journal(state.root / FOLDER, {}, {}, {})
    for name in sorted(names - {ZIPAPP, ""}):
        files.add(name, state.root / name)
    Run(files, is_update, _head(state.root), answers_file, state.files).save()
    return notes


def mark_files_done(state: State, run: Run) -> None:
    """Record that the rendered files are finished, so that a later run leaves them as they are.

    The journal keeps only the old answers, and which files are to stay deleted.
    """
    texts: dict[str, str | None] = {n: None for n in state.files if not (state.root / n).exists()}
    if run.answers_file:
        texts[run.answers_file] = run.files.texts[run.answers_file]
    files = Journal(run.files.folder, texts, {}, {})
    Run(files, run.is_update, run.head, run.answers_file, state.files, files_are_done=True).save()


def current(root: Path) -> Run | None:
    """The unfinished run, if any. It no longer counts once the user has made a commit."""
    run = _load(root)
    return run if run and run.head == _head(root) else None


def recover(root: Path) -> Run | None:
    """Make the project fit for Copier to run in again, after a run that may have been cut short."""
    remove_temporary_files(root)
    run = _load(root)
    if not run and (root / FOLDER).exists():
        finish(root)
    for name in {USUAL_ANSWERS, SECOND_ANSWERS, run.answers_file if run else ""} - {""}:
        now, before = read_if_exists(root / name), run.files.content(name) if run else None
        if now is not None and now != before and _is_cut_short(now):
            if before:
                write_atomic(root / name, before)
            elif run or not now:
                delete(root, name)
    finish_if_nothing_changed(root)
    return current(root)


def finish(root: Path) -> None:
    journal.discard(root / FOLDER, root)


def finish_if_nothing_changed(root: Path) -> None:
    """Drop the journal if no file has changed, as when Copier refused to start."""
    run = _load(root)
    if not run or run.files_are_done:
        return
    if all(read_if_exists(root / name) == run.files.content(name) for name in run.files.texts):
        finish(root)


def abandon(state: State) -> list[Note]:
    """Drop a journal that will not be resumed, backing up each edit that only it still has."""
    run = _load(state.root)
    if not run:
        return []
    notes = []
    for name, recorded in run.digests.items():
        data = run.files.content(name)
        if name == run.answers_file or not data or digest(data) == recorded:
            continue
        if data != read_if_exists(state.root / name):
            notes.append(Note(Event.BACKED_UP, name, state.back_up(name, data)))
    finish(state.root)
    return notes


def remove_temporary_files(root: Path) -> None:
    """Clear up after a run that was killed. Links to folders are not followed."""
    # A temporary file lies beside the real file, which may be at the far end of a link.
    linked = {(root / name).resolve().parent for name in (".roomodes", "AGENTS.md")}
    found = [path for folder in {root, *linked} for path in folder.glob(".*")]
    found += [path for top in (".roo", ".agents") for path in files_under(root / top)]
    delete_temporary_files(found)


def _head(root: Path) -> str:
    return try_git(root, "rev-parse", "HEAD")


def _template_names() -> set[str]:
    """The files that the template can write under .roo/, whatever the answers are."""
    template = SOURCE / "template"
    names = (path.relative_to(template).as_posix() for path in files_under(template / ".roo"))
    return {re.sub(r"{%.*?%}", "", name).removesuffix(".jinja") for name in names}


def _load(root: Path) -> Run | None:
    files = Journal.load(root / FOLDER)
    if not files:
        return None
    try:
        run = Run(files, **files.facts)
        if not any(map(leaves_project, [run.answers_file, *run.digests, *files.texts])):
            return run
    except TypeError:
        pass
    raise journal.damaged(files.folder)


def _is_cut_short(answers: bytes) -> bool:
    """Is this the start of our answers file, without the whole of its last key?"""
    heading = b"# Roo Commander's answers."
    if not heading.startswith(answers[: len(heading)]):
        return False
    last_value = answers.partition(b"\nroo_skill_dirs:")[2]
    return not (last_value.strip() and last_value.endswith(b"\n"))
