"""Claude Code's installed plugins. The files have no published format, so nothing is assumed."""

from __future__ import annotations

import os

from ..project import Project
from ..support.errors import BadFile, Finding
from ..support.files import read_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def plugin_folders(
    project: Project, claude: str, findings: list[Finding]
) -> Iterator[tuple[str, str, str]]:
    """Yield the name, the root and a skills folder of each plugin enabled for this project."""

    def field(kind: type, key: str, *parts: str) -> Any:
        path = os.path.join(*parts)
        try:
            data = project.memo.get(path, read_json) if os.path.exists(path) else {}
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
            yield name, root, os.path.normpath(os.path.join(root, str(folder)))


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
