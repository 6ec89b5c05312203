"""Gather what one skill needs from its source: its folder, its licence and shared files.

The lock's hash covers the result, and `restore` must arrive at it again in every later release. So
the choice of extras may change freely, since the lock records it, but what `gather` makes of a
given choice and name, `_REFERENCE` and `_NAME_FIELD` included, is part of the lock's format.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

import yaml

from roo_commander.support.errors import Failure
from roo_commander.support.files import decode

from ...files import as_bytes, as_text
from ..contents import (
    LITTER,
    SKILL_LIMIT,
    File,
    Files,
    ancestors,
    field_of,
    is_within,
    main_file,
)
from .tree import LICENCE, Tree

SHARED = "_shared"
MAX_SHARED_FOLDER_FILES = 100
IN_OTHER_SKILL = "referred to, and part of another skill, which you can add too"

# The references that are rewritten in Markdown.
_REFERENCE = re.compile(
    r"(?:(?P<plugin>\$\{CLAUDE_PLUGIN_ROOT\}/)"
    r"|(?:(?P<skill>\$\{CLAUDE_SKILL_DIR\}/|\{baseDir\}/)|(?<![\w./-])(?:\./)?)(?=\.\./))"
    r"(?P<path>[\w@%./-]{0,500}[\w/])"
)
# Any way up from a file, and any use of the plugin's folder, however it is quoted.
_ANY_REFERENCE = re.compile(
    r"(?:(?P<plugin>CLAUDE_PLUGIN_ROOT[^\s/]{0,20}/?[\"']?)|(?=\.\./))"
    r"(?P<path>(?:[\w@%./-]{0,500}[\w/])?)"
)
# Frontmatter up to its name, and then the name's lines if it has one.
_NAME_FIELD = re.compile(
    r"""(?m)^(---[ \t]*\n)(?:((?:(?!---).*\n)*?)["']?name["']?[ \t]*:.*\n(?:[ \t]+\S.*\n)*)?"""
)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Extras(NamedTuple):
    """Paths in the source, outside the skill's folder."""

    license: tuple[str, ...] = ()  # copied to the top of the skill
    shared: tuple[str, ...] = ()  # copied under _shared/, with references to them rewritten


@dataclass
class Bundle:
    files: Files = field(default_factory=dict)
    extras: Extras = field(default_factory=Extras)
    origins: dict[str, str] = field(default_factory=dict)  # each file's path in the source
    left: dict[str, str] = field(default_factory=dict)  # each path that was not copied, and why
    left_links: Files = field(default_factory=dict)
    copied_links: dict[str, str] = field(default_factory=dict)  # to elsewhere in the source


def gather(tree: Tree, folder: str, extras: Extras | None = None, new_name: str = "") -> Bundle:
    """Without `extras`, they are chosen afresh. A `new_name` goes into the frontmatter."""
    bundle = _list_folder(tree, folder)
    _read_files(tree, folder, bundle)
    bundle.extras = extras or Extras(_licence(tree, folder), _choose_shared(tree, folder, bundle))
    for name, file in bundle.files.items():
        if file.data.startswith(_LFS_POINTER):
            bundle.left[name] = "kept in Git LFS, so only its pointer is here"
        if _is_markdown(name) and _may_refer(file):
            bundle.files[name] = _relink(tree, folder, name, file, bundle.extras.shared)
    places = {posixpath.basename(path): path for path in bundle.extras.license}
    places |= {f"{SHARED}/{path}": path for path in bundle.extras.shared}
    for name, path in places.items():
        if (real := tree.resolve(path)) and tree.is_file(real):
            bundle.origins.setdefault(name, real)
    _read_files(tree, folder, bundle)
    if not extras:
        _note_broken_references(tree, folder, bundle)
    if new_name and (main := main_file(bundle.files)):
        bundle.files[main] = _rename(bundle.files[main], new_name)
        # Under its old name there may now be another skill, whose scripts it must not run.
        old, new = (f".claude/skills/{n}/".encode() for n in (posixpath.basename(folder), new_name))
        for name, file in bundle.files.items():
            if file.is_text:
                bundle.files[name] = file._replace(data=file.data.replace(old, new))
    return bundle


def _list_folder(tree: Tree, folder: str) -> Bundle:
    """A link within the source becomes a copy of what it leads to."""
    bundle = Bundle()
    for number, (name, path, real) in enumerate(tree.walk(folder), 1):
        SKILL_LIMIT.check(f"The skill in {folder or '.'}", number, 0)
        if not LITTER.isdisjoint(name.split("/")):
            continue
        if real is not None and (tree.is_file(real) or real in tree.folders):
            if tree.is_file(real):
                bundle.origins[name] = real
            if real != path and not is_within(real, folder):
                bundle.copied_links[name] = real
        elif tree.is_link(path):
            bundle.left_links[name] = File(os.fsencode(tree.target(path)), "link")
            bundle.left[name] = "a broken link" if real else "a link that leaves the source"
        else:
            bundle.left[name] = "a git submodule"
    for path in tree.ignored.get(folder, ()):
        bundle.left[path.removeprefix(f"{folder}/")] = "git ignores it in the source"
    return bundle


def _read_files(tree: Tree, folder: str, bundle: Bundle) -> None:
    size = sum(tree.items[path].size for path in bundle.origins.values())
    SKILL_LIMIT.check(f"The skill in {folder or '.'}", len(bundle.origins), size)
    for name, path in bundle.origins.items():
        if name not in bundle.files:
            bundle.files[name] = tree.read(path)


def _licence(tree: Tree, folder: str) -> tuple[str, ...]:
    """The nearest licence above a skill that has none of its own, and any NOTICE beside it."""
    taken = {name.lower() for name in tree.folders[folder]}
    for place in (folder, *ancestors(folder)):
        names = sorted(tree.legal_files.get(place, ()))
        if any(map(LICENCE.fullmatch, names)):
            paths = (posixpath.join(place, name) for name in names if name.lower() not in taken)
            return tuple(path for path in paths if tree.is_file(tree.resolve(path)))
    return ()


def _choose_shared(tree: Tree, folder: str, bundle: Bundle) -> tuple[str, ...]:
    """What the Markdown refers to outside the folder. A plugin's script brings its folder along."""
    shared: set[str] = set()
    for name, file in bundle.files.items():
        if not _is_markdown(name):
            continue
        for found in _references(_REFERENCE, file):
            target = _target(tree, folder, name, found)
            if not target or not _is_apart(target, folder) or _why_not_shared(tree, target, found):
                continue
            around = posixpath.dirname(target)
            is_script = tree.is_file(target) and not _is_markdown(target)
            if is_script and _is_apart(around, folder) and not _why_not_shared(tree, around, found):
                target = around
            shared.update(_files_at(tree, target))
    return tuple(sorted(shared))


def _note_broken_references(tree: Tree, folder: str, bundle: Bundle) -> None:
    """Name what the files still refer to, and would not find where the skill is installed."""
    for name, file in bundle.files.items():
        is_shared = bundle.origins[name] in bundle.extras.shared
        referrer = posixpath.relpath(bundle.origins[name], folder or ".") if is_shared else name
        for found in _references(_ANY_REFERENCE, file):
            target = _target(tree, folder, referrer, found)
            if not found["path"]:
                bundle.left["${CLAUDE_PLUGIN_ROOT}"] = "the plugin's folder, which is not installed"
            elif target is None:
                escapes = tree.resolve(posixpath.join(folder, found["path"])) is None
                is_file = re.search(r"\w\.\w+$", found["path"])
                if found["plugin"] or (escapes and is_file and name.lower() == "skill.md"):
                    bundle.left[found["path"]] = "referred to, but not in the source"
            elif is_shared and target in bundle.extras.shared and not found["plugin"]:
                continue  # Shared files keep their places among each other.
            elif found["plugin"] or _is_apart(target, folder):
                cause = _why_not_shared(tree, target, found)
                bundle.left[target] = cause or f"{name} refers to it in a way that is not rewritten"


def _is_apart(path: str, folder: str) -> bool:
    return not is_within(path, folder) and not is_within(folder, path)


def _files_at(tree: Tree, target: str) -> list[str]:
    """A file, or a folder's files. One more than the limit is enough to refuse the folder."""
    if tree.is_file(target):
        return [target]
    paths = (path for _, path, _ in tree.walk(target) if is_within(path, target))
    wanted = (path for path in paths if tree.is_file(path) and not re.search(r"/(\.|__pyc)", path))
    return list(islice(wanted, MAX_SHARED_FOLDER_FILES + 1))


def _why_not_shared(tree: Tree, target: str, found: re.Match[str]) -> str:
    paths = _files_at(tree, target)
    for path in paths:
        if any(place and place in tree.skill_files for place in ancestors(path)):
            return IN_OTHER_SKILL
    if len(paths) > MAX_SHARED_FOLDER_FILES:
        return "referred to, but a large folder"
    # `../.env` and `../../package.json` are more likely about the project that uses the skill.
    is_top_file = tree.is_file(target) and "/" not in target and not _is_markdown(target)
    if "/." in f"/{target}" or (is_top_file and not found["plugin"]):
        return "named, but perhaps as a file of your own project"
    return ""


def _is_markdown(path: str) -> bool:
    return path.lower().endswith(".md")


def _may_refer(file: File) -> bool:
    return file.is_text and (b"../" in file.data or b"CLAUDE_PLUGIN_ROOT" in file.data)


def _references(pattern: re.Pattern[str], file: File) -> Iterator[re.Match[str]]:
    """Each different line is searched once, and only if it may hold a reference."""
    if _may_refer(file):
        for line in dict.fromkeys(file.data.split(b"\n")):
            if _may_refer(File(line)):
                yield from pattern.finditer(as_text(line))


def _target(tree: Tree, folder: str, referrer: str, found: re.Match[str]) -> str | None:
    """What a reference means in the source, if that exists."""
    if found["plugin"]:
        bases = [folder, *ancestors(folder)]
    elif found.groupdict().get("skill"):
        bases = [folder]
    else:
        bases = [posixpath.join(folder, posixpath.dirname(referrer)), folder]
    targets = (tree.resolve(posixpath.join(base, unquote(found["path"]))) for base in bases)
    return next((path for path in targets if tree.is_file(path) or path in tree.folders), None)


def _relink(tree: Tree, folder: str, name: str, file: File, shared: tuple[str, ...]) -> File:
    """Point a file's references at the copies under _shared/, and at the skill's own folder."""

    def rewrite(found: re.Match[str]) -> str:
        target = _target(tree, folder, name, found)
        if target is None or is_within(folder, target):
            return found[0]
        if found["plugin"] and is_within(target, folder):
            inside = target[len(folder) :].lstrip("/")
        elif any(is_within(path, target) for path in shared):
            inside = f"{SHARED}/{target}"
        else:
            return found[0]
        start = "${CLAUDE_SKILL_DIR}/" if found["plugin"] else found["skill"]
        end = "/" if found[0].endswith("/") else ""
        return (start or "../" * name.count("/")) + inside.replace(" ", "%20") + end

    return file._replace(data=as_bytes(_REFERENCE.sub(rewrite, as_text(file.data))))


def _rename(file: File, name: str) -> File:
    """Most hosts know a skill by its frontmatter's name, and want its folder called the same."""
    line = yaml.safe_dump({"name": name})
    text = _NAME_FIELD.sub(rf"\1\2{line}", decode(file.data), count=1)
    if field_of(text, "name") != name:
        raise Failure(f"Its SKILL.md has no frontmatter in which to write the name {name}.")
    return file._replace(data=text.encode())
