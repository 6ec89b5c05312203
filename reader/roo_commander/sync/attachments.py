"""Attachments: a slash command for each skill, so that `/skill.NAME` hands it over whole.

One is a link to the SKILL.md, which is never stale, or a copy where Roo would misread that file.
"""

from __future__ import annotations

import os
from functools import partial

from ..project import COMMANDS, Project
from ..roo import prompt
from ..skill import bundle
from ..skill.model import Skill
from ..support.errors import BadFile, Finding
from ..support.files import is_inside, read_bytes, read_text, remove
from ..support.ownership import is_ours, seal
from ..support.text import one_line, yaml_string
from .changes import Change, Link

PREFIX = "skill."
LINK_MARK = "/./"  # before the file name in a target: it changes nothing, and shows a link as ours
# Windows drops the mark from a link's target, and most of its users may not make links anyway.
CAN_LINK = os.name != "nt"


def changes(project: Project, wanted: dict[str, Skill], findings: list[Finding]) -> list[Change]:
    """What it takes to have an attachment for each of `wanted`, by its spelling, and no other."""
    folder = project.path(COMMANDS)
    if os.path.islink(folder):
        cause = "a link, which nothing is written through, so no skill can be attached"
        fix = "Make it a real folder, or answer roo_attach=false."
        findings += [Finding("warning", "attachment", folder, cause, fix)] if wanted else []
        return []
    paths = {os.path.join(folder, f"{PREFIX}{name}.md"): skill for name, skill in wanted.items()}
    found = [Change("attachment", path, "") for path in _ours(project) if path not in paths]
    for path, skill in paths.items():
        try:
            if change := _change(project, path, skill, findings):
                found.append(change)
        except (OSError, BadFile):
            continue  # The skill has changed since it was read, and the next run will see how.
    return found


def remove_all(project: Project) -> None:
    for path in _ours(project):
        remove(path, project.root)


def _ours(project: Project) -> list[str]:
    folder = project.path(COMMANDS)
    names = os.listdir(folder) if os.path.isdir(folder) and not os.path.islink(folder) else []
    paths = (os.path.join(folder, n) for n in names if n.startswith(PREFIX) and n.endswith(".md"))
    return sorted(filter(_is_ours, paths))


def _is_ours(path: str) -> bool:
    if os.path.islink(path):
        return os.readlink(path).lower().endswith(f"{LINK_MARK}skill.md")
    return is_ours(path)


def _change(project: Project, path: str, skill: Skill, findings: list[Finding]) -> Change | None:
    data = read_bytes(skill.path)
    if os.path.lexists(path) and not _is_ours(path):
        if not os.path.isfile(path) or read_bytes(path) != data:
            cause = "not ours, or edited, so it stays and is attached in place of the skill"
            fix = "Rename or delete it to get the skill's own attachment."
            findings.append(Finding("warning", "attachment", path, cause, fix))
        return None

    plain = prompt.reads_rightly(skill, data) and not bundle.has_placeholders(data)
    reason = "no link could be made" if plain else "Roo would misread the original"
    copy = partial(_copy, skill, reason)
    link = Link(_target(project, skill), copy) if plain and CAN_LINK else None
    if os.path.islink(path):
        is_right = link is not None and os.readlink(path) == link.target
    else:
        is_right = os.path.exists(path) and read_text(path) == copy()
    return None if is_right else Change("attachment", path, link or copy())


def _target(project: Project, skill: Skill) -> str:
    """Relative for the project's own skills, so that the project can be moved."""
    folder = skill.folder
    if is_inside(folder, project.root) and not os.path.islink(project.path(".roo")):
        folder = os.path.relpath(folder, project.path(COMMANDS))
    return folder + LINK_MARK + os.path.basename(skill.path)


def _copy(skill: Skill, reason: str) -> str:
    description = yaml_string(one_line(skill.description))
    header = f"---\n# A copy, since {reason}.\ndescription: {description}\n---\n\n"
    top = f"Skill: {skill.name}\nFolder: {skill.folder}\n\n"
    return seal(header + top + bundle.fill_in(skill, skill.body()))
