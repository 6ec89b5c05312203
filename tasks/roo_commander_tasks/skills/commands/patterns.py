"""`skills star`, `unstar`, `hide` and `unhide`: put patterns on the lists, and take them off.

Each list is a text file that people edit too, so its other lines, line ends and encoding are kept.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from roo_commander import project as names
from roo_commander.discovery.catalogue import Catalogue, discover
from roo_commander.discovery.lists import Pattern, matcher
from roo_commander.discovery.lookup import matches
from roo_commander.project import Project, find_root, is_home, open_project
from roo_commander.skill.model import ListEntry, Skill
from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.files import encoding_of, read_bytes, write_atomic
from roo_commander.support.mutex import alone_with
from roo_commander.support.text import clip
from roo_commander.sync import privacy

from ..lock.store import check_inside
from . import workspace
from .terminal import say

EXAMPLE = '%(prog)s commit-style "acme-*"'


@dataclass(frozen=True)
class Lists:
    """The three lists that star skills, or the three that hide them."""

    verb: str
    adjective: str
    team: str
    local: str
    all_projects: str
    reason: Callable[[Skill], ListEntry | None]  # the pattern and the list that name a skill, if any


LISTS = {
    "star": Lists(
        verb="stars",
        adjective="starred",
        team=names.STARRED,
        local=names.STARRED_LOCAL,
        all_projects=names.STARRED_GLOBAL,
        reason=lambda skill: skill.starred_by,
    ),
    "hide": Lists(
        verb="hides",
        adjective="hidden",
        team=names.HIDDEN,
        local=names.HIDDEN_LOCAL,
        all_projects=names.HIDDEN_GLOBAL,
        reason=lambda skill: skill.hidden_by,
    ),
}


def add_arguments(parser: ArgumentParser) -> None:
    about = "a skill's name, or a pattern with * in it"
    parser.add_argument("patterns", nargs="+", metavar="PATTERN", help=about)
    about = "use your list for this project, which git ignores, and not the team's"
    parser.add_argument("--local", action="store_true", help=about)
    about = "use your list for all projects"
    parser.add_argument("-g", "--global", dest="is_global", action="store_true", help=about)


def run(args: Namespace) -> int:
    if args.local and args.is_global:
        raise UsageError("Give --local for this project or -g for all projects, not both.")
    project = open_project(find_root())
    lists = LISTS[args.action.removeprefix("un")]
    change = _take_off if args.action.startswith("un") else _put_on
    # One lock for all the lists, held until the index is rewritten, so that the last index wins.
    with alone_with(project.path(names.HIDDEN_GLOBAL)):
        change(args, project, lists)
    return 0


def _put_on(args: Namespace, project: Project, lists: Lists) -> None:
    if any(not p.strip() or p.lstrip()[0] == "#" or not p.isprintable() for p in args.patterns):
        raise UsageError("A pattern is one line of text that does not start with #.")
    # The home folder is no project, so it has no team's list and no local one.
    args.is_global = args.is_global or is_home(project.root)
    file = lists.all_projects if args.is_global else lists.local if args.local else lists.team
    catalogue = discover(project)
    patterns, lines, named = [], [], []
    for pattern in map(str.strip, args.patterns):
        skills = list(filter(matcher([Pattern(file, pattern)]), catalogue.skills))
        # The lists know a skill by its folder, but a user may give its frontmatter name.
        by_title = [] if skills else matches(catalogue, pattern)
        patterns += [skill.name for skill in by_title] or [pattern]
        named += skills or by_title
        lines.append(f"{pattern} in {file} {lists.verb} {_listed(skills or by_title)}.")

    path = _path(project, file)
    if file == lists.local:
        _keep_private(project, file)
    _append(path, patterns)
    say(*lines)
    personal = [skill for skill in named if skill.place.personal and skill.name in patterns]
    if personal and file == lists.team:
        say(
            f"That list is committed, and only you have {_listed(personal)}. "
            f"To keep a name to yourself, un{args.action} it, and use --local or -g."
        )
    if args.action == "star" and (hidden := [skill for skill in named if skill.hidden_by]):
        say(f"{hidden[0].name} stays hidden by {hidden[0].hidden_by}. Unhide that to use it.")
    workspace.refresh(args)


def _take_off(args: Namespace, project: Project, lists: Lists) -> None:
    files = [lists.local] if args.local else [lists.team, lists.local]
    if args.is_global:
        files = [lists.all_projects]
    elif is_home(project.root):  # where an earlier release kept a team's list and a local one too
        args.is_global = True
        files.insert(0, lists.all_projects)
    before = discover(project)
    unlisted = []
    for pattern in args.patterns:
        spellings = [pattern, *(skill.name for skill in matches(before, pattern))]
        changed = [file for file in files if _remove(_path(project, file), spellings)]
        say(*(f"Took {pattern} out of {file}." for file in changed))
        if not changed:
            unlisted.append(pattern)
    workspace.refresh(args)

    after = discover(project)
    problems = []
    for pattern in args.patterns:
        if problem := _still_listed(after, pattern, lists):
            problems.append(problem)
        elif pattern in unlisted:
            problems.append(
                f"{pattern} is not in {' or '.join(files)}. Give it as it stands there."
            )
    if problems:
        raise Failure("\n".join(problems))


def _still_listed(catalogue: Catalogue, name: str, lists: Lists) -> str:
    for skill in matches(catalogue, name):
        if reason := lists.reason(skill):
            flag = ", with -g" if reason.file == lists.all_projects else ""
            return f"{skill.name} is still {lists.adjective} by {reason}. Take that off too{flag}."
    return ""


def _listed(skills: list[Skill]) -> str:
    return clip(", ".join(skill.name for skill in skills), 1000) or "no skill yet"


def _path(project: Project, file: str) -> Path:
    path = Path(project.path(file))
    if not file.startswith("~"):  # A link in a project may have come with a stranger's clone.
        check_inside(Path(project.root), path)
    return path


def _keep_private(project: Project, file: str) -> None:
    if not privacy.is_safe_from_git_init(project, Path(file).name):
        _append(_path(project, f"{names.OUR_FOLDER}/.gitignore"), [f"/{Path(file).name}"])
        return
    paths = [project.path(file)]
    privacy.exclude(paths)
    if privacy.not_ignored(paths):
        privacy.ignored(paths)  # If git itself fails, this raises its message.
        raise Failure(
            f"Nothing was written, since git does not ignore {file}.\n"
            f"If git tracks it, run: git rm --cached {file}"
        )


def _append(path: Path, patterns: list[str]) -> None:
    lines, encoding = _read(path)
    there = set(map(_key, lines))
    end = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    if new := {_key(text): text + end for text in patterns if _key(text) not in there}:
        if lines and not lines[-1].endswith(("\n", "\r")):
            lines[-1] += end
        write_atomic(path, "".join([*lines, *new.values()]).encode(encoding, "surrogateescape"))


def _remove(path: Path, patterns: list[str]) -> bool:
    """Says whether any of them was there."""
    lines, encoding = _read(path)
    kept = [line for line in lines if _key(line) not in map(_key, patterns)]
    if kept != lines:
        write_atomic(path, "".join(kept).encode(encoding, "surrogateescape"))
    return kept != lines


def _read(path: Path) -> tuple[list[str], str]:
    """The lines with their ends, and the encoding."""
    data = read_bytes(str(path)) if path.exists() else b""
    encoding = encoding_of(data)
    return data.decode(encoding, "surrogateescape").splitlines(keepends=True), encoding


def _key(line: str) -> str:
    return line.strip().casefold()
