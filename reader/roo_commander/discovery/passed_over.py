"""Look where the walk does not, to say why a SKILL.md there is not offered. Nothing is cached."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from itertools import islice

from ..support.errors import Finding
from ..support.files import TEXT_LINK, TEXT_LINK_FIX, real_path, resolved, text_link_target
from .catalogue import Catalogue
from .disk import Disk
from .walk import MAX_DEPTH, MAX_FOLDERS, TOOL_FOLDERS, Reason, is_for_own_files, walks

MAX_SUBPROJECT_FOLDERS = 5000

_MOVE = "If it is meant as a skill, move it into a skills folder, or link to it from one."
_CAUSES = {
    Reason.TOOL: "not offered: it lies in .git or node_modules",
    Reason.HIDDEN: "not offered: it lies in a hidden folder that is not an agent's skills folder",
    Reason.SAMPLE: "not offered: it lies among templates, fixtures or a skill's own files",
    Reason.LINK: "not offered: it lies behind a link inside a skill",
    Reason.DEEP: f"not offered: it lies more than {MAX_DEPTH} folders down",
}


def passed_over(catalogue: Catalogue) -> Iterator[Finding]:
    known = {skill.real_folder for skill in catalogue.scan.found}
    searched: set[str] = set()
    for walk in walks(catalogue.places, Disk()):
        folders = {at.folder.real for at in walk.skills()}
        searched |= folders | walk.opened
        top = walk.place.folder
        for path in (os.path.dirname(top), top, *walk.plain_files):
            if os.path.basename(path).lower() == "skill.md":
                continue  # Reading it as a skill has said so.
            if target := text_link_target(path):
                yield _link_as_text(path, os.path.realpath(target), catalogue)
        for path, reason in _skill_files(walk.passed_over, searched):
            if not path:
                cause = f"only {MAX_FOLDERS:,} of the folders passed over here were examined"
                yield Finding("note", "passed-over", top, cause, _MOVE)
            elif os.path.realpath(os.path.dirname(path)) not in known:
                yield Finding("note", "passed-over", path, _CAUSES[reason], _MOVE)
    yield from _in_subprojects(catalogue, known)


def _in_subprojects(catalogue: Catalogue, known: set[str]) -> Iterator[Finding]:
    """Skills such as apps/web/.claude/skills/x. Every run would be slow if it looked for them."""
    tops = [place.folder for place in catalogue.places if place.key == ".claude/skills"]
    if not tops:
        return
    root = os.path.dirname(os.path.dirname(tops[0]))
    missed: dict[str, str] = {}  # a SKILL.md, and its skills folder from the root
    queue = [root]
    for folder in islice(queue, MAX_SUBPROJECT_FOLDERS):
        names = Disk().names(folder)
        if folder != root and ".git" in names:  # another repository
            continue
        for agent in {".claude", ".agents", ".roo"}.intersection(names) if folder != root else ():
            skills = os.path.join(folder, agent, "skills")
            for path in glob.glob(os.path.join(glob.escape(skills), "*", "SKILL.md")):
                if os.path.realpath(os.path.dirname(path)) not in known:
                    missed[path] = os.path.relpath(skills, root).replace(os.sep, "/")
        wanted = (
            n for n in names if n[0] != "." and n not in TOOL_FOLDERS and not is_for_own_files(n)
        )
        below = (os.path.join(folder, name) for name in wanted)
        queue += [path for path in below if os.path.isdir(path) and not os.path.islink(path)]
    present = [p.group or p.key for p in catalogue.places if p.kind == "configured"]
    answer = ", ".join(dict.fromkeys([*present, *sorted(missed.values())]))
    fix = f'Add the folder: roo-commander update --keep-version -d "roo_skill_dirs=[{answer}]"'
    for path in sorted(missed):
        cause = "not offered: it lies in a subfolder's skills folder, which is not searched"
        yield Finding("warning", "passed-over", path, cause, fix)


def sample(path: str) -> Finding:
    return Finding("note", "passed-over", path, _CAUSES[Reason.SAMPLE], _MOVE)


def stands_for(path: str, name: str) -> bool:
    """Whether `path` should have been a link to a folder that has a skill of that name."""
    target = text_link_target(path)
    return bool(target) and any(
        os.path.isfile(os.path.join(target, inner, name, "SKILL.md")) for inner in ("", "skills")
    )


def _skill_files(
    tops: list[tuple[str, Reason]], searched: set[str]
) -> Iterator[tuple[str, Reason]]:
    """Each SKILL.md under those folders, shallowest first; then "" if the limit was reached."""
    queue = [(folder, resolved(folder), reason) for folder, reason in tops]
    for number, (folder, real, reason) in enumerate(queue):
        if number == MAX_FOLDERS:
            yield "", reason
            return
        if real in searched:
            continue
        searched.add(real)
        try:
            entries = Disk().entries(folder)
        except OSError:
            continue
        for entry in entries:
            if entry.name.lower() == "skill.md":
                yield entry.path, reason
            if entry.is_symlink() or entry.is_dir():
                queue.append((entry.path, real_path(entry, real), reason))


def _link_as_text(path: str, target: str, catalogue: Catalogue) -> Finding:
    found_anyway = any(skill.real_folder == target for skill in catalogue.scan.found) or any(
        os.path.realpath(place.folder) == target for place in catalogue.places
    )
    return Finding("note" if found_anyway else "error", "skipped", path, TEXT_LINK, TEXT_LINK_FIX)
