"""Claude Code's installed plugins. The files have no published format, so nothing is assumed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from ..project import Project
from ..skills.model import Place
from ..support.errors import BadFile, Finding
from .disk import Disk


def plugin_places(
    project: Project, claude: str, disk: Disk, findings: list[Finding]
) -> Iterator[Place]:
    """The skills folders of each plugin that is enabled for this project."""
    if not disk.exists(os.path.join(claude, "plugins")):
        return

    def field(kind: type, key: str, *parts: str) -> Any:
        path = os.path.join(*parts)
        try:
            data = disk.json(path) if disk.exists(path) else {}
        except BadFile as error:
            findings.append(error.finding("plugins", path, "warning"))
            data = {}
        except OSError as error:
            findings.append(Finding("warning", "plugins", path, str(error), "Make it readable."))
            data = {}
        return _get(data, key, kind)

    enabled = {
        **field(dict, "enabledPlugins", claude, "settings.json"),
        **field(dict, "enabledPlugins", project.path(".claude/settings.json")),
        **field(dict, "enabledPlugins", project.path(".claude/settings.local.json")),
    }
    installed = field(dict, "plugins", claude, "plugins", "installed_plugins.json")
    for key, installs in sorted(installed.items()):
        root = _install_path(installs, project.root)
        if not root or enabled.get(key) is False:
            continue
        name, _, market = key.partition("@")
        listing = (".claude-plugin", "marketplace.json")
        entries = field(list, "plugins", root, *listing) + field(
            list, "plugins", claude, "plugins", "marketplaces", market, *listing
        )
        own = [_get(e, "skills", list) for e in entries if _get(e, "name", str) == name]
        for folder in next(filter(None, own), ["skills"]):
            path = os.path.normpath(os.path.join(root, str(folder)))
            yield Place("plugin", name, path, f"plugin:{name}/{folder}", personal=True, plugin=root)


def _install_path(installs: object, root: str) -> str:
    """The install for this project, else the user's. Version 1 has one object, not a list."""
    here = os.path.join(os.path.realpath(root), "")
    chosen = ""
    for install in installs if isinstance(installs, list) else [installs]:
        path, only_in = _get(install, "installPath", str), _get(install, "projectPath", str)
        if not only_in or _get(install, "scope", str) == "user":
            chosen = chosen or path
        elif here.startswith(os.path.join(os.path.realpath(only_in), "")):
            chosen = path
            break
    return os.path.expanduser(chosen)


def _get(data: object, key: str, kind: type) -> Any:
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, kind) else kind()
