"""The entry point of the tasks in copier.yml. They run in the project's folder."""

import argparse
from pathlib import Path

from roo_commander.output.console import err
from roo_commander.support.errors import Failure

from .install import before_update, report, unfinished
from .install.state import USUAL_ANSWERS, State


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operation", choices=["copy", "update", "before-update", "hold"])
    parser.add_argument("--answers", default=USUAL_ANSWERS)
    parser.add_argument("--repo", default="")
    for flag in ("--first-install", "--force", "--from-package"):
        parser.add_argument(flag, type=lambda text: text == "True", default=False)
    args = parser.parse_args()
    if args.operation in ("before-update", "hold"):  # The second is the first release's name.
        return _before_update(Path.cwd())
    return _install(args)


def _install(args: argparse.Namespace) -> int:
    from .install.in_project import (  # It is slow to import Copier.
        FilesInTheWay,
        TaskOptions,
        install,
    )

    options = TaskOptions(
        root=Path.cwd(),
        answers_file=Path(args.answers).as_posix(),
        after_update=args.operation == "update",
        first_install=args.first_install,
        force=args.force,
        repo=args.repo.strip(),
    )
    advice = report.advice_for(args.from_package, options.answers_file)
    try:
        done = install(options)
    except FilesInTheWay as refusal:
        err(report.in_the_way(refusal.names, refusal.is_v9, advice))
        return 1
    except (Failure, OSError) as error:
        err(f"{error}\nTo try again, {advice.retry}")
        return 1
    report.show(report.installed_in_project(done, advice))
    return 0


def _before_update(root: Path) -> int:
    try:
        before_update.prepare(root)
        notes = unfinished.begin(State(root), is_update=True)
    except (Failure, OSError) as error:
        err(str(error))
        return 1
    report.show(report.describe(notes))
    return 0
