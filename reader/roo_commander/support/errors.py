"""The two ways to report trouble: a Failure ends a command, a Finding does not."""

from __future__ import annotations

from typing import NamedTuple


class Failure(Exception):
    """What went wrong and the next thing to try, in a line or two."""

    status = 1


class UsageError(Failure):
    status = 2


class BadFile(Failure):
    """A file that cannot be used as it is."""

    def __init__(self, cause: str, fix: str, line: int = 1) -> None:
        super().__init__(f"{cause}. {fix}")
        self.cause, self.fix, self.line = cause, fix, line

    def finding(self, kind: str, path: str, level: str = "error") -> Finding:
        return Finding(level, kind, path, self.cause, self.fix, self.line)


class Finding(NamedTuple):
    """Something about a file, and its fix. The fields are the keys of `doctor --json`."""

    level: str  # error, warning or note
    kind: str
    path: str
    message: str
    fix: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message}"
