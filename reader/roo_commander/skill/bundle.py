"""The files that come with a skill, and the placeholders that point to them.

The agent runs `read` without asking, so a skill must not give access to other files. `read` serves:

- any file in the skill's own folder;
- if its SKILL.md is a link, the files beside the real SKILL.md, except dotfiles;
- the files in the skills folder around it, except dotfiles, since related skills share files.

Links are resolved before a path is judged.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ..support.files import is_inside, real_path, resolved
from . import Skill

MAX_FOLDERS = 50_000
NOT_LISTED = (".git", "node_modules", "__pycache__", ".venv", ".DS_Store")

PATH_PLACEHOLDER = r"\{baseDir\}|\$\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT|PROJECT_DIR)\}"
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
    """The path that `file` names, which may not exist; None if the skill may not serve it."""
    if not file or file.lower() in ("skill.md", "./skill.md"):
        return skill.path
    file = file.replace("\0", "")
    if not os.path.lexists(os.path.join(skill.folder, file)):
        file = file.replace("\\", "/")
    # Where the skill's folder is a link, ".." may mean the folder above either end of it.
    ways = [os.path.join(folder, file) for folder in _folders_of(skill)]
    plain = os.path.normpath(ways[0])
    existing = list(filter(os.path.exists, (*ways, plain)))
    for path in existing:
        # Given a very long path, Python stops resolving and returns the rest as it stands.
        real = os.path.realpath(path)
        if real == os.path.realpath(real) and _may_serve(skill, real, plain):
            return path if os.path.isdir(real) else real
    is_in_reach = is_inside(plain, skill.folder) or _is_shared(skill, plain)
    if existing or os.path.islink(plain) or not is_in_reach:
        return None
    return plain


def _folders_of(skill: Skill) -> list[str]:
    """Its folder and, if its SKILL.md is a link to a SKILL.md, the folder of that one."""
    folder, name = os.path.split(skill.real_path)
    if folder != skill.real_folder and name.lower() == "skill.md":
        return [skill.folder, folder]
    return [skill.folder]


def _may_serve(skill: Skill, real: str, asked: str) -> bool:
    if is_inside(real, skill.real_folder):
        return True
    linked = _folders_of(skill)[1:]
    around = list(linked)
    if skill.parts:
        around.append(os.path.realpath(skill.place.folder))
    for folder in (skill.real_folder, *linked):
        if os.path.basename(os.path.dirname(folder)) == "skills":
            around.append(os.path.dirname(folder))
    if _is_shared(skill, asked) and os.path.exists(asked):
        # A skill's neighbour may be a link too: to another skill, or to a folder beside its own.
        name = os.path.relpath(asked, skill.place.folder).split(os.sep)[0]
        neighbour = os.path.join(skill.place.folder, name)
        if os.path.isfile(os.path.join(neighbour, "SKILL.md")):
            around.append(os.path.realpath(neighbour))
        for folder in (skill.real_folder, *linked):
            around.append(os.path.join(os.path.dirname(folder), name))
    return any(_is_visible_in(real, folder) for folder in around)


def _is_shared(skill: Skill, asked: str) -> bool:
    return bool(skill.parts) and _is_visible_in(asked, skill.place.folder)


def _is_visible_in(path: str, folder: str) -> bool:
    """Whether `path` is in `folder`, and no dotfile there. Never true for the home folder."""
    if not is_inside(path, folder) or f"{os.sep}." in path[len(folder) :]:
        return False
    return not is_inside(os.path.realpath(os.path.expanduser("~")), resolved(folder))


def files(skill: Skill, folder: str) -> list[str]:
    """What `read` serves under `folder`, as paths from the skill's own, shallowest first."""
    bases = _folders_of(skill)
    start = os.path.relpath(folder, bases[-1] if is_inside(folder, bases[-1]) else bases[0])
    prefix = "" if start == "." else start.replace(os.sep, "/") + "/"
    names: set[str] = set()
    for base in bases:
        names.update(_files_under(skill, os.path.join(base, start), prefix))
    if not is_inside(folder, skill.folder):
        names.update(_files_under(skill, folder, prefix))
    names -= {os.path.basename(skill.path), "SKILL.md"}
    return sorted(names, key=lambda name: (name.count("/"), name))


def _files_under(skill: Skill, top: str, prefix: str) -> Iterator[str]:
    queue = [(resolved(top), prefix)]
    seen: set[str] = set()
    for folder, prefix in queue:
        if folder in seen or len(seen) == MAX_FOLDERS:
            continue
        seen.add(folder)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
        except OSError:
            continue
        for entry in entries:
            name, real = prefix + entry.name, real_path(entry, folder)
            if entry.name in NOT_LISTED or is_inside(folder, real):  # or a link upwards
                continue
            if not (is_inside(real, skill.real_folder) or locate(skill, name)):
                continue
            if os.path.isfile(real):
                yield name
            elif os.path.isdir(real):
                queue.append((real, f"{name}/"))


def fill_in(skill: Skill, text: str, project_root: str) -> str:
    """`text` with its placeholders filled, after a line that names any that cannot be."""
    above, skills, _ = skill.folder.rpartition(f"{os.sep}skills{os.sep}")
    values = {
        "{baseDir}": skill.folder,
        "${CLAUDE_SKILL_DIR}": skill.folder,
        "${CLAUDE_PLUGIN_ROOT}": skill.place.plugin or (above if skills else skill.folder),
        "${CLAUDE_PROJECT_DIR}": project_root,
    }
    unfilled = []
    for placeholder in dict.fromkeys(re.findall(_PLACEHOLDER, text)):
        if not values.get(placeholder):
            meaning = _MEANINGS.get(placeholder.strip("${}"), "from the user's request")
            unfilled.append(f"{placeholder} ({meaning})")
    text = re.sub(PATH_PLACEHOLDER, lambda match: values[match[0]] or match[0], text)
    if not unfilled:
        return text
    return f"> Not filled in, so put in the value yourself: {', '.join(unfilled)}.\n\n{text}"
