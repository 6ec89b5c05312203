"""What the `skills` commands work on, and the one way in which they change it."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from roo_commander import migrations
from roo_commander.discovery import discover
from roo_commander.output import err, out
from roo_commander.project import find_root, installs_of, is_home, open_project
from roo_commander.skill import Skill
from roo_commander.support.errors import Failure
from roo_commander.support.files import alone_with
from roo_commander.support.shell import quote
from roo_commander.support.text import clip, count
from roo_commander.sync.plan import sync

from .. import terminal
from ..audit import AuditFinding
from ..lock import Store, global_store, project_store, transaction
from ..lock.lockfile import Follow
from ..lock.transaction import SkillChange
from ..terminal import first_lines, say, shown

CAVEAT = "The audit is a reading aid and no guarantee. It runs nothing."


def add_global(parser: ArgumentParser) -> None:
    about = "work on ~/.claude/skills instead of the project's"
    parser.add_argument("-g", "--global", dest="is_global", action="store_true", help=about)


def add_yes(parser: ArgumentParser) -> None:
    about = "go on despite serious findings of the audit"
    parser.add_argument("-y", "--yes", action="store_true", help=about)


def add_names(parser: ArgumentParser, required: bool) -> None:
    about = "an added skill" if required else "all of them by default"
    parser.add_argument("names", nargs="+" if required else "*", metavar="NAME", help=about)


def open_store(args: Namespace) -> Store:
    """The store, to read. To write to it, use `changing`."""
    root = find_root()
    # In the home folder a project's lock and the user's would both be about ~/.claude/skills.
    store = global_store() if args.is_global or is_home(root) else project_store(Path(root))
    migrations.upgrade_skill_records(store.skills, store.our_folder)
    return store


@contextmanager
def changing(args: Namespace) -> Iterator[Store]:
    """The store, locked against other commands. An interrupted change is first undone."""
    store = open_store(args)
    with alone_with(store.lock_file):
        for backup in transaction.recover(store):
            say(f"An interrupted change was undone. What that replaced is kept in {shown(backup)}.")
        yield store


def locked_names(store: Store, typed: list[str]) -> list[str]:
    """The lock's names for the skills that were typed, in any case. None means all of them."""
    names = {name.casefold(): name for name in store.lock.skills}
    for name in typed:
        if name.casefold() not in names:
            raise Failure(
                f"{name} was not installed by `skills add`: it is not in {shown(store.lock_file)}."
                f"\nThat has: {', '.join(sorted(names.values())) or 'nothing'}."
            )
    return sorted({names[name.casefold()] for name in typed} or store.lock.skills)


def finding_line(finding: AuditFinding) -> str:
    evidence = f": {clip(finding.evidence, 200)}" if finding.evidence else ""
    level = "SERIOUS" if finding.is_serious else "note"
    return f"{level:<8}{finding.path}:{finding.line}: {finding.message}{evidence}"


def finding_lines(findings: Sequence[AuditFinding]) -> list[str]:
    """The serious findings one by one, and the others in brief."""
    lines = first_lines([finding_line(f) for f in findings if f.is_serious], "  ", 100)
    alike: dict[str, list[AuditFinding]] = {}
    for finding in findings:
        if not finding.is_serious:
            alike.setdefault(finding.message, []).append(finding)
    for first, *rest in alike.values():
        more = f" (and {len(rest):,} more like it)" if rest else ""
        lines.append(f"  {finding_line(first)}{more}")
    return lines


def commit(
    args: Namespace,
    store: Store,
    changes: list[SkillChange],
    done: list[str],
    follows: Sequence[Follow] | None = None,
) -> None:
    """Make the changes if the user agrees to their serious findings, and then say `done`."""
    _get_consent(args, sum(f.is_serious for change in changes for f in change.findings))
    backups = transaction.apply(store, changes, store.lock.follow if follows is None else follows)
    kept = [f"Your version of {name} is kept in {shown(path)}." for name, path in backups.items()]
    say(*done, *first_lines(kept))
    if done and not store.is_global:
        _say_what_git_ignores(store, [change.name for change in changes])


def _get_consent(args: Namespace, serious: int) -> None:
    if not serious:
        return
    say(CAVEAT)
    found = count(serious, "serious finding")
    if args.yes:
        return
    if terminal.can_ask():
        out(f"Go on, with {found}? [y/N] ")
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    raise Failure(f"Nothing was changed, because of {found}.\nTo agree, add --yes.")


def _say_what_git_ignores(store: Store, names: list[str]) -> None:
    """The project's own patterns, such as `lib/`, can keep part of a skill out of every clone."""
    try:
        paths = store.left_out_of_git(names)
    except Failure as failure:
        say("Git could not tell whether it ignores any of these files:", *str(failure).split("\n"))
        return
    if paths:
        say(
            f"Warning: git ignores {count(len(paths), 'file')} of these, which a clone would lack.",
            f"To commit them, run: {git_add_command(paths)}",
        )


def git_add_command(paths: list[Path]) -> str:
    """Git takes no path through a link, and would read `[id].tsx` as a pattern."""
    words = []
    for path in paths:
        word = Path(shown(path.resolve())).as_posix()
        words.append(quote(f":(literal){word}" if set(word) & set("*?[\\") else word))
    return f"git add --force -- {' '.join(words)}"


def refresh(args: Namespace, arrived: Collection[str] = ()) -> None:
    """Bring the index up to date. Say if a skill that has just `arrived` meets a namesake."""
    installs = installs_of(open_project(find_root()))
    for install in installs:
        if install.settings.hosts:
            sync(install)
        else:
            err(f"The index is from an older release. To renew it, run: {install.update_command}")
    if not installs and not args.is_global:
        err("No agent is told of these skills yet. Run `roo-commander init`, or `init --global`.")
    skills = skills_here() if arrived else {}
    for skill in skills.values():
        if skill.shadowed_by in arrived:
            winner = skills[skill.shadowed_by]
            say(f"{shown(Path(winner.folder))} shadows {shown(Path(skill.folder))}, of that name.")
        elif skill.name in arrived and skill.hidden_by:
            say(f"{skill.name} is hidden by {skill.hidden_by}.")


def skills_here() -> dict[str, Skill]:
    """The skills that the reader gives in this folder, by name."""
    return {skill.name: skill for skill in discover(open_project(find_root())).skills}
