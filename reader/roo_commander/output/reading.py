"""What `read` shows: a skill's instructions, a bundled file, an outline or some sections."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..project import Project
from ..skill import bundle
from ..skill.bundle import introduction
from ..skill.model import Skill
from ..support.errors import BadFile, Failure
from ..support.files import decode, read_bytes
from ..support.markdown import Section, plain_heading, sections, with_heading
from ..support.shell import quote
from ..support.text import clip, count, one_line, size
from .pages import FILES_HEADING

MAX_LISTED = 100


def read(
    project: Project,
    skill: Skill,
    how: str,
    file: str = "",
    toc: bool = False,
    headings: Sequence[str] = (),
) -> str:
    """The text to show. `how` is the way to ask for a bundled file."""
    path = _existing(skill, file)
    if os.path.isdir(path):
        listed = _file_list(bundle.files(skill, path), how).lstrip()
        return introduction(skill) + (listed or f"{quote(file)} holds no bundled files.\n")
    text = skill.body() if path == skill.path else _bundled(path)
    if path == skill.path or path.lower().endswith(".md"):
        text = bundle.fill_in(skill, text, project.root)
    if headings:
        text = _sections(text, headings)
    if toc:
        return introduction(skill) + _outline(text)
    if headings or path != skill.path:
        return text
    names = bundle.files(skill, skill.folder)
    listed = _file_list(names[:MAX_LISTED], how)
    if more := names[MAX_LISTED:]:
        listed += f"- and {len(more):,} more: give . as the file for all\n"
    return introduction(skill) + text + listed


def raw(skill: Skill, file: str = "") -> bytes:
    return _bytes(_existing(skill, file))


def _existing(skill: Skill, file: str) -> str:
    shown = quote(clip(file, 200))
    path = bundle.locate(skill, file)
    if not path:
        raise Failure(f"Refused: {shown} is outside the skill's folder. Name a bundled file.")
    if not os.path.exists(path):
        hint = _nearest(file, bundle.files(skill, skill.folder)) or "Use . to list its files."
        raise Failure(f"{quote(skill.name)} has no file {shown}. {hint}")
    return path


def _nearest(wanted: str, among: list[str]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(wanted[:200], among)
    return f"Nearest: {', '.join(map(quote, near))}" if near else ""


def _bytes(path: str) -> bytes:
    try:
        return read_bytes(path)
    except BadFile as error:
        raise Failure(f"{one_line(path)}: {error.cause}. Use it from that path.") from None


def _bundled(path: str) -> str:
    data = _bytes(path)
    text = decode(data)
    if "\0" in text or text.count("\ufffd") * 10 > len(text) or text.startswith("%PDF-"):
        return f"{one_line(path)} is a binary file of {count(len(data), 'byte')}, not printed.\n"
    return text


def _file_list(names: list[str], how: str) -> str:
    lines = "".join(f"- {one_line(name)}\n" for name in names)
    return lines and f"\n## {FILES_HEADING}\n\nRead one with: {how}\n\n{lines}"


def _outline(text: str) -> str:
    lines = [
        f"{'#' * s.level} {_as_argument(s.title)} ({size(text[s.start : s.end]):,} B)\n"
        for s in sections(text)
    ]
    total = f"\n{count(len(lines), 'heading')}, {count(size(text), 'byte')} in all.\n"
    return "".join(lines) + total


def _as_argument(title: str) -> str:
    """A heading as it can be copied into double quotes after --section."""
    title = one_line(title)
    return plain_heading(title) if quote(title).startswith("'") else title


def _sections(text: str, headings: Sequence[str]) -> str:
    """The sections with these headings, in the text's order. A nested one is not repeated."""
    everything = sections(text)
    wanted: list[Section] = []
    for heading in headings:
        if not (found := with_heading(everything, heading)):
            hint = _nearest(heading, [clip(plain_heading(s.title), 100) for s in everything])
            shown = quote(clip(one_line(heading), 100))
            raise Failure(f"No section {shown}. {hint}{hint and '. '}--toc lists them.")
        wanted += found
    parts, end = [], 0
    for section in sorted(wanted, key=lambda section: section.start):
        if section.start >= end:
            parts.append(text[section.start : section.end])
            end = section.end
    return "".join(parts)
