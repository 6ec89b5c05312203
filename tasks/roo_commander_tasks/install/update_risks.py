"""Refuse an update in which Copier would change files that are not ours.

Copier checks that the project's own folder is clean, but it patches the whole repository. It takes
every untracked or ignored `X.rej` for its own, so it reverts X and deletes the `.rej`. And it
writes again every tracked file that is absent.
"""

import os
from pathlib import Path

from roo_commander.support.errors import Failure

from .. import git
from .report import some_of


def refuse_if_at_risk(root: Path) -> None:
    top = Path(git.text(root, "rev-parse", "--show-toplevel"))
    status = git.text(top, "status", "--porcelain", "-z", "--ignored", "--no-renames").split("\0")
    rejects = [line[3:] for line in status if line[:2] in ("??", "!!") and line.endswith(".rej")]
    if rejects:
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
