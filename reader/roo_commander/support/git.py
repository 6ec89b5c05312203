"""The one way to run git. It never asks for a password, and a failure carries git's own words."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Mapping
from typing import Any, Union

from .errors import Failure

WorkingFolder = Union[str, "os.PathLike[str]", None]

# Git sets these for its hooks, where they would point every command at the hook's repository.
HOOK_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("GIT_PREFIX", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_NAMESPACE", "GIT_SHALLOW_FILE"),
)


class GitFailure(Failure):
    """Git ran, and exited with an error."""


def start(
    folder: WorkingFolder, *args: str, env: Mapping[str, str] | None = None, **options: Any
) -> subprocess.Popen[bytes]:
    """Start git in `folder`. `env` is added to the environment, and `options` go to Popen."""
    inherited = {name: value for name, value in os.environ.items() if name not in HOOK_VARIABLES}
    environment = {**inherited, "GIT_TERMINAL_PROMPT": "0", **(env or {})}
    options.setdefault("stdin", subprocess.DEVNULL)
    # A file system monitor is a program that the repository's settings could have git start.
    command = ["git", "-c", "core.fsmonitor=", *args]
    try:
        return subprocess.Popen(command, cwd=folder, env=environment, **options)
    except OSError as error:
        raise Failure(f"git did not run ({error}). Is it installed and on the PATH?") from None


def run(folder: WorkingFolder, *args: str, stdin: bytes = b"", ok: Iterable[int] = (0,)) -> bytes:
    """Git's output. An exit status that is not `ok` is raised, with git's message."""
    pipe = subprocess.PIPE
    with start(folder, *args, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        output, errors = process.communicate(stdin)
    if process.returncode not in ok:
        raise GitFailure(f"git {args[0]} failed: {errors.decode('utf-8', 'replace').strip()}")
    return output


def text(folder: WorkingFolder, *args: str) -> str:
    """Git's output as text, without the final line end."""
    return os.fsdecode(run(folder, *args)).rstrip("\r\n")


def ignored(folder: WorkingFolder, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that git ignores, and so does not track. None may lie behind a link."""
    asked = b"\0".join(map(os.fsencode, paths))
    answer = run(folder, "check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1))
    return {os.fsdecode(path) for path in answer.split(b"\0") if path}
