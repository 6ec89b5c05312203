"""Find the file in which each editor's Roo Code or Zoo Code keeps the user's global modes."""

import json
import os
import re
import sys
from pathlib import Path

from roo_commander.support.errors import BadFile
from roo_commander.support.files import read_text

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
