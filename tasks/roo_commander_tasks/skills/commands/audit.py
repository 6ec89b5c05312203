"""`skills audit`: what a person should know about skills before trusting them.

With `--agree` it records that someone has read a skill's serious findings, for `skills check`. Each
skill has its own file, so that branches merge. A finding is named by a hash, and never quoted.
"""

import hashlib
import json
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.discovery import discover
from roo_commander.discovery.lookup import matches
from roo_commander.output import err, out_json
from roo_commander.project import OUR_FOLDER, Project, is_home, open_project, shared_root
from roo_commander.support.errors import Failure
from roo_commander.support.files import read_text, write_atomic
from roo_commander.support.text import clip, count

from ...git import WorkTree
from ..audit import AuditFinding, audit_bundle
from ..contents import list_folder
from ..lock import Store, check_inside, project_store
from ..sources import Fetcher, addresses, is_bare_repository
from ..sources.gather import Bundle, Extras, gather
from ..sources.offers import find_offers
from ..sources.tree import folder_tree
from ..terminal import counting, say, shown, visible
from . import workspace

EXAMPLE = "roo-commander skills audit anthropics/skills --skill pdf"
_RECORDS = f"{OUR_FOLDER}/agreed/"
_AGREED_HEADING = "# Serious findings that someone has agreed to, by `roo-commander skills audit`."


def add_arguments(parser: ArgumentParser) -> None:
    about = "a skill that you have, or a source as `skills add` takes it"
    parser.add_argument("subject", metavar="SOURCE_OR_NAME", help=about)
    about = "only this skill of the source; repeatable"
    parser.add_argument("--skill", action="append", default=[], metavar="NAME", help=about)
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="a JSON array of findings")
    about = "record that you agree to the skill's serious findings, so that `skills check` passes"
    output.add_argument("--agree", action="store_true", help=about)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    store = workspace.open_store(args)
    folders = _folders_called(args.subject, store)
    if args.agree:
        _agree(args.subject, folders, store)
        return 0
    audited = {name: audit_bundle(_read(folder)) for name, folder in folders.items()}
    if not audited:
        audited = _by_source(args.subject, args.skill)
    if args.json:
        rows = []
        for name, findings in audited.items():
            rows += [_as_json(name, finding) for finding in findings]
        out_json(rows)
        err(workspace.CAVEAT)
        return 0
    serious = []
    for name, findings in audited.items():
        say(name, *(f"  {workspace.finding_line(finding)}" for finding in findings))
        if any(finding.is_serious for finding in findings):
            serious.append(name)
    names = f": {', '.join(serious)}" if serious else ""
    total = count(len(audited), "skill")
    say("", f"{len(serious):,} of {total} with serious findings{names}.", workspace.CAVEAT)
    return 0


def _folders_called(name: str, store: Store) -> dict[str, Path]:
    """The skills that the user has under this name. Nothing, if it names a source."""
    project = open_project(str(store.root))
    if is_home(project.root) and store.skills.is_dir():
        project = Project(project.root, (str(store.skills),))
    found = matches(discover(project), name)
    is_like_a_source = set(name) & set("/\\:#@~")
    if os.path.exists(name) and (is_like_a_source or not found):
        return {}
    if not found and not is_like_a_source:
        raise Failure(
            f"No skill or folder is called {name}.\n"
            "Give a name from `roo-commander list`, owner/repo, a git URL or a folder."
        )
    return {skill.name: Path(skill.folder) for skill in found}


def _by_source(text: str, names: list[str]) -> dict[str, list[AuditFinding]]:
    source = addresses.parse(text, Path.cwd())
    with Fetcher() as fetcher:
        # A folder is read as it lies, so that uncommitted files are audited too.
        on_disk = source.folder and not source.ref and not is_bare_repository(source.folder)
        snapshot = fetcher.plain(source) if on_disk else fetcher.open(source)
        offers, source = find_offers(fetcher, snapshot), snapshot.source
        err("\n".join(offers.skipped))
        chosen = offers.choose([*filter(None, [source.skill]), *names])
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


def _read(folder: Path, with_ignored: bool = True) -> Bundle:
    return gather(folder_tree(folder.resolve(), with_ignored), "", Extras())


def _serious_findings(folder: Path, store: Store) -> list[AuditFinding]:
    """In a project, without what git ignores, so that every clone has the same findings."""
    bundle = _read(folder, with_ignored=is_home(str(store.root)))
    if folder == store.root:  # Such a skill holds the record of what was agreed about it.
        bundle.files = {p: f for p, f in bundle.files.items() if not p.startswith(_RECORDS)}
    return [finding for finding in audit_bundle(bundle) if finding.is_serious]


def store_of(folder: Path, here: Store) -> Store:
    """The store that answers for a skill: this project's, or that of the skill's repository."""
    if folder.is_relative_to(here.root) or folder.is_relative_to(here.skills):
        return here
    return project_store(Path(shared_root(Project(str(folder)))))


def not_agreed(folder: Path, store: Store) -> list[AuditFinding]:
    agreed = read_text(str(_agreement_file(folder, store))).split()
    return [
        finding for finding in _serious_findings(folder, store) if _digest(finding) not in agreed
    ]


def _agree(subject: str, folders: dict[str, Path], here: Store) -> None:
    if not folders and os.path.isdir(subject):
        folders = {subject: Path(os.path.abspath(subject))}
    elif len(folders) != 1:
        raise Failure(f"{subject} is not one skill that you have. Give the skill's folder.")
    [folder] = folders.values()
    store = store_of(folder, here)
    file = _agreement_file(folder, store)
    if not is_home(str(store.root)):
        check_inside(store.root, file)
        is_elsewhere = store is not here and not os.path.isdir(subject)
        if is_elsewhere or not any(map(WorkTree(folder).shares, list_folder(folder.resolve()))):
            raise Failure(
                f"A clone would not have {shown(folder)}, so the team has nothing to agree to.\n"
                "For a skill in your home folder, add -g."
            )
    serious = _serious_findings(folder, store)
    if not serious:
        file.unlink(missing_ok=True)
        say(f"{subject} has no serious finding.")
        return
    lines = sorted({visible(f"{f.path}: {f.message} {_digest(f)}") for f in serious})
    write_atomic(file, "\n".join([_AGREED_HEADING, *lines, ""]).encode())
    say(*map(workspace.finding_line, serious))
    say(f"Agreed to {count(len(serious), 'serious finding')}, in {shown(file)}.")


def _agreement_file(folder: Path, store: Store) -> Path:
    """For .claude/skills/deploy it is agreed/claude+skills+deploy.txt."""
    name = os.path.relpath(folder, store.root).replace(os.sep, "+").removeprefix(".")
    return store.our_folder / "agreed" / f"{name or 'SKILL'}.txt"


def _digest(finding: AuditFinding) -> str:
    return hashlib.sha256(json.dumps(finding.identity).encode()).hexdigest()[:32]
