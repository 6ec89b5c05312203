"""Find and read the skills under one place: shallowest first, then by name, links last.

All that is found here is cached, so it is plain data, and depends on no project.
"""

from __future__ import annotations

import os
import re
import zlib
from typing import Any, NamedTuple

from ..hosts import CARRIERS
from ..skill.model import UNWRITTEN, Facts, Place, comparable, composed
from ..support.errors import BadFile, Finding
from ..support.files import read_bytes, read_text, real_path, resolved
from ..support.text import clip, encode, one_line
from .disk import Disk, cached_work

MAX_DEPTH = 6
MAX_FOLDERS = 50_000
TOOL_FOLDERS = (".git", "node_modules")
# Dot folders in which published collections keep skills.
COLLECTION_FOLDERS = (".curated", ".experimental", ".system")
# Dot folders that hold what was thrown away or set aside.
DISCARDED = "trash|backup|bak$|[._-]old|archive|cache|te?mp|history|disabled|deleted|venv|worktree"
# Where a skill or a repository keeps files of its own. A SKILL.md in there is a sample.
SUPPORT_FOLDERS = str.split(
    "asset doc eval example fixture reference resource sample script template test testdata "
    "build dist pycache vendor venv"
)
# Folder names that say nothing about the skill: these words, a version or a hash.
GENERIC_NAME = r"(?i)skills?|src|latest|v?\d+(\.\d+)+([-+].*)?|v\d+|(?=.*\d)[0-9a-f]{12,40}"

Rows = list[tuple[Any, ...]]
# The skills, the findings, the subfolders that may be plugins, and a checksum of the skills.
Contents = tuple[Rows, Rows, list[str], int]


class Folder(NamedTuple):
    path: str
    real: str  # with links resolved
    parts: tuple[str, ...]  # the folder names from the place down
    in_skill: bool  # among a skill's own files, or a library's


def contents_of(place: Place, cached: bool) -> Contents:
    def walk(disk: Disk) -> Contents:
        return _Walk(place, disk).run()

    key = (place.folder, resolved(place.folder), place.plugin, place.kind == "library")
    return cached_work(walk, key) if cached else walk(Disk({}))


class _Walk:
    def __init__(self, place: Place, disk: Disk) -> None:
        self.place, self.disk = place, disk
        self.skills: Rows = []
        self.findings: list[Finding] = []
        self.plugins: list[str] = []
        self.checksum = 0

    def run(self) -> Contents:
        top = self.place.folder
        is_library = self.place.kind == "library" and os.path.isdir(os.path.join(top, "skills"))
        queue = [Folder(top, resolved(top), (), is_library)]
        opened = set()  # Each real folder is opened once, so that links cannot multiply the work.
        for folder in queue:
            subfolders = self._visit(folder)
            if subfolders and folder.real not in opened:
                opened.add(folder.real)
                queue += subfolders
            if len(queue) > MAX_FOLDERS:
                cause = f"over the limit of {MAX_FOLDERS:,} folders; the rest was not searched"
                fix = "Name the folder that holds the skills, not one far above it."
                self.findings.append(Finding("error", "skipped", top, cause, fix))
                break
        return self.skills, list(map(tuple, self.findings)), self.plugins, self.checksum

    def _visit(self, folder: Folder) -> list[Folder]:
        """Read the folder's skill, if it has one, and give the subfolders to search."""
        file, names, links, has_git, trouble = self.disk.ask(_listing, folder.real)
        if trouble and not folder.in_skill:
            self.findings.append(Finding("error", "skipped", folder.path, *trouble))
        # A stray or empty SKILL.md does not make a skill of the folder around other skills.
        is_skill = bool(file) and self._read(folder, file, names, links, has_git)
        if self.place.plugin and (is_skill or folder.parts):  # Claude Code looks one level down.
            return []
        if ".claude-plugin" in names and len(folder.parts) == 1:
            self.plugins.append(folder.path)
        if not names or len(folder.parts) == MAX_DEPTH:
            return []

        own_name = os.path.basename(folder.path)
        in_skill = is_skill or folder.in_skill
        if is_skills_folder(own_name) and not (is_skill and folder.parts):
            in_skill = False  # Here `docs` or `test` is a skill's name.
        subfolders = []
        for name in names:
            if _is_passed_over(name, folder.parts, in_skill):
                continue
            real = self._real_path(folder, name, links)
            # A skill's link may lead anywhere, so only one that plainly gives skills is followed.
            is_doubtful = in_skill and name in links and not is_skills_folder(name)
            if not is_doubtful or self.disk.ask(_listing, real)[0]:
                path = os.path.join(folder.path, name)
                subfolders.append(Folder(path, real, (*folder.parts, name), in_skill))
        return subfolders

    def _real_path(self, folder: Folder, name: str, links: list[str]) -> str:
        path = os.path.join(folder.real, name)
        if name in links and (real := resolved(path)) != path:
            self.disk.ask(bool, path)  # Its stamp changes when it leads somewhere else.
            return real
        return path

    def _read(
        self, folder: Folder, file: str, names: list[str], links: list[str], has_git: bool
    ) -> bool:
        """Add the skill, or a finding. Says whether the file is a skill."""
        path, real = os.path.join(folder.path, file), self._real_path(folder, file, links)
        row, trouble = self.disk.ask(_parsed, real)
        if trouble:
            self.findings.append(Finding("error", "skipped", path, *trouble))
            return False
        facts = Facts._make(row)
        if re.match(UNWRITTEN, facts.description) and any(map(is_support_folder, folder.parts)):
            return True  # a repository's blank form
        policy = os.path.join(folder.real, "agents", "openai.yaml") if "agents" in names else ""
        if policy and self.disk.ask(_is_manual_in_codex, policy):
            facts = facts._replace(manual=True)
        folder_name = one_line(os.path.basename(folder.path)) or "_"
        name = self._name(folder, folder_name, facts.title)
        # Where to start looking for a clone. Most skills share this folder, which makes it quick.
        above = os.path.dirname(real if has_git or file in links else folder.real)
        about = (folder_name, folder.parts, path, real, folder.real)  # as in Skill
        self.skills.append((tuple(facts) if facts.manual else row, name, about, above))
        state = f"{path}{real}{facts.checksum}{facts.manual}"
        self.checksum = zlib.crc32(encode(state), self.checksum)
        return True

    def _name(self, folder: Folder, name: str, title: str) -> str:
        """Its folder's name. If that is generic: its frontmatter's, or that of a folder above."""
        is_generic = re.fullmatch(GENERIC_NAME, name) and comparable(title) != comparable(name)
        if not (is_generic or folder.path == self.place.plugin):
            return composed(name)
        better = ["-".join(re.findall(r"\w+", clip(composed(title), 64).lower()))]
        better += reversed(folder.parts[:-1])
        if self.place.kind in ("library", "plugin"):
            better.append(self.place.label)
        elif not folder.parts:
            better.append(os.path.basename(os.path.dirname(folder.path)).lstrip("."))
        for other in map(one_line, better):
            if other and not other.startswith(".") and not re.fullmatch(GENERIC_NAME, other):
                return composed(other)
        return name


def _listing(folder: str) -> tuple[str, list[str], list[str], bool, tuple[Any, ...]]:
    """Its SKILL.md, its subfolders, its links, whether it has .git, and why it cannot be read."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        return "", [], [], False, () if os.path.isfile(folder) else _trouble(folder, error)
    file, names, links = "", [], []
    for entry in entries:
        if entry.name.lower() == "skill.md" and not os.path.isdir(entry.path):
            file = min(file or entry.name, entry.name)  # Capitals sort first.
        elif entry.is_symlink() or entry.is_dir():
            names.append(entry.name)
        else:
            continue
        if entry.is_symlink() or real_path(entry, folder) != entry.path:  # or a junction
            links.append(entry.name)
    return file, names, links, any(entry.name == ".git" for entry in entries), ()


def _parsed(path: str) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The facts of a SKILL.md, or why it has none."""
    from ..skill.parse import parse  # It imports YAML, which is slow.

    try:
        return tuple(parse(read_bytes(path))), ()
    except BadFile as error:
        return (), (error.cause, error.fix, error.line)
    except OSError as error:
        return (), _trouble(path, error)


def _trouble(path: str, error: OSError) -> tuple[str, str]:
    if os.path.islink(path):
        return "a broken or circular link", "Point it at a skill, or remove it."
    return f"cannot be read: {error.strerror}", "Correct its permissions."


def _is_manual_in_codex(path: str) -> bool:
    policy = r"""(?mi)^[^#\n]*\ballow_implicit_invocation["']?\s*:\s*false\b"""
    try:
        return bool(re.search(policy, read_text(path)))
    except (OSError, BadFile):
        return False


def _is_passed_over(name: str, above: tuple[str, ...], in_skill: bool) -> bool:
    """Whether a subfolder is not searched. `above` has the folder names from the place down."""
    if name in (*TOOL_FOLDERS, *CARRIERS) or (in_skill and is_support_folder(name)):
        return True
    if above and is_agent_folder(above[-1]):
        return not is_skills_folder(name)
    if name.startswith("."):
        return not (name in COLLECTION_FOLDERS or is_agent_folder(name))
    return name == "fixtures" and bool(above) and above[-1].strip("_") in ("test", "tests")


def is_agent_folder(name: str) -> bool:
    """Whether it may be one such as .claude or .cursor. New agents come too fast for a list."""
    is_dot_folder = name.startswith(".") and name not in COLLECTION_FOLDERS
    return is_dot_folder and not re.search(DISCARDED, name.lower())


def is_support_folder(name: str) -> bool:
    return name.lower().strip("_").removesuffix("s") in SUPPORT_FOLDERS


def is_skills_folder(name: str) -> bool:
    return name in ("skills", "skill") or name.startswith("skills-")
