"""A source's commits, in a scratch repository of our own.

Nothing is checked out, and git never runs inside the source, so no hook, filter or setting of the
source's takes effect, and the bytes are the same on every system.
"""

import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from roo_commander.support.errors import Failure

from ... import git
from ...git import GitFailure
from .addresses import Source
from .progress import watching
from .tree import Item, Tree

_KINDS = {"100755": "executable", "120000": "link", "160000": "submodule"}
_HISTORY_DEPTHS = (50, 1000)


class Repository:
    def __init__(self, source: Source, git_dir: Path, cleanup: ExitStack) -> None:
        self.git_dir = git_dir
        self._source = source
        self._cleanup = cleanup
        self._trees: dict[str, Tree] = {}
        self._has_everything = False
        if source.folder:  # Borrow its objects instead of copying them.
            options = ("--quiet", "--bare", "--shared", "--template=")
            with watching(source, git_dir) as watch:
                git.run_on_source(
                    None, "clone", *options, "--", str(source.folder), str(git_dir), watch=watch
                )
        else:
            git.run_on_source(None, "init", "--quiet", "--bare", "--template=", str(git_dir))

    def _git(self, *args: str) -> str:
        with watching(self._source, self.git_dir) as watch:
            output = git.run_on_source(None, f"--git-dir={self.git_dir}", *args, watch=watch)
        return output.decode("utf-8", "replace")

    @cached_property
    def _refs(self) -> dict[str, str]:
        """The commit of each ref. Under the empty name, the name of the branch that HEAD is on."""
        refs = {}
        for line in self._git("ls-remote", "--symref", "--", self._source.url).splitlines():
            value, _, name = line.partition("\t")
            if not value.startswith("ref: "):
                refs[name.removesuffix("^{}")] = value  # A tag's commit follows the tag itself.
            elif name == "HEAD":
                refs[""] = value.removeprefix("ref: ").removeprefix("refs/heads/")
        return refs

    @property
    def is_empty(self) -> bool:
        return not self._refs.keys() - {""}

    def full_name(self, ref: str) -> str | None:
        """As in refs/heads/main. Nothing if no branch or tag is called so."""
        names = (f"refs/heads/{ref}", f"refs/tags/{ref}", f"refs/remotes/{ref}", ref)
        return next((name for name in names if name in self._refs), None)

    def resolve(self, ref: str) -> tuple[str, str]:
        """The ref as a lock names it, and its commit."""
        if not ref:
            ref = self._refs.get("", "HEAD")
            if "HEAD" in self._refs:
                return ref, self._refs["HEAD"]
        if name := self.full_name(ref):
            return ref, self._refs[name]
        if re.fullmatch(r"[0-9a-fA-F]{4,64}", ref) and (commit := self.fetch(ref.lower())):
            return commit, commit
        known = [name[11:] for name in self._refs if name.startswith("refs/heads/")]
        raise Failure(
            f"{self._source.public_url} has no branch, tag or commit called {ref}.\n"
            f"Name one as SOURCE#REF. Its branches: {', '.join(known[:10]) or 'none'}."
        )

    def fetch(self, commit: str) -> str | None:
        """Get a commit and give its whole name, or nothing if the source no longer has it."""
        if found := self._find(commit):
            return found
        try:
            self._fetch("--depth=1", "--", self._source.url, commit)
        except GitFailure:  # Some servers give out only branches and tags, or only whole history.
            self._fetch_everything()
        return self._find(commit)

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
        """The commits that touch `paths`, newest first. Nothing if `old` does not lead to `new`."""
        depths = iter(_HISTORY_DEPTHS)
        while not self._leads_to(old, new):
            depth = next(depths, None)
            if not depth or not (self.git_dir / "shallow").exists():
                return None
            try:
                self._fetch(f"--depth={depth}", "--", self._source.url, new)
            except GitFailure:
                self._fetch_everything()
        options = ("--format=%h %s", "--no-show-signature", "--no-follow", "--no-color")
        return self._git("log", *options, f"{old}..{new}", "--", *paths).splitlines()

    def _leads_to(self, old: str, new: str) -> bool:
        try:
            self._git("merge-base", "--is-ancestor", old, new)
        except GitFailure:
            return False
        return True

    def tree(self, commit: str) -> Tree | None:
        """Nothing if the source no longer has the commit."""
        if commit not in self._trees and self.fetch(commit):
            self._trees[commit] = Tree(self._source.public_url, self._list(commit), self._read)
        return self._trees.get(commit)

    def _list(self, commit: str) -> Iterator[tuple[str, Item]]:
        """Read as it comes, since a small repository can list billions of files."""
        command = (f"--git-dir={self.git_dir}", "ls-tree", "-r", "-z", "--long", "--full-tree")
        with git.start_on_source(
            None, *command, commit, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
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
    def _reader(self) -> "subprocess.Popen[bytes]":
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        process = git.start_on_source(
            None, f"--git-dir={self.git_dir}", "cat-file", "--batch", **pipes
        )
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
