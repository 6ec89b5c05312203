"""Attachments: a slash command for each skill, so that `/skill.NAME` hands it over whole.

One is a link to the SKILL.md, which is never stale, or a copy where Roo would misread that file.
"""

from __future__ import annotations

import os
from contextlib import suppress

from ..project import COMMANDS, Project
from ..roo import prompt
from ..skill.model import Skill
from ..support.errors import BadFile, Finding
from ..support.files import read_bytes, read_text, write_atomic, write_link
from ..support.text import encode
from . import links
from .changes import Change, removal, seal

PREFIX = "skill."
LINK_MARK = "/./"  # Before the file name in a link's target, this marks the link as ours.


def changes(
    project: Project, wanted: dict[str, Skill], known: set[str], findings: list[Finding]
) -> list[Change]:
    """What it takes to have an attachment for each of `wanted`, by its spelling, and no other."""
    folder = project.path(COMMANDS)
    if os.path.islink(folder) and not project.user_wide:
        cause = "a link, which nothing is written through, so no skill can be attached"
        fix = "Make it a real folder, or answer roo_attach=false."
        findings += [Finding("warning", "attachment", folder, cause, fix)] if wanted else []
        return []
    paths = {os.path.join(folder, f"{PREFIX}{name}.md"): skill for name, skill in wanted.items()}
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    there = (os.path.join(folder, n) for n in names if n.startswith(PREFIX) and n.endswith(".md"))
    found = [removal("attachment", p) for p in there if p not in paths and _is_ours(p, known)]
    for path, skill in paths.items():
        with suppress(OSError, BadFile):  # The skill has changed since; the next run sees how.
            if not os.path.lexists(path) or _is_ours(path, known):
                found += _change(project, path, skill)
            elif not os.path.isfile(path) or read_bytes(path) != read_bytes(skill.path):
                cause = "not ours, or edited, so it stays and is attached in place of the skill"
                fix = "Rename or delete it to get the skill's own attachment."
                findings.append(Finding("warning", "attachment", path, cause, fix))
    return found


def _is_ours(path: str, known: set[str]) -> bool:
    if os.path.islink(path):
        return os.readlink(path).lower().endswith(f"{LINK_MARK}skill.md")
    return links.is_generated(path, known)


def _change(project: Project, path: str, skill: Skill) -> list[Change]:
    plain = not skill.facts.placeholders and prompt.is_safe_as_command(
        skill, read_bytes(skill.path)
    )
    folder = links.target(project, skill.folder, os.path.dirname(path))
    target = folder + LINK_MARK + os.path.basename(skill.path) if plain and links.CAN_LINK else ""

    def copy() -> str:
        reason = "no link could be made" if plain else "Roo would misread the original"
        return seal(links.copy_text(project, skill, reason))

    def make() -> None:
        if not (target and write_link(path, target)):
            write_atomic(path, encode(copy()), through_link=False)

    if os.path.islink(path):
        is_right = os.readlink(path) == target
    else:
        is_right = os.path.exists(path) and read_text(path) == copy()
    return [] if is_right else [Change("attachment", path, make)]
