"""What `init`, `update` and `uninstall` share: their options, and running the installer."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

import yaml
from packaging.version import Version

from roo_commander import __version__, migrations
from roo_commander.hosts import HOSTS
from roo_commander.hosts.roo_modes import STRAIGHTEN
from roo_commander.output import command
from roo_commander.support.errors import Failure, UsageError

from .. import SOURCE
from . import copier_update, installer, report, zipapp
from .installer import Job
from .state import Answers, State

ONLY_FOR_PROJECTS = ("roo_personal_skills", "roo_mcp")
LIST_ANSWERS = ("roo_agents", "roo_skill_dirs", "roo_own_commands")


def add_scope(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="DIR", help="the project; by default, here")
    about = "the install for all your projects, in your home folder"
    parser.add_argument("-g", "--global", dest="is_global", action="store_true", help=about)


def add_settings(parser: ArgumentParser, about_agent: str) -> None:
    parser.add_argument("--agent", action="append", default=[], choices=HOSTS, help=about_agent)
    about = "change a setting, such as roo_mcp=true; repeatable"
    parser.add_argument(
        "-d", "--data", action="append", default=[], metavar="NAME=VALUE", help=about
    )
    about = "with --global: a custom_modes.yaml of Roo's that was not found; repeatable"
    parser.add_argument("--modes-file", action="append", default=[], metavar="PATH", help=about)
    parser.add_argument("--defaults", action="store_true", help="ask nothing")
    parser.add_argument("-y", "--yes", action="store_true", help="add skills despite the audit")


def open_state(args: Namespace) -> State:
    if args.is_global and args.folder:
        raise UsageError("--global is for all projects, so it takes no folder.")
    if args.is_global:
        return State(Path.home(), is_global=True)
    return State(Path(args.folder or ".").expanduser().resolve())


def new_job(args: Namespace, is_update: bool) -> Job:
    """A job with the stored answers, and those that -d gives."""
    state = open_state(args)
    if args.modes_file and not args.is_global:
        raise UsageError("--modes-file needs --global. A project's modes are in its .roomodes.")
    given, modes_files = _given_answers(args), list(map(_modes_file, args.modes_file))
    if state.is_global:
        _refuse_unusable_home()
    deleted = copier_update.put_back(state)
    answers_file, old = state.find_answers()
    job = Job(state, answers_file, old, {**migrations.upgrade_answers(old), **given}, is_update)
    job.deleted, job.modes_files = deleted or (), modes_files
    return job


def run(job: Job, repos: list[str], yes: bool) -> int:
    """Install this package's version. `repos` are sources of skills to add for the user."""
    state = job.state
    version = zipapp.version_of(state.root / state.zipapp)
    if version and version > Version(__version__) and not job.force:
        raise Failure(
            f"Nothing was changed: version {version} is installed, and this package is older."
            f"\nUpgrade the package, or go back with `{state.install.init_command} --force`."
        )
    job.skills_commands = [["restore", "-g", "--missing"]] if state.is_global else []
    for repo in filter(None, [*repos, job.answers.pop("roo_skills_repo", "")]):
        job.skills_commands.append(["add", "-g", "--all", *["--yes"] * yes, "--", repo])
    try:
        done = installer.install(job)
    except installer.FilesInTheWay as refusal:
        force = f"{state.install.init_command} --force"
        raise Failure(f"{refusal}\nTo back those files up and install, run: {force}") from None
    update = command(state.install, "update --global" if state.is_global else "update")
    report.show(report.installed(done, update))
    return done.status


def _given_answers(args: Namespace) -> Answers:
    questions = yaml.safe_load((SOURCE / "copier.yml").read_bytes())
    known = [key for key, value in questions.items() if key[0] != "_" and "help" in value]
    known.remove("roo_clone_offer")  # Only plain Copier asks that; `init` makes its own offer.
    if args.is_global:
        known = [key for key in known if key not in ONLY_FOR_PROJECTS]
    answers = {}
    for pair in args.data:
        key, equals, value = pair.partition("=")
        if not equals or key not in known:
            raise UsageError(f"--data takes NAME=VALUE, where NAME is one of: {', '.join(known)}.")
        answers[key] = _parse_list(key, value) if key in LIST_ANSWERS else value
    return answers


def _parse_list(key: str, value: str) -> object:
    """`[a, b]` as in YAML, or just `a,b`."""
    if not value.lstrip().startswith("["):
        return [item.strip() for item in value.split(",") if item.strip()]
    try:
        return yaml.load(value, yaml.BaseLoader)
    except yaml.YAMLError:
        message = f'{key} takes a list, in quotes for the shell: -d "{key}=[a, b]"'
        raise UsageError(message) from None


def _modes_file(given: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if path.is_dir() or path.suffix not in (".yaml", ".yml") or not str(path).isprintable():
        raise UsageError(f"--modes-file takes the path of a custom_modes.yaml, not {given!r}.")
    return path


def _refuse_unusable_home() -> None:
    """The rules spell the reader's path in double quotes, and Roo straightens curly ones."""
    home = Path.home().as_posix()
    for character in home:
        if character in '$`"\\' or not character.isprintable() or ord(character) in STRAIGHTEN:
            raise Failure(
                f"Nothing was changed: the path of your home folder holds {character!r}, which"
                " would break the command that your agent runs.\nInstall into each project."
            )
    if State(Path.home()).exists:
        raise Failure(
            "Nothing was changed: your home folder has a project's install, whose rules Roo sends"
            " in every project.\nRemove it first, with `roo-commander uninstall ~`."
        )
