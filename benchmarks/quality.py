"""Score search on any skills and queries.

    python benchmarks/quality.py SKILLS_DIR QUERIES.jsonl [OPTIONS]

A line of QUERIES is {"query": ..., "relevant": [folder names]}. Any one relevant skill is right;
an empty list means that no skill fits. Optional keys: "kind", to group the results; "also", other
phrasings; "sections", the headings in the relevant skill that answer the query.

With --own, the short skills of own_skills.jsonl are added as the user's own. Their model-written
queries are scored as the kind "own", and the other rows show what that costs the other skills.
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


def write_own_skills(folder: Path) -> list[Case]:
    cases = []
    for line in Path(__file__).with_name("own_skills.jsonl").read_text("utf-8").splitlines():
        skill = json.loads(line)
        (folder / skill["name"]).mkdir(parents=True)
        text = f"---\ndescription: {json.dumps(skill['description'])}\n---\nFollow the rules.\n"
        (folder / skill["name"] / "SKILL.md").write_text(text, "utf-8")
        case = {"relevant": [skill["name"]], "also": skill["also"], "kind": "own"}
        cases += [{"query": query, **case} for query in skill["queries"]]
    return cases


def score(project: Project, queries: Path, own: list[Case], mode: str | None, misses: bool) -> None:
    names = {name for case in own for name in case["relevant"]}
    skills = [
        skill._replace(collection="" if skill.name in names else "a collection")
        for skill in discover(project).offered
    ]
    cases = [
        json.loads(line) for line in queries.read_text("utf-8-sig").split("\n") if line.strip()
    ]
    cases += own
    results = defaultdict(list)
    for case, also in zip(cases, phrasings(cases, mode), strict=True):
        hits = search(skills, case["query"], also, 5, explain=True).hits
        result = judge(case, hits)
        kinds = {"own"} if case in own else {case.get("kind", "all"), "all"}
        for kind in kinds if case["relevant"] else {"no skill fits"}:
            results[kind].append(result)
        if misses and result[0] is False:
            found = [hit.skill.name for hit in hits]
            print(f"{case['query']!r}: wanted {case['relevant']}, got {found}")
    print(f"| kind | {' | '.join(COLUMNS)} |\n|---|{'---|' * len(COLUMNS)}")
    for kind, rows in sorted(results.items()):
        print(f"| {kind} | {' | '.join(map(share, zip(*rows, strict=True)))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills")
    parser.add_argument("queries", type=Path)
    parser.add_argument("--also", choices=["right", "one-wrong"], help="use the other phrasings")
    parser.add_argument("--own", action="store_true", help="add skills of the user's own")
    parser.add_argument("--misses", action="store_true", help="print each wrong first hit")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        own = write_own_skills(Path(scratch, "own")) if args.own else []
        folders = [args.skills, *([Path(scratch, "own")] if own else [])]
        project = Project(scratch, tuple(map(os.path.abspath, folders)))
        score(project, args.queries, own, args.also, args.misses)


if __name__ == "__main__":
    main()
