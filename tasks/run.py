"""The tasks in copier.yml. They run in the project's folder, with only Copier's own packages."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reader"))

from roo_commander.output import err
from roo_commander.support.errors import Failure
from roo_commander.support.shell import quote
from roo_commander_tasks import cli
from roo_commander_tasks.install import copier_update, installer, report, template
from roo_commander_tasks.install.state import USUAL_ANSWERS, State, read_answers


def main() -> int:
    if sys.argv[1:2] == ["command"]:  # Another version's `update` hands over to this one.
        return cli.run(sys.argv[2:])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operation", choices=["copy", "update", "before-update"])
    parser.add_argument("--answers", default=USUAL_ANSWERS)
    parser.add_argument("--repo", default="")
    for flag in ("--first-install", "--force"):
        parser.add_argument(flag, type=lambda text: text == "True", default=False)
    args = parser.parse_args()
    try:
        state = State(Path.cwd())
        if args.operation != "before-update":
            return _install(args, state)
        copier_update.refuse_if_unsafe(state.root)
        copier_update.write_journal(state)
    except installer.FilesInTheWay as refusal:
        err(f"{refusal}\nTo back those files up and install, add: -d _force=true")
        return 1
    except (Failure, OSError) as error:
        err(str(error))
        return 1
    return 0


def _install(args: argparse.Namespace, state: State) -> int:
    name = Path(args.answers).as_posix()
    answers = read_answers(state.root / name)
    answers["_src_path"] = template.as_source(answers["_src_path"])
    deleted = copier_update.put_back(state)
    old = {} if args.first_install else read_answers(state.root / name)
    job = installer.Job(state, name, old, answers, is_update=deleted is not None, force=args.force)
    job.deleted = deleted or ()
    if repo := args.repo.strip():
        job.skills_commands = [["add", "-g", "--all", "--", repo]]
    done = installer.install(job)
    update = "copier update --trust"
    if name != USUAL_ANSWERS:
        update += f" -a {quote(name)}"
    report.show(report.installed(done, update))
    # If a task fails, Copier deletes a project folder that it has just made, with the install.
    failures = {note.event for note in done.notes if note.event in report.FAILURES}
    if args.first_install and failures == {report.Event.SKILLS_FAILED}:
        return 0
    return done.status


sys.exit(main())
