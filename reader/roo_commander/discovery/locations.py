"""The search path: the folders that may hold skills, first wins."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch

from ..project import Project, home_folders, is_home, shared_root
from ..skill.model import Place
from ..support.errors import Finding, UsageError
from ..support.files import is_inside
from ..support.shell import quote
from .claude_code import plugin_places
from .disk import Disk
from .walk import MAX_DEPTH, MAX_FOLDERS, TOOL_FOLDERS

LIBRARIES = "~/.roo-commander/libraries"
# The folders of other agents that hold a `skills` folder.
AGENTS = (".kilocode", ".kilo", ".cline", ".agent", ".codex", ".cursor", ".gemini", ".windsurf")
PROJECT_AGENTS = (*AGENTS, ".clinerules", ".github", ".opencode")
HOME_AGENTS = (*AGENTS, ".copilot", ".config/agents", ".config/opencode")


def search_path(project: Project, disk: Disk, findings: list[Finding]) -> list[Place]:
    if project.sources:
        return [_source(folder, disk) for folder in project.sources]

    home, claude = home_folders()
    repository = shared_root(project)
    places = [] if is_home(project.root) else list(_in_repository(project.root, repository, disk))
    for name in project.settings.skill_dirs:
        places += _configured(project, name, repository, disk, findings)
    for key, folder in _usual(home, claude, HOME_AGENTS, disk):
        places.append(Place("home", "home", folder, f"~/{key}", personal=True))
    places += plugin_places(project, claude, disk, findings)
    places += _libraries(disk, findings)
    starters = f"{project.our_folder}/skills"
    return [*places, Place("starter", "starter", project.path(starters), starters)]


def _source(folder: str, disk: Disk) -> Place:
    if not disk.is_folder(folder):
        raise UsageError(f"--source {folder} is not a folder. Name a folder of skills.")
    name = os.path.basename(folder)
    return Place("source", name, folder, f"source:{name}")


def _in_repository(root: str, repository: str, disk: Disk) -> Iterator[Place]:
    """The project's own folders, then those of each parent up to the top of the repository."""
    base, up = root, ""
    while True:
        for key, folder in _usual(base, os.path.join(base, ".claude"), PROJECT_AGENTS, disk):
            if not up:
                yield Place("project", "project", folder, key)
            elif _is_there(folder, disk):
                yield Place("project", "parent", folder, up + key)
        if base == repository:
            return
        base, up = os.path.dirname(base), f"{up}../"


def _usual(
    base: str, claude: str, others: tuple[str, ...], disk: Disk
) -> Iterator[tuple[str, str]]:
    """The agents' skills folders under `base`: the usual spelling of each, and its path."""

    def for_modes(agent: str) -> list[str]:
        names = disk.names(os.path.join(base, agent))
        return [f"{agent}/{name}" for name in names if name.startswith("skills-")]

    for key in (".roo/skills", *for_modes(".roo"), ".agents/skills"):
        yield key, os.path.join(base, *key.split("/"))
    yield ".claude/skills", os.path.join(claude, "skills")
    for key in (*for_modes(".agents"), *(f"{at}/skills" for at in others), *for_modes(".kilocode")):
        if _is_there(folder := os.path.join(base, *key.split("/")), disk):
            yield key, folder


def _is_there(path: str, disk: Disk) -> bool:
    return disk.exists(path) or os.path.lexists(path)


def _configured(
    project: Project, name: str, repository: str, disk: Disk, findings: list[Finding]
) -> Iterator[Place]:
    """The folder that an entry of roo_skill_dirs names, or else those that it matches."""
    given = os.path.normpath(os.path.join(project.root, os.path.expanduser(name)))
    is_glob = not disk.is_folder(given) and any(c in name for c in "*?[")
    folders = _glob(project.root, name, disk, findings) if is_glob else [given]
    is_relative = not (name.startswith("~") or os.path.isabs(name))
    # In the settings for all projects, a relative folder is meant for the projects that have it.
    if not any(map(disk.is_folder, folders)) and not (project.user_wide and is_relative):
        cause = "no folder matches" if is_glob else "no such folder"
        fix = "Create it, or correct the roo_skill_dirs answer."
        findings.append(Finding("warning", "folder", given, cause, fix))
    home = os.path.expanduser("~")
    for folder in folders:
        shared = not (name.startswith("~") or is_home(repository)) and _lies_in(folder, repository)
        if shared:
            key = os.path.relpath(os.path.realpath(folder), os.path.realpath(project.root))
        elif is_relative:
            key = os.path.relpath(folder, project.root)
        elif _lies_in(folder, home) or is_inside(folder, home):
            within = folder if is_inside(folder, home) else os.path.realpath(folder)
            key = os.path.join("~", os.path.relpath(within, home))
        else:
            key = folder
        key = key.replace(os.sep, "/")
        if is_glob:  # packages/api/skills differs from packages/web/skills in "api".
            distinct = [part for part in key.split("/") if part != "skills" and part[:1] != "."]
            label = distinct[-1] if distinct else "project"
            yield Place("configured", label, folder, key, not shared, group=name)
        else:
            yield Place("configured", os.path.basename(folder), folder, key, not shared)


def _lies_in(path: str, folder: str) -> bool:
    return is_inside(os.path.realpath(path), os.path.realpath(folder))


def _glob(root: str, pattern: str, disk: Disk, findings: list[Finding]) -> list[str]:
    """The folders that match. The glob module would not tell `disk` where it looked."""
    drive, rest = os.path.splitdrive(pattern)
    parts = rest.replace(os.sep, "/").split("/")
    if parts[0].startswith("~"):
        root = os.path.expanduser(parts.pop(0))
    elif not parts[0]:
        root = drive + os.sep
    folders = [root]
    for part in filter(None, parts):
        if part == "**":
            level, depth = folders, 0
            while depth < MAX_DEPTH and len(folders) <= MAX_FOLDERS:
                level, depth = _matching(level, "*", disk, links=False), depth + 1
                folders = list(dict.fromkeys([*folders, *level]))
        elif any(c in part for c in "*?["):
            folders = _matching(folders, part, disk)
        else:
            folders = [os.path.normpath(os.path.join(folder, part)) for folder in folders]
        if len(folders) > MAX_FOLDERS:
            cause = (
                f"{pattern} is over the limit of {MAX_FOLDERS:,} folders, so it was not searched"
            )
            findings.append(Finding("error", "skipped", root, cause, "Narrow the pattern."))
            return []
    # A match that lies inside another is searched as part of that one.
    outermost: list[str] = []
    for folder in sorted(filter(disk.is_folder, folders), key=lambda path: path.split(os.sep)):
        if not (outermost and is_inside(folder, outermost[-1])):
            outermost.append(folder)
    return outermost


def _matching(folders: list[str], pattern: str, disk: Disk, links: bool = True) -> list[str]:
    """Their subfolders with such a name, each real one once. * skips hidden folders, as in sh."""
    found: dict[str, str] = {}
    for folder in folders:
        for name in disk.names(folder):
            wanted = name not in TOOL_FOLDERS and (name[0] != "." or pattern[0] == ".")
            path = os.path.join(folder, name)
            matches = wanted and fnmatch(name, pattern) and os.path.isdir(path)
            if matches and (links or not os.path.islink(path)):
                found.setdefault(os.path.realpath(path), path)
    return list(found.values())


def _libraries(disk: Disk, findings: list[Finding]) -> Iterator[Place]:
    top = os.path.normpath(os.path.expanduser(LIBRARIES))
    for origin in _visible(top, disk):
        for clone in _visible(origin, disk):
            name = os.path.basename(clone)
            whole = Place("library", name, clone, f"library:{name}", personal=True, group=clone)
            if disk.is_folder(inner := os.path.join(clone, "skills")):
                yield whole._replace(folder=inner, key=f"{whole.key}/skills")
                whole = whole._replace(extra=True)
            yield whole
            findings += _empty_submodules(clone, disk)


def _empty_submodules(clone: str, disk: Disk) -> Iterator[Finding]:
    listing = disk.text(os.path.join(clone, ".gitmodules"))
    for path in re.findall(r"^[ \t]*path[ \t]*=(.+)", listing, re.M):
        folder = os.path.normpath(os.path.join(clone, path.strip().strip('"')))
        if is_inside(folder, clone) and disk.is_folder(folder) and not disk.names(folder):
            cause = "a submodule that was not fetched, so any skills in it are missing"
            fetch = f"git -C {quote(clone.replace(os.sep, '/'))} submodule update --init"
            fix = f"Run `{fetch}`, or remove the empty folder."
            yield Finding("warning", "submodule", folder, cause, fix)


def _visible(folder: str, disk: Disk) -> list[str]:
    return [os.path.join(folder, name) for name in disk.names(folder) if name[0] != "."]
