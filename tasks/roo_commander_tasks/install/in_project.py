"""All that a project needs after Copier has copied or updated. Every step is safe to run again."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from roo_commander.project import COMMANDS, INDEX, LEGACY_COPY, SETTINGS, ZIPAPP, open_project
from roo_commander.support import git
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import TEMP_SUFFIX
from roo_commander.support.shell import split_command

from .. import SOURCE
from ..files import delete, digest, read_if_exists, with_line_ends_of, write_if_changed
from ..git import try_git
from . import template, unfinished, user_files, zipapp
from .entries import AGENTS_BLOCK, ATTRIBUTES, IGNORES, MODE, PARTS, SERVER, Part
from .report import Event, Installed, Note
from .state import USUAL_ANSWERS, Answers, State, read_answers
from .template_files import TemplateFiles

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

# v9, the TypeScript version, uses the same file names as we do, and these two more.
V9_RULE = ".roo/rules-roo-commander/03-workflow-orchestration.md"
ONLY_IN_V9 = [f"{COMMANDS}/workflow.md", V9_RULE]


@dataclass
class TaskOptions:
    """What copier.yml tells the install task."""

    root: Path
    answers_file: str
    after_update: bool  # Copier has just applied its diff
    first_install: bool
    force: bool
    repo: str  # skills to clone


class FilesInTheWay(Exception):
    def __init__(self, names: list[str], is_v9: bool) -> None:
        self.names, self.is_v9 = names, is_v9


def install(options: TaskOptions) -> Installed:
    root = options.root
    unfinished.remove_temporary_files(root)
    state = State(root)
    state.answers_file = options.answers_file
    run = unfinished.current(root)
    notes = [] if run else unfinished.abandon(state)
    is_first = not (run.answers_file if run else state.exists)
    old_answers = run.old_answers() if run else {}
    answers = read_answers(root / options.answers_file)

    rendered = template.render({**answers, "roo_own_commands": []})
    new = {name: data for name, data in rendered.items() if name.startswith(".roo/")}
    files = TemplateFiles(
        state,
        new,
        get_old=lambda: template.render_as_installed(old_answers),
        is_update=bool(run and run.is_update),
        run=run,
        resuming=not options.after_update,
        ignored_by_git=_ignored_by_git(root, list(new)),
    )
    notes += _write_files(options, files, answers)
    state.save()
    if run:
        unfinished.mark_files_done(state, run)

    python = json.loads(new[SETTINGS])["python"]
    notes += _merge_parts(state, answers, python, rendered[AGENTS_BLOCK.file].decode())
    notes += zipapp.install(state)

    # Reading skills needs python-frontmatter. Plain Copier lacks it, but the new zipapp holds it.
    sys.path.append(str(root / ZIPAPP / "site-packages"))
    from roo_commander.sync.plan import sync

    if options.repo:
        clone = clone_library(options.repo)
        notes += [clone, *warn_if_not_indexed([clone], answers)]
    project = open_project(str(root))
    synced = sync(project)
    if is_first and (root / LEGACY_COPY).exists():
        notes.append(Note(Event.LEGACY_RULES_COPIED, LEGACY_COPY))
    notes += _warnings(files)
    unfinished.finish(root)
    reader = f"{python} {ZIPAPP}"
    summary = synced.summary(project)
    return Installed(root, is_first, old_answers, answers, reader, notes, summary, synced.findings)


def clone_library(repo: str) -> Note:
    from ..skills.sources.library import clone  # Not at the top: it needs python-frontmatter.

    try:
        library = clone(repo)
    except Failure as failure:
        return Note(Event.CLONE_FAILED, detail=str(failure))
    event = Event.CLONED if library.is_new else Event.PULLED
    return Note(event, library.source, str(library.folder))


def warn_if_not_indexed(clones: list[Note], answers: Answers) -> list[Note]:
    any_worked = any(note.event is not Event.CLONE_FAILED for note in clones)
    is_unseen = any_worked and not answers["roo_personal_skills"]
    return [Note(Event.CLONE_NOT_INDEXED)] if is_unseen else []


def command_file(name: str) -> str:
    return f"{COMMANDS}/{name}.md"


def move_to_backup(state: State, names: list[str]) -> list[Note]:
    notes = []
    for name in names:
        if (data := read_if_exists(state.root / name)) is not None:
            notes.append(Note(Event.BACKED_UP, name, state.back_up(name, data)))
            delete(state.root, name)
    return notes


def _ignored_by_git(root: Path, names: list[str]) -> set[str]:
    try:
        return git.ignored(root, names)
    except Failure:  # The project is no repository, or git is not installed.
        return set()


def _write_files(options: TaskOptions, files: TemplateFiles, answers: Answers) -> list[Note]:
    """Write the rendered files and the answers. `answers["roo_own_commands"]` is corrected."""
    state = files.state
    is_v9 = not state.exists and ((state.root / V9_RULE).exists() or _has_v9_mode(state))
    if options.first_install and not state.exists and not options.force:
        _refuse_if_in_the_way(files, is_v9)
    # Copier took every command that it found for the user's. But one may be left from a copy that
    # was cut short, or from v9.
    answers["roo_own_commands"] = [
        name
        for name in answers["roo_own_commands"]
        if not (files.was_written_by_copier(command_file(name)) or (is_v9 and options.force))
    ]
    notes = files.write_all(set(map(command_file, answers["roo_own_commands"])), options.force)
    _store_answers(state, answers, files.run)
    notes += _set_aside_users_index(state, options.force)
    return notes + (_clear_the_way(state, is_v9) if options.force else [])


def _refuse_if_in_the_way(files: TemplateFiles, is_v9: bool) -> None:
    """Where there are rules, copier.yml has let Copier write nothing but the answers file."""
    names = files.users_rules()
    if names or (files.root / V9_RULE).exists():
        delete(files.root, files.state.answers_file)
        unfinished.finish(files.root)
        raise FilesInTheWay(names, is_v9)


def _store_answers(state: State, answers: Answers, run: unfinished.Run | None) -> None:
    path = state.root / state.answers_file
    is_right = answers == read_answers(path)
    data = path.read_bytes() if is_right else template.render(answers)[USUAL_ANSWERS]
    old = run.files.content(state.answers_file) if run else None
    write_if_changed(path, with_line_ends_of(old or b"", data))
    state.files[state.answers_file] = digest(data)


def _set_aside_users_index(state: State, force: bool) -> list[Note]:
    """Back up a user's file that has the index's name. Without --force, `uninstall` restores it."""
    data = read_if_exists(state.root / INDEX)
    if state.exists or not data or state.is_ours(INDEX):
        return []
    backup = state.back_up(INDEX, data)
    state.displaced = "" if force else backup
    return [Note(Event.BACKED_UP if force else Event.INDEX_DISPLACED, INDEX, backup)]


def _clear_the_way(state: State, is_v9: bool) -> list[Note]:
    """For --force: back up and remove v9's leftovers, and the parts of ours that were edited."""
    notes = move_to_backup(state, ONLY_IN_V9) if is_v9 else []
    for part in PARTS:
        is_in_the_way = part is MODE or part.file in state.shared
        if is_in_the_way and (backup := user_files.remove_edited_part(state, part)):
            notes.append(Note(Event.BACKED_UP, part.file, backup))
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
        MODE: template.mode_entry(),
        SERVER: server if answers["roo_mcp"] else None,
        AGENTS_BLOCK: agents_block if answers["roo_other_agents"] else None,
    }
    notes = []
    if wanted[AGENTS_BLOCK] and not (state.root / AGENTS_BLOCK.file).exists():
        older = [name for name in ("AGENT.md", "CLAUDE.md") if (state.root / name).exists()]
        notes += [Note(Event.AGENTS_FILE_HIDES, name) for name in older]
    for part, new in wanted.items():
        if new is None:
            notes += user_files.remove_part(state, part)
        else:
            notes += user_files.merge_part(state, part, new)
    return notes


def _warnings(files: TemplateFiles) -> list[Note]:
    notes = user_files.check_modes(files.state, MODE)
    if files.ignored_by_git:
        notes.append(Note(Event.IGNORED_BY_GIT))
    if try_git(SOURCE, "log", "-1", "--format=%s").startswith("Copier automated commit"):
        notes.append(Note(Event.TEMPLATE_DIRTY))
    if _has_v9_mode(files.state):
        notes.append(Note(Event.V9_MODE))
    return notes


def _has_v9_mode(state: State) -> bool:
    try:
        entry = MODE.current(user_files.read_user_file(state, MODE) or "")
    except BadFile:
        return False
    return bool(entry and entry.get("groups") == ["read", "mcp"])
