"""The lock: what `skills add` installed. docs/reference/teams.md describes the format.

A lock comes with a clone, so nothing in it is used before it has passed the checks on its types.
"""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from annotated_types import Ge, Predicate

from roo_commander.support import git
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import decode
from roo_commander.support.text import clip, one_line

from ..contents import is_safe_path
from ..sources.addresses import FOLDER, REF, REMOTE

NEWEST_FORMAT = 3
MAX_BYTES = 50_000_000

# What every system can have as a folder's name, and no shell or option parser misreads.
_NAME = r"(?i)(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w[\w.+@-]{0,99}(?<!\.)"
_FIX = "Correct it, or restore the lock from git."

Value = TypeVar("Value")


def is_name(name: str) -> bool:
    return bool(re.fullmatch(_NAME, name))


def _is_path(path: str) -> bool:
    parts = set(re.split(r"[/\\]", path))
    return not re.search(r"\0|^[A-Za-z]:", path) and parts.isdisjoint(("", ".", ".."))


def _matching(pattern: str) -> Predicate:
    return Predicate(lambda text: bool(re.fullmatch(pattern, text)))


Name = Annotated[str, Predicate(is_name)]
FilePath = Annotated[str, Predicate(_is_path)]
FolderPath = Annotated[str, Predicate(lambda path: not path or _is_path(path))]
Address = Annotated[str, _matching(f"{REMOTE.pattern}|{FOLDER.pattern}")]
Ref = Annotated[str, _matching(REF.pattern)]
Hash = Annotated[str, _matching("sha256:[0-9a-f]{64}")]


@dataclass(frozen=True)
class ChangedLines:
    line: Annotated[int, Ge(1)]
    remove: Annotated[int, Ge(0)]
    add: list[Annotated[str, _matching("[^\ud800-\udfff]*")]]


@dataclass(frozen=True)
class WholeFile:
    base64: Annotated[str, _matching(r"(?a)(?:[\w+/]{4})*(?:[\w+/]{2}[\w+/=]=)?")]


FileEdit = list[ChangedLines] | WholeFile


@dataclass(frozen=True)
class AcceptedEdit:
    """The team's changes to a skill. `edits.py` makes and applies them."""

    files: dict[Annotated[FilePath, Predicate(is_safe_path)], FileEdit | None]  # None if deleted
    hash: Hash  # these two describe the skill with the changes made
    executable: tuple[FilePath, ...] = ()


@dataclass(frozen=True)
class LockEntry:
    """One skill in the lock."""

    source: Address
    path: FolderPath  # the skill's folder in the source; empty for the top
    hash: Hash  # these two describe the skill without any accepted edit
    executable: tuple[FilePath, ...] = ()
    ref: Ref = ""  # these two are empty for a folder that git does not hold
    commit: Annotated[str, _matching("[0-9a-f]{40}|[0-9a-f]{64}")] = ""
    license: tuple[FilePath, ...] = ()  # these two are the files taken from outside its folder
    shared: tuple[FilePath, ...] = ()
    plugin: Name = ""  # as in `plugin:name`, which is how the skills of a plugin name each other
    renamed_to: Name = ""  # the name that `--as` wrote into its frontmatter
    accepted: AcceptedEdit | None = None

    def __post_init__(self) -> None:
        if bool(self.ref) != bool(self.commit) or (REMOTE.fullmatch(self.source) and not self.ref):
            raise ValueError("A repository needs both a ref and a commit.")

    @property
    def expected(self) -> "LockEntry | AcceptedEdit":
        """Whichever has the hash and the executable files that the installed folder should have."""
        return self.accepted or self


@dataclass(frozen=True)
class Follow:
    """A source whose new skills `update` brings."""

    source: Address
    path: FolderPath
    ref: Ref = ""
    left_out: tuple[Name, ...] = ()  # the skills that the user removed
    left_out_paths: tuple[str, ...] = ()  # their folders, from `path`


@dataclass(frozen=True)
class Lock:
    skills: dict[Name, LockEntry] = field(default_factory=dict)  # by the installed folder's name
    follow: tuple[Follow, ...] = ()


class MergeConflict(Failure):
    """The lock holds git's conflict markers."""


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
    stored = parse_json(text)
    if not isinstance(stored, dict) or type(stored.get("format")) is not int:
        raise BadFile("it has no format number", _FIX)
    if stored["format"] > NEWEST_FORMAT:
        cause = f"format {stored['format']} is from a newer Roo Commander"
        raise BadFile(cause, "Upgrade this one.")
    lock = validate(Lock, {"skills": None, **stored})
    if len({name.casefold() for name in lock.skills}) < len(lock.skills):
        raise BadFile("two of its names differ only in case", _FIX)
    return lock


def parse_json(text: str) -> Any:
    def with_empty_top(fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"path": ""} if fields.get("path") == "." else fields

    try:
        return json.loads(text, object_hook=with_empty_top)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"not valid JSON at line {getattr(error, 'lineno', 1)}", _FIX) from None


def validate(kind: type[Value], stored: object) -> Value:
    """Make a value of this type from JSON, or name the first part that does not fit."""
    from pydantic import TypeAdapter, ValidationError  # It is slow to import.

    try:
        return TypeAdapter(kind).validate_python(stored)
    except ValidationError as error:
        place = clip(one_line(".".join(map(str, error.errors()[0]["loc"][:3]))), 200)
        raise BadFile(f"{place or 'its content'} is missing or not allowed", _FIX) from None


def to_json(item: LockEntry | Follow) -> dict[str, Any]:
    fields = asdict(item) | {"path": item.path or "."}
    return {key: value for key, value in fields.items() if value}


def dumps(lock: Lock) -> bytes:
    """In the oldest format that can hold it, so that teammates need not upgrade."""
    stored: dict[str, Any] = {"format": 1, "skills": {}}
    if lock.follow:
        follows = sorted(lock.follow, key=lambda follow: (follow.source, follow.path))
        stored |= {"format": 2, "follow": list(map(to_json, follows))}
    for name, entry in lock.skills.items():
        stored["skills"][name] = to_json(entry)
        if entry.renamed_to or entry.accepted:
            stored["format"] = max(stored["format"], 3 if entry.renamed_to else 2)
    text = json.dumps(stored, indent=2, sort_keys=True) + "\n"
    if len(text) > MAX_BYTES:
        raise Failure(f"That cannot be locked: the lock would be over {MAX_BYTES:,} bytes.")
    try:
        loads(text)
    except BadFile as error:
        raise Failure(f"That cannot be locked: {error.cause}.") from None
    return text.encode()


def from_git(path: Path, revision: str) -> Lock | None:
    """The lock as a commit or a stage of git's index has it. None if that has none."""
    path = path.resolve()
    try:
        return loads(decode(git.run(path.parent, "cat-file", "blob", f"{revision}:./{path.name}")))
    except git.GitFailure:
        return None


def merged_from_git(path: Path) -> Lock:
    """Merge, skill by skill, the versions that git keeps of a lock in conflict."""
    base, ours, theirs = (from_git(path, f":{stage}") for stage in (1, 2, 3))
    if ours is None or theirs is None:
        raise Failure(f"{path} has conflict markers. Take them out, or restore it from git.")
    locks = (base or Lock(), ours, theirs)
    skills, conflicts = _merge([lock.skills for lock in locks], meaning)
    if conflicts:
        raise Failure(
            f"Both sides of the merge changed {', '.join(conflicts)}.\n"
            f"In {path}, keep one side of each conflict, then run this again."
        )
    sides = [{f"{f.source} {f.path}": f for f in lock.follow} for lock in locks]
    follows, conflicts = _merge(sides, lambda follow: follow)
    for key in conflicts:
        one, other = sides[1].get(key), sides[2].get(key)
        if one and other:  # What either side removed stays out.
            names = tuple(sorted({*one.left_out, *other.left_out}))
            paths = tuple(sorted({*one.left_out_paths, *other.left_out_paths}))
            follows[key] = replace(one, left_out=names, left_out_paths=paths)
    return Lock(skills, tuple(follows.values()))


def meaning(entry: LockEntry | None) -> object:
    """What to compare. An update also moves unchanged skills' commits, which is no change."""
    return entry and (entry.source, entry.ref, entry.hash, entry.executable, entry.accepted)


def _merge(
    sides: list[dict[str, Value]], compared: Callable[[Value], object]
) -> tuple[dict[str, Value], list[str]]:
    """Merge a base and two sides, key by key. Also gives the keys that both sides changed."""
    _, ours, theirs = sides
    merged, conflicts = {}, []
    for key in sorted({*ours, *theirs}):
        old, one, other = (compared(side[key]) if key in side else None for side in sides)
        winner = theirs if one == old else ours
        if one != other and old not in (one, other):
            conflicts.append(key)
        elif key in winner:
            merged[key] = winner[key]
    return merged, conflicts
