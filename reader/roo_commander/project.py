"""The project that the reader serves: where it is, where our files lie in it, and its settings."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from .support.cache import PROGRAM
from .support.errors import BadFile, Failure, Finding
from .support.files import is_inside, read_json, read_text, repository_of

ZIPAPP = ".roo/roo-commander.pyz"
OUR_FOLDER = ".roo/commander"
SETTINGS = f"{OUR_FOLDER}/settings.json"
COMMANDS = ".roo/commands"
RULES = ".roo/rules"
INDEX = f"{RULES}/01-skills-index.md"
LEGACY_COPY = f"{RULES}/00-project-rules.md"
LEGACY_RULES = (".roorules", ".clinerules")
SHARED_RULES = (f"{RULES}/02-cli-usage.md", f"{RULES}/03-skill-patterns.md")
SLUG = "roo-commander"

# The install for all projects keeps here what a project's keeps in OUR_FOLDER, and the zipapp too.
USER_FOLDER = "~/.roo-commander"
MODES_FILES = "modes-files.txt"  # in USER_FOLDER: the editors' modes files, one on each line
# In those files, the index stands between these two lines of our mode's whenToUse.
INDEX_START, INDEX_END = "<skills-index>", "</skills-index>"

# In OUR_FOLDER, or in USER_FOLDER.
CATALOGUE = "catalogue.md"
LINKS = "links"  # a link to each skill's folder, for Roo's read_file
LOCK = "skills-lock.json"

HIDDEN, HIDDEN_LOCAL = f"{OUR_FOLDER}/hidden.txt", f"{OUR_FOLDER}/hidden.local.txt"
STARRED, STARRED_LOCAL = f"{OUR_FOLDER}/starred.txt", f"{OUR_FOLDER}/starred.local.txt"
HIDDEN_GLOBAL, STARRED_GLOBAL = f"{USER_FOLDER}/hidden.txt", f"{USER_FOLDER}/starred.txt"

REPAIR = "Run `roo-commander init`, or `copier recopy --trust --defaults`, in the project."


class Settings(NamedTuple):
    """The keys of settings.json. The defaults are what a file without the key means."""

    python: str = "python3"
    skill_dirs: Sequence[str] = []
    personal_skills: bool = True
    page_bytes: int = 9700
    index_form: str = "summaries"  # stored as "index"
    attach: bool = True
    attach_all: bool = True


class Project(NamedTuple):
    root: str
    sources: tuple[str, ...] = ()  # folders that replace the search path
    settings: Settings = Settings()
    installed: bool = False  # `root` has an install
    user_wide: bool = False  # the settings and starter skills are those in USER_FOLDER
    user_skill_dirs: tuple[str, ...] = ()  # the global install's folders, searched in any project

    def path(self, name: str) -> str:
        """`name` starts from the project, or with ~/ from the home folder."""
        return os.path.normpath(os.path.join(self.root, os.path.expanduser(name)))

    @property
    def our_folder(self) -> str:
        """The name of the folder that has the settings, the starter skills and the catalogue."""
        return USER_FOLDER if self.user_wide else OUR_FOLDER

    @property
    def our_folder_in_rules(self) -> str:
        """That folder as the rules spell it. Roo's tools do not expand `~`."""
        return self.path(USER_FOLDER).replace(os.sep, "/") if self.user_wide else OUR_FOLDER

    @property
    def reader(self) -> str:
        """The reader's command as the rules spell it, which is the prefix that Roo approves."""
        zipapp = f'"{self.our_folder_in_rules}/roo-commander.pyz"' if self.user_wide else ZIPAPP
        return f"{self.settings.python} {zipapp}"

    @property
    def update_command(self) -> str:
        return "roo-commander update" + (" --global" if self.user_wide else "")

    @property
    def is_user_install(self) -> bool:
        """Whether this stands for the install for all projects itself, and for no project."""
        return self.user_wide and self.installed


class DamagedSettings(Failure):
    def __init__(self, project: Project, finding: Finding) -> None:
        super().__init__(f"{finding}. {finding.fix}")
        self.project, self.finding = project, finding  # the project, with default settings


def is_home(folder: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(os.path.expanduser("~"))


def find_root() -> str:
    """The project that the zipapp lies in, else the nearest one around here, else here.

    The search stops at the top of a git repository, and below the home folder.
    """
    for program in (PROGRAM, os.path.realpath(PROGRAM)):
        if os.path.basename(os.path.dirname(program)) == ".roo":
            return os.path.dirname(os.path.dirname(program))
    folders = [os.getcwd()]
    top = repository_of(folders[0])
    while folders[-1] not in (top, above := os.path.dirname(folders[-1])):
        if is_home(folders[-1]) or is_home(above):
            break
        folders.append(above)
    for signs in ([OUR_FOLDER], [".roo", ".claude", ".agents", ".git"]):
        for folder in folders:
            if any(os.path.exists(os.path.join(folder, sign)) for sign in signs):
                return folder
    return folders[0]


def open_project(root: str, sources: Sequence[str] = ()) -> Project:
    """With its own install's settings, or else with those of the install for all projects."""
    project = Project(root, tuple(os.path.abspath(os.path.expanduser(path)) for path in sources))
    is_user_reader = os.path.dirname(os.path.realpath(PROGRAM)) == os.path.realpath(
        project.path(USER_FOLDER)
    )
    if os.path.isfile(project.path(SETTINGS)) and not is_user_reader:
        return _with_settings(project._replace(installed=True))
    if os.path.isfile(project.path(f"{USER_FOLDER}/settings.json")):
        return _with_settings(project._replace(user_wide=True))
    return project


def open_user_install() -> Project | None:
    """The install for all projects, if there is one. Its root is the home folder."""
    project = Project(os.path.expanduser("~"), installed=True, user_wide=True)
    exists = os.path.isfile(project.path(f"{USER_FOLDER}/settings.json"))
    return _with_settings(project) if exists else None


def modes_files(project: Project) -> list[str]:
    """The editors' modes files that the install for all projects has its entry in."""
    listed = read_text(project.path(f"{USER_FOLDER}/{MODES_FILES}")).strip().splitlines()
    return [project.path(os.path.join("~", name)) for name in listed]


def _with_settings(project: Project) -> Project:
    path = project.path(f"{project.our_folder}/settings.json")
    try:
        return project._replace(settings=read_settings(path))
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
