"""The files that come with a skill, and the placeholders that point to them.

The agent runs `read` without asking, so a skill must not give access to other files. `read` serves:

- any file in the skill's own folder;
- if its SKILL.md is a link, the files beside the real SKILL.md, except dotfiles;
- the files in the skills folder around it, except dotfiles, since related skills share files.

Links are resolved before a path is judged.
"""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator
from typing import Any

from ..support.errors import BadFile
from ..support.files import (
    TEXT_LINK,
    TEXT_LINK_FIX,
    is_inside,
    real_path,
    resolved,
    text_link_target,
)
from .model import Skill

MAX_FOLDERS = 50_000
MAX_ARGUMENTS = 20
NOT_LISTED = (".git", "node_modules", "__pycache__", ".venv", ".DS_Store")

_MEANINGS = {
    "CLAUDE_SKILL_DIR": "the skill's folder",
    "CLAUDE_PLUGIN_ROOT": "the top folder of the skill's plugin",
    "CLAUDE_PLUGIN_DATA": "a folder for the plugin to keep data in",
    "CLAUDE_PROJECT_DIR": "the project's top folder",
    "CLAUDE_SESSION_ID": "any name for this task",
    "CLAUDE_EFFORT": "low, medium or high",
}
_VARIABLE = "|".join(_MEANINGS)
_IN_BRACES = rf"{_VARIABLE}|user_config\.\w+"  # The last is a setting of the skill's plugin.
_PLACEHOLDER = rf"\{{baseDir\}}|\$\{{(?:{_IN_BRACES})\}}|\$(?<!\\\$)(?:ARGUMENTS|{_VARIABLE})\b"


def locate(skill: Skill, file: str) -> str | None:
    """The path that `file` names, which may not exist; None if the skill may not serve it.

    Raises BadFile if it is missing because a link on the way to it was checked out as text.
    """
    if not file or file.lower() in ("skill.md", "./skill.md"):
        return skill.path
    file = file.replace("\0", "")
    if not os.path.lexists(os.path.join(skill.folder, file)):
        file = file.replace("\\", "/")
    given = os.path.join(skill.folder, file)
    # Where the skill's folder is a link, ".." may mean the folder above either end of it.
    plain = os.path.normpath(given)
    ways = [given, plain, *(os.path.join(home, file) for home in _link_target_folder(skill.folder))]
    existing = list(filter(os.path.exists, ways))
    for path in existing:
        # Given a very long path, Python stops resolving and returns the rest as it stands.
        real = os.path.realpath(path)
        if real == os.path.realpath(real) and _may_serve(skill, real, plain):
            return path if os.path.isdir(real) else real
    if existing or _is_circular(given):
        return None
    if not (is_inside(plain, skill.folder) or _is_shared(skill, plain)):
        return None
    while not os.path.lexists(plain):
        plain = os.path.dirname(plain)
    if text_link_target(plain):
        raise BadFile(f"{plain} is {TEXT_LINK}", TEXT_LINK_FIX)
    return given


def _is_circular(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def _may_serve(skill: Skill, real: str, asked: str) -> bool:
    if is_inside(real, skill.real_folder):
        return True
    if any(_is_visible_in(real, folder) for folder in _folders_around(skill)):
        return True
    if not _is_shared(skill, asked):
        return False
    # GNU Stow links file by file, so a shared file may really lie beside the real skill.
    name = os.path.relpath(asked, skill.folder)
    for home in (skill.real_folder, *_link_target_folder(skill.folder)):
        beside = os.path.normpath(os.path.join(home, name))
        if real == beside and os.path.exists(asked) and os.path.samefile(asked, real):
            return True
    return any(_is_visible_in(real, folder) for folder in _sibling_folders(skill, asked))


def _folders_around(skill: Skill) -> Iterator[str]:
    targets = _link_target_folder(skill.folder)
    yield from targets
    if skill.parts:
        yield os.path.realpath(skill.place.folder)
    if skill.parts or skill.folder != skill.place.plugin:
        for parent in map(os.path.dirname, (skill.real_folder, *targets)):
            if os.path.basename(parent) == "skills":
                yield parent


def _sibling_folders(skill: Skill, asked: str) -> Iterator[str]:
    """Where the other skill that `asked` lies in really is, since it may be a link too."""
    folder = asked
    while folder != skill.place.folder and not is_inside(folder, skill.folder):
        if os.path.isfile(os.path.join(folder, "SKILL.md")):
            yield from (os.path.realpath(folder), *_link_target_folder(folder))
        folder = os.path.dirname(folder)


def _link_target_folder(folder: str) -> list[str]:
    """If the folder's SKILL.md is a link to a SKILL.md, the folder of that one."""
    path = os.path.join(folder, "SKILL.md")
    if not (os.path.islink(path) and os.path.isfile(path)):
        return []
    home, name = os.path.split(os.path.realpath(path))
    return [home] if name.lower() == "skill.md" else []


def _is_shared(skill: Skill, asked: str) -> bool:
    return bool(skill.parts) and _is_visible_in(asked, skill.place.folder)


def _is_visible_in(path: str, folder: str) -> bool:
    """Whether `path` is in `folder`, and not hidden there. Never true for the home folder."""
    if not is_inside(path, folder) or f"{os.sep}." in path[len(folder) :]:
        return False
    return not is_inside(os.path.realpath(os.path.expanduser("~")), os.path.realpath(folder))


def files(skill: Skill, folder: str) -> list[str]:
    """What `read` serves under `folder`, as paths from the skill's own, shallowest first."""
    bases = [skill.folder, *_link_target_folder(skill.folder)]
    start = os.path.relpath(folder, next((b for b in bases if is_inside(folder, b)), bases[0]))
    prefix = "" if start == "." else start.replace(os.sep, "/") + "/"
    tops = [folder] if prefix and not is_inside(folder, skill.folder) else []
    tops += [os.path.join(base, start) for base in bases]
    found = {name for top in dict.fromkeys(tops) for name in _files_under(skill, top, prefix)}
    names = (name for name in found if name.lower() != "skill.md")
    return sorted(names, key=lambda name: (name.count("/"), name))


def _files_under(skill: Skill, top: str, prefix: str) -> Iterator[str]:
    queue = [(top, resolved(top), prefix)]
    seen: set[str] = set()
    for folder, real_folder, prefix in queue:
        if real_folder in seen or len(seen) == MAX_FOLDERS:
            continue
        seen.add(real_folder)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: (entry.is_symlink(), entry.name))
        except OSError:
            continue
        for entry in entries:
            name, real = prefix + entry.name, real_path(entry, real_folder)
            if entry.name in NOT_LISTED or is_inside(real_folder, real):  # or a link upwards
                continue
            if not (is_inside(real, skill.real_folder) or locate(skill, name)):
                continue
            if os.path.isfile(entry.path):
                yield name
            elif os.path.isdir(entry.path):
                queue.append((entry.path, real, f"{name}/"))


def placeholders(body: str, fields: dict[str, Any]) -> tuple[str, ...]:
    """The placeholders that Claude Code would replace. `fields` is the skill's frontmatter."""
    found = re.findall(_PLACEHOLDER, body)
    names = re.findall(r"[\w-]+", str(fields.get("arguments", "")))[:MAX_ARGUMENTS]
    if not (names or "argument-hint" in fields or "$ARGUMENTS" in found):
        # The skill declares no arguments. So a $1 in code, or among prices, is not one.
        has_prices = re.search(r"\$([3-9]|\d[\d.,]\d|\d\d)", body)
        body = "" if has_prices else re.sub(r"(?s)```.*?```", "", body)
    found += re.findall(rf"\$(?<!\\\$)(?:{'|'.join(['[0-9]', *names])})\b(?![.,]\d)", body)
    return tuple(dict.fromkeys(found))


def fill_in(skill: Skill, text: str, project_root: str = "") -> str:
    """`text` with its placeholders filled, after a line that names any that cannot be."""
    above, skills, _ = skill.folder.rpartition(f"{os.sep}skills{os.sep}")
    values = {
        "{baseDir}": skill.folder,
        "${CLAUDE_SKILL_DIR}": skill.folder,
        "${CLAUDE_PLUGIN_ROOT}": skill.place.plugin or (above if skills else skill.folder),
        "${CLAUDE_PROJECT_DIR}": project_root,
    }
    found = dict.fromkeys([*skill.facts.placeholders, *re.findall(_PLACEHOLDER, text)])
    left = [f"{p} ({_meaning(p)})" for p in found if p in text and not values.get(p)]
    note = f"> Not filled in, so put in the value yourself: {', '.join(left)}.\n\n" if left else ""
    return note + re.sub(_PLACEHOLDER, lambda match: values.get(match[0]) or match[0], text)


def _meaning(placeholder: str) -> str:
    return _MEANINGS.get(placeholder.strip("${}"), "from the user's request")


def introduction(skill: Skill) -> str:
    """The lines above a skill's text, which tell the model where its files are."""
    return f"Skill: {skill.name}\nFolder: {skill.folder}\n\n"
