"""`init`: install this package's version of the template, or repair what is installed."""

import glob
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import copier

from roo_commander.discovery.catalogue import discover
from roo_commander.project import ZIPAPP, Project, is_home
from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.mutex import alone_with

from .. import SOURCE
from ..git import without_secrets
from ..install import report, unfinished, user_wide
from ..install.state import Answers, State
from ..install.template import is_same_commit, origin
from . import copier_run

EXAMPLE = """\
roo-commander init --global
roo-commander init ~/code/shop --source ~/notes/skills -d roo_mcp=true"""

OFFERED_SKILLS = "jezweb/claude-skills"
QUESTIONS = ("roo_skill_dirs", "roo_personal_skills", "roo_python", "roo_mcp", "roo_other_agents")


def add_arguments(parser: ArgumentParser) -> None:
    copier_run.add_arguments(parser)
    parser.add_argument("--ask", action="store_true", help="ask for a project's main answers")
    about = "one more folder of skills; repeatable"
    parser.add_argument("-s", "--source", action="append", default=[], metavar="DIR", help=about)
    about = "a repository of skills to clone; repeatable"
    parser.add_argument("--repo", action="append", default=[], metavar="URL", help=about)
    about = "back up what is in the way, then install afresh"
    parser.add_argument("-f", "--force", action="store_true", help=about)
    parser.add_argument("--template", metavar="URL", help="where the project's updates come from")
    parser.add_argument("--project", action="store_true", help="into one project, the default")


def run(args: Namespace) -> int:
    root = copier_run.root_of(args)
    data = copier_run.given_answers(args)
    if not args.for_user:
        with alone_with(root):
            return _init_project(args, root, data)
    if args.project or args.template or args.ask:
        raise UsageError("--project, --template and --ask are for one project, not for --global.")
    previous = user_wide.stored_answers()
    _add_sources(data, previous, args.source, project=None)
    repos = args.repo or _offer_skills(args, root, data, previous)
    return copier_run.run_for_user(args, data, repos, is_update=False)


def _init_project(args: Namespace, root: Path, data: Answers) -> int:
    if is_home(str(root)):
        raise Failure(
            "Nothing was changed: your home folder is not a project.\n"
            "To install for all your projects, run `roo-commander init --global`."
        )
    if args.template and args.template != without_secrets(args.template):
        raise UsageError("--template is stored in a committed file. Give it without a password.")
    if args.ask and not _can_ask(args):
        raise UsageError("--ask needs a terminal, and no --defaults. Or give answers with -d.")
    state = State(root)
    earlier_run = unfinished.recover(root)
    answers_file, previous = state.find_answers()
    _add_sources(data, previous, args.source, root)

    source = origin(args.template or previous.get("_src_path", ""))
    theirs, ours = str(previous.get("_commit", "")), source.get("_commit", "")
    if theirs and not is_same_commit(theirs, ours) and not args.force:
        # We cannot tell here which is newer, and only an update merges edits.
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
            defaults=True,
            ask=[name for name in QUESTIONS if args.ask and name not in data],
            quiet=True,
            unsafe=True,
        )

    repos = args.repo or _offer_skills(args, root, data, previous)
    return copier_run.run_in_project(root, data, repos, copy)


def _can_ask(args: Namespace) -> bool:
    return not args.defaults and bool(sys.stdin and sys.stdin.isatty())


def _offer_skills(args: Namespace, root: Path, data: Answers, previous: Answers) -> list[str]:
    """In a first install that finds no skill, the repository that the user agrees to clone."""
    has_chosen = data.keys() & {"roo_skill_dirs", "roo_skills_repo", "roo_clone_offer"}
    if previous or has_chosen or not _can_ask(args) or discover(Project(str(root))).skills:
        return []
    question = f"You have no skills yet. Clone github.com/{OFFERED_SKILLS} into ~/.roo-commander?"
    try:
        return [OFFERED_SKILLS] if input(f"{question} [y/N] ").lower() in ("y", "yes") else []
    except EOFError:
        return []


def _add_sources(
    data: Answers, previous: Answers, sources: list[str], project: Path | None
) -> None:
    if sources:
        known = data.get("roo_skill_dirs", previous.get("roo_skill_dirs")) or []
        folders = [known] if isinstance(known, str) else list(known)
        folders += [_as_answer(source, project) for source in sources]
        data["roo_skill_dirs"] = list(dict.fromkeys(folders))


def _as_answer(source: str, project: Path | None) -> str:
    """A skills folder, or a pattern for several, written from the project or from ~ if possible."""
    folder = Path(source).expanduser().resolve()
    if not folder.is_dir() and not glob.glob(f"{folder}/", recursive=True):
        raise UsageError(f"--source {folder} is not a folder. Name a folder of skills.")
    for base, prefix in ((project, ""), (Path.home().resolve(), "~/")):
        if base and folder.is_relative_to(base):
            return prefix + folder.relative_to(base).as_posix()
    return str(folder)
