"""All that a copy or an update needs beyond rendering. Every step is safe to run again."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from roo_commander.project import INDEX, LEGACY_COPY, SETTINGS, ZIPAPP
from roo_commander.roo.modes import modes
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import TEMP_SUFFIX
from roo_commander.support.ownership import digest
from roo_commander.support.shell import split_command

from .. import SOURCE
from ..files import (
    delete,
    read_if_exists,
    with_line_ends_of,
    write_if_changed,
)
from ..git import try_git
from . import unfinished, v9, zipapp
from .entries import AGENTS_BLOCK, ATTRIBUTES, IGNORES, MODE, PARTS, SERVER, Part
from .notes import Event, Note
from .state import USUAL_ANSWERS, Answers, State, read_answers
from .template import render
from .template_files import TemplateFiles
from .user_files import evict_part, merge_part, read_user_file, remove_part

MCP_TOOLS = ["list_skills", "search_skills", "read_skill"]
ALWAYS_IGNORED = [
    "/commands/skill.*.md",
    "/commander/catalogue.md",
    "/commander/links/",
    "/commander/hidden.local.txt",
    "/commander/starred.local.txt",
    "/commander/backup/",
    "/commander/**/__pycache__/",
    f"*{TEMP_SUFFIX}",
]


@dataclass
class Request:
    root: Path
    answers_file: str
    after_update: bool  # Copier has just applied its diff
    first_install: bool
    force: bool
    repo: str


@dataclass
class Result:
    is_update: bool
    was_installed: bool
    old_answers: Answers
    answers: Answers
    python: str  # as it is typed
    index_summary: str  # the reader's
    notes: list[Note]


class FilesInTheWay(Exception):
    def __init__(self, names: list[str], is_v9: bool) -> None:
        self.names, self.is_v9 = names, is_v9


def install(request: Request) -> Result:
    root = request.root
    unfinished.remove_temporary_files(root)
    state = State(root)
    state.answers_file = request.answers_file
    before = unfinished.current(root)
    notes = [] if before else unfinished.abandon(state)
    answers = read_answers(root / request.answers_file)
    rendered = render({**answers, "roo_own_commands": []})
    new = {name: data for name, data in rendered.items() if name.startswith(".roo/")}
    files = TemplateFiles(state, before, new, resuming=not request.after_update)
    is_v9 = v9.is_project(state)
    was_installed = bool(before.answers_file) if before else state.exists

    if request.first_install and not state.exists and not request.force:
        _refuse_if_in_the_way(state, files, is_v9)
    # Copier could only see that these commands exist. One may be its own, half-written, or v9's.
    answers["roo_own_commands"] = [
        name
        for name in answers["roo_own_commands"]
        if not (files.is_copiers(_command_file(name)) or (is_v9 and request.force))
    ]
    notes += files.reconcile(set(map(_command_file, answers["roo_own_commands"])), request.force)
    _store_answers(state, answers, before)
    notes += _set_aside_users_index(state, request.force)
    if request.force:
        notes += _evict(state, is_v9)
    state.save()
    if before:
        unfinished.mark_files_done(state, before)

    python = json.loads(new[SETTINGS])["python"]
    notes += _merge_parts(state, answers, python, rendered[AGENTS_BLOCK.file].decode())
    if zipapp.build_if_stale(root / ZIPAPP):
        notes.append(Note(Event.RENEWED, ZIPAPP))
    state.files[ZIPAPP] = digest((root / ZIPAPP).read_bytes())
    state.save()
    if request.repo:
        # Cloning reads skills. Plain Copier has no python-frontmatter, but the reader holds one.
        sys.path.append(str(root / ZIPAPP / "site-packages"))
        notes.append(clone_library(request.repo))
        if notes[-1].event is not Event.CLONE_FAILED and not answers["roo_personal_skills"]:
            notes.append(Note(Event.CLONE_NOT_INDEXED))
    index_summary = _sync_index(root)
    if (root / LEGACY_COPY).exists() and not was_installed:
        notes.append(Note(Event.LEGACY_RULES_COPIED, LEGACY_COPY))
    notes += _warnings(state, answers, files)
    unfinished.finish(root)

    old_answers = before.old_answers() if before else {}
    return Result(
        files.is_update, was_installed, old_answers, answers, python, index_summary, notes
    )


def clone_library(repo: str) -> Note:
    from ..skills.sources.library import clone  # Not at the top: it needs python-frontmatter.

    try:
        library = clone(repo)
    except Failure as failure:
        return Note(Event.CLONE_FAILED, detail=str(failure))
    event = Event.CLONED if library.is_new else Event.PULLED
    return Note(event, library.source, str(library.folder))


def _command_file(name: str) -> str:
    return f".roo/commands/{name}.md"


def _refuse_if_in_the_way(state: State, files: TemplateFiles, is_v9: bool) -> None:
    """Where there are rules, copier.yml has let Copier write nothing but the answers file."""
    names = files.foreign_rules()
    if names or (state.root / v9.WORKFLOW_RULE).exists():
        delete(state.root, state.answers_file)
        unfinished.finish(state.root)
        raise FilesInTheWay(names, is_v9)


def _store_answers(state: State, answers: Answers, before: unfinished.Run | None) -> None:
    path = state.root / state.answers_file
    data = path.read_bytes() if answers == read_answers(path) else render(answers)[USUAL_ANSWERS]
    old = before.files.content(state.answers_file) if before else None
    write_if_changed(path, with_line_ends_of(old or b"", data))
    state.files[state.answers_file] = digest(data)


def _set_aside_users_index(state: State, force: bool) -> list[Note]:
    """A file of the user's under the index's name. `uninstall` puts it back, unless forced out."""
    data = read_if_exists(state.root / INDEX)
    if state.exists or not data or state.is_ours(INDEX):
        return []
    backup = state.back_up(INDEX, data)
    state.displaced = "" if force else backup
    return [Note(Event.BACKED_UP if force else Event.INDEX_DISPLACED, INDEX, backup)]


def _evict(state: State, is_v9: bool) -> list[Note]:
    """For --force: back up and remove v9's leftovers, and the parts of ours that were edited."""
    notes = []
    for name in v9.ONLY_IN_V9 if is_v9 else []:
        if (data := read_if_exists(state.root / name)) is not None:
            notes.append(Note(Event.BACKED_UP, name, state.back_up(name, data)))
            delete(state.root, name)
    for part in PARTS:
        if part is MODE or part.file in state.shared:
            notes += evict_part(state, part)
    return notes


def _merge_parts(state: State, answers: Answers, python: str, agents_block: str) -> list[Note]:
    ignored = list(ALWAYS_IGNORED)
    if answers["roo_personal_skills"]:
        ignored.append(INDEX.removeprefix(".roo"))
    program, *options = split_command(python)
    server = {"command": program, "args": [*options, ZIPAPP, "mcp"], "alwaysAllow": MCP_TOOLS}
    wanted: dict[Part, object] = {
        IGNORES: "\n".join(ignored) + "\n",
        ATTRIBUTES: "/roo-commander.pyz binary\n",
        MODE: yaml.safe_load((SOURCE / "tasks/mode.yml").read_bytes()),
        SERVER: server if answers["roo_mcp"] else None,
        AGENTS_BLOCK: agents_block if answers["roo_other_agents"] else None,
    }
    notes = []
    if wanted[AGENTS_BLOCK] and not (state.root / AGENTS_BLOCK.file).exists():
        older = [name for name in ("AGENT.md", "CLAUDE.md") if (state.root / name).exists()]
        notes += [Note(Event.AGENTS_FILE_HIDES, name) for name in older]
    for part, new in wanted.items():
        notes += remove_part(state, part) if new is None else merge_part(state, part, new)
    return notes


def _sync_index(root: Path) -> str:
    """Run the new reader itself: Copier's environment lacks the packages that it holds."""
    command = [sys.executable, ZIPAPP, "sync-index"]
    done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise Failure(f"The index was not written: {done.stderr.strip()}")
    return done.stdout + done.stderr


def _warnings(state: State, answers: Answers, files: TemplateFiles) -> list[Note]:
    root, notes = state.root, []
    if answers["roo_personal_skills"] and try_git(root, "ls-files", "--", INDEX):
        notes.append(Note(Event.INDEX_TRACKED, INDEX))
    if files.ignored:
        notes.append(Note(Event.IGNORED_BY_GIT))
    if try_git(SOURCE, "log", "-1", "--format=%s").startswith("Copier automated commit"):
        notes.append(Note(Event.TEMPLATE_DIRTY))
    if v9.has_mode(state):
        notes.append(Note(Event.V9_MODE))
    if MODE.file in state.shared:  # Otherwise the merge has said what is wrong.
        try:
            modes(read_user_file(state, MODE) or "")
        except BadFile as error:
            notes.append(Note(Event.MODES_REJECTED, f"{MODE.file}:{error.line}", str(error)))
    return notes
