"""Open sources for the length of one command, each of them once."""

import posixpath
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from roo_commander.support.errors import Failure

from ...git import GitFailure
from .addresses import Source
from .repository import Repository
from .tree import Tree, folder_tree, is_within


@dataclass(frozen=True)
class Snapshot:
    """A source as it is now."""

    source: Source  # with the whole repository's URL, and its ref settled
    commit: str  # none for a folder that git does not hold
    tree: Tree


class Fetcher(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._repositories: dict[str, Repository] = {}

    def scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="roo-commander-")))

    def repository(self, source: Source) -> Repository:
        if source.url not in self._repositories:
            git_dir = self.scratch() / "source.git"
            self._repositories[source.url] = Repository(source, git_dir, self)
        return self._repositories[source.url]

    def open(self, source: Source) -> Snapshot:
        """A source as typed. Of a folder in a repository it is the commit that counts."""
        if not source.folder:
            return self.newest(source)
        folder = _existing(source.folder)
        if top := _repository_around(folder):
            path = posixpath.join(*folder.relative_to(top).parts, source.path).rstrip("/")
            whole = replace(source, url=str(top), path=path)
            with _reaching(whole):
                is_empty = self.repository(whole).is_empty
            if source.ref or not is_empty:
                snapshot = self.newest(whole)
                if source.ref or _has_skills(snapshot.tree, path):
                    return snapshot
        if source.ref:
            raise Failure(f"{folder} is not in a git repository. Leave out #{source.ref}.")
        return self.plain(source)

    def plain(self, source: Source) -> Snapshot:
        assert source.folder
        return Snapshot(source, "", folder_tree(_existing(source.folder)))

    def newest(self, source: Source) -> Snapshot:
        with _reaching(source):
            repository = self.repository(source)
            if source.ref_runs_into_path:
                source = _split_ref(repository, source)
            ref, commit = repository.resolve(source.ref)
            tree = repository.tree(commit)
        if not tree:
            raise Failure(f"{source.public_url} has no commit at {ref}. Try again, or another ref.")
        return Snapshot(replace(source, ref=ref), commit, tree)

    def at(self, source: Source, commit: str) -> Tree | None:
        with _reaching(source):
            return self.repository(source).tree(commit)

    def log(self, source: Source, old: str, new: str, paths: list[str]) -> list[str] | None:
        with _reaching(source):
            return self.repository(source).log(old, new, paths)


@contextmanager
def _reaching(source: Source) -> Iterator[None]:
    try:
        yield
    except GitFailure as failure:
        raise Failure(
            f"Could not fetch {source.public_url}: {failure}.\n"
            "Check the address and your access to it, then run this again."
        ) from None


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise Failure(f"There is no folder {folder}. Check the path, then run this again.")
    return folder.resolve()


def is_bare_repository(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def _repository_around(folder: Path) -> Path | None:
    if is_bare_repository(folder):
        return folder
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)


def _has_skills(tree: Tree, path: str) -> bool:
    return any(is_within(folder, path) and tree.skill_file(folder) for folder in tree.folders)


def _split_ref(repository: Repository, source: Source) -> Source:
    parts = [source.ref, *filter(None, source.path.split("/"))]
    lengths = range(len(parts), 0, -1)
    length = next((n for n in lengths if repository.full_name("/".join(parts[:n]))), 1)
    ref, path = "/".join(parts[:length]), "/".join(parts[length:])
    return replace(source, ref=ref, path=path, ref_runs_into_path=False)
