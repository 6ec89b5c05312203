"""Recognise a project that the TypeScript version set up. It uses the same file names as we do."""

from roo_commander.support.errors import BadFile

from .entries import MODE
from .state import State
from .user_files import read_user_file

WORKFLOW_RULE = ".roo/rules-roo-commander/03-workflow-orchestration.md"
ONLY_IN_V9 = [".roo/commands/workflow.md", WORKFLOW_RULE]


def has_mode(state: State) -> bool:
    try:
        entry = MODE.current(read_user_file(state, MODE) or "")
    except BadFile:
        return False
    return bool(entry and entry.get("groups") == ["read", "mcp"])


def is_project(state: State) -> bool:
    return not state.exists and ((state.root / WORKFLOW_RULE).exists() or has_mode(state))
