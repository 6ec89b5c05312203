"""What `init` and `update` do."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import copier
import yaml
from copier.errors import CopierError, TaskError

from roo_commander.output.console import out
from roo_commander.project import ZIPAPP
from roo_commander.support.errors import Failure, UsageError

from .. import SOURCE, v9
from ..git import ask
from ..origin import origin
from ..state import State

LISTS = ("roo_skill_dirs", "roo_own_commands", "roo_other_agents")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR")
    parser.add_argument("--defaults", action="store_true", help="ask nothing")
    about = "set an answer; repeatable"
    parser.add_argument(
        "-d", "--data", action="append", default=[], metavar="NAME=VALUE", help=about
    )


def init(args: Namespace) -> None:
    root = _project(args)
    data = _data(args)
    name, before = _answers(root)
    if folders := [_portable(Path(source), root) for source in args.source]:
        known = data.get("roo_skill_dirs", before.get("roo_skill_dirs")) or []
        known = [known] if isinstance(known, str) else known
        data["roo_skill_dirs"] = list(dict.fromkeys(known + folders))
    if repo := args.repo:
        data["roo_skills_repo"] = str(Path(repo).resolve()) if Path(repo).is_dir() else repo
    data["_origin"] = origin(args.template or before.get("_src_path", ""))
    there, here = str(before.get("_commit", "")), data["_origin"].get("_commit", "")
    if not (there.startswith(here) or here.startswith(there) or args.force):
        # Which is the newer cannot be told here, and only an update merges edits.
        message = (
            f"Nothing was changed: the project has template version {there}, this package {here}.\n"
            "Use `roo-commander update` to upgrade, repair or set answers, or `init --force` to"
            " install this package's version afresh."
        )
        if len(data) > 1 or args.template or not (root / ZIPAPP).exists():
            raise Failure(message)
        out(message + "\n")
        return
    if args.force:
        for line in v9.clear_the_way(State(root)):
            out(line + "\n")
    with _plain_words():
        defaults = bool(args.defaults) or not sys.stdin.isatty()
        copier.run_copy(str(SOURCE), root, data, answers_file=name, defaults=defaults, unsafe=True)


def update(args: Namespace) -> None:
    root = _project(args)
    name, answers = _answers(root)
    if not name:
        raise Failure(f"Roo Commander is not installed in {root}. Run `roo-commander init`.")
    if not ask(root, "rev-parse", "--show-toplevel"):
        raise Failure(
            "This project is not a git repository, and an update needs git to keep your edits.\n"
            "Run `git init` and commit, or `roo-commander init --force`, which backs edits up."
        )
    if changes := ask(root, "status", "--porcelain", "--", ".").splitlines():
        raise Failure(
            f"This project has uncommitted changes, such as {changes[0][3:]}.\n"
            "Commit or stash them first, so that the update can be reviewed and undone."
        )
    with _plain_words(f" (the template is {answers.get('_src_path')}, as {name} says)"):
        copier.run_update(
            root, _data(args), answers_file=name, defaults=True, overwrite=True, unsafe=True
        )


def _project(args: Namespace) -> Path:
    return Path(args.folder).expanduser().resolve()


def _data(args: Namespace) -> dict[str, Any]:
    pairs = [pair.partition("=") for pair in args.data]
    questions = yaml.safe_load((SOURCE / "copier.yml").read_bytes())
    known = [key for key, value in questions.items() if key[0] != "_" and "help" in value]
    for key, equals, _ in pairs:
        if not equals or key not in known:
            raise UsageError(f"--data takes NAME=VALUE, where NAME is one of: {', '.join(known)}.")
    return {key: _list(key, value) if key in LISTS else value for key, _, value in pairs}


def _list(key: str, value: str) -> Any:
    """`[a, b]` as in YAML, or just `a,b`."""
    try:
        if value.lstrip().startswith("["):
            return yaml.load(value, yaml.BaseLoader)
    except yaml.YAMLError:
        raise UsageError(f"{key} takes a list, such as [a, b].") from None
    return [item.strip() for item in value.split(",") if item.strip()]


def _answers(root: Path) -> tuple[str | None, dict[str, Any]]:
    """Our answers file, among any of other templates, and what it holds."""
    for path in [root / State(root).answers_file, *sorted(root.glob(".copier-answers*.y*ml"))]:
        try:
            answers = yaml.safe_load(path.read_bytes()) if path.is_file() else None
        except yaml.YAMLError:
            raise Failure(f"{path} is not valid YAML. Correct it, then run this again.") from None
        if isinstance(answers, dict) and "roo_python" in answers:
            return path.relative_to(root).as_posix(), answers
    return None, {}


def _portable(folder: Path, root: Path) -> str:
    """A skills folder as an answer, without a home path where it can do without."""
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise UsageError(f"--source {folder} is not a folder. Name a folder of skills.")
    for base, prefix in ((root, ""), (Path.home().resolve(), "~/")):
        if folder.is_relative_to(base):
            return prefix + folder.relative_to(base).as_posix()
    return str(folder)


@contextmanager
def _plain_words(context: str = "") -> Iterator[None]:
    try:
        yield
    except TaskError:
        raise Failure("") from None  # The task has said why.
    except (CopierError, ValueError, OSError, yaml.YAMLError) as error:
        lines = str(getattr(error, "stderr", "") or error).strip().splitlines()
        cause = next((line for line in lines if line.startswith("fatal")), " ".join(lines))
        if cause.startswith("Validation error"):
            raise Failure(cause.partition(": ")[2]) from None
        raise Failure(f"Copier stopped: {cause}{context}") from None
