"""Where each host's files lie, in a project's install and in the global one."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from ..hosts import Host
from ..project import Project
from ..support.files import read_text

INDEXES = SHARED_INDEX, PERSONAL_INDEX = "01-skills-index.md", "01-skills-personal.md"
SHARED_RULES = ("02-cli-usage.md", "03-skill-patterns.md")
LEGACY_COPY = "00-legacy-rules.md"
OUR_RULES = (*INDEXES, LEGACY_COPY, *SHARED_RULES)

# Each generated file starts with one of these, which is how we tell it from a file of the user's.
SHARED_TITLE, PERSONAL_TITLE = "# Skills index: this project", "# Skills index: this user"
COPY_MARK = "<!-- Roo Commander's copy of"
SWITCHES_MARK = "// Roo Commander writes this file. Put your own settings in another."
CARRIER_MARK = "---\nname: roo-commander-index\n"
_MARKS = (SHARED_TITLE, PERSONAL_TITLE, COPY_MARK, SWITCHES_MARK, CARRIER_MARK)


def is_generated(path: Path) -> bool:
    return read_text(str(path)).startswith(_MARKS)


def is_users(path: Path) -> bool:
    return bool(read_text(str(path))) and not is_generated(path)


def users_rules(project: Project, host: Host) -> list[Path]:
    """The user's files in a host's rules folder, less those that the host skips."""
    found = []
    for path in Path(project.path(host.rules)).rglob("*"):
        is_skipped = path.name.endswith((".DS_Store", ".bak", ".tmp", ".swp", ".log", ".old"))
        if path.is_file() and path.name not in OUR_RULES and not is_skipped:
            found.append(path)
    return found


def place(install: Project, host: Host, name: str) -> Path | None:
    """Where a file goes that the template calls `name`. None if the global install has no such."""
    folders = {}
    if install.is_global:
        folders = host.global_folders
    elif os.path.isfile(install.path(host.rules)):
        folders = host.spare_folders
    for folder, other in folders.items():
        if name.startswith(f"{folder}/"):
            if config := os.environ.get("XDG_CONFIG_HOME"):
                other = other.replace("~/.config", config)
            return Path(install.path(other + name.removeprefix(folder)))
    return None if install.is_global else Path(install.path(name))


def in_rules(project: Project, host: Host, name: str) -> Path:
    path = place(project, host, f"{host.rules}/{name}")
    assert path  # Only the global install lacks some.
    return path


def personal_index(install: Project, host: Host) -> Path:
    if install.is_global:
        return Path(install.path(host.global_index))
    return in_rules(install, host, PERSONAL_INDEX)


def switch_file(install: Project, host: Host) -> Path | None:
    """The first of its names that the user has not taken, or else the first."""
    paths = [Path(install.path(name)) for name in host.switch_files]
    return min(paths, key=is_users, default=None)


def personal_files(install: Project, hosts: Iterable[Host]) -> list[Path]:
    """Every git-ignored file that we may write for these hosts."""
    paths = []
    for host in hosts:
        paths.append(personal_index(install, host))
        if switches := switch_file(install, host):
            paths.append(switches)
        if host.legacy_rules and not install.is_global:
            paths.append(in_rules(install, host, LEGACY_COPY))
    return paths


def shared_files(install: Project, hosts: list[Host]) -> list[Path]:
    """The committed index, once for each host."""
    return [] if install.is_global else [in_rules(install, host, SHARED_INDEX) for host in hosts]
