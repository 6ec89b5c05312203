"""Clone a repository of skills into a folder of our own, or bring it up to date."""

import hashlib
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from roo_commander.discovery.locations import LIBRARIES
from roo_commander.support import git
from roo_commander.support.errors import Failure
from roo_commander.support.shell import quote
from roo_commander.support.text import one_line

from ...git import run_on_source
from .addresses import Source, parse
from .fetch import Fetcher, Snapshot
from .offers import find_offers
from .repository import Repository, watching


class Library(NamedTuple):
    source: str  # without any password
    folder: Path
    is_new: bool  # cloned just now, rather than brought up to date


def clone(repo: str) -> Library:
    """Clone or pull. A failure says how to do it by hand."""
    source = parse(repo, Path.cwd())
    folder = _folder(source)
    is_new = not folder.exists()
    try:
        if is_new:
            _create(source, folder)
        else:
            _pull(source, folder)
    except (Failure, OSError) as error:
        place, url = _quoted(folder.as_posix(), "FOLDER"), _quoted(source.public_url, "URL")
        by_hand = f"git clone -- {url} {place}" if is_new else f"git -C {place} pull --ff-only"
        cause = one_line(str(error))
        raise Failure(
            f"Could not get skills from {source.public_url} ({cause.rstrip('.')}).\n"
            f"  To do it by hand, run this and then sync-index: {by_hand}"
        ) from None
    return Library(source.public_url, folder, is_new)


def _quoted(word: str, placeholder: str) -> str:
    """Some words cannot be quoted so that every shell leaves them alone."""
    return quote(word)


def _folder(source: Source) -> Path:
    """Where the clone goes. Keep this as it is, so that earlier releases' clones are found."""
    address = re.sub(r"(?<=://)[^/]*:[^/]*@", "", source.url)
    address = address.rstrip("/").removesuffix(".git").rstrip("/")
    if source.ref or source.path or source.skill:
        address += f"#{source.ref}/{source.path}@{source.skill}"
    origin = hashlib.sha256(address.encode()).hexdigest()[:8]
    name = re.sub(r"[^\w.-]", "-", source.name).strip(".-") or "skills"
    return Path(LIBRARIES).expanduser() / origin / name


def _create(source: Source, folder: Path) -> None:
    with Fetcher() as fetcher:
        snapshot = fetcher.open(source)
        if not snapshot.commit:
            raise Failure("it has no skill that is committed to git")
        path = _wanted_path(fetcher, snapshot)
        folder.parent.mkdir(parents=True, exist_ok=True)
        # The reader passes over a name with a leading dot, so it never sees half a clone.
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            work = Path(scratch, folder.name)
            _check_out(fetcher.repository(snapshot.source), snapshot, path, work)
            work.rename(folder)


def _wanted_path(fetcher: Fetcher, snapshot: Snapshot) -> str:
    offers = find_offers(snapshot, fetcher.scratch())
    name = snapshot.source.skill
    if not (found := offers.named(name) if name else offers.skills):
        raise Failure(f"it has no skill called {name}" if name else "it has no skills")
    return found[0].path if name else snapshot.tree.resolve(snapshot.source.path) or ""


def _check_out(repository: Repository, snapshot: Snapshot, path: str, work: Path) -> None:
    """An ordinary shallow clone, made from what has been fetched and checked already."""
    source, git_dir = snapshot.source, repository.git_dir
    branch = "roo-commander-library"
    git.run(None, f"--git-dir={git_dir}", "update-ref", f"refs/heads/{branch}", snapshot.commit)
    options = ("--quiet", "--no-checkout", "--no-tags", "--depth=1", "--origin=origin")
    run_on_source(None, "clone", *options, f"--branch={branch}", git_dir.as_uri(), str(work))
    git.run(work, "branch", "--move", "skills")
    git.run(work, "config", "--unset", "remote.origin.fetch")
    settings = {
        "remote.origin.url": source.public_url,
        "branch.skills.merge": repository.full_name(source.ref) or snapshot.commit,
        "core.sparseCheckout": "true" if path else "false",
    }
    for key, value in settings.items():
        git.run(work, "config", key, value)
    if path:
        (work / ".git/info").mkdir(exist_ok=True)
        pattern = re.sub(r"([*?\[\\ ])", r"\\\1", path)
        (work / ".git/info/sparse-checkout").write_bytes(f"/{pattern}/\n".encode())
    git.run(work, "checkout", "--quiet", "skills")


def _pull(source: Source, folder: Path) -> None:
    if source.ref:
        followed = run_on_source(folder, "--git-dir=.git", "config", "branch.skills.merge")
        if re.fullmatch(rb"[0-9a-f]{40,64}", followed.strip()):
            return  # A commit has nothing newer.
    # The password is not stored, so it is passed to this one command.
    login = ["-c", f"url.{source.url}.insteadOf={source.public_url}"]
    options = login if source.url != source.public_url else []
    with watching(source, folder / ".git") as watch:
        run_on_source(folder, *options, "--git-dir=.git", "pull", "-q", "--ff-only", watch=watch)
