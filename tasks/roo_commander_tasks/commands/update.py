"""`update`: upgrade, or change answers, keeping the user's edits."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import copier

from roo_commander.project import ZIPAPP
from roo_commander.support import git
from roo_commander.support.errors import Failure
from roo_commander.support.files import repository_of
from roo_commander.support.mutex import alone_with

from .. import SOURCE
from ..git import try_git
from ..install import before_update, report, template, unfinished, user_wide, zipapp
from ..install.report import Event, Note
from ..install.state import Answers, State
from . import copier_run

EXAMPLE = """\
roo-commander update
roo-commander update --keep-version -d roo_mcp=true
roo-commander update --global"""


def add_arguments(parser: ArgumentParser) -> None:
    copier_run.add_arguments(parser)
    about = "stay at the installed version, to change an answer or to repair"
    parser.add_argument("--keep-version", action="store_true", help=about)


def run(args: Namespace) -> int:
    root = copier_run.root_of(args)
    data = copier_run.given_answers(args)
    if not args.for_user:
        with alone_with(root):
            return _update_project(root, data, args.keep_version)
    if not user_wide.open_state().exists:
        raise Failure(
            "Roo Commander is not installed for all projects. Run `roo-commander init --global`."
        )
    if args.keep_version:
        _refuse_another_version(user_wide.stored_answers())
    return copier_run.run_for_user(args, data, [], is_update=True)


def _update_project(root: Path, data: Answers, keep_version: bool) -> int:
    state = State(root)
    earlier_run = unfinished.recover(root)
    resuming = bool(earlier_run and earlier_run.is_update)
    answers_file, previous = state.find_answers()
    if not answers_file:
        advice = "Run `roo-commander init`."
        if user_wide.open_state().exists:
            advice = "For your install for all projects, run `roo-commander update --global`."
        raise Failure(f"Roo Commander is not installed in {root}. {advice}")
    if not resuming:
        _refuse_unless_committed(root)

    def from_repository(data: Answers) -> None:
        # Copier names each ignored file on one command line. With this setting, git lists none.
        has_many = before_update.has_many_ignored_files(root)
        git_settings = ["status.showUntrackedFiles=no"] if has_many else []
        # Copier will not update a project that is half updated. It will copy into it again, and
        # the task then finishes the update from the journal.
        operation = copier.run_recopy if resuming else copier.run_update
        with template.copier_settings(*git_settings):
            operation(
                root,
                data,
                answers_file=answers_file,
                vcs_ref=copier.VcsRef.CURRENT if keep_version else None,
                defaults=True,
                overwrite=not resuming,
                quiet=True,
                unsafe=True,
            )

    def from_package(data: Answers) -> None:
        """Copy, since Copier's update would need the old version. The task merges the edits."""
        notes = [] if resuming else unfinished.begin(state, is_update=True)
        report.show(report.describe([*notes, Note(Event.PACKAGE_AS_TEMPLATE, source)]))
        copier.run_copy(
            str(SOURCE),
            root,
            {**data, "_origin": {**template.origin(), "_src_path": source}},
            answers_file=answers_file,
            vcs_ref="HEAD",
            defaults=True,
            quiet=True,
            unsafe=True,
        )

    # After an install from a clone, the answers name a folder on the first person's machine.
    source = str(previous.get("_src_path", ""))
    folder = template.local_folder(source)
    if not folder or try_git(folder, "rev-parse", "--git-dir"):
        return copier_run.run_in_project(root, data, [], from_repository)
    if keep_version:
        _refuse_another_version(previous)
    _refuse_older_package(root, previous)
    return copier_run.run_in_project(root, data, [], from_package)


def _refuse_unless_committed(root: Path) -> None:
    if not repository_of(str(root)):
        raise Failure(
            "This project is not a git repository, and an update needs git to keep your edits.\n"
            "Run `git init` and commit, or `roo-commander init --force`, which backs edits up."
        )
    if changes := git.text(root, "status", "--porcelain", "-z", "--", "."):
        first = changes.split("\0")[0][3:]
        raise Failure(
            f"This project has uncommitted changes, such as {first}.\n"
            "Commit or stash them first, so that the update can be reviewed and undone."
        )


def _refuse_another_version(installed: Answers) -> None:
    theirs, ours = str(installed.get("_commit", "")), template.origin().get("_commit", "")
    if not template.is_same_commit(theirs, ours):
        raise Failure(
            f"Nothing was changed: version {theirs} is installed, and only this package's, {ours},"
            " can be had here.\nLeave out --keep-version to take that one."
        )


def _refuse_older_package(root: Path, installed: Answers) -> None:
    """Compare version numbers and, if the package was installed from a clone, commits too."""
    package, theirs = template.origin(), str(installed.get("_commit", ""))
    ours, clone = package.get("_commit", ""), template.local_folder(package["_src_path"])
    is_older = zipapp.is_newer_than_this_package(root / ZIPAPP)
    if clone and Path(clone).is_dir() and theirs and not template.is_same_commit(theirs, ours):
        is_older |= try_git(clone, "rev-list", "--count", f"{ours}..{theirs}", "--") != "0"
    if is_older:
        raise Failure(
            f"Nothing was changed: the project has version {theirs}, which this package ({ours})"
            " does not include.\nUpgrade the package, then run this again."
        )
