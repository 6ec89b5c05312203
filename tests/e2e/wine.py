"""Windows Python and cmd.exe under Wine. See docs/maintainers/developing.md."""

import os
import shutil
from pathlib import Path

from helpers import REAL_ENV, run


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    def __init__(self, prefix):
        python = Path(REAL_ENV.get("WINDOWS_PYTHON", ""))
        assert shutil.which("wine"), "Install Wine."
        assert (python / "python.exe").exists(), "Set WINDOWS_PYTHON to a Windows Python's folder."
        self.env = {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEPATH": ";".join(map(windows_path, (python, python / "Library/bin"))),
            "LC_ALL": "C.UTF-8",
        }
        run("wine", "wineboot", "--init", env=self.env)

    def shell(self, line, cwd, ok=True):
        """Run a command line in cmd.exe as Roo does, with the test's home folder."""
        home = windows_path(os.environ["HOME"])
        # Wine would quote the line again, and sets the home folder itself. So Python starts cmd.
        start = (
            "import os, subprocess, sys;"
            "os.environ.update(USERPROFILE=sys.argv[1], LOCALAPPDATA=sys.argv[1]);"
            "sys.exit(subprocess.call(sys.argv[2], shell=True))"
        )
        return run("wine", "python", "-c", start, home, line, cwd=cwd, env=self.env, ok=ok)
