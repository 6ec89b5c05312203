"""The clone of one source, and what git can tell of its refs, files and history.

The clone is bare, in a folder of our own. Nothing is checked out, so no hook, filter or setting of
the source's takes effect, and the bytes are the same on every system.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from roo_commander.support import cache
from roo_commander.support.errors import Failure
from roo_commander.support.git import GitFailure
from roo_commander.support.text import one_line

from ...git import run_on_source, start_on_source
from ..contents import SOURCE_LIMIT, ancestors
from ..progress import status_line
from .addresses import Source
from .tree import Item, Tree

_KINDS = {"100755": "executable", "120000": "link", "160000": "submodule"}
_HISTORY_DEPTHS = (50, 1000)
_CLONE = ("clone", "--quiet", "--bare", "--template=")


class NoSuchRef(Failure):
    """The source has no such branch, tag or commit."""


class Repository:
    """One source's clone, which is made when a commit is first needed."""

    def __init__(
        self, source: Source, scratch: Path, kept_clones: Path | None, cleanup: ExitStack
    ) -> None:
        """`kept_clones` is the cache folder, if one is used. `cleanup` stops git at the end."""
        self._scratch = scratch
        self.git_dir = self._scratch / "source.git"
        self._source = source
        self._kept_clones = kept_clones
        self._cleanup = cleanup
        self._trees: dict[str, Tree | None] = {}
        self._logs: dict[tuple[str, str], dict[str, dict[int, str]] | None] = {}
        self._has_everything = False

    def _run(self, *args: str) -> str:
        with watching(self._source, self.git_dir) as watch:
            output = run_on_source(self._scratch, *args, watch=watch)
        return output.decode("utf-8", "replace")

    def _git(self, *args: str) -> str:
        return self._run(f"--git-dir={self.git_dir}", *args)

    @cached_property
    def _refs(self) -> dict[str, str]:
        """The commit of each ref. Under the empty name, the name of the branch that HEAD is on."""
        refs = {}
        for line in self._run("ls-remote", "--symref", "--", self._source.url).split("\n")[:-1]:
            value, _, name = line.partition("\t")
            if not value.startswith("ref: "):
                refs[name.removesuffix("^{}")] = value  # A tag's commit follows the tag itself.
            elif name == "HEAD":
                refs[""] = value.removeprefix("ref: ").removeprefix("refs/heads/")
        return refs

    @property
    def has_commits(self) -> bool:
        return any(self._refs)

    def full_name(self, ref: str) -> str | None:
        """As in refs/heads/main. None if no branch or tag is called so."""
        names = (f"refs/heads/{ref}", f"refs/tags/{ref}", f"refs/remotes/{ref}", ref)
        return next((name for name in names if ref and name in self._refs), None)

    def resolve(self, ref: str) -> tuple[str, str]:
        """The ref as a lock names it, and its commit. No ref means the default branch."""
        if not ref:
            ref = self._refs.get("", "HEAD")
            if "HEAD" in self._refs:
                return ref, self._refs["HEAD"]
        if name := self.full_name(ref):
            return ref, self._refs[name]
        if ref in self._trees:
            return ref, ref
        if re.fullmatch(r"[0-9a-fA-F]{4,64}", ref) and (commit := self._fetch_commit(ref.lower())):
            return commit, commit
        branches = [n.removeprefix("refs/heads/") for n in self._refs if "refs/heads/" in n]
        raise NoSuchRef(
            f"{self._source.public_url} has no branch, tag or commit called {ref}.\n"
            f"Name one as SOURCE#REF. Its branches: {', '.join(branches[:10]) or 'none'}."
        )

    def _fetch_commit(self, commit: str) -> str | None:
        """Get a commit and give its whole name, or None if the source no longer has it."""
        if not self.git_dir.exists():
            self._clone(commit)
        if found := self._find(commit):
            return found
        try:
            self._fetch("--depth=1", "--", self._source.url, commit)
        except GitFailure:  # Some servers give out only branches and tags, or only whole history.
            self._fetch_everything()
        return self._find(commit)

    def _clone(self, commit: str) -> None:
        places = ("--", self._source.url, str(self.git_dir))
        if self._source.folder:  # Borrow its objects instead of copying them.
            self._run(*_CLONE, "--shared", "--", str(self._source.folder), str(self.git_dir))
            return
        kept = self._kept_clones / commit if self._kept_clones else None
        if kept and kept.is_dir():
            os.utime(kept)
            self.git_dir = kept
            return
        # Start from a branch or tag that is at the commit, or else from the default branch.
        names = (re.match("refs/(?:heads|tags)/(.+)", n) for n in self._refs)
        branch = [f"--branch={n[1]}" for n in names if n and self._refs[n[0]] == commit][:1]
        try:
            self._run(*_CLONE, "--depth=1", "--no-tags", *branch, *places)
        except GitFailure:  # Some servers give out only whole history.
            self._run(*_CLONE, *places)
        remote = self._git("remote").strip()
        self._git("config", "--remove-section", f"remote.{remote}")  # Its URL may hold a password.
        if kept:
            _keep_in_cache(self.git_dir, kept)

    def _find(self, commit: str) -> str | None:
        with suppress(GitFailure):
            return self._git("rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}").strip()
        return None

    def _fetch(self, *args: str) -> None:
        one_pack = ("-c", "fetch.unpackLimit=1", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
        self._git(*one_pack, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *args)

    def _fetch_everything(self) -> None:
        if not self._has_everything:
            deepen = ["--unshallow"] if (self.git_dir / "shallow").exists() else []
            refs = ("+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*")
            self._fetch(*deepen, "--", self._source.url, *refs)
            self._has_everything = True

    def log(self, old: str, new: str, paths: list[str]) -> list[str] | None:
        """The commits that touch `paths`, newest first. None if `old` does not lead to `new`."""
        if (old, new) not in self._logs:
            self._logs[old, new] = self._log_by_path(old, new) if self._deepen(old, new) else None
        if (by_path := self._logs[old, new]) is None:
            return None
        commits = {number: line for path in paths for number, line in by_path[path].items()}
        return [commits[number] for number in sorted(commits)]

    def _log_by_path(self, old: str, new: str) -> dict[str, dict[int, str]]:
        """For each file and folder, the numbered commits that touch it. Git is asked only once."""
        options = ("--no-show-signature", "--no-follow", "--no-color", "--no-renames")
        log = self._git("log", *options, "-z", "--name-only", "--format=/%h %s", f"{old}..{new}")
        by_path: dict[str, dict[int, str]] = defaultdict(dict)
        number, line = 0, ""
        for field in filter(None, log.split("\0")):
            if field.startswith("/"):  # No path starts so.
                number, line = number + 1, field[1:]
            else:
                path = field.removeprefix("\n")
                for place in (path, *ancestors(path)):
                    by_path[place][number] = line
        return by_path

    def _deepen(self, old: str, new: str) -> bool:
        """Fetch history until it shows that `old` leads to `new`. Says whether it does."""
        depths = iter(_HISTORY_DEPTHS)
        while True:
            with suppress(GitFailure):
                self._git("merge-base", "--is-ancestor", old, new)
                return True
            depth = next(depths, None)
            if not depth or not (self.git_dir / "shallow").exists():
                return False
            try:
                self._fetch(f"--depth={depth}", "--", self._source.url, new)
            except GitFailure:
                self._fetch_everything()

    def tree(self, commit: str) -> Tree | None:
        """None if the source no longer has the commit."""
        if commit not in self._trees:
            found = self._fetch_commit(commit)
            label = self._source.public_url
            # Closing ends git at a refusal too. Windows cannot remove a folder that git runs in.
            with closing(self._list(commit)) as listing:
                self._trees[commit] = Tree(label, listing, self._read) if found else None
        return self._trees[commit]

    def _start(self, *args: str) -> "subprocess.Popen[bytes]":
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return start_on_source(self._scratch, f"--git-dir={self.git_dir}", *args, **pipes)

    def _list(self, commit: str) -> Generator[tuple[str, Item], None, None]:
        """Read as it comes, since a small repository can list billions of files."""
        with self._start("ls-tree", "-r", "-z", "--long", "--full-tree", commit) as process:
            assert process.stdout
            rest = b""
            while chunk := process.stdout.read(1 << 16):
                *records, rest = (rest + chunk).split(b"\0")
                for record in records:
                    facts, _, path = record.decode("utf-8", "surrogateescape").partition("\t")
                    mode, _, key, size = facts.split()
                    kind = _KINDS.get(mode, "file")
                    yield path, Item(kind, int(size) if size.isdigit() else 0, key)
        if process.returncode:
            raise self._incomplete()

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        return self._cleanup.enter_context(self._start("cat-file", "--batch"))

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


def _keep_in_cache(git_dir: Path, kept: Path) -> None:
    """Also drops the clones that have not been used for a month. The cache may be read-only."""
    with suppress(OSError):
        cache.make_room(str(kept.parent))
        kept.parent.mkdir(exist_ok=True)
        for other in kept.parent.iterdir():
            if other.stat().st_mtime < time.time() - cache.KEEP_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as beside:
            os.rename(shutil.copytree(git_dir, Path(beside, "clone")), kept)


@contextmanager
def watching(source: Source, git_dir: Path) -> Iterator[Callable[[], None]]:
    """Give a function to call while git is busy: it shows progress and holds to the size limit."""
    started = time.monotonic()
    with status_line() as show:

        def watch() -> None:
            size, seconds = _downloaded(git_dir), time.monotonic() - started
            SOURCE_LIMIT.check(source.public_url, 0, size)
            show(f"Fetching {one_line(source.name)[:40]}: {size / 1e6:.1f} MB, {seconds:.0f} s")

        yield watch
        watch()


def _downloaded(git_dir: Path) -> int:
    size = 0
    for folder, _, names in os.walk(git_dir / "objects"):
        for name in names:
            with suppress(FileNotFoundError):  # Git renames a pack when it is complete.
                size += os.path.getsize(os.path.join(folder, name))
    return size
