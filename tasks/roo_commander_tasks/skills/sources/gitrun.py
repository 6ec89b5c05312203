"""Run git on other people's repositories: known protocols only, no prompt, within limits."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from roo_commander.support.errors import Failure

from .. import limits
from .addresses import without_secrets

# Git sets these for its hooks, where they would point every command at the user's own repository.
_INHERITED = (
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_PREFIX "
    "GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_NAMESPACE GIT_SHALLOW_FILE"
)
_SETTINGS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": str(limits.STALL_SECONDS),
    "LC_ALL": "C",
}


class GitFailure(Failure):
    """Git ran and said no."""


def start(*args: str, **options: Any) -> "subprocess.Popen[bytes]":
    env = {name: value for name, value in os.environ.items() if name not in _INHERITED.split()}
    options.setdefault("stdin", subprocess.DEVNULL)
    try:
        return subprocess.Popen(["git", *args], env={**env, **_SETTINGS}, **options)
    except FileNotFoundError:
        raise Failure("git is not on the PATH. Install it, then run this again.") from None


def run(*args: str, cwd: Path | None = None, watch: Callable[[], None] | None = None) -> bytes:
    """Git's output. `watch` is called a few times a second, and may raise to stop git."""
    deadline = time.monotonic() + limits.FETCH_SECONDS
    # Not a pipe: an ssh connection that outlives git would hold one open.
    with tempfile.TemporaryFile() as errors:
        with start(*args, cwd=cwd, stdout=subprocess.PIPE, stderr=errors) as process:
            try:
                output = _wait(process, deadline, watch)
            finally:
                process.terminate()
        if process.returncode:
            errors.seek(0)
            raise GitFailure(_reason(errors.read(100_000).decode("utf-8", "replace")))
    return output


def _wait(
    process: "subprocess.Popen[bytes]", deadline: float, watch: Callable[[], None] | None
) -> bytes:
    while time.monotonic() < deadline:
        try:
            return process.communicate(timeout=0.25)[0]
        except subprocess.TimeoutExpired:
            if watch:
                watch()
    raise limits.OverLimit(f"git took over {limits.FETCH_SECONDS // 60} minutes. Try again.")


def _reason(errors: str) -> str:
    lines = [line.strip() for line in without_secrets(errors).splitlines()]
    causes = (line for line in lines if line and not line.lower().startswith(("warning", "hint")))
    cause = next(causes, "git failed").removeprefix("fatal: ").removeprefix("error: ")
    if "terminal prompts disabled" in cause:
        return "it does not exist, or needs a login that git's credential helper does not have"
    return cause.rstrip(".")
