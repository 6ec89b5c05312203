"""Time whole processes, side by side with a bare interpreter and npm's openskills.

    python benchmarks/speed.py SKILLS_DIR --openskills node_modules/.bin/openskills

SKILLS_DIR holds skill folders, which are copied round and round up to each count. Run this with
a Python that has Copier; what is timed runs in an empty virtual environment. Linux and macOS.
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

REPO = Path(__file__).resolve().parents[1]
SENTENCE = "add a database migration and test it before we deploy"


def measure(command: list[str], project: Path, home: Path) -> tuple[float, float]:
    """Milliseconds, and peak memory in MB."""
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    elapsed = (time.perf_counter() - start) * 1000
    process.returncode = status
    if status:
        sys.exit(f"Failed: {command}")
    return elapsed, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def fill(home: Path, sources: list[Path], number: int) -> str:
    """Make that many skills, spread over the sources, and name one from the middle."""
    spread = itertools.cycle(sources[:: max(1, len(sources) // number)])
    names = []
    for position, source in enumerate(itertools.islice(spread, number)):
        names.append(source.name + (f"-{position}" if position >= len(sources) else ""))
        shutil.copytree(source, home / ".claude/skills" / names[-1])
    return names[number // 2]


def compare(commands: dict[str, list[str]], project: Path, home: Path, runs: int) -> None:
    first = measure(commands["search, a keyword"], project, home)
    print(f"First search: {first[0] / 1000:.1f} s, {first[1]:.0f} MB\n")
    # Taken in turns, so that a change in the machine's load falls on all alike.
    rounds = [{k: measure(c, project, home) for k, c in commands.items()} for _ in range(runs + 2)]
    median = {name: statistics.median(r[name][0] for r in rounds[2:]) for name in commands}
    print("| command | median ms | peak MB | times faster than openskills |\n|---|---|---|---|")
    for name, taken in median.items():
        peer = median.get("openskills read" if name == "read" else "openskills list")
        ratio = (
            f"{peer / taken:.1f}" if peer and name.startswith(("read", "list", "search")) else ""
        )
        print(f"| {name} | {taken:.0f} | {rounds[-1][name][1]:.0f} | {ratio} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path)
    parser.add_argument("--openskills", type=Path, help="the peer's program")
    parser.add_argument("--counts", type=int, nargs="+", default=[56, 1000, 10_000])
    parser.add_argument("--runs", type=int, default=20)
    args = parser.parse_args()
    sources = sorted(path.parent for path in args.skills.glob("*/SKILL.md"))
    if not sources:
        parser.error(f"{args.skills} holds no */SKILL.md")
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        copier = [sys.executable, "-m", "copier", "copy", "--trust", "--defaults", REPO, project]
        env = {**os.environ, "HOME": scratch}
        subprocess.run(list(map(str, copier)), env=env, check=True, capture_output=True)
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
            }
            if args.openskills:
                commands["openskills read"] = [str(args.openskills.resolve()), "read", name]
                commands["openskills list"] = [str(args.openskills.resolve()), "list"]
            print(f"\n## {number:,} skills\n")
            compare(commands, project, home, args.runs)


if __name__ == "__main__":
    main()
