"""A skill: where it was found, and what its file says."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from ..support.errors import Finding
from ..support.files import decode, read_bytes
from ..support.text import clip, one_line

ADDED = "`skills add`"
# A description that is still to be written.
UNWRITTEN = r"\W*(TODO\b|Replace (this )?with\b)|\[[^]]*\]$|\{\{"


class Place(NamedTuple):
    """A folder on the search path."""

    kind: str  # project, configured, home, plugin, library, starter, or source for --source
    label: str  # qualifies the name of a shadowed skill, as in home:deploy
    folder: str
    key: str  # the folder, spelt the same on every machine
    personal: bool = False  # on this machine only, so not for a team's index
    plugin: str = ""  # a plugin's own folder; its skills are called label:name
    group: str = ""  # the same for the folders of one glob, library or plugin, which rank alike
    extra: bool = False  # a plugin's or library's folder other than its main skills folder

    @property
    def prefix(self) -> str:
        """What the names of its skills start with."""
        return f"{one_line(self.label)}:" if self.plugin else ""

    @property
    def in_project(self) -> bool:
        """Whether it is one of the project's own folders, or of its repository's."""
        return self.kind == "project" or (self.kind == "configured" and not self.personal)


class Origin(NamedTuple):
    """Where a skill was installed from."""

    how: str  # words for a person: ADDED, npm's tool, or a clone
    source: str
    plugin: str = ""  # the plugin that it was part of there, if the lock says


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
    summary: str  # the description's first sentence, shortened
    keywords: tuple[str, ...]
    category: str  # as declared
    guessed_category: str
    manual: bool  # disable-model-invocation
    placeholders: tuple[str, ...]  # those in its body, such as $ARGUMENTS
    pin_of: str  # in a pin, the name of its source
    pin_identity: str  # and the source's identity, if that was recorded
    encoding: str
    stray_line: int  # the first line with bytes that do not decode, or 0
    header: tuple[int, int]  # where the frontmatter starts and ends in the text
    checksum: int  # of the file's bytes
    repairs: tuple[tuple[int, str, str], ...]  # line, cause, fix
    modes: tuple[str, ...]
    says_our: bool
    is_plain_file: bool


class Skill(NamedTuple):
    place: Place
    facts: Facts
    origin: Origin | None
    name: str  # what `read` takes
    parts: tuple[str, ...]  # the folder names from the place down to the skill
    path: str  # of its SKILL.md
    real_path: str  # with links resolved
    real_folder: str
    sample: bool = False  # a template or a test's fixture
    copy_of: str = ""  # the path of the skill that is listed in its place
    shadowed_by: str = ""  # the skill that has its plain name
    overridden: bool = False  # that other skill is earlier on the search path, and replaces it
    pinned_as: str = ""
    collection: str = ""  # what it came from, such as "a plugin", if not from the user
    hidden_by: ListEntry | None = None
    starred_by: ListEntry | None = None

    @property
    def downloaded(self) -> str:
        """What says that it is a download, such as "a plugin". Empty if nothing does."""
        return "" if " of over " in self.collection else self.collection

    @property
    def modes(self) -> tuple[str, ...]:
        """The modes of Roo that alone may use it. Empty if any may."""
        _, found, mode = self.place.key.rpartition("/skills-")
        return self.facts.modes or ((mode,) if found else ())

    @property
    def says_our(self) -> bool:
        return self.facts.says_our

    @property
    def is_plain_file(self) -> bool:
        """Whether a host's file tool, given `path`, shows it right and whole."""
        return self.facts.is_plain_file

    @property
    def own(self) -> bool:
        """Whether it is the user's own, which come first in the index and in search."""
        return bool(self.starred_by) or not self.collection

    @property
    def locked(self) -> bool:
        """Whether `skills add` installed it, so that `skills restore` can too."""
        return self.origin is not None and self.origin.how == ADDED

    @property
    def qualifiers(self) -> tuple[str, str]:
        """The X in X:name, if another skill has its name: in the same place, and in another."""
        return one_line("/".join(self.parts[:-1]) or self.place.label), one_line(self.place.label)

    @property
    def identity(self) -> str:
        """Its place and folders. Unlike its name, this stays when other skills come and go."""
        return composed("/".join([self.place.key, *self.parts]))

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
    def folder_name(self) -> str:
        return folder_name(self.place, self.parts)

    @property
    def listed(self) -> bool:
        """Whether `list` shows it. If not, it can still be read by its exact name."""
        return not (self.copy_of or self.sample)

    @property
    def offered(self) -> bool:
        """Whether it is in the index and in search, and has an attachment."""
        return self.listed and not (self.facts.manual or self.overridden or self.hidden_by)

    @property
    def category(self) -> str:
        """The category to show it under, fit for a heading."""
        parents = [part for part in self.parts[:-1] if part != "skills" and part[0] != "."]
        plugin = self.place.label if self.place.plugin else ""
        name = self.facts.category or (parents[-1] if parents else plugin)
        if not name:
            return self.facts.guessed_category
        words = "".join(c if c.isalnum() or c in "&+/" else " " for c in name[:80]).split()
        name = clip(" ".join(words), 40)
        return name[:1].upper() + name[1:] or self.facts.guessed_category

    def text(self) -> str:
        return decode(read_bytes(self.path), self.facts.encoding)

    def body(self) -> str:
        """Everything but the frontmatter."""
        return self.without_frontmatter(read_bytes(self.path)).strip("\n") + "\n"

    def without_frontmatter(self, data: bytes) -> str:
        """`data` is the content of its SKILL.md."""
        text = decode(data, self.facts.encoding)
        start, end = self.facts.header
        return text[:start] + text[end:]

    def encoding_findings(self) -> list[Finding]:
        if not (line := self.facts.stray_line):
            return []
        cause = "bytes that are not UTF-8 show as \ufffd"
        return [Finding("warning", "encoding", self.path, cause, "Save it as UTF-8.", line)]


def folder_name(place: Place, parts: tuple[str, ...]) -> str:
    return one_line(parts[-1] if parts else os.path.basename(place.folder)) or "_"


def composed(name: str) -> str:
    """The name in Unicode's NFC. macOS stores é as a letter and a mark, but people type one."""
    if name.isascii():
        return name
    from unicodedata import normalize

    return normalize("NFC", name)


def loose(name: str) -> str:
    """A name as it is compared when no skill has it exactly."""
    return "-".join(composed(name).casefold().replace("_", " ").split()).strip('/"')


def by_category(skills: Iterable[Skill]) -> dict[str, list[Skill]]:
    """In order of name, with "Other" last. Categories that differ only in case are one."""
    spelling: dict[str, str] = {}
    groups: dict[str, list[Skill]] = {}
    for skill in skills:
        category = skill.category
        groups.setdefault(spelling.setdefault(category.lower(), category), []).append(skill)
    return dict(sorted(groups.items(), key=lambda group: (group[0] == "Other", group[0].lower())))
