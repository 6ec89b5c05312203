"""Open a source: a commit of a repository, or a folder that git does not hold."""

import posixpath
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from roo_commander.project import is_home
from roo_commander.support.errors import Failure
from roo_commander.support.files import repository_of

from ..contents import is_within
from .addresses import Source, readings
from .repository import Repository
from .tree import PLUGIN_FOLDER, Tree, folder_tree


@dataclass(frozen=True)
class Snapshot:
    """A source as it is now."""

    source: Source  # with the whole repository's URL, and the ref that was found
    commit: str  # empty for a folder that git does not hold
    tree: Tree


class Fetcher(ExitStack):
    """Opens sources for the length of one command, each of them once."""

    def __init__(self) -> None:
        super().__init__()
        self._repositories: dict[str, Repository] = {}
        self._folders: dict[tuple[Path, bool], Tree] = {}

    def scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="roo-commander-")))

    def repository(self, source: Source) -> Repository:
        if source.url not in self._repositories:
            self._repositories[source.url] = Repository(source, self.scratch(), self)
        return self._repositories[source.url]

    def open(self, source: Source) -> Snapshot:
        """A source as typed. Of a folder in a repository, the last commit is taken."""
        if not source.folder:
            return self.newest(source)
        folder = _existing(source.folder)
        top = folder if is_bare_repository(folder) else repository_of(str(folder))
        if top:
            whole = _from_top(Path(top), folder, source)
            if source.ref or self.repository(whole).refs:
                snapshot = self.newest(whole)
                committed = snapshot.tree.skill_files.values()
                if source.ref or any(is_within(file, whole.path) for file in committed):
                    return snapshot
        if source.ref:
            raise Failure(f"{folder} is not in a git repository, so it has no {source.ref}.")
        return self.plain(_from_top(_plugin_around(folder), folder, source), with_ignored=False)

    def plain(self, source: Source, with_ignored: bool = True) -> Snapshot:
        """A folder as it lies on disk."""
        key = _existing(Path(source.url)), with_ignored
        if key not in self._folders:
            self._folders[key] = folder_tree(*key)
        return Snapshot(source, "", self._folders[key])

    def newest(self, source: Source, locked: str = "") -> Snapshot:
        """A repository at the source's ref. `locked` is the commit that the ref once gave."""
        repository = self.repository(source)
        meant = (reading for reading in readings(source) if repository.full_name(reading.ref))
        source = next(meant, source)
        ref, commit = repository.resolve(source.ref, locked)
        if not (tree := repository.tree(commit)):
            raise Failure(f"{source.public_url} has no commit at {ref}. Try again, or another ref.")
        return Snapshot(replace(source, ref=ref), commit, tree)


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise Failure(f"There is no folder {folder}. Check the path, then run this again.")
    return folder.resolve()


def is_bare_repository(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def _plugin_around(folder: Path) -> Path:
    """The top of the plugin that a folder is part of, where its skills keep shared files."""
    for top in (folder, *folder.parents):
        if is_home(str(top)):
            break
        if (top / PLUGIN_FOLDER).is_dir():
            return top
    return folder


def _from_top(top: Path, folder: Path, source: Source) -> Source:
    """The same source, as the folder `top` and a path within it."""
    path = posixpath.join(*folder.relative_to(top).parts, source.path).rstrip("/")
    return replace(source, url=str(top), path=path)
