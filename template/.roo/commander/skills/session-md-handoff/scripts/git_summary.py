"""Say where a git repository stands, in an output that is short enough to arrive whole.

`git status` and `git log --stat` grow without limit, and several git commands fail before the
first commit or without an upstream. This gives the same facts in every such state.
"""

# Updates are merged into this file, so a project's formatter is to leave it alone.
# fmt: off
# flake8: noqa: E203, E501, RUF100

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from collections import Counter

# Three lists of this size stay under the 8,000 characters that every host keeps whole.
MAX_LIST_BYTES = 2000
MAX_LIST_LINES = 100
MAX_LINE = 200
UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


def git(*args: str, check: bool = True) -> list[str]:
    """The lines that git prints. Without `check`, a failure gives none."""
    settings = ["-c", "core.quotePath=false", "-c", "color.ui=false", "-c", "color.status=false"]
    done = subprocess.run(["git", *settings, *args], capture_output=True, check=check)
    return [] if done.returncode else done.stdout.decode(errors="replace").splitlines()


def print_list(title: str, lines: list[str], paths: list[str] | None = None) -> None:
    """Print as many lines as fit. With a path for each, say which folders hold the rest."""
    print(f"\n{title}: {len(lines) or 'none'}")
    room = MAX_LIST_BYTES
    for shown, line in enumerate(lines):
        room -= len(line[:MAX_LINE].encode()) + 1
        if room < 0 or shown == MAX_LIST_LINES:
            print(f"... and {len(lines) - shown} more")
            folders = Counter(top_folder(path) for path in (paths or [])[shown:])
            for folder, count in folders.most_common(8):
                print(f"    {count} in {folder[:30]}")
            break
        print(line[:MAX_LINE])


def top_folder(path: str) -> str:
    folder, slash, _ = path.lstrip('"').partition("/")
    return folder + slash if slash else "./"


def remotes() -> list[str]:
    """Each remote's name and where it pushes to, without any login that the URL holds."""
    pushes = [line.removesuffix(" (push)") for line in git("remote", "-v") if "(push)" in line]
    return [re.sub(r"://[^/]*@", "://", line).replace("\t", " at ") for line in pushes]


def summarise(since: str | None) -> None:
    branch, *status = git("status", "--short", "--branch", "--untracked-files=normal")
    print(f"Branch: {branch.removeprefix('## ')[:MAX_LINE]}")
    if "..." not in branch:
        print("Upstream: none")
    print(f"Remotes: {', '.join(remotes())[: 2 * MAX_LINE] or 'none'}")
    last_tag = "".join(git("describe", "--tags", "--abbrev=0", check=False))
    print(f"Last tag: {last_tag[:MAX_LINE] or 'none'}")
    for marker, operation in UNFINISHED.items():
        if os.path.exists(git("rev-parse", "--git-path", marker)[0]):
            print(f"A {operation} is under way.")

    untracked = [line[3:] for line in status if line.startswith("??")]
    changed = [line for line in status if not line.startswith("??")]
    print_list("Uncommitted changes", changed, [line[3:] for line in changed])
    print_list("Untracked", untracked, untracked)

    if not is_commit("HEAD"):
        return
    log = ["log", "--no-show-signature", "--date=short", "--format=%h %ad %s"]
    if since and is_commit(since):
        if git("rev-list", "-1", f"HEAD..{since}", "--"):
            print(f"\n{since} is not in this branch's history.")
        print_list(f"Commits since {since}", git(*log, f"{since}..HEAD", "--"))
    else:
        if since:
            print(f"\nGit does not know {since[:MAX_LINE]}.")
        print_list("Latest commits", git(*log, "-10"))


def is_commit(name: str) -> bool:
    return bool(git("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}", check=False))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="example: %(prog)s v1.2.0")
    parser.add_argument("since", nargs="?", help="list the commits after this hash or tag")
    since = parser.parse_args().since
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        summarise(since)
    except subprocess.CalledProcessError as error:
        print(error.stderr.decode(errors="replace").strip()[:500], file=sys.stderr)
        return 1
    except OSError as error:
        print(f"No summary: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
