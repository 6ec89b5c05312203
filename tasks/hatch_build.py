"""Bundle the template into the wheel, with the commit that it was built from."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLE = "roo_commander_tasks/bundle"


class BundleHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root)
        commit = root / "COMMIT"  # as an sdist carries it
        if not commit.exists():
            self._scratch = tempfile.TemporaryDirectory()
            commit = Path(self._scratch.name, "COMMIT")
            describe = ["git", "describe", "--tags", "--always"]  # as Copier names a commit
            in_git = (root / ".git").exists()
            commit.write_bytes(subprocess.check_output(describe, cwd=root) if in_git else b"")
        include = build_data["force_include"]
        if self.target_name == "sdist":
            include[str(commit)] = "COMMIT"
            return
        include[str(commit)] = f"{BUNDLE}/COMMIT"
        for name in ("copier.yml", "template", "tasks", "reader"):
            include[str(root / name)] = f"{BUNDLE}/{name}"
