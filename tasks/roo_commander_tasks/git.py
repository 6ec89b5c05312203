"""What the package asks of git, on top of the reader's `support.git`, which starts it."""

import os
import posixpath
import re
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections.abc import Callable, Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import Any, Literal, NamedTuple

from roo_commander.support.errors import Failure
from roo_commander.support.files import repository_of
from roo_commander.support.git import GitFailure, WorkingFolder, ignored, run, start, text

DOWNLOAD_SECONDS = 900
STALL_SECONDS = 60

# For other people's repositories: known protocols only, and no trick with paths or objects.
_SOURCE_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": str(STALL_SECONDS),
}
_NOBODY_TO_ASK = {"SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}

Side = Literal["mine", "theirs"]


class MergedText(NamedTuple):
    data: bytes
    is_clean: bool  # no line was changed by both sides


def try_git(folder: WorkingFolder, *args: str) -> str:
    """Git's output, or an empty string where git fails. For questions whose answer may be no."""
    try:
        return text(folder, *args)
    except Failure:
        return ""


class WorkTree:
    """What git would share of the files under a folder. Outside a repository, all of them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._top = repository_of(os.path.realpath(folder)) if folder.is_dir() else ""
        options = ("-z", "-t", "--cached", "--others", "--exclude-standard")
        listing = text(folder, "ls-files", *options) if self._top else ""
        # Each line is a letter, a space and a path. The letter is ? for an untracked file.
        lines = unicodedata.normalize("NFC", listing).split("\0")[:-1]
        self._shared = {line[2:].rstrip("/") for line in lines}
        self.tracked_folders = {line[2:].split("/")[0] for line in lines if line[0] != "?"}

    def shares(self, path: str) -> bool:
        path = unicodedata.normalize("NFC", path)
        if not self._top or path in self._shared:
            return True
        # Git lists a submodule or a nested repository as one path.
        return any(str(above) in self._shared for above in PurePosixPath(path).parents)

    def private(self, paths: Collection[str], inside: str = "") -> set[str]:
        """Which of `paths`, all the files of the folder `inside`, are private, such as `.env`.

        Usually they are the files that git ignores. Outside a repository, the folder's own
        .gitignore files decide. If git ignores the whole folder, a file is private if those ignore
        it, if git would ignore it in any other folder too, or if its name starts with a dot.
        """
        unshared = {path for path in paths if not self.shares(posixpath.join(inside, path))}
        if self._top and len(unshared) < len(paths):
            return unshared
        found = _ignored_by_own_rules(self._folder / inside, paths)
        if not self._top:
            return found
        elsewhere = {f"any-other-folder/{path}": path for path in (*paths, "SKILL.md")}
        by_name = {elsewhere[path] for path in ignored(self._top, elsewhere)}
        if "SKILL.md" not in by_name:  # Otherwise the repository ignores everything by default.
            found |= by_name
        return found | {path for path in paths if PurePosixPath(path).name.startswith(".")}

    def would_commit(self, paths: Iterable[str]) -> bool:
        """Whether git would commit any of them."""
        return bool(self._top) and any(map(self.shares, paths))


def _ignored_by_own_rules(folder: Path, paths: Collection[str]) -> set[str]:
    """What git would ignore if `folder` were a repository. Nothing, if that is every file."""
    if not any(posixpath.basename(path) == ".gitignore" for path in paths):
        return set()
    with tempfile.TemporaryDirectory() as scratch:
        run(scratch, "init", "--quiet", "--bare", "--template=")
        command = (f"--git-dir={scratch}", "--work-tree=.", "check-ignore", "-z", "--stdin")
        asked = b"\0".join(os.fsencode(f"./{path}") for path in paths)
        answer = os.fsdecode(run(folder, *command, stdin=asked, ok=(0, 1)))
    found = {path.removeprefix("./") for path in answer.split("\0") if path}
    return found if len(found) < len(paths) else set()


def merge_file(
    mine: bytes,
    base: bytes,
    theirs: bytes,
    prefer: Side | None = None,
    labels: tuple[str, str, str] = ("mine", "base", "theirs"),
) -> MergedText:
    """Make both sides' changes to `base`. The three texts must have the same line ends.

    Where both changed the same lines, `prefer` wins. Without it, conflict markers show `labels`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in {"mine": mine, "base": base, "theirs": theirs}.items():
            Path(scratch, name).write_bytes(data)
        named = [word for label in labels for word in ("-L", label)]
        command = ("merge-file", "--stdout", *named, "mine", "base", "theirs")
        try:
            return MergedText(run(scratch, *command), True)
        except GitFailure:
            side = {None: [], "mine": ["--ours"], "theirs": ["--theirs"]}[prefer]
            # Up to 127, the exit status is the number of conflicts.
            return MergedText(run(scratch, *command, *side, ok=range(128)), False)


def start_on_source(folder: WorkingFolder, *args: str, **options: Any) -> "subprocess.Popen[bytes]":
    """Start git on a source of skills. With no person at a terminal, ssh cannot ask anything."""
    is_unattended = not (sys.stdin and sys.stdin.isatty())
    env = _SOURCE_ENVIRONMENT | (_NOBODY_TO_ASK if is_unattended else {})
    return start(folder, *args, env=env, start_new_session=is_unattended, **options)


def run_on_source(
    folder: WorkingFolder, *args: str, watch: Callable[[], None] = lambda: None
) -> bytes:
    """Git's output. `watch` is called a few times a second, and may raise to stop git."""
    deadline = time.monotonic() + DOWNLOAD_SECONDS
    # Not a pipe: an ssh connection that outlives git would hold one open.
    with tempfile.TemporaryFile() as errors:
        with start_on_source(folder, *args, stdout=subprocess.PIPE, stderr=errors) as process:
            try:
                output = _wait(process, deadline, watch)
            finally:
                process.terminate()
        if process.returncode:
            errors.seek(0)
            message = errors.read(2000).decode("utf-8", "replace").strip()
            raise GitFailure(without_secrets(message) or f"git exited with {process.returncode}")
    return output


def _wait(process: "subprocess.Popen[bytes]", deadline: float, watch: Callable[[], None]) -> bytes:
    while time.monotonic() < deadline:
        try:
            return process.communicate(timeout=0.25)[0]
        except subprocess.TimeoutExpired:
            watch()
    raise Failure(f"git took over {DOWNLOAD_SECONDS // 60} minutes. Try again.")


def without_secrets(words: str) -> str:
    """Take passwords out of URLs. Over http a user name or a query may be a token too."""
    words = re.sub(r"(https?://)[^/\s]*@", r"\1", words)
    words = re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1@", words)
    return re.sub(r"(https?://[^?\s]*)\?[^\s'#]*", r"\1", words)
