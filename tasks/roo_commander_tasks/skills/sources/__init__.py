"""Open a source of skills: a commit of a repository, or a folder that git does not hold.

A repository's clone is bare, in a scratch folder. Nothing is checked out, so no hook, filter or
setting of the source's takes effect, and the bytes are the same on every system.
"""

import os
import posixpath
import re
import sys
import tempfile
import time
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import Any

from roo_commander.project import is_home
from roo_commander.support import git
from roo_commander.support.errors import Failure
from roo_commander.support.files import repository_of
from roo_commander.support.git import GitFailure

from ...git import without_secrets
from ..contents import SOURCE_LIMIT, Item, is_within
from ..terminal import counting
from .addresses import Source, readings
from .tree import PLUGIN_FOLDER, Tree, folder_tree

DOWNLOAD_SECONDS = 900

# For other people's repositories: known protocols only, and no trick with paths or objects.
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
}
_NOBODY_TO_ASK = {"SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_KINDS = {"100755": "executable", "120000": "link", "160000": "repository"}
_FETCH = (
    "-c fetch.unpackLimit=1 -c gc.auto=0 -c maintenance.auto=false"
    " fetch --quiet --no-tags --no-recurse-submodules"
)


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

    def repository(self, source: Source) -> "Repository":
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


class Repository:
    """One source's refs and files. Its clone is made when a commit is first needed."""

    def __init__(self, source: Source, scratch: Path, cleanup: ExitStack) -> None:
        self._source, self._scratch, self._cleanup = source, scratch, cleanup
        self._trees: dict[str, Tree | None] = {}

    @cached_property
    def refs(self) -> dict[str, str]:
        """The commit of each ref. Under the empty name, the name of the branch that HEAD is on."""
        refs = {}
        for line in self._git("ls-remote --symref --", self._source.url).split("\n")[:-1]:
            value, _, name = line.partition("\t")
            if not value.startswith("ref: "):
                refs[name.removesuffix("^{}")] = value  # A tag's commit follows the tag itself.
            elif name == "HEAD":
                refs[""] = value.removeprefix("ref: refs/heads/")
        return refs

    def names(self, kind: str) -> list[str]:
        """Those of the "heads", which are the branches, or of the "tags"."""
        return [name.split("/", 2)[2] for name in self.refs if name.startswith(f"refs/{kind}/")]

    def full_name(self, ref: str) -> str:
        """As in refs/heads/main. Empty if no branch or tag is called so."""
        names = (f"refs/tags/{ref}", f"refs/heads/{ref}", f"refs/remotes/{ref}", ref)
        return next((name for name in names if name in self.refs), "")

    @property
    def default_branch(self) -> str:
        return self.refs.get("", "HEAD")

    def is_branch(self, ref: str) -> bool:
        return self.full_name(ref).startswith(("refs/heads/", "refs/remotes/", "HEAD"))

    def resolve(self, ref: str, locked: str) -> tuple[str, str]:
        """The ref as a lock names it, and its commit. No ref means the default branch.

        A tag and a branch of one name are told apart by their full names. The name alone means the
        tag, as it does to git, unless a `locked` commit shows that it cannot have.
        """
        name = ref or self.default_branch
        tag, branch = f"refs/tags/{name}", f"refs/heads/{name}"
        if tag in self.refs and branch in self.refs:
            name = tag if ref and locked in ("", self.refs[tag]) else branch
        if full_name := self.full_name(name):
            return name, self.refs[full_name]
        if self._trees.get(name):
            return name, name
        if re.fullmatch(r"[0-9a-fA-F]{4,64}", name) and (commit := self._get(name.lower())):
            return commit, commit
        raise Failure(
            f"{self._source.public_url} has no branch, tag or commit called {name}.\n"
            f"Its branches: {', '.join(self.names('heads')[:10]) or 'none'}.\n"
            "Name one as in `skills add SOURCE#REF`, or `skills update NAME --to REF`."
        )

    def tree(self, commit: str) -> Tree | None:
        """None if the source no longer has the commit."""
        if commit not in self._trees and self._get(commit):
            # Closing ends git at a refusal too. Windows cannot remove a folder that git runs in.
            with closing(self._list(commit)) as listing:
                self._trees[commit] = Tree(self._source.public_url, listing, self._read)
        return self._trees.setdefault(commit, None)

    def _get(self, commit: str) -> str:
        """Have a commit here, and give its whole name. Empty if the source lacks it."""
        if not (self._scratch / "HEAD").exists():
            if self._source.folder:  # Borrow its objects instead of copying them.
                self._git("clone --quiet --bare --template= --shared --", self._source.url, ".")
            else:
                is_long = any(len(self.refs[name]) == 64 for name in self.refs if name)
                self._git(
                    "init --bare --template=", GIT_DEFAULT_HASH="sha256" if is_long else "sha1"
                )
        if not self._whole_name(commit):
            self._fetch(commit)
        return self._whole_name(commit)

    def _whole_name(self, commit: str) -> str:
        with suppress(GitFailure):
            return self._git("rev-parse --verify --quiet", f"{commit}^{{commit}}").strip()
        return ""

    def _fetch(self, commit: str) -> None:
        url = self._source.url
        try:
            self._git(f"{_FETCH} --depth=1 --", url, commit)
        except GitFailure:  # Some servers give out only branches and tags, or only whole history.
            whole = "--unshallow" if (self._scratch / "shallow").exists() else ""
            refs = ("+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*")
            self._git(f"{_FETCH} {whole} --", url, *refs)

    def _list(self, commit: str) -> Generator[tuple[str, Item], None, None]:
        """Read as it comes, since a small repository can list billions of files."""
        with self._start("ls-tree -r -z --long --full-tree", commit, stderr=DEVNULL) as process:
            assert process.stdout
            rest = b""
            while chunk := process.stdout.read(1 << 16):
                *records, rest = (rest + chunk).split(b"\0")
                for record in records:
                    facts, _, path = record.decode("utf-8", "surrogateescape").partition("\t")
                    mode, _, key, size = facts.split()
                    yield (
                        path,
                        Item(_KINDS.get(mode, "file"), int(size) if size.isdigit() else 0, key),
                    )
        if process.returncode:
            raise self._incomplete()

    @cached_property
    def _reader(self) -> Popen[bytes]:
        process = self._start("cat-file --batch", stdin=PIPE, stderr=DEVNULL)
        return self._cleanup.enter_context(process)

    def _read(self, item: Item) -> bytes:
        requests, replies = self._reader.stdin, self._reader.stdout
        assert requests and replies
        requests.write(f"{item.key}\n".encode())
        requests.flush()
        is_blob = b" blob " in replies.readline()
        if not is_blob or len(data := replies.read(item.size + 1)) <= item.size:
            raise self._incomplete()
        return data[:-1]

    def _incomplete(self) -> Failure:
        return Failure(
            f"{self._source.public_url} lacks some of its own files, as a partial clone does.\n"
            "Use a whole clone, or the URL that it was cloned from."
        )

    def _start(self, command: str, *values: str, **options: Any) -> Popen[bytes]:
        """`command` is our own words. With no person at a terminal, ssh cannot ask anything."""
        env = _ENVIRONMENT | options.pop("env", {})
        if not (sys.stdin and sys.stdin.isatty()):
            env |= _NOBODY_TO_ASK
            options["start_new_session"] = True
        words = ("--git-dir=.", *command.split(), *values)
        return git.start(self._scratch, *words, env=env, stdout=PIPE, **options)

    def _git(self, command: str, *values: str, **env: str) -> str:
        # Not a pipe: an ssh connection that outlives git would hold one open.
        with tempfile.TemporaryFile() as errors:
            with self._start(command, *values, stderr=errors, env=env) as process:
                try:
                    output = self._wait(process)
                finally:
                    process.terminate()
            if process.returncode:
                errors.seek(0)
                message = without_secrets(errors.read(2000).decode("utf-8", "replace").strip())
                raise GitFailure(f"Could not fetch {self._source.public_url}. Git says:\n{message}")
        return output.decode("utf-8", "replace")

    def _wait(self, process: Popen[bytes]) -> bytes:
        """Git's output. Meanwhile show progress, and hold to the limits on time and size."""
        deadline = time.monotonic() + DOWNLOAD_SECONDS
        for now in counting(iter(time.monotonic, None), f"Fetching {self._source.name[:40]}"):
            with suppress(TimeoutExpired):
                return process.communicate(timeout=0.25)[0]
            with suppress(FileNotFoundError):  # Git renames a pack when it is complete.
                size = sum(map(os.path.getsize, self._scratch.glob("objects/*/*")))
                SOURCE_LIMIT.check(self._source.public_url, 0, size)
            if now > deadline:
                break
        raise Failure(f"git took over {DOWNLOAD_SECONDS // 60} minutes. Try again.")
