"""`skills audit`: what a person should know about skills before trusting them."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.discovery.lookup import matches
from roo_commander.output.console import err, out_json
from roo_commander.project import Project, find_root, open_project
from roo_commander.support.errors import Failure
from roo_commander.support.text import clip, count

from ..audit.review import AuditFinding, audit_bundle
from ..lock.store import global_store
from ..progress import counting
from ..sources import addresses
from ..sources.fetch import Fetcher, is_bare_repository
from ..sources.gather import Extras, gather
from ..sources.tree import folder_tree
from . import choose, terminal, workspace
from .terminal import say, visible

EXAMPLE = "roo-commander skills audit anthropics/skills --skill pdf"


def add_arguments(parser: ArgumentParser) -> None:
    about = "a skill that you have, or a source as `skills add` takes it"
    parser.add_argument("subject", metavar="SOURCE_OR_NAME", help=about)
    about = "only this skill of the source; repeatable"
    parser.add_argument("--skill", action="append", default=[], metavar="NAME", help=about)
    parser.add_argument("--json", action="store_true", help="a JSON array of findings")
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    project = open_project(find_root())
    if args.is_global:
        store = global_store()
        project = Project(str(store.root), (str(store.skills),) if store.skills.is_dir() else ())
    audited = _by_name(project, args.subject) or _by_source(args.subject, args.skill)
    if args.json:
        out_json([_as_json(name, finding) for name in audited for finding in audited[name]])
        err(terminal.CAVEAT)
        return 0
    for name, findings in audited.items():
        say(name, *(f"  {terminal.finding_line(finding)}" for finding in findings))
    serious = [name for name in audited if any(finding.is_serious for finding in audited[name])]
    names = f": {', '.join(serious)}" if serious else ""
    total = count(len(audited), "skill")
    say("", f"{len(serious):,} of {total} with serious findings{names}.", terminal.CAVEAT)
    return 0


def _by_name(project: Project, name: str) -> dict[str, list[AuditFinding]]:
    found = matches(discover(project), name)
    if os.path.exists(name) and (not found or "/" in name):
        return {}
    if not found and not set(name) & set("/\\:#@~"):
        raise Failure(
            f"No skill or folder is called {name}.\n"
            "Give a name from `roo-commander list`, owner/repo, a git URL or a folder."
        )
    trees = {skill.name: folder_tree(Path(skill.real_folder)) for skill in found}
    return {name: audit_bundle(gather(tree, "", Extras())) for name, tree in trees.items()}


def _by_source(text: str, names: list[str]) -> dict[str, list[AuditFinding]]:
    source = addresses.parse(text, Path.cwd())
    with Fetcher() as fetcher:
        # A folder is read as it lies, so that uncommitted files are audited too.
        on_disk = source.folder and not source.ref and not is_bare_repository(source.folder)
        snapshot = fetcher.plain(source) if on_disk else fetcher.open(source)
        offers, source = choose.offers_of(fetcher, snapshot), snapshot.source
        err("\n".join(choose.skipped(offers)))
        chosen = choose.named(offers, [*filter(None, [source.skill]), *names]) or offers.public
        return {
            o.name: audit_bundle(gather(o.snapshot.tree, o.path))
            for o in counting(chosen, "Auditing")
        }


def _as_json(skill: str, finding: AuditFinding) -> dict[str, object]:
    return {
        "skill": skill,
        "level": "serious" if finding.is_serious else "note",
        "kind": finding.kind,
        "path": visible(finding.path),
        "line": finding.line,
        "message": finding.message,
        "evidence": visible(clip(finding.evidence, 2000)),
    }
