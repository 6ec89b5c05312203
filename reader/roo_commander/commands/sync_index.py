"""`sync-index`: rewrite the generated files, or write one whole index to a file."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..discovery import discover, discover_for_team
from ..output import command, err, out, warning
from ..project import Project, installs_of
from ..support.errors import Failure, UsageError
from ..support.files import is_inside, read_text, repository_of, write_atomic
from ..support.text import count, encode
from ..sync import index, places, plan, privacy
from . import add_source, non_empty, project_of

EXAMPLE = "%(prog)s --check"


def add_arguments(parser: ArgumentParser) -> None:
    about = "write only the index, to this file"
    parser.add_argument("-o", "--output", type=non_empty, metavar="FILE", help=about)
    about = "write nothing; exit 1 if the committed index, or FILE, is out of date"
    parser.add_argument("--check", action="store_true", help=about)
    add_source(parser)


def run(args: Namespace) -> int:
    project = project_of(args)
    if args.output:
        return _to_file(project, Path(args.output).absolute(), args.check)
    if project.sources:
        raise UsageError(
            "--source needs -o FILE here.\n"
            f"To add a folder to the index, run: {project.init_command} --source DIR"
        )
    installs = installs_of(project)
    if not installs:
        raise Failure(
            "Roo Commander is not installed here, so there is no index to write.\n"
            "Run `roo-commander init`, or name a file with -o."
        )
    if not project.is_global and plan.awaits_restore(project):
        err("The committed index is left as it is, until `roo-commander skills restore` has run.")
    if args.check:
        _refuse_if_stale(project, plan.stale_shared_files(project))
        return 0
    findings = discover(project).problems
    changed: list[Path] = []
    for install in installs:
        if install is not installs[0] and not install.settings.hosts:
            continue  # The global install is an older release's, and refreshes itself.
        synced = plan.sync(install)
        changed += synced.changed
        findings = synced.findings + findings
    err(warning(project, findings))
    out(f"Updated {_names(project, changed)}.\n" if changed else "Up to date.\n")
    return int(any(finding.kind in ("index", "tracked") for finding in findings))


def _to_file(project: Project, path: Path, only_check: bool) -> int:
    """A file that git would commit gets no personal skill."""
    catalogue = discover(project)
    skills = catalogue.offered
    if not privacy.would_be_committed(str(path)):
        text = index.render_personal(project, skills).text
    else:
        if project.sources:
            top = repository_of(os.path.realpath(path.parent))
            skills = [s for s in skills if is_inside(os.path.realpath(s.path), top)]
            skills = [s for s in skills if privacy.would_be_committed(s.path)]
        else:
            skills = discover_for_team(project).offered
        text = index.render_shared(project._replace(is_global=False), skills).text
        if personal := len(catalogue.offered) - len(skills):
            err(
                f"Git would commit that file, so it leaves out {count(personal, 'personal skill')}."
            )
    old = read_text(str(path))
    if only_check:
        _refuse_if_stale(project, [] if index.says_the_same(old, text) else [path])
        return 0
    if places.is_users(path):
        raise Failure(f"{path} is not an index, so it stays. Name another file, or move it away.")
    write_atomic(path, encode(text))
    out(f"Wrote the index of {count(len(skills), 'skill')} to {path}.\n")
    return 0


def _refuse_if_stale(project: Project, stale: list[Path]) -> None:
    if stale:
        fix = command(project, "sync-index")
        raise Failure(f"Out of date: {_names(project, stale)}. Run: {fix}")
    out("Up to date.\n")


def _names(project: Project, paths: list[Path]) -> str:
    return ", ".join(index.shown_path(project, str(path)) for path in paths)
