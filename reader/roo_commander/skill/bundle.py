"""The files that come with a skill, and the placeholders that point to them.

The agent runs `read` unasked, so a skill must not be a way to other files. It serves its own
folder; and, dotfiles aside, the folder where its SKILL.md really lives and the skills folder
around it, since suites share files. Each is judged with its links resolved.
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
    ways = [given, plain, *(os.path.join(home, file) for home in _real_home(skill.folder))]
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
    if any(_is_plainly_in(real, folder) for folder in _folders_around(skill)):
        return True
    if not _is_shared(skill, asked):
        return False
    # Stow links each shared file, to where it lies beside the skill's real home too.
    name = os.path.relpath(asked, skill.folder)
    for home in (skill.real_folder, *_real_home(skill.folder)):
        beside = os.path.normpath(os.path.join(home, name))
        if real == beside and os.path.exists(asked) and os.path.samefile(asked, real):
            return True
    return any(_is_plainly_in(real, folder) for folder in _sibling_folders(skill, asked))


def _folders_around(skill: Skill) -> Iterator[str]:
    homes = _real_home(skill.folder)
    yield from homes
    if skill.parts:
        yield os.path.realpath(skill.place.folder)
    if skill.parts or skill.folder != skill.place.plugin:
        for parent in map(os.path.dirname, (skill.real_folder, *homes)):
            if os.path.basename(parent) == "skills":
                yield parent


def _sibling_folders(skill: Skill, asked: str) -> Iterator[str]:
    """Where the other skill that `asked` lies in really is, since it may be a link too."""
    folder = asked
    while folder != skill.place.folder and not is_inside(folder, skill.folder):
        if os.path.isfile(os.path.join(folder, "SKILL.md")):
            yield from (os.path.realpath(folder), *_real_home(folder))
        folder = os.path.dirname(folder)


def _real_home(folder: str) -> list[str]:
    """If the folder's SKILL.md is a link to a SKILL.md, the folder of that one."""
    path = os.path.join(folder, "SKILL.md")
    if not (os.path.islink(path) and os.path.isfile(path)):
        return []
    home, name = os.path.split(os.path.realpath(path))
    return [home] if name.lower() == "skill.md" else []


def _is_shared(skill: Skill, asked: str) -> bool:
    return bool(skill.parts) and _is_plainly_in(asked, skill.place.folder)


def _is_plainly_in(path: str, folder: str) -> bool:
    """With no dot-name on the way. The home folder is no skills folder, whatever is in it."""
    if not is_inside(path, folder) or f"{os.sep}." in path[len(folder) :]:
        return False
    return not is_inside(os.path.realpath(os.path.expanduser("~")), os.path.realpath(folder))


def files(skill: Skill, folder: str) -> list[str]:
    """What `read` serves under `folder`, as paths from the skill's own, shallowest first."""
    bases = [skill.folder, *_real_home(skill.folder)]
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
    """Those that Claude Code would replace. `fields` is the skill's frontmatter."""
    found = re.findall(_PLACEHOLDER, body)
    names = re.findall(r"[\w-]+", str(fields.get("arguments", "")))[:MAX_ARGUMENTS]
    if not (names or "argument-hint" in fields or "$ARGUMENTS" in found):
        # Then $1 is no argument if it stands in code, or in a text that has prices.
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
