"""Claude Code's settings and plugins. Most of its files have no published format."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from typing import Any

from ..project import Project
from ..skill.model import Place
from ..support.errors import BadFile, Finding
from ..support.files import is_inside
from .disk import Disk

TEAM_SETTINGS = ".claude/settings.json"
LOCAL_SETTINGS = ".claude/settings.local.json"


def settings_files(project: Project, claude: str) -> dict[str, str]:
    """The path of each settings file, by its usual name. A later file overrules an earlier one."""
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
    """`data[key]` if that is of the type `kind`. Otherwise an empty value of that type."""
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, kind) else kind()


def plugin_places(
    project: Project, claude: str, disk: Disk, findings: list[Finding]
) -> Iterator[Place]:
    """The skills folders of each plugin that is enabled for this project."""

    def read(*parts: str) -> object:
        return load(os.path.join(*parts), disk, findings)

    installed = field(read(claude, "plugins", "installed_plugins.json"), "plugins", dict)
    enabled = {}
    for path in settings_files(project, claude).values():
        enabled.update(field(read(path), "enabledPlugins", dict))
    for key, installs in sorted(installed.items()):
        root = _install_path(installs, project.root)
        if not root:
            continue
        name, _, market = key.partition("@")
        manifest = read(root, ".claude-plugin", "plugin.json")
        entries = [
            entry
            for at in (root, os.path.join(claude, "plugins", "marketplaces", market))
            for entry in field(read(at, ".claude-plugin", "marketplace.json"), "plugins", list)
            if field(entry, "name", str) == name
        ]
        if enabled.get(key, _on_by_default([*entries, manifest])) is False:
            cause = f"the plugin {key} is not enabled, so its skills are not searched"
            fix = "To use them, enable the plugin in Claude Code."
            findings.append(Finding("note", "plugins", root, cause, fix))
        else:
            entry = next(filter(_paths, entries), None)
            yield from _places(name, root, entry, manifest, disk, findings)


def _places(
    name: str, root: str, entry: object, manifest: object, disk: Disk, findings: list[Finding]
) -> Iterator[Place]:
    """The plugin's entry in its marketplace, and its manifest, may each name more folders."""
    declared = _paths(entry) + _paths(manifest)
    main = _paths(entry) if field(entry, "skills", list) else ["skills"]
    # Plugins at a marketplace's root share one skills folder, and the entry says which are whose.
    source = entry.get("source", ".") if isinstance(entry, dict) else None
    shares_root = isinstance(source, str) and posixpath.normpath(source) == "."
    folders = declared if shares_root else [*declared, "skills"]
    if not declared and disk.exists(os.path.join(root, "SKILL.md")):
        folders.append(".")
    for folder in sorted(dict.fromkeys(folders), key=lambda folder: folder not in main):
        path = os.path.normpath(os.path.join(root, folder))
        extra = folder not in main
        if extra and not is_inside(path, root):
            cause = f"the plugin {name} names this folder, which is outside it"
        elif folder in declared and not disk.exists(path):
            cause = f"the plugin {name} names this folder, which does not exist"
        else:
            path = os.path.dirname(path) if os.path.basename(path) == "SKILL.md" else path
            key = f"plugin:{name}/{folder}"
            yield Place("plugin", name, path, key, True, plugin=root, group=root, extra=extra)
            continue
        findings.append(Finding("warning", "folder", path, cause, "Update the plugin."))


def _paths(data: object) -> list[str]:
    paths = field(data, "skills", list) or [field(data, "skills", str)]
    return [posixpath.normpath(path) for path in paths if path and _is_path(path)]


def _is_path(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()


def _on_by_default(descriptions: list[object]) -> object:
    said = (
        d["defaultEnabled"] for d in descriptions if isinstance(d, dict) and "defaultEnabled" in d
    )
    return next(said, True)


def _install_path(installs: object, root: str) -> str:
    """The install for this project, else the user's. Version 1 has one object, not a list."""
    here = os.path.realpath(root)
    chosen = ""
    for install in installs if isinstance(installs, list) else [installs]:
        path, only_in = field(install, "installPath", str), field(install, "projectPath", str)
        if not only_in or field(install, "scope", str) == "user":
            chosen = chosen or path
        elif is_inside(here, os.path.realpath(only_in)):
            chosen = path
            break
    return chosen and os.path.normpath(os.path.expanduser(chosen))
