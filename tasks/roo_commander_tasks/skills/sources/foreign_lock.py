"""Read a skills-lock.json as a source: npm's `skills` writes one, and so does another project."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import read_json

from ..lock import lockfile
from .addresses import Source, from_stored, parse

_NOT_GIT = ("node_modules", "well-known")


class Listed(NamedTuple):
    sources: dict[str, Source]  # by the name that the lock gives each skill
    unusable: dict[str, str]  # the kind of source of those that git cannot get


def read_sources(path: Path) -> Listed:
    try:
        stored = read_json(str(path))
    except BadFile as error:
        raise Failure(f"{path}:{error.line}: {error}") from None
    if isinstance(stored, dict) and "format" in stored:
        return _from_ours(path)
    skills = stored.get("skills") if isinstance(stored, dict) else None
    if not isinstance(skills, dict):
        raise Failure(f"{path} is not a {lockfile.FILE_NAME}. Give one, a repository or a folder.")
    listed = Listed({}, {})
    for name, fields in skills.items():
        if not isinstance(fields, dict) or not isinstance(fields.get("source"), str):
            raise Failure(f"{path} has no source for {name}. Correct that entry.")
        if fields.get("sourceType") in _NOT_GIT:
            listed.unusable[name] = fields["sourceType"]
        else:
            listed.sources[name] = _from_npm(name, fields, path)
    return listed


def _from_npm(name: str, fields: dict[str, Any], path: Path) -> Source:
    address = str(fields.get("sourceUrl") or fields["source"])
    if fields.get("sourceType") == "gitlab" and ":" not in address:
        address = f"gitlab:{address}"
    if fields.get("ref"):
        address = f"{address.partition('#')[0]}#{fields['ref']}"
    source = parse(address, path.parent)
    folder = posixpath.dirname(re.sub(r"\\", "/", str(fields.get("skillPath") or "")))
    return replace(source, path=folder or source.path, skill=name)


def _from_ours(path: Path) -> Listed:
    root = path.parent.parent if path.parent.name == ".roo-commander" else path.parent.parent.parent
    sources = {
        name: Source(from_stored(entry.source, root), entry.ref, entry.path, name)
        for name, entry in lockfile.load(path).items()
    }
    return Listed(sources, {})
