"""The lock: what `skills add` installed. docs/teams.md describes the format.

A lock comes with a clone, so nothing in it is used before it has been checked here.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import decode, read_bytes
from roo_commander.support.text import clip

from ... import git
from ..sources.addresses import is_ref, is_remote, is_storable
from ..sources.gather import Extras

FORMAT = 1
FILE_NAME = "skills-lock.json"

# What every system can have as a folder's name, and no shell or option parser misreads.
_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w[\w.+@-]{0,99}(?<!\.)", re.I)


@dataclass(frozen=True)
class Entry:
    source: str
    path: str  # the skill's folder in the source; empty for the top
    ref: str  # these two are empty for a folder that git does not hold
    commit: str
    hash: str
    executable: tuple[str, ...] = ()
    extras: Extras = field(default_factory=Extras)


Lock = dict[str, Entry]  # by the name of the installed folder


class MergeConflict(Failure):
    """The lock holds git's conflict markers."""


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def _is_path(path: str) -> bool:
    parts = re.split(r"[/\\]", path)
    return "\0" not in path and not re.match(r"[A-Za-z]:", path) and not {"", ".", ".."} & {*parts}


def _text(test: Callable[[str], object], optional: bool = False) -> Callable[[Any], bool]:
    return lambda value: bool(test(value)) if isinstance(value, str) else optional and value is None


def _paths(value: Any) -> bool:
    return value is None or (isinstance(value, list) and all(map(_text(_is_path), value)))


_CHECKS = {
    "source": _text(is_storable),
    "path": _text(lambda path: path == "." or _is_path(path)),
    "ref": _text(is_ref, optional=True),
    "commit": _text(re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}").fullmatch, optional=True),
    "hash": _text(re.compile(r"sha256:[0-9a-f]{64}").fullmatch),
    "executable": _paths,
    "license": _paths,
    "shared": _paths,
}


def load(path: Path) -> Lock:
    """An absent lock is an empty one."""
    if not path.exists():
        return {}
    try:
        text = decode(read_bytes(str(path)))
        if re.search(r"^<{7} ", text, re.M):
            raise MergeConflict(
                f"{path} has a merge conflict. To resolve it, run: roo-commander skills restore"
            )
        return loads(text)
    except BadFile as error:
        raise Failure(f"{path}: {error}") from None


def loads(text: str) -> Lock:
    fix = "Correct it, or restore the lock from git."
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"not valid JSON at line {getattr(error, 'lineno', 1)}", fix) from None
    if not isinstance(stored, dict) or type(stored.get("format")) is not int:
        raise BadFile("it has no format number", fix)
    if stored["format"] > FORMAT:
        cause = f"format {stored['format']} is from a newer Roo Commander"
        raise BadFile(cause, "Upgrade this one.")
    if not isinstance(stored.get("skills"), dict):
        raise BadFile('"skills" is not an object', fix)
    spellings = Counter(name.casefold() for name in stored["skills"])
    for name, fields in stored["skills"].items():
        if not is_name(name) or spellings[name.casefold()] > 1:
            raise BadFile(f"{clip(repr(name), 120)} cannot name a skill's folder", fix)
        if key := _bad_key(fields):
            raise BadFile(f'the "{key}" of {name} is missing or not allowed', fix)
    return {name: _entry(fields) for name, fields in stored["skills"].items()}


def _bad_key(fields: Any) -> str:
    fields = fields if isinstance(fields, dict) else {}
    for key, check in _CHECKS.items():
        if not check(fields.get(key)):
            return key
    if fields.get("commit"):
        return "" if fields.get("ref") else "ref"
    return "commit" if fields.get("ref") or is_remote(fields["source"]) else ""


def _entry(fields: dict[str, Any]) -> Entry:
    executable, licence, shared = (
        tuple(fields.get(key) or ()) for key in ("executable", "license", "shared")
    )
    return Entry(
        source=fields["source"],
        path="" if fields["path"] == "." else fields["path"],
        ref=fields.get("ref") or "",
        commit=fields.get("commit") or "",
        hash=fields["hash"],
        executable=executable,
        extras=Extras(licence, shared),
    )


def dumps(lock: Lock) -> bytes:
    skills = {}
    for name, entry in lock.items():
        fields = {
            "source": entry.source,
            "path": entry.path or ".",
            "ref": entry.ref,
            "commit": entry.commit,
            "hash": entry.hash,
            "executable": entry.executable,
            **entry.extras._asdict(),
        }
        skills[name] = {key: value for key, value in fields.items() if value}
    text = json.dumps({"format": FORMAT, "skills": skills}, indent=2, sort_keys=True) + "\n"
    try:
        loads(text)
    except BadFile as error:
        raise Failure(f"That cannot be locked: {error.cause}.") from None
    return text.encode()


def merged_from_git(path: Path) -> Lock:
    """Merge, skill by skill, the versions that git keeps of a lock in conflict."""
    base, ours, theirs = (_stage(path, number) for number in (1, 2, 3))
    if ours is None or theirs is None:
        raise Failure(f"{path} has conflict markers. Take them out, or restore it from git.")
    merged = {}
    for name in sorted(ours.keys() | theirs.keys()):
        old, one, other = (base or {}).get(name), ours.get(name), theirs.get(name)
        if one != other and old not in (one, other):
            raise Failure(
                f"Both sides of the merge changed {name}.\n"
                f"In {path}, keep one side of each conflict, then run this again."
            )
        if entry := other if one == old else one:
            merged[name] = entry
    return merged


def _stage(path: Path, number: int) -> Lock | None:
    try:
        data = git.run(path.parent, "cat-file", "blob", f":{number}:./{path.name}")
    except git.GitFailure:
        return None
    return loads(decode(data))
