"""`skills check`: one offline command for CI, which judges only what a clone would have."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from roo_commander.checks import authoring
from roo_commander.commands.doctor import report, worst_first
from roo_commander.discovery import Catalogue, discover, discover_for_team
from roo_commander.discovery.lookup import matches
from roo_commander.output import out_json
from roo_commander.project import Project, is_home, open_project, shared_root
from roo_commander.search import search
from roo_commander.skill import Skill
from roo_commander.support import yamltree
from roo_commander.support.errors import BadFile, Failure, Finding, UsageError
from roo_commander.support.files import is_inside, read_text
from roo_commander.support.text import clip, count, one_line
from roo_commander.sync.plan import out_of_date, stale_shared_files

from ...git import WorkTree, try_git
from ..contents import OverLimit, required_skills
from ..lock import Store, is_version
from ..terminal import counting, say, shown, skills_command
from . import audit, workspace

EXAMPLE = "roo-commander skills check"
TESTS_FILE = "skill-tests.yml"  # beside the lock: for each skill, requests that must find it
FIRST_HITS = 3
_TESTS_FORM = "Write `NAME:` on a line, and under it a line `  - REQUEST` for each request."


def add_arguments(parser: ArgumentParser) -> None:
    about = "check the skills in this folder instead of the project's; repeatable"
    parser.add_argument("--source", action="append", default=[], metavar="DIR", help=about)
    parser.add_argument("--json", action="store_true", help="a JSON array of findings")
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    store = workspace.open_store(args)
    project = _project(store, args.source)
    catalogue = _catalogue(project)
    findings = list(_check_skills(args, project, catalogue, store))
    requests = []
    if not args.source:
        findings += _check_lock(args, store)
        if project.installed:
            for path in stale_shared_files(project):
                findings.append(out_of_date(path)._replace(level="error"))
        tests = str(store.our_folder / TESTS_FILE)
        try:
            requests = _read_requests(tests)
        except BadFile as error:
            findings.append(error.finding("test", tests))
        for name, text, line in counting(requests, "Trying requests"):
            if problem := _try_request(catalogue, name, text):
                findings.append(Finding("error", "test", tests, *problem, line))

    findings = worst_first([f._replace(path=shown(Path(f.path))) for f in findings])
    if args.json:
        out_json([finding._asdict() for finding in findings])
    else:
        skills = count(len(_judged(catalogue.skills)), "skill")
        checked = f"Checked {skills} and {count(len(requests), 'request')}."
        say(*report(findings, checked).splitlines())
    return int(any(finding.level == "error" for finding in findings))


def _project(store: Store, sources: list[str]) -> Project:
    """Never with the settings of the global install, which CI does not have."""
    root = str(store.root)
    if not sources and is_home(root):
        if not store.skills.is_dir():
            raise Failure(f"There is no {store.skills} to check.")
        sources = [str(store.skills)]
    if sources:
        return Project(root, tuple(os.path.abspath(os.path.expanduser(name)) for name in sources))
    if (store.our_folder / "settings.json").is_file():
        return open_project(root)
    return Project(root)


def _catalogue(project: Project) -> Catalogue:
    """The project's skills, and those that it publishes if it is a library."""
    if project.sources:
        return discover(project, cached=False)
    root = Path(project.root)
    catalogue = discover_for_team(project)
    published = [name for name in ("skills", "plugins") if (root / name).is_dir()]
    is_library = any(any(root.glob(sign)) for sign in ("SKILL.md", "*/SKILL.md", ".claude-plugin"))
    if is_library or not _judged(catalogue.skills):
        published.append(".")
    if not published:
        return catalogue
    settings = project.settings._replace(skill_dirs=[*project.settings.skill_dirs, *published])
    return discover_for_team(project._replace(settings=settings))


def _judged(skills: tuple[Skill, ...]) -> list[Skill]:
    """Without our starter skills."""
    return [skill for skill in skills if skill.place.kind != "starter"]


def _check_skills(
    args: Namespace, project: Project, catalogue: Catalogue, store: Store
) -> Iterator[Finding]:
    top = shared_root(project)
    for finding in catalogue.findings:
        if finding.kind == "skipped" and (project.sources or is_inside(finding.path, top)):
            yield finding
    skills = _judged(catalogue.skills)
    if not skills:
        fix = "Run this where the skills are, or name their folder with --source."
        yield Finding("error", "skills", project.root, "there is no skill to check", fix)

    for skill in counting(skills, "Checking"):
        if Path(skill.folder) == Path(project.root):  # A clone's folder may have any name.
            skill = skill._replace(folder_name=skill.title)
        for fault in _faults(skill, catalogue):
            # An added skill's faults are for its author to mend.
            yield fault._replace(level="warning") if skill.locked else fault

    folders = {Path(skill.folder) for skill in (*skills, *_judged(catalogue.copies))}
    for place in catalogue.places:
        if place.kind == "project" or Path(place.folder) == store.skills:
            folders.update(_loaded_by_some_host(Path(place.folder)))
    if not project.sources:  # Claude Code also loads those of a subfolder that it works in.
        nested = try_git(project.root, "ls-files", "-z", "*/.*/skills/*/SKILL.md").split("\0")[:-1]
        folders.update(Path(project.root, file).parent for file in nested)
    as_locked = cache(_as_locked)
    for folder in counting(sorted(folders), "Auditing"):
        owner = audit.store_of(folder, store)
        if as_locked(owner).isdisjoint([folder, *folder.parents]):
            yield from _not_agreed(args, folder, owner)


def _faults(skill: Skill, catalogue: Catalogue) -> Iterator[Finding]:
    for fault in (*authoring.header_faults(skill), *authoring.text_faults(skill)):
        if fault.level != "note":
            yield fault
    for fault in authoring.broken_references(skill):
        yield fault._replace(level="error")
    for name in required_skills(read_text(skill.path)):
        if not matches(catalogue, name.rpartition(":")[2]):
            cause = f"it requires {name}, which the project lacks"
            fix = "Add that skill with `roo-commander skills add`, or correct metadata.requires."
            yield Finding("error", "requires", skill.path, cause, fix)


def _loaded_by_some_host(top: Path) -> Iterator[Path]:
    """A host may load what discovery passes over: a hidden folder, or a plugin without skills."""
    work_tree = WorkTree(top)
    for name in ("SKILL.md", ".claude-plugin/plugin.json"):
        for file in top.glob(f"*/**/{name}"):
            if work_tree.shares(file.relative_to(top).as_posix()):
                yield file.parents[name.count("/")]


def _as_locked(store: Store) -> set[Path]:
    """The folders that match the lock. Their findings were agreed to when they were locked."""
    folders = set()
    with suppress(Failure):  # The check of the lock reports it.
        for name, entry in store.lock.skills.items():
            if is_version(store.read(name, entry).files, entry):
                folders.add(store.skills / name)
    return folders


def _not_agreed(args: Namespace, folder: Path, store: Store) -> Iterator[Finding]:
    try:
        findings = audit.not_agreed(folder, store)
    except OverLimit as error:
        yield Finding("error", "audit", str(folder), "it is too large to audit", str(error))
        return
    path = Path(shown(folder)).as_posix()
    agree = skills_command(args, "audit", path if "/" in path else f"./{path}", "--agree")
    fix = f"Remove it. Or read it, and if it is meant, run `{agree}` and commit the result."
    for finding in findings:
        cause = f"{finding.message}; nobody has agreed to that"
        yield Finding("error", "audit", str(folder / finding.path), cause, fix, finding.line)


def _check_lock(args: Namespace, store: Store) -> Iterator[Finding]:
    try:
        problems = store.problems()
    except Failure as failure:
        yield Finding("error", "lock", str(store.lock_file), "it cannot be checked", str(failure))
        return
    fix = (
        f"`{skills_command(args, 'restore')}` installs what is locked."
        f" `{skills_command(args, 'accept', 'NAME')}` records an edit as meant."
    )
    for problem in problems:
        yield Finding("error", "lock", str(store.lock_file), problem, fix)
    for path in store.left_out_of_git(store.lock.skills):
        cause = "git ignores it, so a clone would lack it"
        yield Finding("warning", "ignored", str(path), cause, "Commit it with `git add --force`.")


def _read_requests(path: str) -> list[tuple[str, str, int]]:
    """For each request: the skill's name, the text and the line."""
    text = read_text(path)
    try:
        root = yamltree.compose(text)
    except yamltree.SYNTAX_ERRORS as error:
        line, cause = yamltree.explain(error, text)
        raise BadFile(f"not valid YAML ({cause})", _TESTS_FORM, line) from None
    if not yamltree.plain(root):
        return []
    if root.id != "mapping":
        raise BadFile("it does not start with a skill's name", _TESTS_FORM, yamltree.line_of(root))
    requests = []
    # Not through a dictionary, which would drop the first list of a name that is given twice.
    for name, value in root.value:
        for node in value.value if value.id == "sequence" else [value]:
            line = yamltree.line_of(node)
            if node.id != "scalar" or not node.value.strip():
                raise BadFile("a request is missing, or needs quotes", _TESTS_FORM, line)
            requests.append((str(name.value), node.value, line))
    return requests


def _try_request(catalogue: Catalogue, name: str, text: str) -> tuple[str, str] | None:
    """Why the request does not find the skill, and the fix."""
    found = matches(catalogue, name)
    if len(found) != 1:
        cause = f"the project has {'several skills' if found else 'no skill'} called {name}"
        return cause, "Use a name from `roo-commander skills list`."
    if not found[0].offered:
        fix = f"`roo-commander doctor {name}` says why. Mend that, or remove its requests."
        return f"{name} is left out of every search", fix
    try:
        hits = search(catalogue.offered, text, limit=FIRST_HITS).hits
    except UsageError as error:
        return "this request cannot be searched for", str(error)
    names = [hit.name for hit in hits]
    if found[0].name in names:
        return None
    cause = f'"{clip(one_line(text), 200)}" finds {", ".join(names) or "nothing"}, and not {name}'
    return cause, "Put the words of that request into the skill's description."
