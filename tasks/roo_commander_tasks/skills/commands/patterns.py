"""`skills star`, `unstar`, `hide` and `unhide`: put patterns on the lists, and take them off.

Each list is a text file that people edit too, so its other lines, line ends and encoding are kept.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.discovery import Catalogue, discover, discover_for_team
from roo_commander.discovery.lookup import matches
from roo_commander.discovery.marks import matcher
from roo_commander.project import (
    HIDDEN,
    OUR_FOLDER,
    STARRED,
    Lists,
    Project,
    find_root,
    is_home,
    open_project,
)
from roo_commander.skill import ListEntry, Skill
from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.files import (
    alone_with,
    encoding_of,
    read_bytes,
    repository_of,
    write_atomic,
)
from roo_commander.support.text import clip
from roo_commander.sync.privacy import require_private

from ..lock import check_inside
from ..terminal import say
from . import workspace

EXAMPLE = '%(prog)s commit-style "acme-*"'


def add_arguments(parser: ArgumentParser) -> None:
    about = "a skill's name, or a pattern with * in it"
    parser.add_argument("patterns", nargs="+", metavar="PATTERN", help=about)
    which = parser.add_mutually_exclusive_group()
    about = "use the committed list (the default for the project's skills)"
    which.add_argument("--team", action="store_true", help=about)
    about = "use your list for this project, which git ignores (the default for the others)"
    which.add_argument("--local", action="store_true", help=about)
    about = "use your list for all projects"
    which.add_argument("-g", "--global", dest="is_global", action="store_true", help=about)


def run(args: Namespace) -> int:
    project = open_project(find_root())
    lists = STARRED if args.action.endswith("star") else HIDDEN
    # One lock for all the lists, held until the index is rewritten, so that the last index wins.
    with alone_with(project.path(HIDDEN.all_projects)):
        if args.action.startswith("un"):
            _take_off(args, project, lists)
        else:
            _put_on(args, project, lists)
    return 0


def _put_on(args: Namespace, project: Project, lists: Lists) -> None:
    catalogue = discover(project)
    planned = []
    for pattern in map(str.strip, args.patterns):
        if not pattern or pattern.startswith("#") or not pattern.isprintable():
            raise UsageError("A pattern is one line of text that does not start with #.")
        skills = _named_by(pattern, catalogue)
        lines = [pattern]
        # The lists know a skill by its folder, but a user may give its frontmatter name.
        if not skills and (skills := matches(catalogue, pattern)):
            lines = [skill.name for skill in skills]
        planned.append((_choose_list(args, project, lists, lines, skills), lines, skills))

    if any(file == lists.local for file, _, _ in planned):
        _keep_private(project, lists.local)
    whose = {
        lists.team: "That list is the team's, to be committed.",
        lists.local: "That list is yours, for this project, and git ignores it.",
        lists.all_projects: "That list is yours, for all projects.",
    }
    for file, lines, skills in planned:
        _append(_path(project, file), lines)
        listed = clip(", ".join(skill.name for skill in skills), 1000) or "nothing yet"
        say(f"Added to {file}, where it {args.action}s {listed}. {whose[file]}")
        for skill in skills:
            if lists is STARRED and skill.hidden_by:
                say(f"{skill.name} stays hidden by {skill.hidden_by}. Unhide that to use it.")
    workspace.refresh(args)


def _named_by(pattern: str, catalogue: Catalogue) -> list[Skill]:
    return list(filter(matcher([ListEntry(pattern, "")]), catalogue.skills))


def _choose_list(
    args: Namespace, project: Project, lists: Lists, lines: list[str], skills: list[Skill]
) -> str:
    """Unasked, a pattern goes to the team only if it names skills, and a clone has them all."""
    if args.is_global or is_home(project.root):
        return lists.all_projects
    # The global index is the same in every project, so no project's list can change it.
    in_global_index = [s for s in skills if project.is_global and not s.place.in_project]
    if in_global_index and (args.team or args.local):
        raise Failure(
            f"Nothing was written. {in_global_index[0].name} is in the global install's index,"
            f" which no project's list changes.\nRepeat this with -g for all projects, or first"
            " give this project its own index with: roo-commander init"
        )
    if in_global_index:
        return lists.all_projects
    if args.team or args.local:
        return lists.team if args.team else lists.local
    team = discover_for_team(project)
    shared = {skill.folder_name for skill in team.skills}
    names_only_shared = all(skill.folder_name in shared for skill in skills)
    if names_only_shared and all(_named_by(line, team) for line in lines):
        return lists.team
    return lists.local


def _take_off(args: Namespace, project: Project, lists: Lists) -> None:
    files = [lists.team, lists.local]
    if args.is_global:
        files = [lists.all_projects]
    elif args.local:
        files = [lists.local]
    elif args.team:
        files = [lists.team]
    elif project.is_global or is_home(project.root):
        files.append(lists.all_projects)
    before = discover(project)
    problems = {}
    for pattern in args.patterns:
        spellings = [pattern, *(skill.name for skill in matches(before, pattern))]
        changed = [file for file in files if _remove(_path(project, file), spellings)]
        say(*(f"Took {pattern} out of {file}." for file in changed))
        if not changed:
            where = " or ".join(files)
            problems[pattern] = f"{pattern} is not in {where}. Give it as it stands there."
    workspace.refresh(args)

    after = discover(project)
    for pattern in args.patterns:
        for skill in matches(after, pattern):
            if entry := skill.starred_by if lists is STARRED else skill.hidden_by:
                flag = ", with -g" if entry.file == lists.all_projects else ""
                still = f"{skill.name} is still covered by {entry}."
                problems[pattern] = f"{still} Take that off too{flag}."
    if problems:
        raise Failure("\n".join(problems.values()))


def _path(project: Project, file: str) -> Path:
    path = Path(project.path(file))
    if not file.startswith("~"):  # A link in a project may have come with a stranger's clone.
        check_inside(Path(project.root), path)
    return path


def _keep_private(project: Project, file: str) -> None:
    path = _path(project, file)
    require_private(str(path))
    if not repository_of(project.root):  # It may become one.
        _append(_path(project, f"{OUR_FOLDER}/.gitignore"), [f"/{path.name}"])


def _append(path: Path, patterns: list[str]) -> None:
    lines, encoding = _read(path)
    end = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    if lines and not lines[-1].endswith(("\n", "\r")):
        lines[-1] += end
    for pattern in patterns:
        if _key(pattern) not in map(_key, lines):
            lines.append(pattern + end)
    write_atomic(path, "".join(lines).encode(encoding, "surrogateescape"))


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
