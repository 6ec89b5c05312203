"""How discovery reads: skills through a cache, and other programs' settings without failing."""

import os
import time
from typing import Any, Callable, TypeVar

from ..support import cache
from ..support.errors import BadFile, Finding
from ..support.files import read_json, read_text

T = TypeVar("T")


class Disk:
    """Answers about paths. Each is kept with its path's stamp, and holds while the stamp does."""

    def __init__(self, earlier: dict[str, Any]) -> None:
        self.answers: dict[str, Any] = {}
        self._earlier = earlier

    def ask(self, question: Callable[[str], T], path: str) -> T:
        """`question(path)`, which must be plain data. Ask only one question about each path."""
        if path not in self.answers:
            self.answers[path] = self._earlier.get(path) or (_trusted_stamp(path), question(path))
        answer: T = self.answers[path][1]
        return answer

    def watch(self, link: str) -> None:
        """Notice when the link comes to lead somewhere else."""
        folder, name = os.path.split(link)
        self.ask(bool, os.path.join(folder, ".", name))  # No other question spells it so.


def cached_work(work: Callable[[Disk], T], key: object) -> T:
    """The last result under that key if no path has changed. Else only changed paths are read."""
    file = cache.path_for("skills", key)
    stored: tuple[dict[str, Any], Any] = cache.load(file) or ({}, None)
    answers, result = stored
    changed = [path for path, (stamp, _) in answers.items() if cache.stamp(path) != stamp]
    if changed or not answers:
        for path in changed:
            del answers[path]
        disk = Disk(answers)
        result = work(disk)
        cache.store(file, (disk.answers, result))
    return result  # type: ignore[no-any-return]


def _trusted_stamp(path: str) -> object:
    """A second write within one tick of the file system's clock would leave the same stamp."""
    if stamp := cache.stamp(path):
        modified, changed, *_ = stamp
        tick = 20_000_000 if modified % 10**9 else 2 * 10**9  # FAT counts in steps of 2 s.
        for moment in (modified, changed):
            if -tick < moment - time.time_ns() < 10**12:
                return "too recent"
    return stamp


def names_in(folder: str) -> list[str]:
    """The sorted names in a folder; none if it cannot be listed."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def text_in(path: str) -> str:
    """The text of another program's file. It is empty if the file cannot be read."""
    try:
        return read_text(path)
    except (OSError, BadFile):
        return ""


def json_in(path: str, findings: list[Finding]) -> dict[str, Any]:
    """The object that a file holds. It is empty if the file is absent or damaged."""
    try:
        content = read_json(path) if os.path.isfile(path) else None
        return content if isinstance(content, dict) else {}
    except BadFile as error:
        findings.append(error.finding("plugins", path, "warning"))
    except OSError as error:
        findings.append(Finding("warning", "plugins", path, str(error), "Make it readable."))
    return {}


def field(data: object, key: str, kind: type) -> Any:
    """`data[key]` if that is of the type `kind`. Otherwise an empty value of that type."""
    value = data.get(key) if isinstance(data, dict) else None
    return value if isinstance(value, kind) else kind()
