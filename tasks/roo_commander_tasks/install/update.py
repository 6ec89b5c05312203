"""`update`: upgrade, or change settings, keeping the user's edits.

The global install takes this package's version. A project takes the newest that its `_src_path`
has, and if that is not this package's, hands over to that version's own `update`.
"""

import subprocess
import sys
import tempfile
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from packaging.version import Version

from roo_commander import __version__
from roo_commander.project import open_global_install
from roo_commander.support.errors import Failure

from . import options, report, template, zipapp
from .installer import Job

EXAMPLE = """\
roo-commander update
roo-commander update --keep-version --agent roo --agent kilo
roo-commander update --global"""
FIRST_TO_TAKE_OVER = Version("11")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scope(parser)
    options.add_settings(parser, "an agent to have from now on; repeatable; others are dropped")
    about = "stay at the installed version, to change a setting or to repair"
    parser.add_argument("--keep-version", action="store_true", help=about)
    parser.add_argument("--handed-over", action="store_true", help=SUPPRESS)


def run(args: Namespace) -> int:
    job = options.new_job(args, is_update=True)
    state = job.state
    if not job.old_answers:
        where = "for all projects" if state.is_global else f"in {state.root}"
        advice = f"Run `{state.install.init_command}`."
        if open_global_install() and not state.is_global:
            advice = "To update your global install, run `roo-commander update --global`."
        raise Failure(f"Roo Commander is not installed {where}. {advice}")
    if args.agent:
        job.answers["roo_agents"] = list(dict.fromkeys(args.agent))
    if state.is_global:
        version = zipapp.version_of(state.root / state.zipapp)
        if args.keep_version and version and version != Version(__version__):
            raise _cannot_keep(str(version))
        return options.run(job, [], args.yes)
    if not args.handed_over:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            if _check_out_other_version(job, Path(scratch), args.keep_version):
                return _hand_over(args, job, Path(scratch))
    template.set_origin(job.answers)
    return options.run(job, [], args.yes)


def _check_out_other_version(job: Job, folder: Path, keep_version: bool) -> bool:
    """Put the version to install into `folder`, unless that is this package's own."""
    source, installed = (str(job.old_answers.get(key, "")) for key in ("_src_path", "_commit"))
    package = template.origin()
    ours = package.get("_commit", "")
    if keep_version and template.is_same_commit(installed, ours):
        return False
    if not template.clone(source, folder):
        # After an install from a clone, the answers name a folder on the first person's machine.
        report.show([f"{source} cannot be read here, so this package serves as the template."])
        if not template.clone(package["_src_path"], folder):
            if keep_version:
                raise _cannot_keep(installed)
            return False
        if installed and ours and not template.includes(folder, ours, installed):
            raise Failure(
                f"Nothing was changed: the project has version {installed}, which this package"
                f" ({ours}) does not include.\nUpgrade the package, then run this again."
            )
        wanted = installed if keep_version else ours
    else:
        wanted = installed if keep_version else template.newest_commit(folder, installed)
    if not keep_version and template.includes(folder, installed, wanted):
        report.show([f"{source} has nothing newer than {installed}."])
    if template.includes(folder, wanted, ours) and template.includes(folder, ours, wanted):
        return False
    if template.check_out(folder, wanted):
        init_py = (folder / "reader/roo_commander/__init__.py").read_text(encoding="utf-8")
        if zipapp.version_in(init_py) >= FIRST_TO_TAKE_OVER:
            return True
    if keep_version:
        raise _cannot_keep(installed)
    return False


def _hand_over(args: Namespace, job: Job, checkout: Path) -> int:
    words = [f"--agent={name}" for name in args.agent] + [f"--data={pair}" for pair in args.data]
    words += ["--yes"] if args.yes else []
    command = [sys.executable, "-B", str(checkout / "tasks/run.py"), "command", "update"]
    return subprocess.run([*command, "--handed-over", *words, str(job.state.root)]).returncode


def _cannot_keep(installed: str) -> Failure:
    return Failure(
        f"Nothing was changed: version {installed} is installed, and this package cannot install"
        " that one.\nLeave out --keep-version to upgrade."
    )
