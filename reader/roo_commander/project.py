"""The project that the reader serves: where it is, where our files lie in it, and its settings."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from .support.cache import PROGRAM
from .support.errors import BadFile, Failure, Finding
from .support.files import is_inside, read_json, repository_of

ZIPAPP = ".roo/roo-commander.pyz"
OWN = ".roo/commander"
SETTINGS = f"{OWN}/settings.json"
HIDDEN = f"{OWN}/hidden.txt"
HIDDEN_LOCAL = f"{OWN}/hidden.local.txt"
COMMANDS = ".roo/commands"
RULES = ".roo/rules"
INDEX = f"{RULES}/01-skills-index.md"
LEGACY_COPY = f"{RULES}/00-project-rules.md"
LEGACY_RULES = (".roorules", ".clinerules")
SHARED_RULES = (f"{RULES}/02-cli-usage.md", f"{RULES}/03-skill-patterns.md")
SLUG = "roo-commander"
REPAIR = "Run `roo-commander init`, or `copier recopy --trust --defaults`, in the project."


class Settings(NamedTuple):
    """The keys of settings.json. The defaults are what a file without the key means."""

    python: str = "python3"
    skill_dirs: Sequence[str] = []
    personal_skills: bool = True
    page_bytes: int = 9700
    index_form: str = "summaries"  # stored as "index"
    attach: bool = True


class Project(NamedTuple):
    root: str
    sources: tuple[str, ...] = ()  # folders that replace the search path
    settings: Settings = Settings()
    installed: bool = False

    def path(self, relative: str) -> str:
        return os.path.join(self.root, *relative.split("/"))


class DamagedSettings(Failure):
    def __init__(self, project: Project, finding: Finding) -> None:
        super().__init__(f"{finding}. {finding.fix}")
        self.project, self.finding = project, finding  # the project, with default settings


def find_root() -> str:
    """The project that the zipapp lies in, else the nearest one around here, else here."""
    for program in (PROGRAM, os.path.realpath(PROGRAM)):
        if os.path.basename(os.path.dirname(program)) == ".roo":
            return os.path.dirname(os.path.dirname(program))
    folder = start = os.getcwd()
    while not os.path.isdir(os.path.join(folder, OWN)):
        if folder == os.path.dirname(folder):
            return start
        folder = os.path.dirname(folder)
    return folder


def open_project(root: str, sources: Sequence[str] = ()) -> Project:
    project = Project(root, tuple(os.path.abspath(os.path.expanduser(path)) for path in sources))
    path = project.path(SETTINGS)
    if not os.path.isfile(path):
        return project
    try:
        return project._replace(settings=read_settings(path), installed=True)
    except BadFile as error:
        raise DamagedSettings(project, error.finding("settings", path)) from None


def read_settings(path: str) -> Settings:
    stored = read_json(path)
    if not isinstance(stored, dict):
        raise BadFile("not a JSON object", f"Delete it. {REPAIR}")
    values: list[Any] = []
    for field, default in Settings._field_defaults.items():
        key = field.removesuffix("_form")
        values.append(stored.get(key, default))
        if type(values[-1]) is not type(default):
            raise BadFile(f"{key} must be a {type(default).__name__}", "Correct it.")
    settings = Settings(*values)
    if not all(isinstance(folder, str) for folder in settings.skill_dirs):
        raise BadFile("skill_dirs must hold only text", "Correct it.")
    if settings.page_bytes < 2000:
        raise BadFile("page_bytes must be 2000 or more", "Correct it.")
    if settings.index_form not in ("names", "summaries"):
        raise BadFile("index must be names or summaries", "Correct it.")
    return settings


def home_folders() -> tuple[str, str]:
    """The home folder, and Claude Code's."""
    home = os.path.expanduser("~")
    claude = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude")
    return home, os.path.abspath(os.path.expanduser(claude))


def shared_root(project: Project) -> str:
    """What a clone has: the project's git repository, else the project. Never the home folder."""
    top = repository_of(project.root)
    return project.root if not top or is_inside(os.path.expanduser("~"), top) else top
