"""`doctor`: why does my skill or mode not show up? Every finding comes with its fix."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..output.console import out_json
from ..output.spelling import command
from ..project import DamagedSettings, Project
from ..support.errors import Finding
from ..support.text import count, one_line
from . import options
from .answer import print_page
from .checks import generated, install, rules, skills

LEVELS = ("error", "warning", "note")


def add_arguments(parser: ArgumentParser) -> None:
    options.add_json(parser)
    options.add_source(parser)
    options.add_paging(parser)


def run(args: Namespace) -> int:
    try:
        project = options.project_of(args)
    except DamagedSettings as damaged:
        project, findings = damaged.project, [damaged.finding]
    else:
        findings = _examine(project)
    if args.json:
        out_json([finding._asdict() for finding in findings])
    else:
        print_page(project, args, _report(findings), command(project, "doctor"))
    return int(any(finding.level == "error" for finding in findings))


def _examine(project: Project) -> list[Finding]:
    catalogue = discover(project)
    found = [
        *install.check(project),
        *generated.check(project, catalogue),
        *rules.check(project),
        *skills.check(catalogue),
    ]
    return sorted(dict.fromkeys(found), key=lambda finding: LEVELS.index(finding.level))


def _report(findings: list[Finding]) -> str:
    tally = (count(sum(f.level == level for f in findings), level) for level in LEVELS)
    lines = (f"{f.level}: {one_line(str(f))}\n  Fix: {one_line(f.fix)}\n" for f in findings)
    return f"{', '.join(tally)}\n\n{''.join(lines)}"
