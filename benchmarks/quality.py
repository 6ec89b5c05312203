"""Score search on any skills and queries.

    python benchmarks/quality.py SKILLS_DIR QUERIES.jsonl [--also right|one-wrong] [--misses]

A line of QUERIES is {"query": ..., "relevant": [folder names]}. Any one relevant skill is right;
an empty list means that no skill fits. Optional keys: "kind", to group the results; "also", other
phrasings; "sections", the headings in the relevant skill that answer the query.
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

from roo_commander.discovery.catalogue import discover
from roo_commander.project import Project
from roo_commander.search.query import Hit, search

COLUMNS = ["first hit", "within five", "called weak, or no hit", "right but weak", "right section"]

Case = dict[str, Any]


def phrasings(cases: list[Case], mode: str | None) -> list[list[str]]:
    """For `one-wrong`, each query's last phrasing is exchanged for that of an unrelated query."""
    given = [list(case.get("also", [])) if mode else [] for case in cases]
    if mode == "one-wrong":
        some = [also for also in given if also]
        lasts = [also[-1] for also in some]
        for position, also in enumerate(some):
            also[-1] = lasts[position - len(some) // 2]
    return given


def judge(case: Case, hits: list[Hit]) -> list[bool | None]:
    """A value for each of COLUMNS, or None where it does not apply."""
    right = [hit for hit in hits if hit.skill.folder_name in case["relevant"]]
    weak = all(hit.weak for hit in hits)
    if not case["relevant"]:
        return [None, None, weak, None, None]
    first = bool(right) and right[0] is hits[0]
    section = any(hit.section in case["sections"] for hit in right) if "sections" in case else None
    return [first, bool(right), weak, weak if first else None, section]


def share(column: tuple[bool | None, ...]) -> str:
    judged = [value for value in column if value is not None]
    return f"{sum(judged) / len(judged):.1%} ({sum(judged)}/{len(judged)})" if judged else ""


def score(project: Project, queries: Path, mode: str | None, misses: bool) -> None:
    skills = discover(project).offered
    cases = [
        json.loads(line) for line in queries.read_text("utf-8-sig").split("\n") if line.strip()
    ]
    results = defaultdict(list)
    for case, also in zip(cases, phrasings(cases, mode), strict=True):
        hits = search(project, skills, case["query"], also).hits
        result = judge(case, hits)
        for kind in {case.get("kind", "all"), "all"} if case["relevant"] else {"no skill fits"}:
            results[kind].append(result)
        if misses and result[0] is False:
            names = [hit.skill.name for hit in hits]
            print(f"{case['query']!r}: wanted {case['relevant']}, got {names}")
    print(f"| kind | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    for kind, rows in sorted(results.items()):
        print(f"| {kind} | {' | '.join(map(share, zip(*rows, strict=True)))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills")
    parser.add_argument("queries", type=Path)
    parser.add_argument("--also", choices=["right", "one-wrong"], help="use the other phrasings")
    parser.add_argument("--misses", action="store_true", help="print each wrong first hit")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        project = Project(scratch, (os.path.abspath(args.skills),))
        score(project, args.queries, args.also, args.misses)


if __name__ == "__main__":
    main()
