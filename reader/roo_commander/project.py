"""The project that the reader serves: where it is, where our files lie in it, and its settings."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from .hosts import HOSTS, Host
from .support.cache import PROGRAM
from .support.errors import BadFile, Failure, Finding
from .support.files import is_inside, read_json, read_text, repository_of

ZIPAPP = ".roo/roo-commander.pyz"
OUR_FOLDER = ".roo/commander"
# The global install keeps here what a project's keeps in OUR_FOLDER, and the zipapp too.
GLOBAL_FOLDER = "~/.roo-commander"
SETTINGS = "settings.json"  # These two lie in either folder.
LOCK = "skills-lock.json"
MODES_FILES = f"{GLOBAL_FOLDER}/modes-files.txt"  # a path on each line


class Lists(NamedTuple):
    """The three files that star skills, or the three that hide them."""

    team: str
    local: str  # the user's, for this project
    all_projects: str


STARRED = Lists(
    f"{OUR_FOLDER}/starred.txt", f"{OUR_FOLDER}/starred.local.txt", f"{GLOBAL_FOLDER}/starred.txt"
)
HIDDEN = Lists(
    f"{OUR_FOLDER}/hidden.txt", f"{OUR_FOLDER}/hidden.local.txt", f"{GLOBAL_FOLDER}/hidden.txt"
)


class Settings(NamedTuple):
    """The keys of settings.json. The defaults are what a file without the key means."""

    python: str = "python3"
    skill_dirs: Sequence[str] = []
    personal_skills: bool = True
    agents: Sequence[str] = []

    @property
    def hosts(self) -> list[Host]:
        return [host for name, host in HOSTS.items() if name in self.agents]

    @property
    def page_bytes(self) -> int:
        """The size of a page that every one of the hosts passes on whole."""
        return min(host.page_bytes for host in self.hosts or HOSTS.values())


class Project(NamedTuple):
    """A folder, with the install that serves it. The global install's own `root` is the home."""

    root: str
    sources: tuple[str, ...] = ()  # folders that replace the search path
    settings: Settings = Settings()
    installed: bool = False  # `root` has an install
    is_global: bool = False  # the settings and starter skills are those in GLOBAL_FOLDER
    global_skill_dirs: tuple[str, ...] = ()  # the global install's folders, searched in any project

    def path(self, name: str) -> str:
        """`name` starts from the project, or with ~/ from the home folder."""
        return os.path.normpath(os.path.join(self.root, os.path.expanduser(name)))

    @property
    def our_folder(self) -> str:
        """The name of the folder that has the settings and the starter skills."""
        return GLOBAL_FOLDER if self.is_global else OUR_FOLDER

    @property
    def zipapp(self) -> str:
        return f"{GLOBAL_FOLDER}/roo-commander.pyz" if self.is_global else ZIPAPP

    @property
    def reader(self) -> str:
        """The reader's command as the rules spell it, which is the prefix that users allow."""
        if self.is_global:
            return f'{self.settings.python} "{self.path(self.zipapp).replace(os.sep, "/")}"'
        return f"{self.settings.python} {ZIPAPP}"

    @property
    def init_command(self) -> str:
        return "roo-commander init --global" if self.is_global else "roo-commander init"

    @property
    def update_command(self) -> str:
        return "roo-commander update --global" if self.is_global else "roo-commander update"

    @property
    def is_global_install(self) -> bool:
        """Whether this stands for the global install itself, and for no project."""
        return self.is_global and self.installed


class DamagedSettings(Failure):
    def __init__(self, finding: Finding) -> None:
        super().__init__(f"{finding}. {finding.fix}")
        self.finding = finding


def is_home(folder: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~"))


def find_root() -> str:
    """The project that the zipapp lies in, else the nearest one around here, else here.

    The search stops at the top of a git repository, and below the home folder.
    """
    for program in (PROGRAM, os.path.realpath(PROGRAM)):
        folder = os.path.dirname(program)
        if os.path.basename(folder) == ".roo":
            return os.path.dirname(folder)
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        raise Failure(
            "The folder that this runs in has been deleted. Start it elsewhere."
        ) from None
    top = repository_of(folder)
    folders = [folder]
    while folder != top and not is_home(folder):
        above = os.path.dirname(folder)
        if above == folder or is_home(above):
            break
        folders.append(above)
        folder = above
    for signs in ([OUR_FOLDER], [".roo", ".claude", ".agents", ".git"]):
        for folder in folders:
            if any(os.path.exists(os.path.join(folder, sign)) for sign in signs):
                return folder
    return folders[0]


def open_project(root: str, sources: Sequence[str] = ()) -> Project:
    """With its own install's settings, or else with those of the global install."""
    project = Project(root, tuple(os.path.abspath(os.path.expanduser(path)) for path in sources))
    global_install = open_global_install()
    if os.path.isfile(project.path(f"{OUR_FOLDER}/{SETTINGS}")):
        user_dirs = tuple(global_install.settings.skill_dirs) if global_install else ()
        return _with_settings(project._replace(installed=True, global_skill_dirs=user_dirs))
    if global_install:
        return project._replace(is_global=True, settings=global_install.settings)
    return project


def open_global_install() -> Project | None:
    """The global install, if there is one."""
    install = Project(os.path.expanduser("~"), installed=True, is_global=True)
    if os.path.isfile(install.path(f"{GLOBAL_FOLDER}/{SETTINGS}")):
        return _with_settings(install)
    return None


def installs_of(project: Project) -> list[Project]:
    """The project's own install and the global one, as far as they exist."""
    return [one for one in (project, open_global_install()) if one and one.installed]


def modes_files(install: Project) -> list[str]:
    """The editors' modes files in which the global install has Roo's Commander mode."""
    listed = read_text(install.path(MODES_FILES)).strip().splitlines()
    return [install.path(name) for name in listed]


def _with_settings(project: Project) -> Project:
    path = project.path(f"{project.our_folder}/{SETTINGS}")
    try:
        return project._replace(settings=_read_settings(path))
    except BadFile as error:
        error.fix = f"Correct it, or delete it and run `{project.init_command}`."
        raise DamagedSettings(error.finding("settings", path)) from None


def _read_settings(path: str) -> Settings:
    stored = read_json(path)
    if not isinstance(stored, dict):
        raise BadFile("not a JSON object", "")
    values: dict[str, Any] = {}
    for key, default in Settings._field_defaults.items():
        value = stored.get(key, default)
        if type(value) is not type(default):
            raise BadFile(f"{key} must be a {type(default).__name__}", "")
        if isinstance(value, list) and not all(isinstance(item, str) for item in value):
            raise BadFile(f"{key} must hold only text", "")
        values[key] = value
    return Settings(**values)


def shared_root(project: Project) -> str:
    """What a clone has: the project's git repository, else the project. Never the home folder."""
    top = repository_of(project.root)
    if not top or is_inside(os.path.expanduser("~"), top):
        return project.root
    return top
