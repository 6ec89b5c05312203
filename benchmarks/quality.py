"""Score search on any skills and queries.

    python benchmarks/quality.py SKILLS_DIR QUERIES.jsonl [--misses]

A line of QUERIES is {"query": ..., "relevant": [folder names], "kind": ...}. Any one relevant
skill is right; an empty list means that no skill fits, and the right answer is to say so.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "reader"))

from roo_commander.discovery.catalogue import discover
from roo_commander.project import Project
from roo_commander.search.query import search


def score(project: Project, queries: Path, misses: bool) -> None:
    skills = discover(project).offered
    results: dict[str, list[tuple[bool, bool, bool]]] = defaultdict(list)
    for line in filter(str.strip, queries.read_text("utf-8-sig").split("\n")):
        case = json.loads(line)
        hits = search(project, skills, case["query"]).hits
        right = [hit.skill.folder_name in case["relevant"] for hit in hits]
        result = (any(right[:1]), any(right), not hits or hits[0].weak)
        for kind in {case.get("kind", "all"), "all"} if case["relevant"] else {"no skill fits"}:
            results[kind].append(result)
        if misses and case["relevant"] and not result[0]:
            print(
                f"{case['query']!r}: wanted {case['relevant']}, got {[h.skill.name for h in hits]}"
            )
    print("| kind | queries | first hit | within five | first hit weak, or none |")
    print("|---|---|---|---|---|")
    for kind, rows in sorted(results.items()):
        shares = " | ".join(f"{sum(column) / len(rows):.1%}" for column in zip(*rows, strict=True))
        print(f"| {kind} | {len(rows)} | {shares} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills")
    parser.add_argument("queries", type=Path)
    parser.add_argument("--misses", action="store_true", help="print each wrong first hit")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        score(Project(scratch, (os.path.abspath(args.skills),)), args.queries, args.misses)


if __name__ == "__main__":
    main()
