"""What plain `copier update` needs before it starts, and what must be put back after it.

The template has Copier skip every file that exists. It still deletes those that the new version
lacks, brings back those that the user deleted, and rewrites the answers. So a journal records them
first. It also lets a later run finish an update that was cut short.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from roo_commander.support import git
from roo_commander.support.errors import Failure
from roo_commander.support.files import write_atomic

from ..files import as_bytes, as_text, read_if_exists, write_if_changed
from .report import some_of
from .state import State, leaves_folder


def refuse_if_unsafe(root: Path) -> None:
    """Copier checks that the project's own folder is clean, but it patches the whole repository."""
    top = Path(git.text(root, "rev-parse", "--show-toplevel"))
    status = git.text(top, "status", "--porcelain", "-z", "--ignored", "--no-renames").split("\0")
    ignored = [line[3:] for line in status if line.startswith("!!")]
    untracked = [line[3:] for line in status if line.startswith("??")]
    tracked = git.text(top, "ls-files", "-z").split("\0")
    # It names every ignored file on one command line, where git spells each odd byte as four.
    arguments = sum(len(f'"--exclude={os.fsencode(name)!r}" ') for name in ignored)
    limit = 30_000 if sys.platform == "win32" else os.sysconf("SC_ARG_MAX") // 2
    if rejects := [name for name in (*untracked, *ignored) if name.endswith(".rej")]:
        harm = f"delete {some_of(rejects)} in {top}, and revert the file that each belongs to"
    elif absent := [name for name in tracked if not os.path.lexists(top / name)]:
        harm = f"bring back {some_of(absent)} in {top}"
    elif arguments > limit:
        harm = f"fail half-way, since git ignores {len(ignored):,} files in {top}"
    else:
        return
    raise Failure(f"Nothing was changed. Copier would {harm}.\nUse `roo-commander update` instead.")


def write_journal(state: State) -> None:
    texts: dict[str, str | None] = {}
    links = {}
    for name in {*state.stored.files, state.find_answers()[0]} - {state.zipapp}:
        path = state.root / name
        data = read_if_exists(path)
        texts[name] = None if data is None else as_text(data)
        if path.is_symlink():
            links[name] = os.readlink(path)
    record = {"texts": texts, "links": links, "digests": state.stored.files}
    write_atomic(journal(state).with_name(".gitignore"), b"*\n")
    write_atomic(journal(state), json.dumps(record).encode())


def journal(state: State) -> Path:
    return state.root / state.our_folder / "unfinished/journal.json"


def put_back(state: State) -> set[str] | None:
    """Undo what Copier removed or rewrote. Gives the files that the user had deleted.

    None if there is no journal, or if an install has finished since it was written.
    """
    path = journal(state)
    deleted = None
    try:
        record = json.loads(path.read_bytes()) if path.exists() else None
        if record and record["digests"] == state.stored.files:
            deleted = _put_back(state, record)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise Failure(f"{path} is damaged. Move it away, then run this again.") from None
    shutil.rmtree(path.parent, ignore_errors=True)
    return deleted


def _put_back(state: State, record: dict[str, Any]) -> set[str]:
    deleted = set()
    for name, text in record["texts"].items():
        path = state.root / name
        if leaves_folder(name):
            raise ValueError(name)
        if name in record["links"] and not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(record["links"][name])
        elif text is None:
            deleted.add(name)
        elif name == state.stored.answers_file or not path.exists():
            write_if_changed(path, as_bytes(text))
    return deleted
