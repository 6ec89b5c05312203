"""Claude Code's JSON files. Most have no published format, so nothing in them is assumed."""

from __future__ import annotations

import os
from typing import Any

from ..project import Project
from ..support.errors import BadFile, Finding
from .disk import Disk

TEAM_SETTINGS = ".claude/settings.json"
LOCAL_SETTINGS = ".claude/settings.local.json"


def settings_files(project: Project, claude: str) -> dict[str, str]:
    """Their paths by their usual spelling. A later one overrules an earlier one."""
    return {
        f"~/{TEAM_SETTINGS}": os.path.join(claude, "settings.json"),
        TEAM_SETTINGS: project.path(TEAM_SETTINGS),
        LOCAL_SETTINGS: project.path(LOCAL_SETTINGS),
    }


def load(path: str, disk: Disk, findings: list[Finding]) -> object:
    """What the file holds, or nothing if it is absent or damaged."""
    try:
        return disk.json(path) if disk.exists(path) else None
    except BadFile as error:
        findings.append(error.finding("plugins", path, "warning"))
    except OSError as error:
        findings.append(Finding("warning", "plugins", path, str(error), "Make it readable."))
    return None


def field(data: object, key: str, kind: type) -> Any:
    """The value if it is of that kind, else an empty one."""
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, kind) else kind()
