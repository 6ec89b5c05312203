"""What the `skills` commands work on: the store, the skills named in it, and the index."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.output.console import err
from roo_commander.project import find_root, is_home, open_project, open_user_install
from roo_commander.skill.model import Skill, loose
from roo_commander.support.errors import Failure
from roo_commander.support.files import read_text
from roo_commander.support.mutex import alone_with
from roo_commander.sync.plan import sync

from ..contents import frontmatter_of
from ..lock import transaction
from ..lock.lockfile import Lock, LockEntry
from ..lock.store import Store, global_store, project_store
from .terminal import say, shown


def add_global(parser: ArgumentParser) -> None:
    about = "work on ~/.claude/skills instead of the project's"
    parser.add_argument("-g", "--global", dest="is_global", action="store_true", help=about)


def add_yes(parser: ArgumentParser) -> None:
    about = "go on despite serious findings of the audit"
    parser.add_argument("-y", "--yes", action="store_true", help=about)


def add_names(parser: ArgumentParser, required: bool) -> None:
    about = "an added skill" if required else "all of them by default"
    number = "+" if required else "*"
    parser.add_argument("names", nargs=number, metavar="NAME", help=about)


def open_store(args: Namespace) -> Store:
    """The store, to read. To write to it, use `changing`."""
    root = find_root()
    # In the home folder a project's lock and the user's would both be about ~/.claude/skills.
    return global_store() if args.is_global or is_home(root) else project_store(Path(root))


@contextmanager
def changing(args: Namespace) -> Iterator[Store]:
    """The store, locked against other commands. An interrupted change is first undone."""
    store = open_store(args)
    with alone_with(store.lock_file):
        for backup in transaction.recover(store):
            say(f"An interrupted change was undone. What that replaced is kept in {shown(backup)}.")
        yield store


def locked_names(store: Store, lock: Lock, names: list[str]) -> list[str]:
    """The lock's own spelling of each name. No names means all of them."""
    found = {name if name in lock.skills else _locked_name(store, lock, name) for name in names}
    return sorted(found or lock.skills)


def _locked_name(store: Store, lock: Lock, typed: str) -> str:
    """Any name that `skills add --skill` takes for a skill works here too."""

    def spellings(name: str, entry: LockEntry) -> set[str]:
        text = read_text(str(store.skills / name / "SKILL.md"))
        title = str(frontmatter_of(text, "name").fields.get("name", name))
        names = {name, title, entry.path.rpartition("/")[2]}
        return {
            loose(n) for n in (*names, entry.path, *(f"{entry.plugin}:{n}" for n in names)) if n
        }

    found = [name for name in lock.skills if name.casefold() == typed.casefold()]
    found = found or [n for n, entry in lock.skills.items() if loose(typed) in spellings(n, entry)]
    if len(found) > 1:
        raise Failure(f"{typed} fits several skills. Use one of: {', '.join(found)}")
    if not found:
        raise Failure(
            f"{typed} was not installed by `skills add`: it is not in {shown(store.lock_file)}."
            f"\nThat has: {', '.join(sorted(lock.skills)) or 'nothing'}."
        )
    return found[0]


def refresh(args: Namespace) -> None:
    """Bring the index and the attachments up to date."""
    candidates = (open_project(find_root()), open_user_install())
    installs = [install for install in candidates if install and install.installed]
    for install in installs:
        sync(install)
    if not installs and not getattr(args, "is_global", False):
        err("Roo Commander is not installed here. For Roo to see skills, run: roo-commander init")


def skills_called(names: list[str]) -> list[Skill]:
    """The skills that the reader now gives for these names."""
    wanted = set(names)
    return [skill for skill in discover(open_project(find_root())).skills if skill.name in wanted]
