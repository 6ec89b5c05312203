"""What `init` and `update` share: their options, and running Copier without its chatter."""

import io
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import redirect_stderr
from pathlib import Path

import yaml
from copier.errors import CopierError, TaskError

from roo_commander.output.console import err
from roo_commander.support.errors import Failure, UsageError

from .. import SOURCE
from ..git import without_secrets
from ..install import report, unfinished
from ..install.notes import Event, Note
from ..install.state import Answers, State
from ..install.steps import clone_library

LIST_ANSWERS = ("roo_skill_dirs", "roo_own_commands", "roo_other_agents")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR")
    parser.add_argument("--defaults", action="store_true", help="ask nothing")
    about = "set an answer; repeatable"
    parser.add_argument(
        "-d", "--data", action="append", default=[], metavar="NAME=VALUE", help=about
    )


def given_answers(args: Namespace) -> Answers:
    questions = yaml.safe_load((SOURCE / "copier.yml").read_bytes())
    known = [key for key, value in questions.items() if key[0] != "_" and "help" in value]
    answers = {}
    for key, equals, value in (pair.partition("=") for pair in args.data):
        if not equals or key not in known:
            raise UsageError(f"--data takes NAME=VALUE, where NAME is one of: {', '.join(known)}.")
        answers[key] = _parse_list(key, value) if key in LIST_ANSWERS else value
    return answers


def run(root: Path, data: Answers, repos: list[str], copier: Callable[[Answers], object]) -> int:
    """Clone `repos`, then call `copier` with the data. The task prints what it did.

    The clones are made here, so that a password in a URL never enters the task's command line.
    """
    repos = [repo.strip() for repo in [*repos, data.get("roo_skills_repo", "")] if repo.strip()]
    notes = [clone_library(repo) for repo in dict.fromkeys(repos)]
    no_offer = {"roo_skills_repo": ""} if repos else {}
    try:
        with redirect_stderr(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            copier({**data, **no_offer, "_from_package": True})
    except TaskError as error:
        if error.returncode != 1:  # Otherwise the task has said why.
            err("The install task was stopped. Run the same command again.")
        return 1
    except (CopierError, ValueError, OSError, yaml.YAMLError) as error:
        raise Failure(_explain(error)) from None
    finally:
        unfinished.finish_if_nothing_changed(root)

    failed = [note for note in notes if note.event is Event.CLONE_FAILED]
    cloned = [note for note in notes if note not in failed]
    if cloned and not State(root).find_answers()[1]["roo_personal_skills"]:
        cloned.append(Note(Event.CLONE_NOT_INDEXED))
    report.show(report.describe(cloned))
    for note in failed:
        err(note.detail)
    return 1 if failed else 0


def _parse_list(key: str, value: str) -> object:
    """`[a, b]` as in YAML, or just `a,b`."""
    if not value.lstrip().startswith("["):
        return [item.strip() for item in value.split(",") if item.strip()]
    try:
        return yaml.load(value, yaml.BaseLoader)
    except yaml.YAMLError:
        raise UsageError(f"{key} takes a list, such as [a, b].") from None


def _explain(error: Exception) -> str:
    """Copier's or git's reason in a line, without any password."""
    lines = str(getattr(error, "stderr", "") or error).strip().splitlines()
    cause = next((line for line in lines if line.startswith("fatal")), " ".join(lines))
    cause = without_secrets(cause)
    if cause.startswith("Validation error"):
        return cause.partition(": ")[2]
    if hasattr(error, "stderr"):
        return f"git stopped: {cause}\nThe template is fetched from _src_path in the answers file."
    return f"Copier stopped: {cause}\nPut that right, then run the same command again."
