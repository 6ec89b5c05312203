"""The lock: what `skills add` installed. docs/reference/teams.md describes the format.

A lock comes with a clone, so nothing in it is used before it has been checked here.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from roo_commander.support import git
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import decode
from roo_commander.support.text import clip

from ...git import try_git
from ..contents import is_safe_path, is_within
from ..sources.addresses import is_ref, is_remote, is_same, is_storable
from ..sources.gather import Extras

# Format 2 adds accepted edits and followed sources. A lock that has neither is written as format 1,
# so that teammates with an older release can go on using it.
NEWEST_FORMAT = 2
MAX_BYTES = 50_000_000
MAX_COMMITS_SEARCHED = 50

# What every system can have as a folder's name, and no shell or option parser misreads.
_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w[\w.+@-]{0,99}(?<!\.)", re.I)
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_FIX = "Correct it, or restore the lock from git."


@dataclass(frozen=True)
class AcceptedEdit:
    """The team's changes to a skill. `edits.py` makes and applies them."""

    hash: str  # these two describe the skill with the changes made
    executable: tuple[str, ...]
    files: dict[str, Any]  # by path: None if deleted, {"base64": ...}, or a list of changed lines


@dataclass(frozen=True)
class LockEntry:
    """One skill in the lock."""

    source: str
    path: str  # the skill's folder in the source; empty for the top
    ref: str  # these two are empty for a folder that git does not hold
    commit: str
    hash: str  # these two describe the skill as the source has it
    executable: tuple[str, ...] = ()
    extras: Extras = field(default_factory=Extras)
    plugin: str = ""  # as in `plugin:name`, which is how the skills of a plugin name each other
    accepted: AcceptedEdit | None = None

    @property
    def expected(self) -> "LockEntry | AcceptedEdit":
        """Whichever has the hash and the executable files that the installed folder should have."""
        return self.accepted or self


@dataclass(frozen=True)
class Follow:
    """A source whose new skills `update` brings."""

    source: str
    path: str
    ref: str
    left_out: tuple[str, ...] = ()  # the skills that the user removed

    def covers(self, entry: LockEntry) -> bool:
        return is_same(self.source, entry.source) and is_within(entry.path, self.path)


@dataclass
class Lock:
    skills: dict[str, LockEntry] = field(default_factory=dict)  # by the installed folder's name
    follows: list[Follow] = field(default_factory=list)


class MergeConflict(Failure):
    """The lock holds git's conflict markers."""


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def _is_path(path: str) -> bool:
    parts = re.split(r"[/\\]", path)
    return "\0" not in path and not re.match(r"[A-Za-z]:", path) and not {"", ".", ".."} & {*parts}


Check = Callable[[Any], bool]


def _text(test: Callable[[str], object]) -> Check:
    return lambda value: isinstance(value, str) and bool(test(value))


def _optional(check: Check) -> Check:
    return lambda value: value is None or check(value)


def _list_of(check: Check) -> Check:
    return lambda value: isinstance(value, list) and all(map(check, value))


def _object(checks: dict[str, Check]) -> Check:
    return lambda value: not _bad_key(value, checks)


def _bad_key(fields: Any, checks: dict[str, Check]) -> str:
    fields = fields if isinstance(fields, dict) else {}
    return next((key for key, check in checks.items() if not check(fields.get(key))), "")


def _is_count(value: Any) -> bool:
    return type(value) is int and value >= 0


def _are_changed_files(value: Any) -> bool:
    is_utf8 = _text(lambda line: not re.search("[\ud800-\udfff]", line))
    lines = _list_of(_object({"line": _is_count, "remove": _is_count, "add": _list_of(is_utf8)}))
    whole = _object({"base64": _text(_BASE64.fullmatch)})
    return isinstance(value, dict) and all(
        _is_path(path) and is_safe_path(path) and (change is None or lines(change) or whole(change))
        for path, change in value.items()
    )


_PATHS = _optional(_list_of(_text(_is_path)))
_CONTENT = {"hash": _text(re.compile(r"sha256:[0-9a-f]{64}").fullmatch), "executable": _PATHS}
_PLACE = {
    "source": _text(is_storable),
    "path": _text(lambda path: path == "." or _is_path(path)),
    "ref": _optional(_text(is_ref)),
}
_FOLLOW = {**_PLACE, "left_out": _optional(_list_of(_text(is_name)))}
_ENTRY = {
    **_PLACE,
    "commit": _optional(_text(re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}").fullmatch)),
    **_CONTENT,
    "license": _PATHS,
    "shared": _PATHS,
    "plugin": _optional(_text(is_name)),
    "accepted": _optional(_object({**_CONTENT, "files": _are_changed_files})),
}


def load(path: Path) -> Lock:
    """An absent lock is an empty one."""
    if not path.exists():
        return Lock()
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise Failure(f"{path} is not a file of at most {MAX_BYTES:,} bytes. {_FIX}")
    text = decode(path.read_bytes())
    if re.search(r"^<{7} ", text, re.M):
        raise MergeConflict(
            f"{path} has a merge conflict. To resolve it, run: roo-commander skills restore"
        )
    try:
        return loads(text)
    except BadFile as error:
        raise Failure(f"{path}: {error}") from None


def loads(text: str) -> Lock:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"not valid JSON at line {getattr(error, 'lineno', 1)}", _FIX) from None
    if not isinstance(stored, dict) or type(stored.get("format")) is not int:
        raise BadFile("it has no format number", _FIX)
    if stored["format"] > NEWEST_FORMAT:
        cause = f"format {stored['format']} is from a newer Roo Commander"
        raise BadFile(cause, "Upgrade this one.")
    skills, follows = stored.get("skills"), stored.get("follow", [])
    if not isinstance(skills, dict):
        raise BadFile('"skills" is not an object', _FIX)
    if not _list_of(_object(_FOLLOW))(follows):
        raise BadFile('"follow" is not a list of sources', _FIX)
    spellings = Counter(name.casefold() for name in skills)
    if twice := next((name for name in skills if spellings[name.casefold()] > 1), ""):
        raise BadFile(f"{clip(repr(twice), 120)} cannot name a skill's folder", _FIX)
    return Lock(
        {name: entry_from_json(name, fields) for name, fields in skills.items()},
        [Follow(*_place_from_json(f), tuple(f.get("left_out") or ())) for f in follows],
    )


def _place_from_json(fields: dict[str, Any]) -> tuple[str, str, str]:
    return (
        fields["source"],
        "" if fields["path"] == "." else fields["path"],
        fields.get("ref") or "",
    )


def entry_from_json(name: str, fields: Any) -> LockEntry:
    if not is_name(name):
        raise BadFile(f"{clip(repr(name), 120)} cannot name a skill's folder", _FIX)
    if key := _bad_key(fields, _ENTRY) or _missing_key(fields):
        raise BadFile(f'the "{key}" of {name} is missing or not allowed', _FIX)
    edit = fields.get("accepted")
    return LockEntry(
        *_place_from_json(fields),
        commit=fields.get("commit") or "",
        hash=fields["hash"],
        executable=tuple(fields.get("executable") or ()),
        extras=Extras(tuple(fields.get("license") or ()), tuple(fields.get("shared") or ())),
        plugin=fields.get("plugin") or "",
        accepted=edit
        and AcceptedEdit(edit["hash"], tuple(edit.get("executable") or ()), edit["files"]),
    )


def _missing_key(fields: dict[str, Any]) -> str:
    """A ref and a commit go together, and only a folder can do without them."""
    if fields.get("commit"):
        return "" if fields.get("ref") else "ref"
    return "commit" if fields.get("ref") or is_remote(fields["source"]) else ""


def to_json(item: LockEntry | Follow) -> dict[str, Any]:
    fields = {**vars(item), "path": item.path or "."}
    if isinstance(item, LockEntry):
        fields |= fields.pop("extras")._asdict()
        fields["accepted"] = item.accepted and asdict(item.accepted)
    return {key: value for key, value in fields.items() if value}


def dumps(lock: Lock) -> bytes:
    is_format_1 = not (lock.follows or any(entry.accepted for entry in lock.skills.values()))
    stored: dict[str, Any] = {
        "format": 1 if is_format_1 else 2,
        "skills": {name: to_json(entry) for name, entry in lock.skills.items()},
    }
    if lock.follows:
        stored["follow"] = [
            to_json(f) for f in sorted(lock.follows, key=lambda f: (f.source, f.path))
        ]
    text = json.dumps(stored, indent=2, sort_keys=True) + "\n"
    try:
        loads(text)
    except BadFile as error:
        raise Failure(f"That cannot be locked: {error.cause}.") from None
    if len(text) > MAX_BYTES:
        raise Failure(f"That cannot be locked: the lock would be over {MAX_BYTES:,} bytes.")
    return text.encode()


def merged_from_git(path: Path) -> Lock:
    """Merge, skill by skill, the versions that git keeps of a lock in conflict."""
    base, ours, theirs = (_from_git(path, f":{stage}") for stage in (1, 2, 3))
    if ours is None or theirs is None:
        raise Failure(f"{path} has conflict markers. Take them out, or restore it from git.")
    base = base or Lock()
    merged = Lock(follows=_merged_follows(base.follows, ours.follows, theirs.follows))
    for name in sorted(ours.skills.keys() | theirs.skills.keys()):
        old, one, other = (lock.skills.get(name) for lock in (base, ours, theirs))
        if one != other and old not in (one, other):
            raise Failure(
                f"Both sides of the merge changed {name}.\n"
                f"In {path}, keep one side of each conflict, then run this again."
            )
        if entry := other if one == old else one:
            merged.skills[name] = entry
    return merged


def _merged_follows(*versions: list[Follow]) -> list[Follow]:
    base, ours, theirs = ({(f.source, f.path): f for f in follows} for follows in versions)
    merged = []
    for key in sorted(ours.keys() | theirs.keys()):
        old, one, other = base.get(key), ours.get(key), theirs.get(key)
        follow = other if one == old else one
        if follow and one and other and old not in (one, other):
            follow = replace(follow, left_out=tuple(sorted({*one.left_out, *other.left_out})))
        if follow:
            merged.append(follow)
    return merged


def committed_versions(path: Path) -> list[Lock]:
    """The lock as its latest commits, on any branch, have it."""
    options = ("--all", f"--max-count={MAX_COMMITS_SEARCHED}")
    commits = try_git(path.parent, "rev-list", *options, "--", path.name).split()
    return [lock for commit in commits if (lock := _from_git(path, commit))]


def _from_git(path: Path, revision: str) -> Lock | None:
    try:
        return loads(decode(git.run(path.parent, "cat-file", "blob", f"{revision}:./{path.name}")))
    except (git.GitFailure, BadFile):
        return None
