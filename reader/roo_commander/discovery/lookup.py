"""The skill that a user means by a name, or why there is none."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Callable

from ..hosts import CARRIERS
from ..project import Project, is_home
from ..skill.model import Skill, comparable
from ..support.errors import Finding
from ..support.files import TEXT_LINK, TEXT_LINK_FIX, text_link_target
from .catalogue import Catalogue
from .disk import names_in
from .locations import USUAL_AGENTS
from .walk import MAX_DEPTH, MAX_FOLDERS, TOOL_FOLDERS, is_support_folder

MAX_PROJECT_FOLDERS = 5000


def matches(catalogue: Catalogue, name: str) -> list[Skill]:
    """By its name, else by its folder's or its frontmatter's, in any letter case."""
    if exact := catalogue.named(name):
        return [exact]
    if not (wanted := comparable(name)):
        return []
    for names_of in (_given_name, _other_names):
        paths = set()
        for skill in (*catalogue.skills, *catalogue.copies):
            if wanted in map(comparable, names_of(skill)):
                paths.add(skill.copy_of or skill.path)
        if found := [skill for skill in catalogue.skills if skill.path in paths]:
            winners = {skill.name for skill in found}
            return [skill for skill in found if skill.shadowed_by not in winners]
    return []


def _given_name(skill: Skill) -> list[str]:
    return [skill.name]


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
    for finding in (*catalogue.findings, *passed_over(catalogue)):
        if skips(finding, name):
            return finding
    return None


def skips(finding: Finding, name: str) -> bool:
    """Whether the finding is about a skill of that name, or a failed link to a folder with one."""
    path = finding.path
    if finding.kind not in ("skipped", "passed-over"):
        return False
    if target := text_link_target(path):
        for folder in (target, os.path.join(target, "skills")):
            if os.path.isfile(os.path.join(folder, name, "SKILL.md")):
                return True
    folder = os.path.dirname(path) if path.lower().endswith("skill.md") else path
    return comparable(name) == comparable(os.path.basename(folder))


def passed_over(catalogue: Catalogue) -> Iterator[Finding]:
    """Look where the walk does not, for each SKILL.md that it missed. This is slow."""
    known = {skill.real_folder for skill in (*catalogue.skills, *catalogue.copies)}
    known.update(os.path.realpath(os.path.dirname(finding.path)) for finding in catalogue.findings)
    tops = [place.folder for place in catalogue.places]
    found_anyway = known.union(map(os.path.realpath, tops))
    for top in tops:
        for file, parts in _skills_under(top, known, MAX_FOLDERS, _is_no_carrier):
            fix = "If it is meant as a skill, move it into a skills folder, or link to it from one."
            yield Finding("note", "passed-over", file, f"not offered: it lies {_where(parts)}", fix)
        inside = [os.path.join(top, name) for name in names_in(top) if name != "SKILL.md"]
        for path in (os.path.dirname(top), top, *inside):
            if target := text_link_target(path):
                level = "note" if os.path.realpath(target) in found_anyway else "error"
                yield Finding(level, "skipped", path, TEXT_LINK, TEXT_LINK_FIX)
    if not (catalogue.project.sources or is_home(catalogue.project.root)):
        yield from _in_subprojects(catalogue.project, known)


def _skills_under(
    top: str, known: set[str], limit: int, may_enter: Callable[[str], bool]
) -> Iterator[tuple[str, list[str]]]:
    """Each SKILL.md whose real folder is not known, with the folder names from `top` down."""
    queue = [top]
    for folder in islice(queue, limit):
        for name in names_in(folder):
            path = os.path.join(folder, name)
            if name.lower() == "skill.md" and os.path.realpath(folder) not in known:
                yield path, os.path.relpath(folder, top).split(os.sep)
            elif os.path.isdir(path) and not os.path.islink(path) and may_enter(path):
                queue.append(path)


def _is_no_carrier(path: str) -> bool:
    return os.path.basename(path) not in CARRIERS


def _where(parts: list[str]) -> str:
    if len(parts) > MAX_DEPTH:
        return f"more than {MAX_DEPTH} folders down"
    if any(part.startswith(".") or part in TOOL_FOLDERS for part in parts):
        return "in node_modules, or in a dot folder that is not an agent's skills folder"
    if any(map(is_support_folder, parts)):
        return "among templates, fixtures or a skill's own files"
    return "in a plugin that does not list it, or is not enabled"


def _in_subprojects(project: Project, known: set[str]) -> Iterator[Finding]:
    """Skills such as apps/web/.claude/skills/x. Every run would be slow if it looked for them."""
    missed = {}  # each SKILL.md, and the skills folder that it is in
    for file, parts in _skills_under(project.root, known, MAX_PROJECT_FOLDERS, _may_be_subproject):
        if folder := re.match(r"[^.].*?/\.\w+/skills(?=/)", "/".join(parts)):
            missed[file] = folder[0]
    folders = list(dict.fromkeys([*project.settings.skill_dirs, *missed.values()]))
    has_install = project.installed or project.is_global
    command = f"{project.update_command} --keep-version" if has_install else "roo-commander init"
    cause = "not offered: it lies in a subfolder's skills folder, which is not searched"
    fix = f'Add the folder: {command} -d "roo_skill_dirs={folders}"'
    for file in missed:
        yield Finding("warning", "passed-over", file, cause, fix)


def _may_be_subproject(path: str) -> bool:
    name = os.path.basename(path)
    if name.startswith("."):
        return name in USUAL_AGENTS
    is_repository = os.path.exists(os.path.join(path, ".git"))
    return not (is_repository or name in TOOL_FOLDERS or is_support_folder(name))
