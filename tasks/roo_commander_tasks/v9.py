"""Recognise a project that the TypeScript version set up, and clear the way for an install."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from roo_commander.project import INDEX
from roo_commander.support.errors import BadFile

from . import rendered
from .merge import user_files as shared
from .merge.entries import MODE, PARTS
from .state import State

ONLY_V9 = [".roo/rules-roo-commander/03-workflow-orchestration.md", ".roo/commands/workflow.md"]


def is_entry(entry: dict[str, Any]) -> bool:
    return bool(entry.get("groups") == ["read", "mcp"])


def is_project(state: State) -> bool:
    try:
        entry = MODE.current(shared.read(state, MODE) or "")
    except BadFile:
        entry = None
    return not state.exists and ((state.root / ONLY_V9[0]).exists() or is_entry(entry or {}))


def refusal(root: Path, names: list[str]) -> str:
    if is_project(State(root)):
        cause = "This project was set up by Roo Commander v9."
    else:
        cause = f"This project has files where ours would go: {', '.join(names)}."
    return (
        f"{cause} Nothing was written.\n"
        "To move them to a backup and install, run in the project: roo-commander init --force"
    )


def clear_the_way(state: State) -> Iterator[str]:
    """Move to a backup all that would keep an install from being fresh.

    A command of the user's own is not in the way, as ours is left out. One of v9's is.
    """
    old = is_project(state)
    names = [*rendered.sources(), *([] if state.exists else [INDEX]), *(ONLY_V9 if old else [])]
    for name in names:
        path = state.root / name
        theirs = name.startswith(".roo/commands/") and not old and name not in state.files
        if path.is_file() and not theirs and not state.is_pristine(name):
            where = state.back_up(name, path.read_bytes())
            path.unlink()
            yield f"Moved {name} to {where}"
    for part in PARTS:
        if part is MODE or part.file in state.shared:
            yield from shared.evict(state, part)
