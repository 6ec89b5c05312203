"""The skill that a user means by a name, or why there is none."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Callable

from ..hosts import CARRIERS
from ..project import is_home
from ..skill import Skill, comparable
from ..support.errors import Finding
from ..support.files import TEXT_LINK_FIX
from ..support.shell import quote
from . import Catalogue
from .disk import names_in, text_in
from .locations import USUAL_AGENTS
from .walk import TOOL_FOLDERS, is_support_folder

MAX_FOLDERS = 20_000  # under each folder in which we look for missed skills


def matches(catalogue: Catalogue, name: str) -> list[Skill]:
    """By its name, else by its folder's or its frontmatter's, in any letter case."""
    if exact := catalogue.named(name):
        return [exact]
    if not (wanted := comparable(name)):
        return []
    for names_of in (lambda skill: [skill.name], _other_names):
        paths = set()
        for skill in (*catalogue.skills, *catalogue.copies):
            if wanted in map(comparable, names_of(skill)):
                paths.add(skill.copy_of or skill.path)
        if found := [skill for skill in catalogue.skills if skill.path in paths]:
            winners = {skill.name for skill in found}
            return [skill for skill in found if skill.shadowed_by not in winners]
    return []


def _other_names(skill: Skill) -> list[str]:
    """A plugin's skills call each other plugin:name, also after `skills add` has copied them."""
    names = [skill.folder_name, skill.title, os.path.basename(skill.real_folder)]
    labels = (skill.place.label, skill.added_from, "/".join(skill.parts[:-1]))
    return names + [f"{label}:{name}" for label in labels for name in names if label and name]


def nearest(catalogue: Catalogue, name: str) -> list[Skill]:
    from difflib import get_close_matches

    wanted = comparable(name)[:200]
    known = {comparable(skill.folder_name): skill for skill in catalogue.offered}
    near = get_close_matches(wanted, known, n=3, cutoff=0.75)
    near += [other for other in known if f"-{wanted}-" in f"-{other}-" and other not in near]
    return [known[other] for other in near]


def why_skipped(catalogue: Catalogue, name: str) -> Finding | None:
    """Why a folder of that name gave no skill."""
    findings = (*catalogue.findings, *passed_over(catalogue))
    return next((finding for finding in findings if skips(finding, name)), None)


def skips(finding: Finding, name: str) -> bool:
    """Whether the finding is about a skill of that name that was not loaded."""
    path = finding.path
    folder = os.path.dirname(path) if path.lower().endswith("skill.md") else path
    is_about_it = comparable(name) == comparable(os.path.basename(folder))
    return is_about_it and finding.kind in ("skipped", "passed-over")


def passed_over(catalogue: Catalogue) -> Iterator[Finding]:
    """Look where discovery does not, for each skill that it missed. This is slow."""
    known = {skill.real_folder for skill in (*catalogue.skills, *catalogue.copies)}
    known.update(os.path.realpath(os.path.dirname(finding.path)) for finding in catalogue.findings)
    for place in catalogue.places:
        top = place.folder
        for file in _skills_under(top, known, lambda path: not path.endswith(CARRIERS)):
            cause = "not offered: it lies in a hidden or very deep folder, or among other files"
            if place.plugin:
                cause = "not offered: its plugin does not list it"
            fix = "If it is meant as a skill, move it into a skills folder, or link to it from one."
            yield Finding("note", "passed-over", file, cause, fix)
        for path in (os.path.dirname(top), top, *(os.path.join(top, n) for n in names_in(top))):
            if _is_link_as_text(path):
                cause = "a link that git checked out as a text file, as is usual on Windows"
                yield Finding("warning", "skipped", path, cause, TEXT_LINK_FIX)

    project = catalogue.project
    if project.sources or is_home(project.root):
        return
    for file in _skills_under(project.root, known, _may_be_subproject):
        name = os.path.relpath(file, project.root).replace(os.sep, "/")
        if folder := re.match(r"[^.].*?/\.\w+/skills(?=/)", name):  # as in apps/web/.claude/skills
            cause = "not offered: a subfolder's skills folder is not searched"
            fix = f"Add the folder: {project.init_command} --source {quote(folder[0])}"
            yield Finding("warning", "passed-over", file, cause, fix)


def _skills_under(top: str, known: set[str], may_enter: Callable[[str], bool]) -> Iterator[str]:
    """Each SKILL.md whose real folder is not known."""
    queue = [top]
    for folder in islice(queue, MAX_FOLDERS):
        for name in names_in(folder):
            path = os.path.join(folder, name)
            if name.lower() == "skill.md" and os.path.realpath(folder) not in known:
                yield path
            elif os.path.isdir(path) and not os.path.islink(path) and may_enter(path):
                queue.append(path)


def _is_link_as_text(path: str) -> bool:
    """Git writes the link's target, with no line end."""
    target = text_in(path)
    if not target or not target.isprintable() or path.endswith(("ignore", ".md")):
        return False
    return target.startswith(("../", "/")) or os.path.isdir(f"{os.path.dirname(path)}/{target}")


def _may_be_subproject(path: str) -> bool:
    name = os.path.basename(path)
    if name.startswith("."):
        return name in USUAL_AGENTS
    is_repository = os.path.exists(os.path.join(path, ".git"))
    return not (is_repository or name in TOOL_FOLDERS or is_support_folder(name))
