"""`update`: upgrade from the template's repository, or change answers, keeping the user's edits."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import copier

from roo_commander.support.errors import Failure

from ..git import try_git
from ..install import unfinished
from ..install.state import Answers, State
from . import copier_run


def add_arguments(parser: ArgumentParser) -> None:
    copier_run.add_arguments(parser)
    about = "stay at the installed version, to change an answer or to repair"
    parser.add_argument("--keep-version", action="store_true", help=about)


def run(args: Namespace) -> int:
    root = Path(args.folder).expanduser().resolve()
    data = copier_run.given_answers(args)
    state = State(root)
    earlier_run = unfinished.recover(root)
    resuming = bool(earlier_run and earlier_run.is_update)
    answers_file = state.find_answers()[0]
    if not answers_file:
        raise Failure(f"Roo Commander is not installed in {root}. Run `roo-commander init`.")
    if not resuming:
        _refuse_unless_committed(root)

    def update(data: Answers) -> None:
        # Copier will not update a project that is half updated. It will copy into it again, and
        # the task then finishes the update from the journal.
        operation = copier.run_recopy if resuming else copier.run_update
        operation(
            root,
            data,
            answers_file=answers_file,
            vcs_ref=copier.VcsRef.CURRENT if args.keep_version else None,
            defaults=True,
            overwrite=not resuming,
            quiet=True,
            unsafe=True,
        )

    return copier_run.run(root, data, [], update)


def _refuse_unless_committed(root: Path) -> None:
    if not try_git(root, "rev-parse", "--show-toplevel"):
        raise Failure(
            "This project is not a git repository, and an update needs git to keep your edits.\n"
            "Run `git init` and commit, or `roo-commander init --force`, which backs edits up."
        )
    if changes := try_git(root, "status", "--porcelain", "-z", "--", "."):
        first = changes.split("\0")[0][3:]
        raise Failure(
            f"This project has uncommitted changes, such as {first}.\n"
            "Commit or stash them first, so that the update can be reviewed and undone."
        )
