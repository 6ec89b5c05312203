"""What `init` and `update` share: their options, and running Copier without its progress lines."""

import io
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

import yaml
from copier.errors import CopierError, TaskError

from roo_commander.output.console import err
from roo_commander.support.errors import Failure, UsageError

from .. import SOURCE
from ..git import without_secrets
from ..install import report, template, unfinished, user_wide, zipapp
from ..install.in_project import clone_library, warn_if_not_indexed
from ..install.report import Event, Note
from ..install.state import Answers, State

LIST_ANSWERS = ("roo_skill_dirs", "roo_own_commands", "roo_other_agents")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="DIR", help="the project; by default, here")
    about = "for all your projects, in your home folder"
    parser.add_argument("-g", "--global", dest="for_user", action="store_true", help=about)
    about = "with --global: an editor's custom_modes.yaml that was not found; repeatable"
    parser.add_argument("--modes-file", action="append", default=[], metavar="PATH", help=about)
    parser.add_argument("--defaults", action="store_true", help="ask nothing")
    about = "change a setting, such as roo_mcp=true; repeatable"
    parser.add_argument(
        "-d", "--data", action="append", default=[], metavar="NAME=VALUE", help=about
    )


def given_answers(args: Namespace) -> Answers:
    questions = yaml.safe_load((SOURCE / "copier.yml").read_bytes())
    known = [key for key, value in questions.items() if key[0] != "_" and "help" in value]
    if args.for_user:
        known = [key for key in known if key not in user_wide.ONLY_FOR_PROJECTS]
    answers = {}
    for key, equals, value in (pair.partition("=") for pair in args.data):
        if not equals or key not in known:
            raise UsageError(f"--data takes NAME=VALUE, where NAME is one of: {', '.join(known)}.")
        answers[key] = _parse_list(key, value) if key in LIST_ANSWERS else value
    return answers


def root_of(args: Namespace) -> Path:
    """The project, or with --global the home folder."""
    if args.for_user and args.folder:
        raise UsageError("--global is for all projects, so it takes no folder.")
    if args.modes_file and not args.for_user:
        raise UsageError("--modes-file needs --global. A project's modes are in its .roomodes.")
    return Path(os.path.expanduser("~" if args.for_user else args.folder or ".")).resolve()


def run_in_project(
    root: Path, data: Answers, repos: list[str], copier: Callable[[Answers], object]
) -> int:
    """Clone `repos`, then call `copier` with the data. Its task prints what was done."""
    clones = _clone(repos, data)
    _show_clones(clones)
    try:
        with _quiet_copier():
            copier({**data, "_from_package": True})
    except TaskError as error:
        if error.returncode != 1:  # Otherwise the task has said why.
            err("The install task was stopped. Run the same command again.")
        return 1
    finally:
        unfinished.finish_if_nothing_changed(root)
    if clones:
        report.show(report.describe(warn_if_not_indexed(clones, State(root).find_answers()[1])))
    return int(any(note.event is Event.CLONE_FAILED for note in clones))


def run_for_user(args: Namespace, data: Answers, repos: list[str], is_update: bool) -> int:
    """The status is 1 if a clone failed, or if an editor could not be given our mode."""
    force = not is_update and args.force
    user_wide.refuse_unusable_home()
    modes_files = list(map(_modes_file, args.modes_file))
    if not force and zipapp.is_newer_than_this_package(Path.home() / user_wide.open_state().zipapp):
        raise Failure(
            "Nothing was changed: what is installed is newer than this package.\n"
            "Upgrade the package, or go back with `roo-commander init --global --force`."
        )
    clones = _clone(repos, data)
    _show_clones(clones)
    with _quiet_copier():
        done = user_wide.install(data, modes_files, is_update, force)
    report.show(report.installed_for_user(done))
    problems = (Event.CLONE_FAILED, Event.NO_MODES_FILE, Event.PART_REFUSED, Event.MODES_REJECTED)
    return int(any(note.event in problems for note in clones + done.notes))


def _modes_file(given: str) -> Path:
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if path.is_dir() or path.suffix == ".json" or not str(path).isprintable():
        raise UsageError(f"--modes-file takes the path of a custom_modes.yaml, not {given!r}.")
    return path


def _clone(repos: list[str], data: Answers) -> list[Note]:
    """Clone here and not in Copier's task, whose command line must never hold a password."""
    repos = [repo.strip() for repo in [*repos, data.get("roo_skills_repo", "")] if repo.strip()]
    if repos:
        data["roo_skills_repo"] = ""
    return [clone_library(repo) for repo in dict.fromkeys(repos)]


def _show_clones(notes: list[Note]) -> None:
    report.show(report.describe([note for note in notes if note.event is not Event.CLONE_FAILED]))
    for note in notes:
        if note.event is Event.CLONE_FAILED:
            err(note.detail)


def _parse_list(key: str, value: str) -> object:
    """`[a, b]` as in YAML, or just `a,b`."""
    if not value.lstrip().startswith("["):
        return [item.strip() for item in value.split(",") if item.strip()]
    try:
        return yaml.load(value, yaml.BaseLoader)
    except yaml.YAMLError:
        raise UsageError(
            f'{key} takes a list, in quotes for the shell: -d "{key}=[a, b]"'
        ) from None


@contextmanager
def _quiet_copier() -> Iterator[None]:
    """Hide Copier's progress. If it or its git fails, pass on their words without any password."""
    try:
        with redirect_stderr(io.StringIO()), template.copier_settings():
            yield
    except TaskError:
        raise
    except (CopierError, ValueError, OSError, yaml.YAMLError) as error:
        if git_message := str(getattr(error, "stderr", "")).strip():
            message = f"git stopped: {git_message}"
        elif isinstance(error, OSError) and error.filename:
            raise
        else:
            message = f"Copier stopped: {error}".strip()
        again = "Put that right, then run the same command again."
        raise Failure(f"{without_secrets(message)}\n{again}") from None
