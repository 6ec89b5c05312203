"""`init`: install this package's version of the template, or repair what is installed."""

import glob
from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.discovery import discover
from roo_commander.project import Project, is_home
from roo_commander.support.errors import Failure, UsageError

from ..git import without_secrets
from ..skills.terminal import can_ask
from . import options, report, template
from .installer import Job

EXAMPLE = """\
roo-commander init --global --agent kilo
roo-commander init ~/code/shop --agent roo --agent cline --source ~/notes/skills"""
OFFERED_SKILLS = "jezweb/claude-skills"


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scope(parser)
    options.add_settings(parser, "an agent to install for, or to add; repeatable; by default roo")
    about = "one more folder of skills; repeatable"
    parser.add_argument("-s", "--source", action="append", default=[], metavar="DIR", help=about)
    about = "a repository whose skills to add for you, as `skills add -g --all` does; repeatable"
    parser.add_argument("--repo", action="append", default=[], metavar="URL", help=about)
    about = "back up your edits and whatever is in the way, then install afresh"
    parser.add_argument("-f", "--force", action="store_true", help=about)
    parser.add_argument("--template", metavar="URL", help="where the project's updates come from")


def run(args: Namespace) -> int:
    if args.is_global and args.template:
        raise UsageError("--template is for one project, not for --global.")
    if args.template and args.template != without_secrets(args.template):
        raise UsageError("--template is stored in a committed file. Give it without a password.")
    job = options.new_job(args, is_update=False)
    job.force = args.force
    _add_to_list(job, "roo_agents", args.agent)
    _add_to_list(job, "roo_skill_dirs", [_as_answer(job, folder) for folder in args.source])
    if not args.is_global:
        if is_home(str(job.state.root)):
            raise Failure(
                "Nothing was changed: your home folder is not a project.\n"
                "To install for all your projects, run `roo-commander init --global`."
            )
        if _is_another_version(args, job):
            return 0
        template.set_origin(job.answers, args.template)
    return options.run(job, args.repo or _offer_skills(args, job), args.yes)


def _is_another_version(args: Namespace, job: Job) -> bool:
    """Only `update` knows which of two versions is the newer, so `init` leaves another alone."""
    theirs, ours = str(job.old_answers.get("_commit", "")), template.origin().get("_commit", "")
    if not theirs or template.is_same_commit(theirs, ours) or args.force:
        return False
    message = (
        f"Nothing was changed: the project has version {theirs}, and this package has"
        f" {ours or 'an unknown one'}.\nUse `roo-commander update` to upgrade, with --keep-version"
        " to repair or change settings, or `init --force` to install this package's version afresh."
    )
    asks_for_change = args.data or args.agent or args.source or args.repo or args.template
    if asks_for_change or not (job.state.root / job.state.zipapp).exists():
        raise Failure(message)
    report.show([message])
    return True


def _offer_skills(args: Namespace, job: Job) -> list[str]:
    """In a first install that finds no skill, the repository that the user agrees to take."""
    has_chosen = job.answers.keys() & {"roo_skill_dirs", "roo_skills_repo"}
    if (
        has_chosen
        or args.defaults
        or not can_ask()
        or discover(Project(str(job.state.root))).skills
    ):
        return []
    question = f"You have no skills yet. Add those of github.com/{OFFERED_SKILLS} for you?"
    try:
        return [OFFERED_SKILLS] if input(f"{question} [y/N] ").lower() in ("y", "yes") else []
    except EOFError:
        return []


def _add_to_list(job: Job, key: str, items: list[str]) -> None:
    if items:
        known = job.answers.get(key) or []
        known = [known] if isinstance(known, str) else known
        job.answers[key] = list(dict.fromkeys([*known, *items]))


def _as_answer(job: Job, source: str) -> str:
    """A skills folder, or a pattern for several, written from the project or from ~ if possible."""
    folder, home = Path(source).expanduser().resolve(), Path.home().resolve()
    if not folder.is_dir() and not glob.glob(f"{folder}/", recursive=True):
        raise UsageError(f"--source {folder} is not a folder. Name a folder of skills.")
    if not job.state.is_global and folder.is_relative_to(job.state.root):
        return folder.relative_to(job.state.root).as_posix()
    if folder.is_relative_to(home):
        return f"~/{folder.relative_to(home).as_posix()}"
    return str(folder)
