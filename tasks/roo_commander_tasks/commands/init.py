"""`init`: install this package's version of the template into a project, or repair it there."""

import glob
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import copier

from roo_commander.project import ZIPAPP
from roo_commander.support.errors import Failure, UsageError

from .. import SOURCE
from ..git import without_secrets
from ..install import report, unfinished
from ..install.state import Answers, State
from ..install.template import is_same_commit, origin
from . import copier_run


def add_arguments(parser: ArgumentParser) -> None:
    copier_run.add_arguments(parser)
    about = "one more folder of skills; repeatable"
    parser.add_argument("-s", "--source", action="append", default=[], metavar="DIR", help=about)
    about = "a repository of skills to clone; repeatable"
    parser.add_argument("--repo", action="append", default=[], metavar="URL", help=about)
    about = "back up what is in the way, then install afresh"
    parser.add_argument("-f", "--force", action="store_true", help=about)
    parser.add_argument("--template", metavar="URL", help="where updates will come from")
    about = "accepted; a project is the only scope"
    parser.add_argument("--project", action="store_true", help=about)


def run(args: Namespace) -> int:
    root = Path(args.folder).expanduser().resolve()
    data = copier_run.given_answers(args)
    if args.template and args.template != without_secrets(args.template):
        raise UsageError("--template is stored in a committed file. Give it without a password.")
    state = State(root)
    earlier_run = unfinished.recover(root)
    answers_file, previous = state.find_answers()
    if args.source:
        known = data.get("roo_skill_dirs", previous.get("roo_skill_dirs")) or []
        folders = [known] if isinstance(known, str) else list(known)
        folders += [_as_answer(source, root) for source in args.source]
        data["roo_skill_dirs"] = list(dict.fromkeys(folders))

    source = origin(args.template or previous.get("_src_path", ""))
    theirs, ours = str(previous.get("_commit", "")), source.get("_commit", "")
    if theirs and not is_same_commit(theirs, ours) and not args.force:
        # Which is the newer cannot be told here, and only an update merges edits.
        message = (
            f"Nothing was changed: the project has template version {theirs}, and this package"
            f" has {ours or 'an unknown one'}.\nUse `roo-commander update` to upgrade, with"
            " --keep-version to repair or set answers, or `init --force` to install this"
            " package's version afresh."
        )
        if data or args.repo or args.template or not (root / ZIPAPP).exists():
            raise Failure(message)
        report.show([message])
        return 0

    def copy(data: Answers) -> None:
        if not earlier_run:
            report.show(report.describe(unfinished.begin(state, is_update=False)))
        copier.run_copy(
            str(SOURCE),
            root,
            {**data, "_origin": source, "_force": args.force},
            answers_file=answers_file,
            vcs_ref="HEAD",
            defaults=args.defaults or not (sys.stdin and sys.stdin.isatty()),
            quiet=True,
            unsafe=True,
        )

    return copier_run.run(root, data, args.repo, copy)


def _as_answer(source: str, root: Path) -> str:
    """A skills folder, or a pattern for several, without a home path where it can do without."""
    folder = Path(source).expanduser().resolve()
    if not folder.is_dir() and not glob.glob(f"{folder}/", recursive=True):
        raise UsageError(f"--source {folder} is not a folder. Name a folder of skills.")
    for base, prefix in ((root, ""), (Path.home().resolve(), "~/")):
        if folder.is_relative_to(base):
            return prefix + folder.relative_to(base).as_posix()
    return str(folder)
