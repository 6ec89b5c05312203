"""Clone a repository of skills into a folder of our own, or bring it up to date."""

import hashlib
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from roo_commander.discovery.locations import LIBRARIES
from roo_commander.support.errors import Failure
from roo_commander.support.shell import quote

from ..git import git


class Library(NamedTuple):
    source: str  # fit to show: it holds no password
    folder: Path
    is_new: bool  # cloned just now, rather than brought up to date


def clone(repo: str) -> Library:
    """Raise a Failure, which says how to do it by hand, if that cannot be done."""
    if (local := Path(repo).expanduser()).is_dir():
        url = str(local.resolve())
    elif re.fullmatch(r"(gh:)?\w[\w.-]*/[\w.-]+", repo):
        url = f"https://github.com/{repo.removeprefix('gh:').removesuffix('.git')}.git"
    else:
        url = repo.removeprefix("git+")
    shown = re.sub(r"(?<=://)[^/]*:[^/]*@", "", url)  # less any password
    address = shown.rstrip("/").removesuffix(".git").rstrip("/")
    name = re.sub(r"[^\w.-]", "-", re.split(r"[/\\:]", address)[-1]).strip(".-") or "skills"
    origin = Path(LIBRARIES).expanduser() / hashlib.sha256(address.encode()).hexdigest()[:8]
    folder = origin / name
    try:
        if folder.exists():
            by_hand = f"git -C {quote(str(folder))} pull --ff-only"
            git(folder, "--git-dir=.git", "pull", "--ff-only")
            return Library(shown, folder, is_new=False)
        by_hand = f"git clone -- {quote(shown)} {quote(str(folder))}"
        origin.mkdir(parents=True, exist_ok=True)
        # The reader passes over a name with a leading dot, so it never sees half a clone.
        with tempfile.TemporaryDirectory(prefix=".", dir=origin) as scratch:
            git(origin, "clone", "--depth=1", "--", url, str(Path(scratch, name)))
            Path(scratch, name).rename(folder)
        return Library(shown, folder, is_new=True)
    except (Failure, OSError) as error:
        raise Failure(
            f"Could not get skills from {shown} ({str(error).replace(url, shown)}).\n"
            f"  To do it by hand, run this and then sync-index: {by_hand}"
        ) from None
