"""Make the Python command that Roo Commander's rules use work on this machine.

The rules and .roo/mcp.json spell Python one way, such as `py -3`, which settings.json beside this
file records. Run this once with the Python that you have. It writes a small launcher of that name
into a folder on your PATH. To undo that, delete the launcher.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

MARK = "A launcher written by Roo Commander's add_launcher.py"
# A virtual environment may be deleted, so the launcher names the Python that it was made from.
PYTHON = getattr(sys, "_base_executable", sys.executable)
USUAL_FOLDERS = [
    "~/.local/bin",
    "~/bin",
    "/usr/local/bin",
    "/opt/homebrew/bin",
    os.path.dirname(PYTHON),
    "~/AppData/Local/Programs/Python/Launcher",
    "~/AppData/Local/Microsoft/WindowsApps",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="example: %(prog)s ~/bin")
    parser.add_argument("folder", nargs="?", help="a folder on your PATH; by default a usual one")
    args = parser.parse_args()
    spelling = json.loads(Path(__file__).with_name("settings.json").read_bytes())["python"]
    name = spelling.partition(" ")[0]
    if not re.fullmatch(r"py|python[\d.]*", name):
        sys.exit(f"A launcher cannot stand in for `{spelling}`. Set roo_python to python3.")
    found = shutil.which(name)
    if found and not is_store_stub(found) and not is_launcher(Path(found)):
        print(f"Nothing to do: `{name}` is {found}.")
        return

    folder = choose_folder(name, [args.folder] if args.folder else USUAL_FOLDERS)
    path = folder / (f"{name}.cmd" if os.name == "nt" else name)
    if os.path.lexists(path) and not is_launcher(path):
        sys.exit(f"{path} exists and is not a launcher of ours. Move it, or name another folder.")
    path.write_bytes(batch_file(name) if os.name == "nt" else shell_script())
    path.chmod(0o755)
    print(f"Wrote {path}, so `{spelling}` now runs {PYTHON}.")
    print("If the project has our MCP server, restart it in Roo.")


def choose_folder(name: str, wanted: list[str]) -> Path:
    """The first of `wanted` in which a launcher can be written, and would be found."""
    on_path = []
    for entry in filter(os.path.isabs, os.get_exec_path()):
        if is_store_stub(shutil.which(name, path=entry) or ""):
            break  # It would be found before anything in this folder or a later one.
        on_path.append(Path(entry))
    for folder in (Path(os.path.abspath(os.path.expanduser(text))) for text in wanted):
        if folder in on_path and folder.is_dir() and os.access(folder, os.W_OK):
            return folder
    advice = "Name one after the command, with sudo if it needs that."
    if is_store_stub(shutil.which(name) or ""):
        advice = f"Turn {name}.exe off under App execution aliases in Windows, then run this again."
    sys.exit(f"Found no folder on your PATH to write the launcher into. {advice}")


def is_store_stub(path: str) -> bool:
    """Windows comes with a `python3.exe` and a `python.exe` that only open its Store."""
    return "WindowsApps" in path and path.lower().endswith(".exe") and "WindowsApps" not in PYTHON


def is_launcher(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 2000 and MARK.encode() in path.read_bytes()


def shell_script() -> bytes:
    """Like the batch file, it drops the `-3` or `-3.12` that only Windows' own `py` knows."""
    drop_version = 'case "$1" in -3*) shift ;; esac'
    return os.fsencode(f'#!/bin/sh\n# {MARK}\n{drop_version}\nexec {shlex.quote(PYTHON)} "$@"\n')


def batch_file(name: str) -> bytes:
    command = '"{}"'.format(PYTHON.replace("%", "%%"))
    if name == "py":  # In a batch file, `shift` does not change %*.
        command += (
            ' -I -c "import subprocess, sys; args = sys.argv[1:];'
            " args = args[1:] if args and args[0].startswith('-3') else args;"
            ' sys.exit(subprocess.call([sys.executable, *args]))"'
        )
    return f"@rem {MARK}\r\n@{command} %*\r\n".encode("oem")


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"No launcher was written: {error}")
