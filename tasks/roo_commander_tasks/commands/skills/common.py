"""What the `skills` commands share: their place of work, and the terminal."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.output.advice import command
from roo_commander.output.console import err, out
from roo_commander.project import Project, find_root, open_project
from roo_commander.skill.model import Skill
from roo_commander.support.errors import Failure
from roo_commander.support.shell import quote
from roo_commander.sync.plan import sync_installs

from ...skills.lock import transaction
from ...skills.lock.lockfile import Lock
from ...skills.lock.store import Store, global_store, project_store


def add_global(parser: ArgumentParser) -> None:
    about = "work on ~/.claude/skills instead of the project's"
    parser.add_argument("-g", "--global", dest="is_global", action="store_true", help=about)


def add_yes(parser: ArgumentParser) -> None:
    about = "go on despite serious findings of the audit"
    parser.add_argument("-y", "--yes", action="store_true", help=about)


def open_store(args: Namespace, writing: bool = True) -> Store:
    root = Path(find_root())
    # Two locks for the one folder would contradict each other.
    in_home = root.resolve() == Path.home().resolve()
    store = global_store() if args.is_global or in_home else project_store(root)
    if writing:
        transaction.recover(store)
    return store


def locked_names(store: Store, lock: Lock, names: list[str]) -> list[str]:
    """The lock's own spelling of each name. No names means all of them."""
    spelt = {name.casefold(): name for name in lock}
    for name in names:
        if name.casefold() not in spelt:
            raise Failure(
                f"{name} was not installed by `skills add`: it is not in {shown(store.lock_file)}."
                f"\nThat has: {', '.join(sorted(lock)) or 'nothing'}."
            )
    return sorted({spelt[name.casefold()] for name in names} or lock)


def refresh(args: Namespace) -> None:
    """Bring the index and the attachments up to date."""
    if not sync_installs(open_project(find_root())) and not getattr(args, "is_global", False):
        err("Roo Commander is not installed here. For Roo to see skills, run: roo-commander init")


def skills_called(names: list[str]) -> list[Skill]:
    """Those that the reader now gives for these names."""
    catalogue = discover(open_project(find_root()))
    return [skill for name in names if (skill := catalogue.named(name))]


def spell(args: Namespace, action: str, *words: str) -> str:
    """A `skills` command that works on the same skills as this one."""
    scope = ["-g"] if getattr(args, "is_global", False) else []
    spelt = [word if word.startswith("--") else quote(word) for word in words]
    return command(Project(""), "skills", action, *scope, *spelt)


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def visible(text: str) -> str:
    """A source's text must not move the cursor, nor hide anything from the person who reads it."""
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def say(*lines: str) -> None:
    out("".join(f"{line if line.isprintable() else visible(line)}\n" for line in lines))


def can_ask() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def ask(question: str) -> str:
    out(question)
    return sys.stdin.readline().strip()
