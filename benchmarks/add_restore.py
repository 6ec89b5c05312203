"""Time `skills add`, `restore` and `update` on local repositories. For Linux and macOS.

    python benchmarks/add_restore.py --sizes 1000 10000
    python benchmarks/add_restore.py REPOSITORY SKILL... --peer node_modules/.bin/skills

The first shows how the time grows with the number of skills, on generated sources. The second
compares with npm's `skills`; with no SKILL, every skill is added. `roo-commander` must be on the
PATH. Each run has a fresh project and home folder, and ours includes the audit and a fresh index.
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


def install(scratch: Path) -> Path:
    init = ["roo-commander", "init", "--defaults", str(scratch / "project")]
    subprocess.run(init, env={**os.environ, "HOME": str(scratch)}, check=True, capture_output=True)
    return scratch / "project"


def commit_skills(source: Path, number: int, version: int) -> None:
    """Side by side under one licence. Every version changes every skill."""
    for index in range(number):
        folder = source / "skills" / f"skill-{index}"
        folder.mkdir(parents=True, exist_ok=True)
        header = f"name: skill-{index}\ndescription: Use when working on topic {index}."
        (folder / "SKILL.md").write_text(f"---\n{header}\n---\n\nVersion {version}.\n")
    (source / "LICENSE").write_text("Permission is hereby granted, free of charge.\n")
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    for command in ("init -q", "add -A", "-c gc.auto=0 commit -q -m Version"):
        subprocess.run([*git, *command.split()], cwd=source, check=True, capture_output=True)


def growth(sizes: list[int]) -> None:
    print("| skills | command | wall s | CPU s | CPU ms a skill |\n|---|---|---|---|---|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            project, source = install(Path(scratch)), Path(scratch, "source")
            subprocess.run(["git", "init", "-q"], cwd=project, check=True, capture_output=True)
            steps = {
                "add --all": (["add", str(source), "--all"], 1),
                "update, nothing changed": (["update"], 0),
                "update, all changed": (["update"], 2),
            }
            for label, (words, version) in steps.items():
                if version:
                    commit_skills(source, size, version)
                wall, cpu = measure(["roo-commander", "skills", *words], project, Path(scratch))
                figures = f"{wall / 1000:.1f} | {cpu / 1000:.1f} | {cpu / size:.2f}"
                print(f"| {size:,} | {label} | {figures} |", flush=True)


def compare(repository: Path, skills: list[str], program: Path, runs: int) -> None:
    source, peer = str(repository.resolve()), str(program.absolute())
    names = [word for name in skills or ["*"] for word in ("--skill", name)]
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
        installed = install(Path(scratch))
        # Taken in turns, so that a change in the machine's load falls on both alike.
        rounds = [
            {tool: add_then_restore(*commands, installed) for tool, commands in tools.items()}
            for _ in range(runs)
        ]
    print("| command | tool | median wall ms | median CPU ms |\n|---|---|---|---|")
    for step, command in enumerate(("add", "restore")):
        for tool in tools:
            wall, cpu = (statistics.median(r[tool][step][i] for r in rounds) for i in (0, 1))
            print(f"| {command} | {tool} | {wall:.0f} | {cpu:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, nargs="?")
    parser.add_argument("skills", nargs="*")
    parser.add_argument("--peer", type=Path, help="npm's `skills` program")
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--sizes", type=int, nargs="+", help="numbers of skills to generate")
    args = parser.parse_args()
    if args.sizes:
        growth(args.sizes)
    elif args.repository and args.peer:
        compare(args.repository, args.skills, args.peer, args.runs)
    else:
        parser.error("Give --sizes, or a repository and --peer.")


if __name__ == "__main__":
    main()
