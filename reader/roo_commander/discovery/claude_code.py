"""The plugins that Claude Code would load, and the skills that it has switched off.

Few of its files have a published format. The rules here are those that 2.1.358 follows.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ..project import Project, shared_root
from ..skill import ListEntry, Place, composed
from ..support.errors import Finding
from ..support.files import is_inside, repository_of
from ..support.text import one_line
from .disk import field, json_in, names_in, text_in
from .locations import in_home

TEAM_SETTINGS = ".claude/settings.json"
LOCAL_SETTINGS = ".claude/settings.local.json"
MANIFEST = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"


class Plugin(NamedTuple):
    key: str  # NAME@MARKETPLACE, as the settings have it
    name: str
    root: str
    manifest: dict[str, Any]
    entry: dict[str, Any]  # what its marketplace says of it


class ClaudeCode:
    def __init__(self, project: Project, findings: list[Finding], for_team: bool) -> None:
        self._project, self._findings = project, findings
        self._read = cache(lambda *parts: json_in(os.path.join(*parts), findings))
        files = {TEAM_SETTINGS: project.path(TEAM_SETTINGS)}
        if not for_team:
            at_top = os.path.join(main_checkout(shared_root(project)), LOCAL_SETTINGS)
            files = {f"~/{TEAM_SETTINGS}": in_home(TEAM_SETTINGS), **files}
            files[at_top] = at_top
            files[LOCAL_SETTINGS] = project.path(LOCAL_SETTINGS)

        self.switched_off: dict[str, ListEntry] = {}  # by the name of a skill's folder
        self._enabled: dict[str, Any] = {}
        self._environment: dict[str, Any] = {} if for_team else dict(os.environ)
        for file, path in files.items():  # A later file overrules an earlier one.
            settings = self._read(path)
            self._enabled.update(field(settings, "enabledPlugins", dict))
            if file.startswith("~"):
                self._environment.update(field(settings, "env", dict))
            for name, value in field(settings, "skillOverrides", dict).items():
                self.switched_off.pop(composed(name), None)
                if value in ("off", "user-invocable-only"):
                    self.switched_off[composed(name)] = ListEntry(f"skillOverrides.{name}", file)

    def plugin_places(self) -> Iterator[Place]:
        """The skills folders of the plugins that the environment names, or a marketplace."""
        plugins = []
        for folder in self._folders("CLAUDE_CODE_PLUGIN_DIRS"):
            inside = [os.path.join(folder, name) for name in names_in(folder)]
            roots = [root for root in inside if self._read(root, MANIFEST)]
            if not roots or self._read(folder, MANIFEST):
                roots = [folder]
            plugins += [self._plugin_at(root, "inline") for root in roots]
        plugins = list(filter(self.is_enabled, plugins)) + self._from_marketplaces()
        names = {plugin.name for plugin in plugins}
        for plugin in plugins:
            if absent := _needs(plugin) - names:
                self._not_searched(plugin, f"needs the plugin {min(absent)}")
            elif plugin.entry.get("strict") is False and plugin.manifest and _paths(plugin.entry):
                self._not_searched(plugin, "is described both by a manifest and by its marketplace")
            else:
                yield from self.places_of(plugin, Place("plugin", "", "", personal=True))

    def plugins_among(self, place: Place, folders: list[str]) -> list[Plugin]:
        """Those folders of one of Claude Code's skills folders that have a plugin's manifest."""
        claude = in_home(".claude") if place.kind == "home" else f"{os.sep}.claude"
        if place.plugin or not place.folder.endswith(os.path.join(claude, "skills")):
            return []
        plugins = [self._plugin_at(folder, "skills-dir") for folder in folders]
        return [plugin for plugin in plugins if plugin.manifest]

    def _plugin_at(self, root: str, marketplace: str) -> Plugin:
        """A plugin that is not installed, but read where it lies."""
        manifest = self._read(root, MANIFEST)
        name = field(manifest, "name", str) or os.path.basename(root)
        return Plugin(f"{name}@{marketplace}", name, root, manifest, {})

    def is_enabled(self, plugin: Plugin, by_default: bool = True) -> bool:
        if False in (plugin.entry.get("defaultEnabled"), plugin.manifest.get("defaultEnabled")):
            by_default = False
        if self._enabled.get(plugin.key, by_default):
            return True
        self._not_searched(plugin, "is not enabled")
        return False

    def places_of(self, plugin: Plugin, like: Place) -> Iterator[Place]:
        """Its skills folders, as places of the same kind as `like`."""
        name = one_line(field(plugin.manifest, "name", str) or plugin.name)
        listed = self._existing(plugin, _paths(plugin.entry))
        source = plugin.entry.get("source", ".")
        # Plugins at a marketplace's top share one skills folder, and the entry says which is whose.
        if listed and isinstance(source, str) and os.path.normpath(source) == ".":
            folders = listed
        else:
            folders = listed + self._existing(plugin, _paths(plugin.manifest))
            if os.path.isdir(usual := os.path.join(plugin.root, "skills")):
                folders.insert(0, usual)
            elif not folders and os.path.isfile(os.path.join(plugin.root, "SKILL.md")):
                folders = [plugin.root]
        for folder in dict.fromkeys(folders):
            yield like._replace(label=name, folder=folder, plugin=plugin.root)

    def _existing(self, plugin: Plugin, paths: list[str]) -> list[str]:
        folders = []
        for path in paths:
            folder = os.path.normpath(os.path.join(plugin.root, path.removesuffix("SKILL.md")))
            if is_inside(folder, plugin.root) and os.path.isdir(folder):
                folders.append(folder)
            else:
                cause = f"the plugin {plugin.key} names this folder, but does not have it"
                self._findings.append(Finding("warning", "folder", folder, cause, "Update it."))
        return folders

    def _from_marketplaces(self) -> list[Plugin]:
        """The enabled ones. Those of a marketplace that is a folder need not be installed."""
        store = (self._folders("CLAUDE_CODE_PLUGIN_CACHE_DIR") or [in_home(".claude/plugins")])[0]
        installed = field(self._read(store, "installed_plugins.json"), "plugins", dict)
        # Where no file that we read says which are enabled, an administrator's settings may.
        by_default = not self._enabled
        plugins = []
        for key in filter(str.isprintable, {**self._enabled, **installed}):
            plugin = self._from_marketplace(key, store, self._install(installed.get(key)))
            if plugin and self.is_enabled(plugin, by_default):
                plugins.append(plugin)
        return plugins

    def _from_marketplace(self, key: str, store: str, install: object) -> Plugin | None:
        name, _, market = key.partition("@")
        known = self._read(store, "known_marketplaces.json").get(market)
        location = _path(known, "installLocation") or os.path.join(store, "marketplaces", market)
        root = _path(install, "installPath")
        for seed in self._folders("CLAUDE_CODE_PLUGIN_SEED_DIR"):
            if root and not os.path.isdir(root):
                root = root.replace(store, seed, 1)
        listing = self._read(location, MARKETPLACE) or self._read(location)
        name = field(listing.get("renames"), name, str) or name
        entry = _entry(listing or (root and self._read(root, MARKETPLACE)), name)
        if listing and not entry:
            return None  # Its marketplace has dropped it.
        source = field(entry, "source", str)
        is_folder = field(field(known, "source", dict), "source", str) in ("directory", "file")
        if is_folder and source and source.isprintable():
            above = "" if source.startswith(".") else _path(listing.get("metadata"), "pluginRoot")
            root = os.path.normpath(os.path.join(location, above, source))
        elif declared := field(install, "entryDeclarations", dict):  # as when it was installed
            entry = {**entry, "skills": None, **declared}
        return Plugin(key, name, root, self._read(root, MANIFEST), entry) if root else None

    def _install(self, installs: object) -> object:
        """The install for this repository, else the user's. Version 1 has one, not a list."""
        root = os.path.realpath(self._project.root)
        chosen = None
        for install in installs if isinstance(installs, list) else [installs]:
            folder = _path(install, "projectPath")
            if not folder or field(install, "scope", str) == "user":
                chosen = chosen or install
                continue
            folder = os.path.realpath(folder)
            if is_inside(root, folder) or main_checkout(root) == main_checkout(folder):
                return install
        return chosen

    def _folders(self, variable: str) -> list[str]:
        folders = field(self._environment, variable, str).split(os.pathsep)
        return [self._project.path(folder) for folder in folders if folder and folder.isprintable()]

    def _not_searched(self, plugin: Plugin, why: str) -> None:
        cause = f"the plugin {plugin.key} {why}, so its skills are not searched"
        fix = "To use them, see /plugin in Claude Code."
        self._findings.append(Finding("note", "plugins", plugin.root, cause, fix))


def main_checkout(folder: str) -> str:
    """The top of the folder's repository. For a worktree, that of the checkout it was made from."""
    top = repository_of(folder) or folder
    link = re.match(r"gitdir: (.*)/\.git/worktrees/", text_in(os.path.join(top, ".git")))
    return os.path.realpath(os.path.join(top, link[1]) if link else top)


def _entry(listing: object, name: str) -> Any:
    entries = field(listing, "plugins", list)
    return next((entry for entry in entries if field(entry, "name", str) == name), {})


def _path(data: object, key: str) -> str:
    path = field(data, key, str)
    return os.path.normpath(os.path.expanduser(path)) if path and path.isprintable() else ""


def _paths(data: object) -> list[str]:
    """The `skills` of a manifest or an entry, which is one path or a list."""
    paths = field(data, "skills", list) or [field(data, "skills", str)]
    return [path for path in paths if path and isinstance(path, str)]


def _needs(plugin: Plugin) -> set[str]:
    names = set()
    for data in (plugin.entry, plugin.manifest):
        for needed in field(data, "dependencies", list):
            names.add((field(needed, "name", str) or str(needed)).partition("@")[0])
    return names
