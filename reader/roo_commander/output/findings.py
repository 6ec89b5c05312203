"""What `doctor` shows: a tally, then the findings, with those that share a fix under one head."""

from __future__ import annotations

from ..support.errors import Finding
from ..support.text import count, one_line

LEVELS = ("error", "warning", "note")
MAX_SHOWN = 3  # of the warnings or notes under one head


def report(findings: list[Finding], everything: bool) -> str:
    tally = (count(sum(f.level == level for f in findings), level) for level in LEVELS)
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.level, finding.kind, finding.fix), []).append(finding)
    return f"{', '.join(tally)}\n\n" + "".join(_group(g, everything) for g in groups.values())


def _group(group: list[Finding], everything: bool) -> str:
    first = group[0]
    if len(group) == 1:
        lines = [f"{first.level}: {first}"]
    else:
        cut = not everything and first.level != "error" and len(group) > MAX_SHOWN + 1
        shown = group[:MAX_SHOWN] if cut else group
        if all(finding.message == first.message for finding in group):
            lines = [f"{count(len(group), first.level)}: {first.message}"]
            lines += [f"{f.path}:{f.line}" if f.line else f.path for f in shown]
        else:
            lines = [f"{count(len(group), first.level)} ({first.kind}):", *map(str, shown)]
        if cut:
            lines.append(f"and {len(group) - MAX_SHOWN:,} more, which -v shows")
    return "\n  ".join(map(one_line, [*lines, f"Fix: {first.fix}"])) + "\n"
