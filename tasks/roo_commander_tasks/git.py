"""Run git."""

import os
import subprocess
from pathlib import Path

from roo_commander.support.errors import Failure


def git(folder: Path, *args: str) -> str:
    """Git's output. A failure is raised with git's own reason, and nothing waits for a password."""
    try:
        done = subprocess.run(
            ["git", *args],
            cwd=folder,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=600,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(f"git did not run: {error}") from None
    if done.returncode:
        reasons = [line for line in done.stderr.splitlines() if line.startswith(("fatal", "error"))]
        raise Failure(reasons[0] if reasons else f"git {args[0]} failed")
    return done.stdout.rstrip()


def try_git(folder: Path, *args: str) -> str:
    """Git's output, or an empty string where git fails."""
    try:
        return git(folder, *args)
    except Failure:
        return ""
