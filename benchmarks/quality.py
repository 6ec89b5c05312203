"""Score search on any skills and queries.

    python benchmarks/quality.py SKILLS_DIR QUERIES.jsonl [OPTIONS]

A line of QUERIES is {"query": ..., "relevant": [folder names]}. Any one relevant skill is right;
an empty list means that no skill fits. Optional keys: "kind", to group the results; "also", other
phrasings.

With --house, the short skills of own_skills.jsonl are added, either loose among the others or
marked as the user's own. They and their requests are model-written and model-labelled. The ranking
was tuned on half of them, and the other half was held out. The other rows then show what those
skills cost the rest.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reader"))

from roo_commander.discovery import discover
from roo_commander.project import Project
from roo_commander.search import search
from roo_commander.skill import Skill

COLUMNS = ["first hit", "within five", "within eight"]

Case = dict[str, Any]


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]


def phrasings(cases: list[Case], mode: str | None) -> list[list[str]]:
    """For `one-wrong`, each query's last phrasing is exchanged for that of an unrelated query."""
    given = [list(case.get("also", [])) if mode else [] for case in cases]
    if mode == "one-wrong":
        some = [also for also in given if also]
        lasts = [also[-1] for also in some]
        for position, also in enumerate(some):
            also[-1] = lasts[position - len(some) // 2]
    return given


def judge(case: Case, hits: list[Skill]) -> list[bool]:
    """A value for each of COLUMNS."""
    right = [hit.folder_name in case["relevant"] for hit in hits]
    return [any(right[:1]), any(right[:5]), any(right)]


def rows_for(case: Case) -> set[str]:
    """The rows of the table that the case counts in."""
    if "held_out" in case:
        return {"house", "house, held out" if case["held_out"] else "house, tuned on"}
    return {"all", case.get("kind", "all")}


def share(column: tuple[bool, ...]) -> str:
    return f"{sum(column) / len(column):.1%} ({sum(column)}/{len(column)})"


def write_house_skills(folder: Path) -> list[Case]:
    """Returns their requests."""
    cases = []
    for skill in read_lines(Path(__file__).with_name("own_skills.jsonl")):
        (folder / skill["name"]).mkdir(parents=True)
        text = f"---\ndescription: {json.dumps(skill['description'])}\n---\n{skill['body']}"
        (folder / skill["name"] / "SKILL.md").write_text(text, "utf-8")
        for request in skill["requests"]:
            cases.append({**request, "relevant": [skill["name"]], "held_out": skill["held_out"]})
    return cases


def skills_in(folder: Path, own: bool) -> list[Skill]:
    found = discover(Project(str(folder), (os.path.abspath(folder),))).offered
    return [skill._replace(downloaded="" if own else "a collection") for skill in found]


def score(skills: list[Skill], cases: list[Case], mode: str | None, misses: bool) -> None:
    results = defaultdict(list)
    for case, also in zip(cases, phrasings(cases, mode), strict=True):
        if not case["relevant"]:  # Whether any hit fits is for the model to judge.
            continue
        hits = search(skills, case["query"], also, limit=8).hits
        result = judge(case, hits)
        for row in rows_for(case):
            results[row].append(result)
        if misses and not result[0]:
            found = [hit.name for hit in hits]
            print(f"{case['query']!r}: wanted {case['relevant']}, got {found}")
    print(f"| kind | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    for kind, rows in sorted(results.items()):
        print(f"| {kind} | {' | '.join(map(share, zip(*rows, strict=True)))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--also", choices=["right", "one-wrong"], help="use the other phrasings")
    parser.add_argument("--house", choices=["loose", "own"], help="add short house skills")
    parser.add_argument("--misses", action="store_true", help="print each wrong first hit")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        skills, cases = skills_in(args.skills, own=False), read_lines(args.queries)
        if args.house:
            cases += write_house_skills(Path(scratch, "house"))
            skills += skills_in(Path(scratch, "house"), own=args.house == "own")
        score(skills, cases, args.also, args.misses)


if __name__ == "__main__":
    main()
