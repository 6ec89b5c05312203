"""`doctor`: why is my skill not used? Every finding comes with its fix."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Callable

from .. import __version__, checks
from ..discovery import discover, lookup
from ..output import command, out_json
from ..project import DamagedSettings, Project, installs_of
from ..skill import Skill
from ..support.errors import Finding
from ..support.shell import quote
from ..support.text import count, one_line
from . import add_json, add_paging, add_source, one_skill, print_page, project_of

EXAMPLE = "%(prog)s my-skill"
LEVELS = ("error", "warning", "note")

# The package adds checks of the install: for one skill, or for everything if given None.
InstallChecks = Callable[[Project, "Skill | None"], Iterable[Finding]]


def add_arguments(parser: ArgumentParser) -> None:
    about = "one skill, to be checked as its author would want"
    parser.add_argument("name", nargs="?", metavar="NAME", help=about)
    add_json(parser)
    add_source(parser)
    add_paging(parser)


def run(args: Namespace, check_install: InstallChecks = lambda *_: ()) -> int:
    findings: list[Finding] = []
    try:
        project = project_of(args)
        if args.name is None:
            remark = _examine_all(project, findings, check_install)
        else:
            remark = _examine_one(project, args.name, findings, check_install)
    except DamagedSettings as damaged:
        project, findings, remark = Project(""), [damaged.finding], ""
    findings = worst_first(findings)
    if args.json:
        out_json([finding._asdict() for finding in findings])
    else:
        again = [quote(args.name)] if args.name else []
        text = report(findings, remark)
        print_page(project, args, text, command(project, "doctor", *again))
    return int(any(finding.level == "error" for finding in findings))


def _examine_all(project: Project, findings: list[Finding], check_install: InstallChecks) -> str:
    """Add to `findings`, and say what the index holds."""
    findings += check_install(project, None)
    findings += checks.check_skills(discover(project))
    summaries = []
    for install in installs_of(project._replace(sources=())):
        if install.settings.hosts:
            catalogue = discover(install)
            findings += checks.check_index(install, catalogue)
            summaries.append(checks.index_summary(install, catalogue))
    return summaries[0] if summaries else ""


def _examine_one(
    project: Project, name: str, findings: list[Finding], check_install: InstallChecks
) -> str:
    """Add to `findings`, and say how the model sees that skill."""
    catalogue = discover(project)
    if not lookup.matches(catalogue, name) and (skipped := lookup.why_skipped(catalogue, name)):
        findings.append(skipped._replace(level="error"))
        return ""
    skill = one_skill(catalogue, name)
    # Its author may be working on a broken skill that has the same name as the one that loaded.
    findings += [finding for finding in catalogue.findings if lookup.skips(finding, name)]
    findings += checks.check_skill(catalogue, skill)
    findings += check_install(project, skill)
    return checks.how_seen(project, catalogue, skill)


def worst_first(findings: list[Finding]) -> list[Finding]:
    """Errors, then warnings, then notes, and each of them once."""
    return sorted(dict.fromkeys(findings), key=lambda finding: LEVELS.index(finding.level))


def report(findings: list[Finding], remark: str) -> str:
    """The package's `skills check` prints its findings with this too."""
    levels = [finding.level for finding in findings]
    tally = ", ".join(count(levels.count(level), level) for level in LEVELS)
    groups: dict[tuple[str, str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.level, finding.kind, finding.fix), []).append(finding)
    body = "\n".join(_group(group) for group in groups.values())
    parts = (tally, remark, body, f"Checked by Roo Commander {__version__}.")
    return "\n\n".join(filter(None, parts)) + "\n"


def _group(group: list[Finding]) -> str:
    """Findings that share a fix, which is said once."""
    first = group[0]
    if len(group) == 1:
        lines = [f"{first.level}: {first}"]
    else:
        lines = [f"{count(len(group), first.level)} ({first.kind}):", *map(str, group)]
    return "\n  ".join(map(one_line, [*lines, f"Fix: {first.fix}"]))
