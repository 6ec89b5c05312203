"""What the package asks of git, on top of the reader's `support.git`, which starts it."""

import os
import posixpath
import re
import tempfile
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from roo_commander.support.errors import Failure
from roo_commander.support.files import read_text, repository_of
from roo_commander.support.git import GitFailure, WorkingFolder, run, text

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
    """What git would share of the files under a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self.top = repository_of(str(self._folder)) if folder.is_dir() else ""
        options = ("-z", "-t", "--cached", "--others", "--exclude-standard")
        listing = text(folder, "ls-files", *options) if self.top else ""
        # Each line is a letter, a space and a path. The letter is ? for an untracked file.
        lines = unicodedata.normalize("NFC", listing).split("\0")[:-1]
        self._shared = {line[2:].rstrip("/") for line in lines}
        self.tracked_folders = {line[2:].split("/")[0] for line in lines if line[0] != "?"}

    def shares(self, path: str) -> bool:
        """Whether git tracks the file, or would. Outside a repository nothing is held back."""
        file = PurePosixPath(unicodedata.normalize("NFC", path))
        # Git lists a submodule or a nested repository as one path.
        return not self.top or any(str(place) in self._shared for place in (file, *file.parents))

    def shares_any(self, paths: Collection[str], inside: str = "") -> bool:
        """Whether a commit would have any of these files of the folder `inside`."""
        return bool(self.top) and any(self.shares(posixpath.join(inside, path)) for path in paths)

    def ignored(self, paths: Collection[str], inside: str = "") -> set[str]:
        """Which of `paths`, all the files of the folder `inside`, the user keeps out of git.

        If git shares none of them, it cannot tell a token from the rest. Then a file counts if an
        ignore pattern names it, other than a pattern that covers the whole folder.
        """
        if self.shares_any(paths, inside):
            return {path for path in paths if not self.shares(posixpath.join(inside, path))}
        folder = self._folder / inside
        top = Path(self.top or folder)
        bases = [base for base in folder.parents if base.is_relative_to(top)]
        bases += [(folder / path).parent for path in paths if path.endswith(".gitignore")]
        found = set()
        if self.top or inside:  # A source outside git is the same for every user.
            found = _named_by(self._users_patterns, top, folder, paths)
        for base in bases:
            found |= _named_by(read_text(str(base / ".gitignore")), base, folder, paths)
        return found

    @cached_property
    def _users_patterns(self) -> str:
        """The ignore patterns that stand in no .gitignore."""
        usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore")
        files = [try_git(self.top or None, "config", "--path", "core.excludesFile") or usual]
        if self.top:
            files.append(text(self.top, "rev-parse", "--git-path", "info/exclude"))
        return "\n".join(read_text(os.path.join(self.top, os.path.expanduser(f))) for f in files)


def _named_by(patterns: str, base: Path, folder: Path, paths: Collection[str]) -> set[str]:
    """The `paths` in `folder` that the patterns of an ignore file in `base` single out."""
    from pathspec import GitIgnoreSpec  # It is slow to import, and seldom needed.

    main = os.path.relpath(folder / "SKILL.md", base)
    narrow = []
    for line in patterns.splitlines():
        with suppress(ValueError):  # Git too passes over a pattern that makes no sense.
            if GitIgnoreSpec.from_lines([line]).check_file(main).include is None:
                narrow.append(line)
    spec = GitIgnoreSpec.from_lines(narrow)
    found = set()
    for path in paths if narrow else ():
        file = folder / path
        if file.is_relative_to(base) and spec.match_file(file.relative_to(base)):
            found.add(path)
    return found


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


def without_secrets(words: str) -> str:
    """Take passwords out of URLs. Over http a user name or a query may be a token too."""
    words = re.sub(r"(https?://)[^/\s]*@", r"\1", words)
    words = re.sub(r"(://[^/:@\s]*):[^/\s]*@", r"\1@", words)
    return re.sub(r"(https?://[^?\s]*)\?[^\s'#]*", r"\1", words)
