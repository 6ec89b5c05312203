"""Make a project safe for `copier update`, or refuse before anything has changed.

Copier checks that the project's own folder is clean, but it patches the whole repository:

- It takes every untracked or ignored `X.rej` for its own, so it reverts X and deletes the `.rej`.
- It writes again every tracked file that is absent.
- It names every ignored file on one command line, after it has overwritten the project's files.
"""

import os
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from roo_commander.project import COMMANDS, ZIPAPP, Project
from roo_commander.support import git
from roo_commander.support.errors import Failure

from .report import some_of

SHORT_COMMAND_LINE = 30_000  # fits on every system; Windows allows 32,767 characters


def prepare(root: Path) -> None:
    top = Path(git.text(root, "rev-parse", "--show-toplevel"))  # as Copier finds it
    untracked = _untracked(top)
    if rejects := [name for name in untracked if name.endswith(".rej")]:
        raise Failure(
            f"Nothing was changed. Copier would delete {some_of(rejects)} in {top}, and revert"
            " the file that each belongs to.\nRename or move them, then update again."
        )
    tracked = git.text(top, "ls-files", "-z").split("\0")
    if absent := [name for name in tracked if not os.path.lexists(top / name)]:
        raise Failure(
            f"Nothing was changed. Copier would bring back {some_of(absent)} in {top}.\n"
            "Commit or stash the deletion, or turn sparse checkout off, then update again."
        )
    ignored = [name for name, is_ignored in untracked.items() if is_ignored]
    if _length_as_arguments(ignored) > SHORT_COMMAND_LINE:
        _make_room_on_the_command_line(root, top, ignored)


def has_many_ignored_files(root: Path) -> bool:
    ignored = [name for name, is_ignored in _untracked(root).items() if is_ignored]
    return _length_as_arguments(ignored) > SHORT_COMMAND_LINE


def _make_room_on_the_command_line(root: Path, top: Path, ignored: list[str]) -> None:
    """Remove the attachments. The install task makes them again."""
    folder = (root.resolve() / COMMANDS).relative_to(top.resolve()).as_posix() + "/"
    others = [name for name in ignored if not fnmatchcase(name.removeprefix(folder), "skill.*.md")]
    # Outside Windows the limit also has to hold the environment, and a pointer to each argument.
    limit = SHORT_COMMAND_LINE if sys.platform == "win32" else os.sysconf("SC_ARG_MAX") // 2
    if _length_as_arguments(others) > limit:
        raise Failure(
            f"Nothing was changed. Git ignores {len(others):,} files in {top}, which is more than"
            " `copier update` can handle.\nUse `roo-commander update`, which has no such limit."
        )
    sys.path.append(str(root / ZIPAPP / "site-packages"))  # for python-frontmatter
    from roo_commander.sync import attachments

    for removal in attachments.changes(Project(str(root)), {}, set(), []):
        removal.make()


def _untracked(folder: Path) -> dict[str, bool]:
    """The untracked names that Copier will see in the repository, and whether each is ignored."""
    status = git.text(folder, "status", "--porcelain", "-z", "--ignored", "--no-renames")
    lines = status.split("\0")
    return {line[3:]: line[:2] == "!!" for line in lines if line[:2] in ("??", "!!")}


def _length_as_arguments(names: list[str]) -> int:
    """Git writes a byte outside ASCII as four characters."""
    escaped = (os.fsencode(name).decode("ascii", "backslashreplace") for name in names)
    return sum(len(f'"--exclude={name}" ') for name in escaped)
