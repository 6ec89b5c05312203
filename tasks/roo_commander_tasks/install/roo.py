"""Roo's modes files: where each editor keeps the global one, and what Roo accepts in one.

One fault in such a file hides every mode in it, without a word.
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

import yaml

from roo_commander.hosts.roo_modes import STRAIGHTEN, compose, is_json, modes
from roo_commander.support.errors import BadFile
from roo_commander.support.files import read_text
from roo_commander.support.yamltree import fields, line_of, plain

from .splice import blank_comments

MODES_FILE = "settings/custom_modes.yaml"
# Each extension's id, and the prefix of its settings.
EXTENSIONS = {
    "rooveterinaryinc.roo-cline": "roo-cline",
    "rooveterinaryinc.roo-code-nightly": "roo-code-nightly",
    "zoocodeorganization.zoo-code": "zoo-code",
}
DESKTOP_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
SERVERS = (
    ".vscode-server/data",
    ".vscode-server-insiders/data",
    ".cursor-server/data",
    ".vscodium-server/data",
    ".windsurf-server/data",
    ".local/share/code-server",
)
COMMAND_LINE_STORAGE = ".vscode-mock/global-storage"

_STRING = r'"(?:[^"\\\n]|\\.)*"'

GROUPS = ("read", "edit", "command", "mcp", "modes")
RETIRED_GROUPS = ("browser",)  # Roo drops these and goes on
# What YAML 1.2, which Roo reads, takes for null, a truth value or a number.
_NOT_TEXT = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0x[\da-fA-F]+"
    r"|[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
)


def modes_files() -> list[Path]:
    """One for each extension that has run in an editor. The file itself may not exist yet."""
    storage = [Path.home() / COMMAND_LINE_STORAGE]
    for editor in _editor_folders():
        for extension, prefix in EXTENSIONS.items():
            settings = [editor / "Machine/settings.json", editor / "User/settings.json"]
            moved = _custom_storage(settings, prefix)
            storage += moved[:1] or [editor / "User/globalStorage" / extension]
            storage += _custom_storage(sorted(editor.glob("User/profiles/*/settings.json")), prefix)
    return [folder / MODES_FILE for folder in storage if os.path.isdir(folder)]


def _editor_folders() -> list[Path]:
    home = Path.home()
    if sys.platform == "win32":
        settings = Path(os.environ.get("APPDATA") or home / "AppData/Roaming")
    elif sys.platform == "darwin":
        settings = home / "Library/Application Support"
    else:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    return [settings / name for name in DESKTOP_EDITORS] + [home / name for name in SERVERS]


def _custom_storage(settings_files: list[Path], prefix: str) -> list[Path]:
    """The folders that the setting `customStoragePath` names. These files may hold comments."""
    folders = []
    for path in settings_files:
        try:
            text = blank_comments(read_text(str(path)))
            values = re.findall(rf'"{prefix}\.customStoragePath"\s*:\s*({_STRING})', text)
            folders += [Path(json.loads(value)) for value in values[-1:]]
        except (BadFile, OSError, ValueError):
            continue  # The editor cannot read it either.
    return [folder for folder in folders if folder.is_absolute()]


def is_text(node: Any) -> bool:
    scalar = isinstance(node, yaml.ScalarNode)
    return scalar and bool(node.style or not _NOT_TEXT.fullmatch(node.value))


def check_modes(text: str) -> None:
    """Raise what would make Roo reject the file."""
    straight = text if is_json(text) else text.translate(STRAIGHTEN)
    try:
        compose(straight)
    except BadFile as error:
        compose(text)
        cause = "Roo straightens curly quotes and dashes, which breaks the YAML here"
        raise BadFile(cause, "Write the value as a block after `>-`.", error.line) from None
    slugs = set()
    for mode in modes(straight):
        _check_fields(mode)
        slug = fields(mode)["slug"]
        if slug.value in slugs:
            cause = f"the slug {slug.value} is used twice"
            raise BadFile(cause, "Rename or remove one of the two.", line_of(slug))
        slugs.add(slug.value)
        _check_groups(fields(mode)["groups"])


def _check_fields(mode: Any) -> None:
    given = fields(mode)
    for key in ("slug", "name", "roleDefinition", "groups"):
        if key not in given or given[key].value == "":
            raise BadFile(f"a mode has no {key}", f"Give it {key}.", line_of(given.get(key, mode)))
    for key in ("slug", "name", "roleDefinition", "whenToUse", "description", "customInstructions"):
        if key in given and not is_text(given[key]):
            fix = "Make it one string, in quotes."
            raise BadFile(f"{key} is not text", fix, line_of(given[key]))
    if not re.fullmatch(r"[a-zA-Z0-9-]+", given["slug"].value):
        cause = "a slug may hold only letters, digits and hyphens"
        raise BadFile(cause, "Rename it.", line_of(given["slug"]))


def _check_groups(groups: Any) -> None:
    if not isinstance(groups, yaml.SequenceNode):
        fix = "Write it like `groups: [read, edit]`."
        raise BadFile("groups is not a list", fix, line_of(groups))
    seen = []
    for node in groups.value:
        group, line = plain(node), line_of(node)
        if isinstance(group, list) and len(group) == 2 and isinstance(group[1], dict):
            group = group[0]
        if group not in GROUPS + RETIRED_GROUPS:
            raise BadFile(f"there is no group {group}", f"Use only {', '.join(GROUPS)}.", line)
        if group in seen:
            raise BadFile(f"the group {group} is listed twice", "Remove one.", line)
        seen.append(group)
