"""`doctor`: why does my skill or mode not show up? Every finding comes with its fix."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..discovery import lookup
from ..discovery.catalogue import discover
from ..output.console import out_json
from ..output.findings import LEVELS, report
from ..output.spelling import command
from ..project import DamagedSettings, Project
from ..support.errors import Finding
from ..support.shell import quote, unescape
from . import options
from .answer import one_skill, print_page
from .checks import authoring, generated, install, rules, skills


def add_arguments(parser: ArgumentParser) -> None:
    about = "one skill, to be checked as its author would want"
    parser.add_argument("name", type=unescape, nargs="?", metavar="NAME", help=about)
    about = "every finding, where several share a fix"
    parser.add_argument("-v", "--verbose", action="store_true", help=about)
    options.add_json(parser)
    options.add_source(parser)
    options.add_paging(parser)


def run(args: Namespace) -> int:
    try:
        project, findings = options.project_of(args), []
    except DamagedSettings as damaged:
        project, findings = damaged.project._replace(installed=True), [damaged.finding]
    again = ["--verbose"] if args.verbose else []
    if args.name is None:
        findings += _examine_all(project, settings_known=not findings)
    else:
        findings += _examine_one(project, args.name)
        again.insert(0, quote(args.name))
    findings = sorted(dict.fromkeys(findings), key=lambda finding: LEVELS.index(finding.level))
    if args.json:
        out_json([finding._asdict() for finding in findings])
    else:
        text = report(findings, everything=args.verbose or args.all or args.name is not None)
        print_page(project, args, text, command(project, "doctor", *again))
    return int(any(finding.level == "error" for finding in findings))


def _examine_all(project: Project, settings_known: bool) -> list[Finding]:
    catalogue = discover(project)
    return [
        *install.check(project),
        # The settings say what the generated files should hold.
        *(generated.check(project, catalogue) if settings_known else ()),
        *rules.check(project),
        *skills.check(catalogue),
    ]


def _examine_one(project: Project, name: str) -> list[Finding]:
    catalogue = discover(project)
    if not lookup.matches(catalogue, name) and (skipped := lookup.why_skipped(catalogue, name)):
        return [skipped._replace(level="error")]
    skill = one_skill(project, catalogue, name)
    # The one that its author is working on may be a broken namesake of the one that loaded.
    namesakes = [finding for finding in catalogue.findings if lookup.skips(finding, name)]
    return [*namesakes, *authoring.check(project, catalogue, skill)]
