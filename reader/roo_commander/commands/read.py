"""What `read` shows: a skill's instructions, a bundled file, an outline or a section."""

from __future__ import annotations

import os

from ..discovery.walk import MAX_FOLDERS, NEVER
from ..skills.model import Skill
from ..support.errors import BadFile, Failure
from ..support.files import decode, read_bytes
from ..support.markdown import sections
from ..support.text import clip, count, one_line, quote, size

MAX_LISTED = 100


def read(skill: Skill, how: str, file: str = "", toc: bool = False, section: str = "") -> str:
    """The text to show. `how` tells the reader how to ask for a bundled file."""
    path = locate(skill, file)
    if os.path.isdir(path):
        return _listing(_files(skill, path), how) or f"{quote(file)} holds no files.\n"
    text = _fill_in(skill, skill.body()) if path == skill.path else _bundled(skill, path)
    if section:
        text = _section(text, section)
    if toc:
        return _top(skill) + _outline(text)
    if section or path != skill.path:
        return text
    names = _files(skill, skill.folder)
    if len(names) > MAX_LISTED:
        names[MAX_LISTED:] = [f"and {len(names) - MAX_LISTED:,} more: give . as the file for all"]
    return _top(skill) + text + _listing(names, how)


def locate(skill: Skill, file: str) -> str:
    """The path of a bundled file, which must lie in the skill's folder with links resolved."""
    if not file or file.lower() in ("skill.md", "./skill.md"):
        return skill.path
    folder = os.path.realpath(skill.folder)
    shown = quote(clip(one_line(file), 200))
    path = os.path.realpath(os.path.join(folder, file.replace("\\", "/").replace("\0", "")))
    if not (path + os.sep).startswith(folder + os.sep):
        raise Failure(f"Refused: {shown} is outside the skill's folder. Name a bundled file.")
    if not os.path.exists(path):
        from difflib import get_close_matches

        near = get_close_matches(file[:200], _files(skill, skill.folder))
        hint = f"Nearest: {', '.join(map(quote, near))}" if near else "Use . to list its files."
        raise Failure(f"{quote(skill.name)} has no file {shown}. {hint}")
    return path


def raw(skill: Skill, file: str = "") -> bytes:
    return _bytes(locate(skill, file))


def _bytes(path: str) -> bytes:
    try:
        return read_bytes(path)
    except BadFile as error:
        raise Failure(f"{one_line(path)}: {error.cause}. Use it from that path.") from None


def _bundled(skill: Skill, path: str) -> str:
    data = _bytes(path)
    text = decode(data)
    if "\0" in text or text.count("\ufffd") * 10 > len(text) or text.startswith("%PDF-"):
        return f"{one_line(path)} is a binary file of {count(len(data), 'byte')}, not printed.\n"
    return _fill_in(skill, text) if path.lower().endswith(".md") else text


def _fill_in(skill: Skill, text: str) -> str:
    above, skills, _ = skill.folder.rpartition(f"{os.sep}skills{os.sep}")
    plugin = skill.spot.place.plugin or (above if skills else skill.folder)
    text = text.replace("${CLAUDE_PLUGIN_ROOT}", plugin)
    return text.replace("${CLAUDE_SKILL_DIR}", skill.folder).replace("{baseDir}", skill.folder)


def _top(skill: Skill) -> str:
    return f"Skill: {skill.name}\nFolder: {skill.folder}\n\n"


def _files(skill: Skill, folder: str) -> list[str]:
    """Paths relative to the skill, shallowest first."""
    base = os.path.realpath(skill.folder)
    found = []
    for number, (parent, folders, names) in enumerate(os.walk(os.path.realpath(folder))):
        skipped = (*NEVER, "__pycache__", ".venv")
        folders[:] = [name for name in folders if name not in skipped and number < MAX_FOLDERS]
        prefix = (parent + os.sep)[len(base) + 1 :].replace(os.sep, "/")
        found += [prefix + name for name in names if name != ".DS_Store"]
    found = [one_line(name) for name in found if name.lower() != "skill.md"]
    return sorted(found, key=lambda name: (name.count("/"), name))


def _listing(names: list[str], how: str) -> str:
    lines = "".join(f"- {name}\n" for name in names)
    return lines and f"\n## Bundled files\n\nRead one with: {how}\n\n{lines}"


def _outline(text: str) -> str:
    lines = [f"{'#' * s.level} {one_line(s.title)} ({s.size:,} B)\n" for s in sections(text)]
    return (
        "".join(lines) + f"\n{count(len(lines), 'heading')}, {count(size(text), 'byte')} in all.\n"
    )


def _section(text: str, heading: str) -> str:
    """Every section with that heading; failing that, every one whose heading contains it."""

    def key(title: str) -> str:
        kept = "".join(
            c if c.isalnum() or c in "+#" else " " for c in one_line(title).strip("# ").casefold()
        )
        return " ".join(kept.split()) or title

    everything = sections(text)
    wanted = key(heading)
    found = [s for s in everything if key(s.title) == wanted]
    found = found or [s for s in everything if wanted in key(s.title)]
    if not found:
        from difflib import get_close_matches

        near = get_close_matches(heading[:200], [clip(one_line(s.title), 100) for s in everything])
        hint = f"Nearest: {', '.join(map(quote, near))}. " if near else ""
        raise Failure(f"No section {quote(clip(one_line(heading), 100))}. {hint}--toc lists them.")
    parts, end = [], 0
    for section in found:
        if section.start >= end:
            parts.append(section.text)
            end = section.end
    return "".join(parts)
