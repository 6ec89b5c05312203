"""Why does my skill or mode not show up? Every finding comes with its fix."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator

from ..discovery.catalogue import Catalogue
from ..generated.sync import sync
from ..project import INDEX, REPAIR, RULES, SHARED_RULES, SLUG, ZIPAPP, Project, rule_files
from ..roo import modes as roomodes
from ..roo import skills as native
from ..support.errors import BadFile, Finding
from ..support.files import read_bytes, read_text
from ..support.text import count, one_line, quote
from ..support.yamltree import fields, plain

LEVELS = ("error", "warning", "note")


def examine(project: Project) -> list[Finding]:
    found = [*_install(project), *_modes(project), *_rules(project), *_skills(project)]
    unique = {(finding.kind, str(finding)): finding for finding in found}
    return sorted(unique.values(), key=lambda finding: LEVELS.index(finding.level))


def report(findings: list[Finding]) -> str:
    tally = (count(sum(f.level == level for f in findings), level) for level in LEVELS)
    lines = (f"{f.level}: {one_line(str(f))}\n  Fix: {one_line(f.fix)}\n" for f in findings)
    return f"{', '.join(tally)}\n\n{''.join(lines)}"


def _install(project: Project) -> Iterator[Finding]:
    if not project.installed:
        yield Finding(
            "note", "install", project.root, "Roo Commander is not installed here", REPAIR
        )
        return
    for name in (ZIPAPP, *SHARED_RULES):
        if not os.path.exists(project.path(name)):
            level = "error" if name == ZIPAPP else "warning"
            yield Finding(level, "install", project.path(name), "missing", REPAIR)
    own = Project(project.root)  # The index is judged by the usual search path, not by --source.
    state = sync(own, write=False)
    yield from (finding for finding in state.findings if finding.kind in ("pin", "index"))
    for path in state.changed:
        what = "the index is stale" if path == project.path(INDEX) else "this copy is stale"
        yield Finding("warning", "index", path, what, f"Run `{own.command('sync-index')}`.")


def _modes(project: Project) -> Iterator[Finding]:
    path = project.path(".roomodes")
    try:
        entries = (
            roomodes.modes(roomodes.host_text(read_bytes(path))) if os.path.exists(path) else []
        )
    except BadFile as error:
        cause = f"Roo would reject this file and hide every mode in it: {error.cause}"
        yield Finding("error", "roomodes", path, cause, error.fix, error.line)
    else:
        if project.installed and SLUG not in (plain(fields(entry)["slug"]) for entry in entries):
            yield Finding("error", "roomodes", path, f"the {SLUG} mode is missing", REPAIR)


def _rules(project: Project) -> Iterator[Finding]:
    roo = glob.escape(project.path(".roo"))
    for folder in [project.path(RULES), *sorted(glob.glob(os.path.join(roo, "rules-*")))]:
        paths = rule_files(folder)
        for path in paths:
            name = os.path.basename(path)
            if name.startswith(".") or not name.lower().endswith((".md", ".mdc", ".txt")):
                cause = "a stray file, which Roo puts into the prompt"
                yield Finding("warning", "rules", path, cause, "Delete it, or move it elsewhere.")
            else:
                yield from _conflicts(path)
        if paths:
            mode = os.path.basename(folder).partition("-")[2]
            whose = f"the {mode} mode" if mode else "every mode"
            cost = count(sum(map(os.path.getsize, paths)), "byte")
            fix = "None needed. To spend less, move detail into a skill."
            yield Finding("note", "cost", folder, f"{cost} in every request of {whose}", fix)
    for path in sorted(glob.glob(os.path.join(roo, "commands", "*.md"))):
        yield from _conflicts(path)


def _conflicts(path: str) -> Iterator[Finding]:
    try:
        text = read_text(path)
    except BadFile as error:
        yield error.finding("rules", path)
        return
    if marker := re.search(r"^(<{7}|>{7})( |$)", text, re.M):
        fix = "Keep the lines you want, and delete the rest with the markers."
        line = text.count("\n", 0, marker.start()) + 1
        yield Finding("error", "rules", path, "merge conflict markers", fix, line)


def _skills(project: Project) -> Iterator[Finding]:
    catalogue = Catalogue(project)
    yield from catalogue.findings
    for skill in catalogue.skills:
        yield from skill.encoding_findings()
        for line, cause, fix in skill.notes:
            yield Finding("warning", "repaired", skill.path, f"loaded, but {cause}", fix, line)
        if winner := skill.shadowed_by:
            cause = f"{winner.name} is shadowed by {winner.path}"
            fix = f"Read this one as {quote(skill.name)}, or rename or remove one of the two."
            yield Finding("warning", "shadowed", skill.path, cause, fix, 1)
        if skill.manual:
            cause = "disable-model-invocation keeps it out of the index and of search"
            yield Finding("note", "manual", skill.path, cause, "Remove that key to offer it.")
        elif not skill.pinned_as and (refused := native.refusal(skill)):
            level = "warning" if native.where_roo_looks(skill) else "note"
            cause = f"Roo itself would refuse it: {refused[1]}"
            fix = (
                f"The reader loads it. For Roo's own list, correct that or pin {quote(skill.name)}."
            )
            yield Finding(level, "native", skill.path, cause, fix, refused[0])
