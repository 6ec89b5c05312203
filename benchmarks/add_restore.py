"""Time `skills add` and `skills restore` beside npm's `skills`, on one local repository.

    python benchmarks/add_restore.py REPOSITORY SKILL... --peer node_modules/.bin/skills

With no SKILL, every skill is added. `roo-commander` must be installed and on the PATH. Each run
has a fresh project and home folder, and ours includes the audit and a fresh index. Linux and macOS.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(command: list[str], project: Path, home: Path) -> tuple[float, float]:
    """Wall and CPU milliseconds, child processes included."""
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "DO_NOT_TRACK": "1"}
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=project, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode or not list(project.glob(".*/skills/*/SKILL.md")):
        sys.exit(f"Failed: {command}")
    return (time.perf_counter() - start) * 1000, (usage.ru_utime + usage.ru_stime) * 1000


def add_then_restore(
    add: list[str], restore: list[str], installed: Path
) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(installed, Path(scratch, "project"), symlinks=True)
        added = measure(add, project, Path(scratch, "first home"))
        shutil.rmtree(project / ".claude")
        return [added, measure(restore, project, Path(scratch, "second home"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("skills", nargs="*")
    parser.add_argument("--peer", type=Path, required=True, help="npm's `skills` program")
    parser.add_argument("--runs", type=int, default=11)
    args = parser.parse_args()
    source, peer = str(args.repository.resolve()), str(args.peer.absolute())
    names = [word for name in args.skills or ["*"] for word in ("--skill", name)]
    tools = {
        "roo-commander": (
            ["roo-commander", "skills", "add", source, *names, "--yes"],
            ["roo-commander", "skills", "restore"],
        ),
        "npm's skills": (
            [peer, "add", source, *names, "--yes", "--copy", "--agent", "claude-code"],
            [peer, "experimental_install"],
        ),
    }
    with tempfile.TemporaryDirectory() as scratch:
        installed = Path(scratch, "project")
        init = ["roo-commander", "init", "--defaults", str(installed)]
        subprocess.run(init, env={**os.environ, "HOME": scratch}, check=True, capture_output=True)
        # Taken in turns, so that a change in the machine's load falls on both alike.
        rounds = [
            {tool: add_then_restore(*commands, installed) for tool, commands in tools.items()}
            for _ in range(args.runs)
        ]
    print("| command | tool | median wall ms | median CPU ms |\n|---|---|---|---|")
    for step, command in enumerate(("add", "restore")):
        for tool in tools:
            wall, cpu = (statistics.median(r[tool][step][i] for r in rounds) for i in (0, 1))
            print(f"| {command} | {tool} | {wall:.0f} | {cpu:.0f} |")


if __name__ == "__main__":
    main()
