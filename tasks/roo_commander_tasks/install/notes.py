"""What a run did that the user should know, as data. report.py puts it into words."""

from enum import Enum, auto
from typing import NamedTuple


class Event(Enum):
    # Whole files
    ADDED = auto()
    RENEWED = auto()
    REMOVED = auto()
    MERGED = auto()
    CONFLICT = auto()
    NOT_MERGED = auto()
    BACKED_UP = auto()
    OWN_COMMAND = auto()
    DANGLING_LINK = auto()
    # Our part of a file of the user's
    PART_ADDED = auto()
    PART_RENEWED = auto()
    PART_REMOVED = auto()
    PART_EDITED = auto()
    PART_REFUSED = auto()
    # The project as a whole
    INDEX_DISPLACED = auto()
    INDEX_TRACKED = auto()
    LEGACY_RULES_COPIED = auto()
    IGNORED_BY_GIT = auto()
    AGENTS_FILE_HIDES = auto()
    V9_MODE = auto()
    MODES_REJECTED = auto()
    TEMPLATE_DIRTY = auto()
    # Skills from a repository
    CLONED = auto()
    PULLED = auto()
    CLONE_FAILED = auto()
    CLONE_NOT_INDEXED = auto()
    # What `uninstall` leaves
    LEFT_EDITED = auto()
    LEFT_LAST_COPY = auto()
    LEFT_LEGACY_COPY = auto()
    LEFT_ADDED_SKILLS = auto()
    LEFT_OTHER = auto()
    LEFT_LIBRARIES = auto()


class Note(NamedTuple):
    event: Event
    subject: str = ""  # mostly a file's name
    detail: str = ""
