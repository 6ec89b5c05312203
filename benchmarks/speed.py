"""Time whole processes, side by side with a bare interpreter and npm's openskills.

    python benchmarks/speed.py SKILLS_DIR --openskills node_modules/.bin/openskills

SKILLS_DIR holds skill folders, which are copied round and round up to each count. Run this with
a Python that has Copier; what is timed runs in an empty virtual environment. Linux and macOS.
On a busy machine, pass --cpu.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from typing import NamedTuple

REPO = Path(__file__).resolve().parents[1]
SENTENCE = "add a database migration and test it before we deploy"
WARM_UP_ROUNDS = 2
EDITED = "search, after one edit"


class Cost(NamedTuple):
    wall: float  # milliseconds
    cpu: float
    megabytes: float  # of memory, at the peak


def measure(command: list[str], project: Path, home: Path) -> Cost:
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - start
    process.returncode = status
    if status:
        sys.exit(f"Failed: {command}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000, megabytes)


def fill(home: Path, sources: list[Path], number: int) -> str:
    """Make that many skills, spread over the sources, and name one from the middle."""
    spread = itertools.cycle(sources[:: max(1, len(sources) // number)])
    names = []
    for position, source in enumerate(itertools.islice(spread, number)):
        names.append(source.name + (f"-{position}" if position >= len(sources) else ""))
        shutil.copytree(source, home / ".claude/skills" / names[-1])
    return names[number // 2]


def first_searches(command: list[str], projects: list[Path], home: Path, clock: str) -> None:
    """The projects share the personal skills, so only the first should pay for reading them."""
    for project in projects:
        cost = measure(command, project, home)
        cached = sum(path.stat().st_size for path in home.glob("**/roo-commander/*")) / 1e6
        print(
            f"First search in the {project.name} project: {getattr(cost, clock) / 1000:.2f} s, "
            f"{cost.megabytes:.0f} MB of memory. The cache then holds {cached:.1f} MB.\n"
        )


def take_turns(
    commands: dict[str, list[str]], project: Path, home: Path, to_edit: Path, runs: int
) -> dict[str, list[Cost]]:
    """In turns, so that a change in the machine's load falls on all alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for turn in range(WARM_UP_ROUNDS + runs):
        for name, command in commands.items():
            if name == EDITED:
                with to_edit.open("a") as file:
                    file.write(f"\nEdit number {turn}.\n")
                time.sleep(0.1)  # as a person would, and the cache distrusts a file just written
            cost = measure(command, project, home)
            if turn >= WARM_UP_ROUNDS:
                costs[name].append(cost)
    return costs


def report(costs: dict[str, list[Cost]], clock: str) -> None:
    median = {
        name: statistics.median(getattr(cost, clock) for cost in runs)
        for name, runs in costs.items()
    }
    print("| command | median ms | peak MB | times faster than openskills |\n|---|---|---|---|")
    for name, taken in median.items():
        peer = median.get("openskills read" if name == "read" else "openskills list")
        is_compared = name.startswith(("read", "list", "search")) and name != EDITED
        ratio = f"{peer / taken:.1f}" if peer and is_compared else ""
        print(f"| {name} | {taken:.0f} | {costs[name][-1].megabytes:.0f} | {ratio} |")
    warm_ones = median[EDITED] / median["search, a keyword"]
    print(f"\nA search after one edit costs {warm_ones:.1f} warm ones.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path)
    parser.add_argument("--openskills", type=Path, help="the peer's program")
    parser.add_argument("--counts", type=int, nargs="+", default=[56, 1000, 10_000])
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--cpu", action="store_true", help="report CPU time, not elapsed time")
    args = parser.parse_args()
    clock = "cpu" if args.cpu else "wall"
    sources = sorted(path.parent for path in args.skills.glob("*/SKILL.md"))
    if not sources:
        parser.error(f"{args.skills} holds no */SKILL.md")
    with tempfile.TemporaryDirectory() as scratch:
        project, second = Path(scratch, "first"), Path(scratch, "second")
        copier = [sys.executable, "-m", "copier", "copy", "--trust", "--defaults", REPO, project]
        env = {**os.environ, "HOME": scratch}
        subprocess.run(list(map(str, copier)), env=env, check=True, capture_output=True)
        shutil.copytree(project, second, symlinks=True)
        venv.create(Path(scratch, "bare"), symlinks=True)
        python = f"{scratch}/bare/bin/python"
        reader = [python, ".roo/roo-commander.pyz"]
        for number in args.counts:
            home = Path(scratch, str(number))
            name = fill(home, sources, number)
            commands = {
                "bare Python": [python, "-c", "pass"],
                "read": [*reader, "read", name],
                "list": [*reader, "list"],
                "search, a keyword": [*reader, "search", "database"],
                "search, a sentence": [*reader, "search", SENTENCE],
                EDITED: [*reader, "search", "database"],
            }
            if args.openskills:
                commands["openskills read"] = [str(args.openskills.resolve()), "read", name]
                commands["openskills list"] = [str(args.openskills.resolve()), "list"]
            print(f"\n## {number:,} skills\n")
            first_searches(commands["search, a keyword"], [project, second], home, clock)
            to_edit = home / ".claude/skills" / name / "SKILL.md"
            report(take_turns(commands, project, home, to_edit, args.runs), clock)


if __name__ == "__main__":
    main()
