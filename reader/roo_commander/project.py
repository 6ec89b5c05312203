"""The project that the reader serves: where it is, where our files lie in it, and its settings."""

from __future__ import annotations

import os
import sys

from .support import cache
from .support.errors import BadFile, Failure
from .support.files import read_json
from .support.memo import Memo
from .support.text import quote

ZIPAPP = ".roo/roo-commander.pyz"
OWN = ".roo/commander"
SETTINGS = f"{OWN}/settings.json"
RULES = ".roo/rules"
INDEX = f"{RULES}/01-skills-index.md"
LEGACY_COPY = f"{RULES}/00-project-rules.md"
SHARED_RULES = (f"{RULES}/02-cli-usage.md", f"{RULES}/03-skill-patterns.md")
SLUG = "roo-commander"
REPAIR = "Run `roo-commander init`, or `copier recopy --trust --defaults`, in the project."

DEFAULTS = {"python": "python3", "skill_dirs": [], "personal_skills": True, "page_bytes": 9700}


def find_root() -> str:
    """The project that the zipapp lies in, else the nearest one around here, else here."""
    for program in (cache.PROGRAM, os.path.realpath(cache.PROGRAM)):
        if os.path.basename(os.path.dirname(program)) == ".roo":
            return os.path.dirname(os.path.dirname(program))
    folder = start = os.getcwd()
    while not os.path.isdir(os.path.join(folder, OWN)):
        if folder == os.path.dirname(folder):
            return start
        folder = os.path.dirname(folder)
    return folder


def rule_files(folder: str) -> list[str]:
    """The files under a rules folder that Roo puts into the prompt: all but these endings."""
    skipped = (
        ".DS_Store .bak .cache .crdownload .db .dmp .dump .eslintcache .lock .log .old .part "
        ".partial .pyc .pyo .stackdump .swo .swp .temp .tmp"
    )
    paths = (os.path.join(at, name) for at, _, names in os.walk(folder) for name in names)
    return sorted(p for p in paths if os.path.isfile(p) and not p.endswith((*skipped.split(),)))


class Project:
    def __init__(self, root: str, sources: list[str] | None = None) -> None:
        self.root = root
        self.sources = [os.path.abspath(os.path.expanduser(path)) for path in sources or []]
        self.memo = Memo((root, self.sources))
        self.installed = os.path.isfile(self.path(SETTINGS))
        try:
            found = self.memo.get(self.path(SETTINGS), _read_settings) if self.installed else {}
        except BadFile as error:
            raise Failure(f"{self.path(SETTINGS)}:{error.line}: {error}") from None
        settings = {**DEFAULTS, **found}
        self.skill_dirs: list[str] = settings["skill_dirs"]
        self.personal_skills: bool = settings["personal_skills"]
        self.page_bytes: int = settings["page_bytes"]
        self.python: str = settings["python"]
        self.reader = f"{self.python} {ZIPAPP}"  # the spelling that the rules teach

    def path(self, relative: str) -> str:
        return os.path.join(self.root, *relative.split("/"))

    def command(self, *words: str) -> str:
        """A reader command that works from the current folder."""
        if cache.__file__ == cache.PROGRAM:
            folder, name = os.path.split(sys.argv[0])
            on_path = folder in os.get_exec_path() or not name.startswith("roo")
            program = "roo-commander" if on_path else quote(sys.argv[0])
        elif os.path.realpath(ZIPAPP) == os.path.realpath(cache.PROGRAM):
            program = self.reader
        else:
            program = f"{self.python} {quote(cache.PROGRAM)}"
        sources = [word for source in self.sources for word in ("-s", source)]
        return " ".join([program, *map(quote, [*words[:1], *sources, *words[1:]])])


def _read_settings(path: str) -> dict[str, object]:
    found = read_json(path)
    if not isinstance(found, dict):
        raise BadFile("not a JSON object", f"Delete it. {REPAIR}")
    settings = {**DEFAULTS, **found}
    for key, default in DEFAULTS.items():
        if type(settings[key]) is not type(default):
            raise BadFile(f"{key} must be a {type(default).__name__}", "Correct it.")
    if not all(isinstance(folder, str) for folder in found.get("skill_dirs", [])):
        raise BadFile("skill_dirs must hold only text", "Correct it.")
    if found.get("page_bytes", 2000) < 2000:
        raise BadFile("page_bytes must be 2000 or more", "Correct it.")
    return found
