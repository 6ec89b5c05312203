"""Find and read the skills under one place: shallowest first, then by name, links last.

All that is found here is cached, so it is plain data, and depends on no project.
"""

import os
import re
from typing import Any, NamedTuple

from ..hosts import CARRIERS
from ..skill import UNWRITTEN, Facts, Place, comparable, composed
from ..support.errors import BadFile, Finding
from ..support.files import read_bytes, real_path, resolved
from ..support.text import clip, one_line
from .disk import Disk, cached_work, text_in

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
# The skills, the findings, and the subfolders that may be plugins.
Contents = tuple[Rows, Rows, list[str]]


class Folder(NamedTuple):
    path: str
    real: str  # with links resolved
    parts: tuple[str, ...]  # the folder names from the place down
    in_skill: bool  # among a skill's own files, or a library's


class Listing(NamedTuple):
    skill_file: str  # the name of its SKILL.md, if it has one
    subfolders: list[str]  # with the links, which may lead to folders
    links: set[str]
    has_git: bool
    trouble: tuple[Any, ...]  # the cause and the fix, if it cannot be listed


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

    def run(self) -> Contents:
        top = self.place.folder
        is_library = self.place.kind == "library" and os.path.isdir(os.path.join(top, "skills"))
        queue = [Folder(top, resolved(top), (), is_library)]
        opened = set()  # Each real folder is opened once, so that links cannot multiply the work.
        is_over_limit = False
        for folder in queue:
            subfolders = self._visit(folder)
            if len(queue) + len(subfolders) > MAX_FOLDERS:
                is_over_limit = True
            elif subfolders and folder.real not in opened:
                opened.add(folder.real)
                queue += subfolders
        if is_over_limit:
            cause = f"over the limit of {MAX_FOLDERS:,} folders; the rest was not searched"
            fix = "Name the folder that holds the skills, not one far above it."
            self.findings.append(Finding("error", "skipped", top, cause, fix))
        return self.skills, list(map(tuple, self.findings)), self.plugins

    def _visit(self, folder: Folder) -> list[Folder]:
        """Read the folder's skill, if it has one, and give the subfolders to search."""
        listing = self._list(folder.real)
        if listing.trouble and not folder.in_skill:
            self.findings.append(Finding("error", "skipped", folder.path, *listing.trouble))
        is_set_aside = bool(folder.parts) and is_agent_folder(folder.parts[-1])  # as in .deploy
        # A stray or empty SKILL.md does not make a skill of the folder around other skills.
        is_skill = bool(listing.skill_file) and not is_set_aside and self._read(folder, listing)
        if self.place.plugin and (is_skill or folder.parts):  # Claude Code looks one level down.
            return []
        if ".claude-plugin" in listing.subfolders and len(folder.parts) == 1 and not is_set_aside:
            self.plugins.append(folder.path)
        if not listing.subfolders or len(folder.parts) == MAX_DEPTH:
            return []

        in_skill = is_skill or folder.in_skill
        if is_skills_folder(os.path.basename(folder.path)) and not (is_skill and folder.parts):
            in_skill = False  # Here `docs` or `test` is a skill's name.
        subfolders = []
        for name in listing.subfolders:
            if _is_passed_over(name, folder.parts, in_skill):
                continue
            real = self._real_path(folder, name, listing)
            # A skill's link may lead anywhere, so only one that plainly gives skills is followed.
            is_doubtful = in_skill and name in listing.links and not is_skills_folder(name)
            if not is_doubtful or self._list(real).skill_file:
                path = os.path.join(folder.path, name)
                subfolders.append(Folder(path, real, (*folder.parts, name), in_skill))
        return subfolders

    def _list(self, real_folder: str) -> Listing:
        return Listing._make(self.disk.ask(_listing, real_folder))

    def _real_path(self, folder: Folder, name: str, listing: Listing) -> str:
        path = os.path.join(folder.real, name)
        if name not in listing.links:
            return path
        self.disk.watch(path)
        return resolved(path)

    def _read(self, folder: Folder, listing: Listing) -> bool:
        """Add the skill, or a finding. Says whether the file is a skill."""
        file = listing.skill_file
        path, real = os.path.join(folder.path, file), self._real_path(folder, file, listing)
        row, trouble = self.disk.ask(_parsed, real)
        if trouble:
            self.findings.append(Finding("error", "skipped", path, *trouble))
            return False
        facts = Facts._make(row)
        if any(map(is_support_folder, folder.parts)) and re.match(UNWRITTEN, facts.description):
            return True  # a repository's blank form
        if "agents" in listing.subfolders:
            policy = os.path.join(folder.real, "agents", "openai.yaml")
            if self.disk.ask(_is_manual_in_codex, policy):
                row = tuple(facts._replace(manual=True))
        folder_name = one_line(os.path.basename(folder.path)) or "_"
        name = self._name(folder, folder_name, facts.title)
        # Where to start looking for a clone. Most skills share this folder, which makes it quick.
        above = os.path.dirname(real if listing.has_git or file in listing.links else folder.real)
        about = (folder_name, folder.parts, path, real, folder.real)  # as in Skill
        self.skills.append((row, name, about, above))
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


def _listing(folder: str) -> tuple[Any, ...]:
    """A Listing, as a plain tuple."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        return "", [], set(), False, () if os.path.isfile(folder) else _trouble(folder, error)
    skill_file, subfolders, links = "", [], set()
    for entry in entries:
        if entry.name.lower() == "skill.md" and not os.path.isdir(entry.path):
            skill_file = min(skill_file or entry.name, entry.name)  # Capitals sort first.
        elif entry.is_symlink() or entry.is_dir():
            subfolders.append(entry.name)
        else:
            continue
        if entry.is_symlink() or real_path(entry, folder) != entry.path:  # or a junction
            links.add(entry.name)
    has_git = any(entry.name == ".git" for entry in entries)
    return skill_file, subfolders, links, has_git, ()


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
    return bool(re.search(policy, text_in(path)))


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
