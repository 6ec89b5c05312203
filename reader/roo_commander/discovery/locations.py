"""The folders that may hold skills. Of two skills that rank alike, the earlier place's wins."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import partial

from ..project import Project, is_home, shared_root
from ..skill import FOLDERS_WITH_MODES, Place
from ..support.errors import Finding, UsageError
from ..support.files import is_inside
from .disk import Disk, cached_work, names_in, text_in
from .walk import MAX_DEPTH, MAX_FOLDERS, TOOL_FOLDERS, is_skills_folder

LIBRARIES = "~/.roo-commander/libraries"
# The folders, in a project or the home folder, that hold an agent's skills folders.
USUAL_AGENTS = (".roo", ".agents", ".claude")
AGENTS = str.split(
    ".roo .agents .claude .kilocode .kilo .config/kilo .cline .clinerules .opencode "
    ".config/opencode .agent .codex .cursor .gemini .windsurf .github .copilot .config/agents "
    ".adal .aider-desk .astrbot/data .augment .autohand .bob .clawdbot .codeartsdoer .codebuddy "
    ".codeium/windsurf .codemaker .codestudio .commandcode .config/crush .config/devin "
    ".config/goose .continue .cortex .crush .deepagents/agent .devin .factory .firebender .forge "
    ".gemini/antigravity .gemini/antigravity-cli .goose .hermes .iflow .inferencesh .jazz .junie "
    ".kiro .kode .lingma .mcpjam .moltbot .moxby .mux .neovate .ona .openclaw .openhands .pi "
    ".pi/agent .pochi .qoder .qoder-cn .qwen .reasonix .rovodev .snowflake/cortex .tabnine/agent "
    ".terramind .tinycloud .trae .trae-cn .vibe .zcode .zencoder"
)
# The environment variables that move a folder out of the home folder, and those that add one.
MOVED_BY = {
    ".autohand": "AUTOHAND_HOME",
    ".claude": "CLAUDE_CONFIG_DIR",
    ".cline": "CLINE_DIR",
    ".codex": "CODEX_HOME",
    ".config": "XDG_CONFIG_HOME",
    ".hermes": "HERMES_HOME",
    ".vibe": "VIBE_HOME",
}
ADDED_BY = ("KILO_CONFIG_DIR", "OPENCODE_CONFIG_DIR")
# Kilo's and OpenCode's settings, where `skills.paths` names more folders.
HOST_SETTINGS = ("kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc")


def source_places(project: Project) -> Iterator[Place]:
    for folder in project.sources:
        if not os.path.isdir(folder):
            raise UsageError(f"--source {folder} is not a folder. Name a folder of skills.")
        yield Place("source", os.path.basename(folder), folder)


def project_places(project: Project, findings: list[Finding], for_team: bool) -> Iterator[Place]:
    """The agents' folders in the project and its parents, and those that their settings name."""
    named = [] if project.is_global else list(project.settings.skill_dirs)
    for base in folders_up_to_repository(project):
        label = "project" if base == project.root else "parent"
        named += _named_by_hosts(base, names_in(base))
        for agent in _agents_to_try(base):
            folder = os.path.join(base, agent.replace("/", os.sep))
            names = names_in(folder)
            named += _named_by_hosts(folder, names)
            for name in _skills_folders(agent, names, label == "project"):
                yield Place("project", label, os.path.join(folder, name))
    for entry in named:
        if not (for_team and entry.startswith("~")):
            yield from _configured(project, entry, findings)


def user_places(project: Project, findings: list[Finding]) -> Iterator[Place]:
    """The global install's folders, and the agents' folders in the home folder."""
    for entry in project.settings.skill_dirs if project.is_global else project.global_skill_dirs:
        # A relative folder is meant for the projects that have it, so its absence is no fault.
        is_relative = not os.path.isabs(os.path.expanduser(entry))
        for place in _configured(project, entry, [] if is_relative else findings):
            yield place._replace(personal=place.personal or project.installed)
    folders = [(agent, in_home(agent)) for agent in _agents_to_try(in_home(""))]
    folders += [(name, project.path(os.environ[name])) for name in ADDED_BY if os.environ.get(name)]
    for agent, folder in folders:
        names = names_in(folder)
        for name in _skills_folders(agent, names, True):
            yield Place("home", "home", os.path.join(folder, name), personal=True)
        for entry in _named_by_hosts(folder, names):
            for place in _configured(project, entry, []):
                yield place._replace(personal=True)


def library_places() -> Iterator[Place]:
    """The libraries that earlier releases cloned."""
    top = os.path.normpath(os.path.expanduser(LIBRARIES))
    for origin in names_in(top):
        for name in names_in(os.path.join(top, origin)):
            if not (origin.startswith(".") or name.startswith(".")):
                yield Place("library", name, os.path.join(top, origin, name), personal=True)


def folders_up_to_repository(project: Project) -> list[str]:
    """The project's folder, and each parent up to its repository's top. The home folder is none."""
    if is_home(project.root):
        return []
    folders, top = [project.root], shared_root(project)
    while folders[-1] != top:
        folders.append(os.path.dirname(folders[-1]))
    return folders


def in_home(name: str) -> str:
    """The path of a folder such as .config/kilo, wherever the environment has moved it."""
    first, _, rest = name.partition("/")
    moved = first in MOVED_BY and os.environ.get(MOVED_BY[first], "").strip()
    return os.path.abspath(os.path.expanduser(f"{moved}/{rest}" if moved else f"~/{name}"))


def _agents_to_try(base: str) -> list[str]:
    """One listing rules out most agents, which is quicker than looking for each."""
    possible = {*names_in(base), *USUAL_AGENTS, *MOVED_BY}
    return [agent for agent in AGENTS if agent.partition("/")[0] in possible]


def _skills_folders(agent: str, names: list[str], even_if_absent: bool) -> list[str]:
    """Those among the names in an agent's folder."""
    if even_if_absent and agent in USUAL_AGENTS:  # These are shown to a user who has no skills.
        names = sorted({"skills", *names})
    if agent in FOLDERS_WITH_MODES:
        return list(filter(is_skills_folder, names))
    return [name for name in names if name in ("skills", "skill")]


def _named_by_hosts(folder: str, names: list[str]) -> list[str]:
    """The `skills.paths` of the settings files among a folder's names."""
    string = r'"((?:[^"\\\n]|\\.)*)"'
    paths = []
    for name in names:
        if name in HOST_SETTINGS:
            # Each string is put back as it was, and each comment is dropped.
            text = text_in(os.path.join(folder, name))
            text = re.sub(rf"({string})|//.*|/\*(?s:.*?)\*/", r"\1", text)
            for listed in re.findall(r'"skills"\s*:\s*\{[^{}]*"paths"\s*:\s*\[([^]]*)', text):
                paths += re.findall(string, listed)
    return [path.replace("\\\\", "\\") for path in paths if path.isprintable()]


def _configured(project: Project, entry: str, findings: list[Finding]) -> Iterator[Place]:
    """The folder that a setting names, or else those that it matches."""
    path, repository = project.path(entry), os.path.realpath(shared_root(project))
    is_glob = bool(re.search(r"[*?[]", entry)) and not os.path.isdir(path)
    folders = [path]
    if is_glob:
        folders = cached_work(partial(_glob, project.root, entry), (project.root, entry))
    if len(folders) > MAX_FOLDERS:
        cause = f"over the limit of {MAX_FOLDERS:,} folders, so it was not searched"
        findings.append(Finding("error", "skipped", path, cause, "Narrow the pattern."))
        return
    if not any(map(os.path.isdir, folders)):
        cause = "no folder matches" if is_glob else "no such folder"
        fix = "Create it, or correct the setting that names it, such as roo_skill_dirs."
        findings.append(Finding("warning", "folder", path, cause, fix))
    for folder in folders:
        is_shared = is_inside(os.path.realpath(folder), repository) and not is_home(repository)
        label = os.path.basename(folder)
        if is_glob:  # packages/api/skills differs from packages/web/skills in "api".
            label = "project"
            for part in folder.removeprefix(project.root).split(os.sep):
                if part and part != "skills" and not part.startswith("."):
                    label = part
        is_personal = entry.startswith("~") or not is_shared
        yield Place("configured", label, folder, is_personal, pattern=entry if is_glob else "")


def _glob(root: str, pattern: str, disk: Disk) -> list[str]:
    """The outermost folders that match. The glob module would go round links, and at every run."""
    fixed, first, rest = re.split(r"([^/\\]*[*?[][^/\\]*)", pattern, maxsplit=1)
    folders = [os.path.normpath(os.path.join(root, os.path.expanduser(fixed)))]
    for part in filter(None, [first, *re.split(r"[/\\]", rest)]):
        if part == "**":
            level = folders
            for _ in range(MAX_DEPTH):
                level = [path for path in _matching(level, "*", disk) if not os.path.islink(path)]
                folders = folders + level
                if len(folders) > MAX_FOLDERS:
                    return folders
        else:
            folders = _matching(folders, part, disk)
    outermost: list[str] = []
    for folder in sorted(folders, key=lambda path: path.split(os.sep)):
        if not (outermost and is_inside(folder, outermost[-1])):
            outermost.append(folder)
    return outermost


def _matching(folders: list[str], pattern: str, disk: Disk) -> list[str]:
    """Their subfolders with such a name, each real one once. * skips dot folders, as in sh."""
    by_real_path: dict[str, str] = {}
    for folder in folders:
        for name in disk.ask(names_in, folder):
            path = os.path.join(folder, name)
            is_wanted = name not in TOOL_FOLDERS and (name[0] != "." or pattern[0] == ".")
            if is_wanted and fnmatch(name, pattern) and os.path.isdir(path):
                real = os.path.realpath(path)
                if real not in by_real_path or not os.path.islink(path):
                    by_real_path[real] = path
    return list(by_real_path.values())
