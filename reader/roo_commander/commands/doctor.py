"""`doctor`: why does my skill or mode not show up? Every finding comes with its fix."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from .. import __version__
from ..checks import discovered, generated, installation
from ..discovery import lookup
from ..discovery.catalogue import discover
from ..output.advice import command
from ..output.console import out_json
from ..project import DamagedSettings, Project, open_user_install
from ..support.errors import Finding
from ..support.shell import quote
from ..support.text import count, one_line
from . import common
from .common import one_skill, print_page

EXAMPLE = "%(prog)s my-skill"
LEVELS = ("error", "warning", "note")
MAX_SHOWN = 3  # of the warnings or notes that share a fix


def add_arguments(parser: ArgumentParser) -> None:
    about = "one skill, to be checked as its author would want"
    parser.add_argument("name", nargs="?", metavar="NAME", help=about)
    about = "every finding, where several share a fix"
    parser.add_argument("-v", "--verbose", action="store_true", help=about)
    common.add_json(parser)
    common.add_source(parser)
    common.add_paging(parser)


def run(args: Namespace) -> int:
    try:
        project, findings = common.project_of(args), []
    except DamagedSettings as damaged:
        project, findings = damaged.project, [damaged.finding]
    again = ["--verbose"] if args.verbose else []
    if args.name is None:
        remark = _examine_all(project, findings)
    else:
        remark = _examine_one(project, args.name, findings)
        again.insert(0, quote(args.name))
    findings = worst_first(findings)
    if args.json:
        out_json([finding._asdict() for finding in findings])
    else:
        text = report(findings, remark, args.verbose or args.all or args.name is not None)
        print_page(project, args, text, command(project, "doctor", *again))
    return int(any(finding.level == "error" for finding in findings))


def _examine_all(project: Project, findings: list[Finding]) -> str:
    """Add to `findings`, and say what the index holds."""
    settings_known = not findings  # Without settings, generated files cannot be checked.
    findings += installation.check(project)
    try:
        if install := open_user_install():
            findings += installation.check_user_install(install)
            if project.installed:  # Otherwise the check below is about this install.
                findings += generated.check(install, discover(install))[0]
    except DamagedSettings as damaged:
        findings.append(damaged.finding)
    catalogue = discover(project)
    of_generated, summary = generated.check(project, catalogue) if settings_known else ([], "")
    findings += of_generated
    findings += discovered.check(catalogue)
    return summary


def _examine_one(project: Project, name: str, findings: list[Finding]) -> str:
    """Add to `findings`, and say how the model sees that skill."""
    settings_known = not findings
    catalogue = discover(project)
    if not lookup.matches(catalogue, name) and (skipped := lookup.why_skipped(catalogue, name)):
        findings.append(skipped._replace(level="error"))
        return ""
    skill = one_skill(project, catalogue, name)
    # Its author may be working on a broken skill that has the same name as the one that loaded.
    findings += [finding for finding in catalogue.findings if lookup.skips(finding, name)]
    findings += discovered.check_one(project, catalogue, skill)
    return generated.how_seen(project, catalogue, skill) if settings_known else ""


def worst_first(findings: list[Finding]) -> list[Finding]:
    """Errors, then warnings, then notes, and each of them once."""
    return sorted(dict.fromkeys(findings), key=lambda finding: LEVELS.index(finding.level))


def report(findings: list[Finding], remark: str, everything: bool) -> str:
    """The package's `skills check` prints its findings with this too."""
    tally = ", ".join(count(sum(f.level == level for f in findings), level) for level in LEVELS)
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.level, finding.kind, finding.fix), []).append(finding)
    body = "\n".join(_group(group, everything) for group in groups.values())
    parts = (tally, remark, body, f"Checked by Roo Commander {__version__}.")
    return "\n\n".join(filter(None, parts)) + "\n"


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
    return "\n  ".join(map(one_line, [*lines, f"Fix: {first.fix}"]))
