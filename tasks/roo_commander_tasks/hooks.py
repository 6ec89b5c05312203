"""The entry point of the tasks in copier.yml. They run in the project's folder."""

import argparse
from pathlib import Path

from roo_commander.output.console import err
from roo_commander.support.errors import Failure

from .install import report, unfinished
from .install.state import USUAL_ANSWERS, State
from .install.update_risks import refuse_if_at_risk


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
    from .install.steps import FilesInTheWay, Request, install  # It imports Copier, which is slow.

    request = Request(
        root=Path.cwd(),
        answers_file=Path(args.answers).as_posix(),
        after_update=args.operation == "update",
        first_install=args.first_install,
        force=args.force,
        repo=args.repo.strip(),
    )
    commands = report.commands_for(args.from_package, request.answers_file)
    try:
        result = install(request)
    except FilesInTheWay as refusal:
        err(report.in_the_way(refusal.names, refusal.is_v9, commands))
        return 1
    except (Failure, OSError) as error:
        err(f"{error}\nTo try again, {commands.retry}")
        return 1
    report.show(report.installed(request, result, commands))
    return 0


def _before_update(root: Path) -> int:
    try:
        refuse_if_at_risk(root)
        notes = unfinished.begin(State(root), is_update=True)
    except (Failure, OSError) as error:
        err(str(error))
        return 1
    report.show(report.describe(notes))
    return 0
