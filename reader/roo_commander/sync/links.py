"""Links: `links/NAME/` in our folder leads to each skill, so that Roo's `read_file` can read it.

Roo counts a link in the project as part of the project, and reads it without asking. Where a link
to the whole folder will not do, `links/NAME/` is a real folder that holds a copy of the SKILL.md
and a link to each thing beside it.
"""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from ..project import LINKS, Project
from ..roo.prompt import spellings
from ..skill import bundle
from ..skill.model import Skill
from ..support.errors import BadFile, Finding
from ..support.files import (
    TEMP_SUFFIX,
    is_inside,
    read_bytes,
    read_text,
    temp_name,
    write_atomic,
    write_link,
)
from ..support.text import encode, one_line, yaml_string
from .changes import Change, is_ours, seal

# Most users of Windows may not make links. Nor will a junction do: tools delete through one.
CAN_LINK = os.name != "nt"
MAX_LINE = 1900  # read_file cuts a line at 2,000 characters

# A tool that follows links, such as `cp -rL`, turns ours into copies. This file has the checksum of
# each SKILL.md that we linked to, by which we tell such a copy from a file that the user wrote.
CHECKSUMS = ".checksums"
SET_ASIDE = ".set-aside"  # what stood in a link's place and may be the user's


def folder(project: Project) -> str:
    return project.path(f"{project.our_folder}/{LINKS}")


def what_to_read(project: Project, skill: Skill) -> str:
    """The path at which `read_file` gives the skill whole, if there is one."""
    name = f"{LINKS}/{spellings([skill.name])[skill.name]}/SKILL.md"
    path = project.path(f"{project.our_folder}/{name}")
    with suppress(OSError, BadFile):
        if os.path.isfile(path) and (
            os.path.samefile(path, skill.path) or f"Folder: {skill.folder}\n" in read_text(path)
        ):
            return f"{project.our_folder_in_rules}/{name}"
        if project.user_wide and skill.place.in_project and _reads_whole(skill):
            return skill.path.replace(os.sep, "/")
    return ""


def changes(
    project: Project, wanted: dict[str, Skill], known: set[str], findings: list[Finding]
) -> list[Change]:
    """What it takes to have a link for each of `wanted`, by its spelling, and no other."""
    top = folder(project)
    if os.path.islink(top) or os.path.isfile(top):
        cause = "not a real folder, so no skill can be read through it"
        findings.append(Finding("warning", "link", top, cause, "Move it away."))
        return []
    others = (name for name in _names_in(top) if name not in wanted)
    there = [name for name in others if name[0] != "." or name.endswith(TEMP_SUFFIX)]
    found = [
        Change("link", path, partial(clear, path, None, known), removes=True)
        for path in (os.path.join(top, name) for name in there)
    ]
    for name, skill in wanted.items():
        path = os.path.join(top, name)
        with suppress(OSError, BadFile):  # The skill has changed since; the next run sees how.
            if not _is_right(project, path, skill):
                found.append(Change("link", path, partial(_make, project, path, skill, known)))
    if os.path.isdir(aside := os.path.join(top, SET_ASIDE)):
        cause = "holds files that stood where a link to a skill belongs, and may be yours"
        findings.append(Finding("note", "link", aside, cause, "Keep what you need; delete it."))
    return found


def copy_text(project: Project, skill: Skill, reason: str) -> str:
    """The skill as a file that is safe for Roo to load, with its placeholders filled."""
    description = yaml_string(one_line(skill.description))
    header = f"---\n# A copy, since {reason}.\ndescription: {description}\n---\n\n"
    root = "" if project.is_user_install else project.root
    return header + bundle.introduction(skill) + bundle.fill_in(skill, skill.body(), root)


def target(project: Project, path: str, start: str) -> str:
    """What a link in `start` to `path` holds. It is relative in a project, which may move."""
    direct = os.path.realpath(start) == os.path.realpath(project.root) + start[len(project.root) :]
    return os.path.relpath(path, start) if direct and is_inside(path, project.root) else path


def known_checksums(project: Project, skills: Iterable[Skill]) -> set[str]:
    recorded = read_text(os.path.join(folder(project), CHECKSUMS)).split()
    return {*recorded, *(str(skill.facts.checksum) for skill in skills)}


def record_checksums(project: Project, skills: Iterable[Skill]) -> None:
    path = os.path.join(folder(project), CHECKSUMS)
    text = "".join(f"{skill.facts.checksum}\n" for skill in skills)
    if os.path.isdir(folder(project)) and text != read_text(path):
        write_atomic(path, encode(text))


def is_generated(path: str, known: set[str]) -> bool:
    """Whether the file is a copy that we wrote, or that a tool made of one of our links."""
    with suppress(OSError, BadFile):
        return is_ours(path) or str(zlib.crc32(read_bytes(path))) in known
    return False


def clear(path: str, skill: Skill | None, known: set[str]) -> None:
    """Remove what is at `path`. A file that may be the user's is moved to SET_ASIDE."""
    if not os.path.lexists(path):
        return
    if os.path.islink(path) or path.endswith(TEMP_SUFFIX):
        return os.remove(path)
    top, copy = os.path.dirname(path), os.path.join(path, "SKILL.md")
    if _names_in(path) == ["SKILL.md"] and is_ours(copy):
        os.remove(copy)
        return os.rmdir(path)
    for at, folders, files in os.walk(path, topdown=False) if _sees_links(top) else []:
        for entry in (os.path.join(at, name) for name in (*folders, *files)):
            original = os.path.join(skill.folder, os.path.relpath(entry, path)) if skill else ""
            holds_nothing = os.path.islink(entry) or entry.endswith(TEMP_SUFFIX)
            if holds_nothing or is_generated(entry, known) or _same(entry, original):
                os.remove(entry)
        if not os.listdir(at):
            os.rmdir(at)
    if os.path.lexists(path):
        write_atomic(os.path.join(top, SET_ASIDE, ".gitignore"), b"*\n")
        name = f"{os.path.basename(path)}-{os.urandom(3).hex()}"
        os.rename(path, os.path.join(top, SET_ASIDE, name))


def _sees_links(folder: str) -> bool:
    """Whether a link in `folder` can be told from a folder.

    On Windows and some network drives it cannot, and deleting inside it would delete the skill.
    """
    probe = temp_name(os.path.join(folder, "probe"))
    if not (CAN_LINK and write_link(probe, "nowhere")):
        return False
    is_link = os.path.islink(probe)
    with suppress(OSError):
        os.remove(probe)
    return is_link


def _same(path: str, other: str) -> bool:
    import filecmp

    return os.path.isfile(other) and filecmp.cmp(path, other, shallow=False)


def _is_right(project: Project, path: str, skill: Skill) -> bool:
    if os.path.islink(path):
        right = target(project, skill.folder, os.path.dirname(path))
        return os.readlink(path) == right and _can_link_whole(project, skill)
    if not os.path.isdir(path):
        return False
    if os.path.samefile(path, skill.folder):
        return True  # a link that this file system shows as a folder
    others = (os.path.join(path, name) for name in _names_in(path) if name != "SKILL.md")
    is_fresh = read_text(os.path.join(path, "SKILL.md")) == _copy(project, skill)
    return is_fresh and all(map(os.path.islink, others))


def _make(project: Project, path: str, skill: Skill, known: set[str]) -> None:
    clear(path, skill, known)
    whole = _can_link_whole(project, skill)
    if whole and write_link(path, target(project, skill.folder, os.path.dirname(path))):
        return
    for name in _beside(project, skill) if CAN_LINK else []:
        original = os.path.join(skill.folder, name)
        write_link(os.path.join(path, name), target(project, original, path))
    # The copy comes last, so that a folder which a killed run left unfinished is made again.
    write_atomic(os.path.join(path, "SKILL.md"), encode(_copy(project, skill)))


def _can_link_whole(project: Project, skill: Skill) -> bool:
    # A link to a repository turns Roo's checkpoints off, and one to the project itself is a loop.
    holds_git = os.path.lexists(os.path.join(skill.folder, ".git"))
    holds_project = is_inside(os.path.realpath(project.root), skill.real_folder)
    return CAN_LINK and not holds_git and not holds_project and _reads_whole(skill)


def _reads_whole(skill: Skill) -> bool:
    """Whether `read_file` on the skill's own file gives all of it, ready to use."""
    data = read_bytes(skill.path)
    is_utf8 = skill.facts.encoding.startswith("utf-8") and not skill.facts.stray_line
    is_plain = os.path.basename(skill.path) == "SKILL.md" and not os.path.islink(skill.path)
    short_lines = max(map(len, data.split(b"\n"))) <= MAX_LINE
    return is_utf8 and is_plain and short_lines and not skill.facts.placeholders


def _copy(project: Project, skill: Skill) -> str:
    text = copy_text(project, skill, "a link would not give the skill whole")
    if beside := _beside(project, skill):
        text += f"\nIn the skill's folder, if not beside this file: {one_line(', '.join(beside))}\n"
    half = MAX_LINE // 2  # Some characters count as two.
    parts = re.compile(rf".{{1,{half}}}(?= |\Z)|.{{{half}}}")
    lines = text.split("\n")
    return seal("\n".join("\n".join(parts.findall(x)) if len(x) > half * 2 else x for x in lines))


def _beside(project: Project, skill: Skill) -> list[str]:
    """The names in the skill's folder that get a link beside the copy."""
    root = os.path.realpath(project.root)
    return [
        name
        for name in _names_in(skill.folder)
        if name.lower() != "skill.md"
        and name not in bundle.NOT_LISTED
        and not is_inside(root, os.path.join(skill.real_folder, name))
        and not (name == ".roo" and root == skill.real_folder)
    ]


def _names_in(path: str) -> list[str]:
    return sorted(os.listdir(path)) if os.path.isdir(path) else []
