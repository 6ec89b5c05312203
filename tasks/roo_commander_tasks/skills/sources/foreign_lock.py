"""Read a skills-lock.json as a source: npm's `skills` writes one, and so does another project.

npm keeps a skill in `.agents/skills`, with a link or a copy in the folder of each agent.
"""

import os
import posixpath
import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from roo_commander.discovery.locations import PROJECT_AGENTS
from roo_commander.project import LOCK
from roo_commander.support.errors import BadFile, Failure, UsageError
from roo_commander.support.files import read_json, write_link

from ...files import back_up
from ..lock import lockfile
from ..lock.store import Store
from .addresses import Source, from_stored, parse

_NOT_GIT = ("node_modules", "well-known")


class ListedSkills(NamedTuple):
    sources: dict[str, Source]  # by the name that the lock gives each skill
    unusable: dict[str, str]  # why each of the others cannot be fetched


def read_sources(path: Path) -> ListedSkills:
    try:
        stored = read_json(str(path))
    except BadFile as error:
        raise Failure(f"{path}:{error.line}: {error}") from None
    if isinstance(stored, dict) and "format" in stored:
        return _from_ours(path)
    skills = stored.get("skills") if isinstance(stored, dict) else None
    if not isinstance(skills, dict):
        raise Failure(f"{path} is not a {LOCK}. Give one, a repository or a folder.")
    listed = ListedSkills({}, {})
    for name, fields in skills.items():
        if not isinstance(fields, dict) or not isinstance(fields.get("source"), str):
            raise Failure(f"{path} has no source for {name}. Correct that entry.")
        if fields.get("sourceType") in _NOT_GIT:
            listed.unusable[name] = f"git cannot get it from {fields['sourceType']}."
            continue
        try:
            listed.sources[name] = _from_npm(name, fields, path)
        except UsageError as error:
            listed.unusable[name] = str(error).partition("\n")[0]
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


def _from_ours(path: Path) -> ListedSkills:
    root = path.parent.parent if path.parent.name == ".roo-commander" else path.parent.parent.parent
    sources = {
        name: Source(from_stored(entry.source, root), entry.ref, entry.path, name)
        for name, entry in lockfile.load(path).skills.items()
    }
    return ListedSkills(sources, {})


def npm_folders(store: Store, name: str) -> list[Path]:
    """npm's copies of the skill that its lock calls `name`, and its links to them."""
    folder = re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip(".-")
    paths = (place / folder for place in _agents_folders(store.root, store.skills) if folder)
    return list(filter(os.path.lexists, paths))


def links_to(store: Store, name: str) -> list[Path]:
    """The links by which other agents reach one of our skills."""
    ours = store.skills / name
    links = (path for path in npm_folders(store, name) if path != ours and path.is_symlink())
    return [link for link in links if link.resolve() == store.skills.resolve() / name]


@cache
def _agents_folders(root: Path, ours: Path) -> list[Path]:
    """Each real folder once, and none that a link leads to outside the project."""
    folders = [root / agent / "skills" for agent in (".agents", ".roo", *PROJECT_AGENTS)]
    by_real_path = {folder.resolve(): folder for folder in (*folders, ours)}
    return [folder for real, folder in by_real_path.items() if real.is_relative_to(root.resolve())]


def replace_with_link(store: Store, npm_copy: Path, ours: Path) -> Path | None:
    """Leave one copy, so that each agent follows our updates. Gives the backup of npm's copy."""
    if npm_copy.resolve() == ours.resolve():
        return None
    backup = None
    if npm_copy.is_dir() and not npm_copy.is_symlink():
        backup = back_up(store.backups, npm_copy.name, npm_copy)
        shutil.rmtree(npm_copy)
    elif npm_copy.is_symlink():
        npm_copy.unlink()
    else:
        return None
    write_link(str(npm_copy), os.path.relpath(ours.resolve(), npm_copy.parent.resolve()))
    return backup
