"""`skills check`: one offline command for CI, which judges only what the project itself holds."""

import os
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roo_commander.checks import authoring
from roo_commander.commands.doctor import report, worst_first
from roo_commander.discovery.catalogue import Catalogue, discover, for_team
from roo_commander.output.console import out_json
from roo_commander.project import INDEX, Project, is_home, open_project, shared_root
from roo_commander.skill.model import Skill, loose
from roo_commander.support.errors import BadFile, Failure, Finding
from roo_commander.support.files import is_inside, read_text
from roo_commander.support.text import count
from roo_commander.sync.plan import plan

from .. import overlap, skill_tests
from ..lock import lockfile
from ..lock.store import Store
from ..progress import counting
from ..sources import requirements
from . import workspace
from .terminal import say, shown

EXAMPLE = "roo-commander skills check"
_HOME_VARIABLES = (
    *("HOME", "USERPROFILE", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR"),
    *("XDG_CACHE_HOME", "XDG_STATE_HOME"),
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="a JSON array of findings")
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    store = workspace.open_store(args)
    # With the real home folder, whose git settings also say which files are ignored.
    lock_findings, added = _check_lock(store)
    if is_home(str(store.root)):
        if not store.skills.is_dir():
            raise Failure(
                f"There is no {store.skills} to check. Run this in a project, without -g."
            )
        findings, checked = _check(Project(str(store.root), (str(store.skills),)), store, added)
    else:
        with _empty_home():
            findings, checked = _check(open_project(str(store.root)), store, added)
    findings = [f._replace(path=shown(Path(f.path))) for f in (*lock_findings, *findings)]
    findings = worst_first(findings)
    if args.json:
        out_json([finding._asdict() for finding in findings])
    else:
        say(*report(findings, f"Checked {checked}.", everything=True).splitlines())
    return int(any(finding.level == "error" for finding in findings))


@contextmanager
def _empty_home() -> Iterator[None]:
    """So that no personal skill, list, setting or cache can change the result."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="roo-commander-") as home:
        # Git still needs its settings, for the safe.directory that a CI container sets there.
        os.environ.setdefault("GIT_CONFIG_GLOBAL", os.path.expanduser("~/.gitconfig"))
        os.environ.update(dict.fromkeys(_HOME_VARIABLES, home))
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def _check_lock(store: Store) -> tuple[list[Finding], set[Path]]:
    """The findings, and the folders of the locked skills."""
    added: set[Path] = set()
    try:
        lock = lockfile.load(store.lock_file)
        added = {(store.skills / name).resolve() for name in lock.skills}
        return list(_lock(store, lock)), added
    except Failure as failure:
        cause, _, fix = str(failure).removeprefix(f"{store.lock_file}: ").partition("\n")
        return [Finding("error", "lock", str(store.lock_file), cause, fix or "Correct it.")], added


def _check(project: Project, store: Store, added: set[Path]) -> tuple[list[Finding], str]:
    """The findings about the skills themselves, and words for how much was checked."""
    whole = discover(project)
    catalogue = whole if project.sources else for_team(whole)
    top = str(store.skills) if project.sources else shared_root(project)
    findings = [f for f in whole.findings if f.kind == "skipped" and is_inside(f.path, top)]
    skills = [s for s in catalogue.skills if project.sources or s.place.in_project]
    names = {loose(n) for s in catalogue.skills for n in (s.name, s.folder_name, s.title)}
    for skill in counting(skills, "Checking"):
        findings += _faults(skill, is_added=Path(skill.real_folder) in added)
        findings += _unmet_requirements(skill, names)
    findings += _overlaps([skill for skill in skills if skill.offered])
    findings += _stale_index(project, whole)

    tests, requests = str(store.our_folder / skill_tests.FILE_NAME), []
    try:
        requests = skill_tests.read_requests(tests)
    except BadFile as error:
        findings.append(error.finding("test", tests))
    findings += [
        e.finding("test", tests) for e in skill_tests.failures(project, catalogue, requests)
    ]
    return findings, f"{count(len(skills), 'skill')} and {count(len(requests), 'request')}"


def _lock(store: Store, lock: lockfile.Lock) -> Iterator[Finding]:
    scope = " -g" if is_home(str(store.root)) else ""
    fix = (
        f"`roo-commander skills restore{scope}` installs what is locked."
        f" `roo-commander skills accept{scope} NAME` records an edit as meant."
    )
    for problem in store.problems(lock):
        yield Finding("error", "lock", str(store.lock_file), problem, fix)
    for path in store.left_out_of_git(list(lock.skills)):
        cause, fix = "git ignores it, so a clone would lack it", "Commit it with `git add --force`."
        yield Finding("warning", "ignored", str(path), cause, fix)


def _faults(skill: Skill, is_added: bool) -> Iterator[Finding]:
    """An added skill's faults are for its author to mend, so they are only warnings."""
    references = (f._replace(level="error") for f in authoring.broken_references(skill))
    for finding in (*authoring.header_faults(skill), *authoring.text_faults(skill), *references):
        if finding.level != "note":
            yield finding._replace(level="warning") if is_added else finding


def _unmet_requirements(skill: Skill, names: set[str]) -> Iterator[Finding]:
    for name in requirements.declared(read_text(skill.path)):
        if loose(name.rpartition(":")[2]) not in names:
            cause = f"it requires {name}, which the project lacks"
            fix = "Add that skill with `roo-commander skills add`, or correct metadata.requires."
            yield Finding("error", "requires", skill.path, cause, fix)


def _overlaps(skills: list[Skill]) -> Iterator[Finding]:
    fix = "Say in each description what sets it apart, or hide or remove one of the two."
    for skill, other in overlap.same_job(skills):
        cause = f"{skill.name} and {other.name} seem to claim the same job"
        yield Finding("warning", "overlap", skill.path, cause, fix)


def _stale_index(project: Project, catalogue: Catalogue) -> Iterator[Finding]:
    """Only an index without personal skills is the same for everyone, and so committed."""
    if project.installed and not project.settings.personal_skills:
        index = project.path(INDEX)
        if any(change.path == index for change in plan(project, catalogue).changes):
            fix = "Run `roo-commander sync-index`, and commit the result."
            yield Finding("error", "index", index, "the index is stale", fix)
