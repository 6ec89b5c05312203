"""A skill: where it was found, and what its file says.

`parse` makes the facts from a SKILL.md, `header` reads its frontmatter, and `bundle` serves the
files that come with it.
"""

from __future__ import annotations

import os
import unicodedata
from typing import NamedTuple

from ..support.errors import Finding
from ..support.files import decode, read_bytes
from ..support.text import clip, one_line

LOCKED = "`skills add`"  # the value of `Skill.downloaded` for a skill in one of our locks
# A description that is still to be written.
UNWRITTEN = r"\W*(TODO\b|Replace (this )?with\b)|\[[^]]*\]$|\{\{"
# In these, Roo and its forks keep a skill to a mode by its `mode` key or a skills-MODE folder.
FOLDERS_WITH_MODES = (".roo", ".agents", ".kilocode")


class Place(NamedTuple):
    """A folder on the search path."""

    kind: str  # project, configured, home, plugin, library, starter, or source for --source
    label: str  # tells skills of one name apart, as in home:deploy
    folder: str
    personal: bool = False  # on this machine only, so not for a team's index
    plugin: str = ""  # the top folder of its plugin, if any; its skills are then called label:name
    pattern: str = ""  # the glob that matched it, if any

    @property
    def in_project(self) -> bool:
        """Whether it is one of the project's folders, or of its repository's."""
        return self.kind == "project" or (self.kind == "configured" and not self.personal)

    @property
    def group(self) -> str:
        """The same for all the folders of one plugin or one glob."""
        return self.plugin or self.pattern or self.folder


class ListEntry(NamedTuple):
    """A line of a starred or hidden list, or a name that Claude Code's settings switch off."""

    pattern: str
    file: str  # from the project, or with ~/ from the home folder

    def __str__(self) -> str:
        return f"{self.pattern} in {self.file}"


class Facts(NamedTuple):
    """What a SKILL.md says."""

    title: str  # the frontmatter's name
    description: str
    keywords: tuple[str, ...]
    category: str
    manual: bool  # only the user may ask for it
    mode: str
    mode_slugs: tuple[str, ...] | None
    is_pin: bool  # a copy of another skill, left by the `pin` command of an earlier release
    says_our: bool  # its description has "our" or "we", outside quotes
    is_plain_file: bool  # every host's file tool shows it right and whole
    stray_line: int  # the first line with bytes that do not decode, or 0
    header: tuple[int, int]  # where the frontmatter starts and ends in the text
    size: int  # of the text, which is the same however the file is saved
    checksum: int  # of the file's bytes
    gist: int  # a checksum that is the same for the copies made for different agents
    repairs: tuple[tuple[int, str, str], ...]  # line, cause, fix


class Skill(NamedTuple):
    place: Place
    facts: Facts
    name: str  # what `read` takes
    folder_name: str
    parts: tuple[str, ...]  # the folder names from the place down to the skill
    path: str  # of its SKILL.md
    real_path: str  # with links resolved
    real_folder: str
    downloaded: str = ""  # what says that it is a download, such as "a plugin"
    added_from: str = ""  # if it is locked: the name of its plugin or repository
    in_crowd: bool = False  # among so many that we cannot tell whether the user wrote it
    copy_of: str = ""  # the path of the skill that is listed in its place
    shadowed_by: str = ""  # the name of the skill that is offered in its place
    hidden_by: ListEntry | None = None
    starred_by: ListEntry | None = None

    @property
    def own(self) -> bool:
        """Whether it is the user's own, which come first in the index and in search."""
        return bool(self.starred_by) or not (self.downloaded or self.in_crowd)

    @property
    def locked(self) -> bool:
        """Whether `skills add` installed it, so that `skills restore` can too."""
        return self.downloaded == LOCKED

    @property
    def offered(self) -> bool:
        """Whether it is in the index and in search."""
        return not (self.copy_of or self.shadowed_by or self.hidden_by or self.facts.manual)

    @property
    def title(self) -> str:
        return self.facts.title

    @property
    def description(self) -> str:
        return self.facts.description

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @property
    def modes(self) -> tuple[str, ...]:
        """The modes of Roo that alone may use it. Empty if any may."""
        if self.facts.mode_slugs is not None:
            return self.facts.mode_slugs
        agent, _, name = self.place.folder.rpartition(os.sep)
        mode = self.facts.mode or name.partition("skills-")[2]
        return (mode,) if mode and agent.endswith(FOLDERS_WITH_MODES) else ()

    @property
    def category(self) -> str:
        """The one that it declares, else its parent folder or its plugin."""
        name = self.place.label if self.place.plugin else "Other"
        for part in self.parts[:-1]:
            if part != "skills" and not part.startswith("."):
                name = part
        name = clip(one_line(self.facts.category or name).replace("-", " "), 40)
        return name[:1].upper() + name[1:]

    def text(self) -> str:
        return decode(read_bytes(self.path))

    def body(self) -> str:
        """Everything but the frontmatter."""
        return self.without_frontmatter(read_bytes(self.path)).strip("\n") + "\n"

    def without_frontmatter(self, data: bytes) -> str:
        """`data` is the content of its SKILL.md."""
        text = decode(data)
        start, end = self.facts.header
        return text[:start] + text[end:]

    def encoding_findings(self) -> list[Finding]:
        if not (line := self.facts.stray_line):
            return []
        cause = "bytes that are not UTF-8 show as \ufffd"
        return [Finding("warning", "encoding", self.path, cause, "Save it as UTF-8.", line)]


def composed(name: str) -> str:
    """The name in Unicode's NFC. macOS stores é as a letter and a mark, but people type one."""
    return unicodedata.normalize("NFC", name)


def comparable(name: str) -> str:
    """A name without its letter case, and with hyphens for its spaces and underscores."""
    return "-".join(composed(name).casefold().replace("_", " ").split()).strip('/"')
