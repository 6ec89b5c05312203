"""The install for all projects.

Copier renders the same template as for a project, into a temporary folder. The commands, settings
and starter skills then go into the home folder. The rules go into our mode's entry in each editor's
modes file, because files under ~/.roo/rules would be sent beside a project's own copy, and would
turn off every project's .roorules.
"""

import os
import re
from pathlib import Path

import yaml

from roo_commander.project import (
    COMMANDS,
    INDEX_END,
    INDEX_START,
    MODES_FILES,
    OUR_FOLDER,
    RULES,
    SLUG,
    USER_FOLDER,
    open_user_install,
)
from roo_commander.roo.modes import STRAIGHTEN
from roo_commander.support.errors import Failure
from roo_commander.support.mutex import alone_with
from roo_commander.support.shell import quote
from roo_commander.sync.plan import sync

from ..files import (
    as_bytes,
    as_text,
    delete,
    delete_temporary_files,
    digest,
    read_if_exists,
    write_if_changed,
)
from . import editors, template, user_files, zipapp
from .entries import GlobalMode
from .in_project import V9_RULE, command_file, move_to_backup
from .report import Event, Installed, Note
from .state import USUAL_ANSWERS, Answers, State, read_answers
from .template_files import TemplateFiles

FOLDER = USER_FOLDER.removeprefix("~/")
ANSWERS = f"{FOLDER}/answers.yml"
V9_RULES = ("00-core-identity.md", "01-orchestration.md", "02-skill-routing.md")  # and V9_RULE
ONLY_FOR_PROJECTS = ("roo_personal_skills", "roo_mcp", "roo_other_agents", "roo_clone_offer")


def open_state() -> State:
    return State(Path.home(), FOLDER)


def stored_answers() -> Answers:
    return read_answers(Path.home() / ANSWERS)


def refuse_unusable_home() -> None:
    """The rules spell the reader's path in double quotes, and Roo straightens curly ones."""
    home = Path.home().as_posix()
    unsafe = [c for c in home if c in '$`"\\' or not c.isprintable() or ord(c) in STRAIGHTEN]
    if unsafe:
        raise Failure(
            f"Nothing was changed: the path of your home folder holds {unsafe[0]!r}, which would"
            " break the command that modes run.\nInstall into each project with `roo-commander"
            " init` instead."
        )
    if State(Path.home()).exists:  # Earlier releases allowed this.
        raise Failure(
            "Nothing was changed: your home folder has a project's install, whose rules Roo sends"
            f" in every project.\nRemove it first, with `roo-commander uninstall {quote(home)}`."
        )


def install(given: Answers, modes_files: list[Path], is_update: bool, force: bool) -> Installed:
    with alone_with(Path.home()):
        state, old_answers = open_state(), stored_answers()
        state.answers_file = ANSWERS
        _remove_temporary_files(state)
        chosen = {**old_answers, **given, **template.origin()}
        rendered = template.render({**chosen, "roo_global": True, "roo_own_commands": []})
        answers = yaml.safe_load(rendered[USUAL_ANSWERS])
        new = {
            re.sub(f"^{OUR_FOLDER}/", f"{FOLDER}/", name): data
            for name, data in rendered.items()
            if name.startswith((f"{OUR_FOLDER}/", f"{COMMANDS}/"))
        }
        found = _own_commands(state, new, old_answers.get("roo_own_commands", []))
        own_commands = sorted({*found, *map(command_file, given.get("roo_own_commands", []))})
        answers["roo_own_commands"] = [Path(name).stem for name in own_commands]

        notes = _move_v9_aside(state, force)
        notes += _write_files(state, new, own_commands, is_update, force)
        _store_answers(state, answers)
        notes += zipapp.install(state)
        notes += _merge_entries(state, _entry(rendered), modes_files, force)

        installed = open_user_install()
        if not installed:
            raise Failure(f"{FOLDER}/settings.json is missing. Run `roo-commander init --global`.")
        synced = sync(installed)
    is_first, reader, summary = not state.exists, installed.reader, synced.summary(installed)
    return Installed(None, is_first, old_answers, answers, reader, notes, summary, synced.findings)


def remove_entries(state: State) -> list[Note]:
    """Remove our mode from each editor.

    An edited one is backed up and removed too, since it tells modes to run a reader that is gone.
    """
    _remove_temporary_files(state)
    notes = []
    for name in list(state.shared):
        with alone_with(name):
            notes += _remove_if_edited(state, GlobalMode(name))
            notes += user_files.remove_part(state, GlobalMode(name))
    delete(state.root, f"{FOLDER}/{MODES_FILES}")
    return notes


def _remove_temporary_files(state: State) -> None:
    """Clear up after a run that was killed."""
    folders = {(state.root / name).parent for name in (*state.files, *state.shared, ANSWERS)}
    for folder in {*folders, state.root / COMMANDS}:
        delete_temporary_files(folder.glob(".*"))


def _own_commands(state: State, new: dict[str, bytes], known: list[str]) -> list[str]:
    """The files with our commands' names that we did not write."""
    return [
        name
        for name, data in new.items()
        if name.startswith(f"{COMMANDS}/")
        and name not in state.files
        and os.path.lexists(state.root / name)
        # A run that was killed before it saved the state has left our own text.
        and (name in map(command_file, known) or read_if_exists(state.root / name) != data)
    ]


def _move_v9_aside(state: State, force: bool) -> list[Note]:
    """Roo would send v9's global rules to Commander together with ours."""
    if not (state.root / V9_RULE).exists():
        return []
    folder = Path(V9_RULE).parent.as_posix()
    if not force:
        raise Failure(
            f"Nothing was changed: ~/{folder} has the rules of Roo Commander v9.\n"
            "To move them to a backup and install, run `roo-commander init --global --force`."
        )
    return move_to_backup(state, [*(f"{folder}/{rule}" for rule in V9_RULES), V9_RULE])


def _write_files(
    state: State, new: dict[str, bytes], own_commands: list[str], is_update: bool, force: bool
) -> list[Note]:
    old = {name: as_bytes(text) for name, text in state.texts.items()}
    notes = TemplateFiles(state, new, lambda: old, is_update).write_all(own_commands, force)
    state.texts = {name: as_text(data) for name, data in new.items() if name in state.files}
    state.save()
    return notes


def _store_answers(state: State, answers: Answers) -> None:
    heading = "# Change an answer with: roo-commander update --global -d NAME=VALUE\n"
    data = (heading + yaml.safe_dump(answers, allow_unicode=True)).encode()
    write_if_changed(state.root / ANSWERS, data)
    state.files[ANSWERS] = digest(data)


def _entry(rendered: dict[str, bytes]) -> Answers:
    """Our mode. The rules go in `whenToUse`, which Roo puts into every mode's prompt."""

    def rules_in(folder: str) -> list[str]:
        texts = (data for name, data in rendered.items() if name.startswith(f"{folder}/"))
        return [text.decode().replace("\r\n", "\n").strip() for text in texts]

    entry = template.mode_entry()
    purpose = entry["whenToUse"].partition("\n")[0]
    for_every_mode = [purpose, f"{INDEX_START}\n{INDEX_END}", *rules_in(RULES)]
    # Roo's mode editor saves curly quotes as straight ones, which must not look like an edit.
    entry["whenToUse"] = "\n\n".join(for_every_mode).translate(STRAIGHTEN)
    entry["customInstructions"] = "\n\n".join(rules_in(f"{RULES}-{SLUG}")).translate(STRAIGHTEN)
    return entry


def _merge_entries(state: State, entry: Answers, given: list[Path], force: bool) -> list[Note]:
    state.shared = {name: r for name, r in state.shared.items() if Path(name).parent.is_dir()}
    names: dict[str, str] = {}  # by real path, since editors may share a file through a link
    for name in map(str, [*state.shared, *editors.modes_files(), *given]):
        names.setdefault(os.path.realpath(name), name)
    notes = [] if names else [Note(Event.NO_MODES_FILE)]
    for name in names.values():
        part = GlobalMode(name)
        with alone_with(name):
            notes += _remove_if_edited(state, part) if force else []
            old_file = part.old_file()
            merged = user_files.merge_part(state, part, entry)
            if old_file and name in state.shared:
                notes.append(Note(Event.OLD_MODES_COPIED, str(old_file)))
            if not any(note.event is Event.PART_REFUSED for note in merged):
                merged += user_files.check_modes(state, part)
        notes += merged
    listed = "".join(f"{state.as_stored(name)}\n" for name in state.shared)
    write_if_changed(state.root / FOLDER / MODES_FILES, as_bytes(listed))
    state.save()
    return notes


def _remove_if_edited(state: State, part: GlobalMode) -> list[Note]:
    backup = user_files.remove_edited_part(state, part)
    return [Note(Event.MODE_BACKED_UP, part.file, str(state.root / backup))] if backup else []
