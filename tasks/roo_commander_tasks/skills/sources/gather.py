"""Gather what one skill needs from its source: its folder, its licence and shared files.

The lock's hash covers the result, and `restore` must arrive at it again in every later release. So
`choose_extras` may change freely, since the lock records what it chose, but what `gather` makes of
a given choice, `_REFERENCE` included, is part of the lock's format.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from ..contents import LITTER, SKILL_LIMIT, File, Files, ancestors, is_within
from .tree import Tree

SHARED = "_shared"
MAX_SHARED_FOLDER_FILES = 100
MAX_SCRIPT_BYTES = 1_000_000  # A larger file is not searched for the files that it uses.

LICENCE = re.compile(r"(?:(?:un)?licen[cs]e|copying)(?:[-.](?!py$|[jt]s$|sh$|json$)[\w.-]*)?", re.I)
_LEGAL = re.compile(rf"{LICENCE.pattern}|notice(?:\.md|\.txt)?", re.I)
_REFERENCE = re.compile(
    r"(?:(?P<plugin>\$\{CLAUDE_PLUGIN_ROOT\}/)"
    r"|(?:(?P<skill>\$\{CLAUDE_SKILL_DIR\}/|\{baseDir\}/)|(?<![\w./-])(?:\./)?)(?=\.\./))"
    r"(?P<path>[\w@%./-]{0,500}[\w/])"
)
_PLUGIN_ROOT = b"${CLAUDE_PLUGIN_ROOT}/"
_MARKS = (b"../", _PLUGIN_ROOT)  # Every reference has one.
_BARE_PATH = re.compile(r"(?<![\w./}$~@:-])[\w-]+(?:/[\w.-]+)+\.\w{1,5}\b")
_PYTHON_IMPORT = re.compile(
    r"^[ \t]*(?:from +(?P<package>[\w.]+) +)?import +(?P<names>\([^)]{0,2000}|.*)", re.M
)
_PATH_IN_CODE = re.compile(r"[\w./-]{1,200}")
_MODULE_FOLDERS = ("", "lib", "scripts", "src")
_MODULE_ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", ".json", "/index.js", "/index.ts")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Extras(NamedTuple):
    """Paths in the source, outside the skill's folder."""

    license: tuple[str, ...] = ()  # copied to the top of the skill
    shared: tuple[str, ...] = ()  # copied under _shared/, with references to them rewritten


@dataclass
class Bundle:
    files: Files = field(default_factory=dict)
    extras: Extras = field(default_factory=Extras)
    left: dict[str, str] = field(default_factory=dict)  # each path that was not copied, and why
    left_links: Files = field(default_factory=dict)
    copied_links: dict[str, str] = field(default_factory=dict)  # to elsewhere in the source


def gather(tree: Tree, folder: str, extras: Extras | None = None) -> Bundle:
    """Without `extras`, they are chosen afresh."""
    bundle = Bundle()
    plan = _plan_folder(tree, folder, bundle)
    bundle.files = _read(tree, folder, plan)
    bundle.extras = choose_extras(tree, folder, bundle) if extras is None else extras
    more = {posixpath.basename(path): tree.resolve(path) for path in bundle.extras.license}
    more |= {f"{SHARED}/{path}": tree.resolve(path) for path in bundle.extras.shared}
    extra = {name: path for name, path in more.items() if path and tree.is_file(path)}
    _check_size(tree, folder, plan | extra)
    for name, file in bundle.files.items():
        if file.data.startswith(_LFS_POINTER):
            bundle.left[name] = "lfs"
        if name.lower().endswith(".md") and _may_refer(file):
            bundle.files[name] = _relink(tree, folder, name, file, bundle.extras.shared)
    bundle.files = _read(tree, folder, extra) | bundle.files
    return bundle


def _plan_folder(tree: Tree, folder: str, bundle: Bundle) -> dict[str, str]:
    """Where each file comes from. A link within the source becomes a copy of what it leads to."""
    plan = {}
    for number, (name, path, real) in enumerate(tree.walk(folder), 1):
        SKILL_LIMIT.check(f"The skill in {folder or '.'}", number, 0)
        if not LITTER.isdisjoint(name.split("/")):
            continue
        if real is not None and (tree.is_file(real) or real in tree.folders):
            if tree.is_file(real):
                plan[name] = real
            if real != path and not is_within(real, folder):
                bundle.copied_links[name] = real
        elif tree.is_link(path):
            bundle.left_links[name] = File(os.fsencode(tree.target(path)), "link")
            bundle.left[name] = "outside link" if real is None else "broken link"
        else:
            bundle.left[name] = "submodule"
    for path in tree.ignored.get(folder, ()):
        if LITTER.isdisjoint(path.split("/")):
            bundle.left[path.removeprefix(f"{folder}/")] = "ignored"
    return plan


def _check_size(tree: Tree, folder: str, plan: dict[str, str]) -> None:
    size = sum(tree.items[path].size for path in plan.values())
    SKILL_LIMIT.check(f"The skill in {folder or '.'}", len(plan), size)


def _read(tree: Tree, folder: str, plan: dict[str, str]) -> Files:
    _check_size(tree, folder, plan)
    return {
        name: File(tree.read(path), "executable" if tree.items[path].kind != "file" else "file")
        for name, path in plan.items()
    }


def choose_extras(tree: Tree, folder: str, bundle: Bundle) -> Extras:
    """Also notes in `bundle.left` what is referred to and not taken."""
    shared: set[str] = set()
    for name, file in bundle.files.items():
        for found in _REFERENCE.finditer(_lines_with(file, *_MARKS)) if _may_refer(file) else ():
            target = _target(tree, folder, name, found)
            if target is None:
                escapes = tree.resolve(posixpath.join(folder, found["path"])) is None
                is_file = name.lower() == "skill.md" and re.search(r"\w\.\w+$", found[0])
                if found["plugin"] or (escapes and is_file):
                    bundle.left[found["path"]] = "outside"
            elif not is_within(target, folder) and not is_within(folder, target):
                paths = _files_at(tree, target)
                if cause := _why_not_shared(tree, target, paths):
                    bundle.left[target] = cause
                elif not name.lower().endswith(".md"):
                    bundle.left[target] = "from code"
                elif not found["plugin"] and _is_perhaps_the_users(tree, target):
                    bundle.left[target] = "unclear"
                else:
                    shared.update(paths)
        if name.lower() == "skill.md":
            bundle.left |= dict.fromkeys(_bare_references(tree, folder, file), "unclear")
        elif name.endswith(".py"):
            bundle.left |= dict.fromkeys(_imports_from_above(tree, folder, name, file), "from code")
    _add_what_scripts_use(tree, folder, shared, bundle)
    bundle.left = {path: cause for path, cause in bundle.left.items() if path not in shared}
    return Extras(_licence(tree, folder), tuple(sorted(shared)))


def _add_what_scripts_use(tree: Tree, folder: str, shared: set[str], bundle: Bundle) -> None:
    """A shared script keeps its place among the shared files, so it finds those that it names."""
    queue = sorted(shared)
    for script in queue:
        if script.lower().endswith((".md", ".json")) or tree.items[script].size > MAX_SCRIPT_BYTES:
            continue
        code = tree.read(script).decode("utf-8", "replace")
        for path in _named_by_script(tree, script, code):
            if path in shared:
                continue
            if is_within(path, folder):
                bundle.left[f"{SHARED}/{path}"] = "from code"
            elif cause := _why_not_shared(tree, path, [path]):
                bundle.left[path] = cause
            else:
                shared.add(path)
                queue.append(path)
        for found in _REFERENCE.finditer(code):
            if found["plugin"]:
                bundle.left[found[0]] = "from code"


def _named_by_script(tree: Tree, script: str, code: str) -> Iterator[str]:
    """The files of the source that a script imports, or names by a path from its own folder."""
    here = posixpath.dirname(script)
    without_variables = re.sub(r"\$\w+", " ", code)  # $HERE/lib.sh means /lib.sh from here
    words = {w for w in _PATH_IN_CODE.findall(without_variables) if "." in w or "/" in w}
    paths = [f"{here}/{word}{ending}" for word in words for ending in _MODULE_ENDINGS]
    if script.endswith(".py") or "python" in code.partition("\n")[0]:
        paths += [f"{base}/{m}" for m in _python_modules(code) for base in ancestors(script)]
    found = {tree.resolve(path) for path in paths}
    yield from sorted(path for path in found if path and tree.is_file(path))


def _imports_from_above(tree: Tree, folder: str, name: str, file: File) -> Iterator[str]:
    """Modules that a script of the skill imports, and that exist only above the skill."""
    bases = list(ancestors(posixpath.join(folder, name)))
    for module in _python_modules(file.data.decode("utf-8", "replace")):
        paths = (posixpath.join(base, sub, module) for base in bases for sub in _MODULE_FOLDERS)
        nearest = next(filter(tree.is_file, paths), folder)
        if not is_within(nearest, folder):
            yield nearest


def _python_modules(code: str) -> list[str]:
    """The files that the imports could mean: a.py or a/__init__.py for `import a`, and so on."""
    modules: set[str] = set()
    for found in _PYTHON_IMPORT.finditer(code):
        for name in re.findall(r"[\w.]+", found["names"]):
            parts = f"{found['package'] or ''}.{name}".split(".")
            path = "/".join(filter(None, parts))
            modules.update(filter(None, (path, *ancestors(path))))
    return sorted(module + end for module in modules for end in (".py", "/__init__.py"))


def _files_at(tree: Tree, target: str) -> list[str]:
    if tree.is_file(target):
        return [target]
    paths = []
    for name in sorted(tree.folders.get(target, ())):
        paths += _files_at(tree, f"{target}/{name}")
        if len(paths) > MAX_SHARED_FOLDER_FILES:  # That is enough to refuse the folder.
            break
    return paths


def _why_not_shared(tree: Tree, target: str, paths: list[str]) -> str:
    places = {place for path in paths for place in ancestors(path) if place}
    if any(place in tree.skill_files for place in places):
        return "other skill"
    if len(paths) > MAX_SHARED_FOLDER_FILES:
        return "large folder"
    return "unclear" if "/." in f"/{target}" else ""  # such as ../.env


def _is_perhaps_the_users(tree: Tree, target: str) -> bool:
    """`../../package.json` is more likely an example about the project that uses the skill."""
    return tree.is_file(target) and "/" not in target and not target.lower().endswith(".md")


def _bare_references(tree: Tree, folder: str, file: File) -> Iterator[str]:
    """Paths such as `shared/style.md` that exist only above the skill."""
    for path in sorted(set(_BARE_PATH.findall(_lines_with(file, b"/")))):
        if posixpath.join(folder, path) not in tree.items:
            above = (posixpath.join(place, path) for place in ancestors(folder))
            yield from (p for p in above if p in tree.items and not is_within(p, folder))


def _licence(tree: Tree, folder: str) -> tuple[str, ...]:
    """The nearest licence above a skill that has none of its own, and any NOTICE beside it."""
    for place in (folder, *ancestors(folder)):
        paths = {name: posixpath.join(place, name) for name in tree.matching(place, _LEGAL)}
        paths = {name: path for name, path in paths.items() if tree.is_file(tree.resolve(path))}
        if any(map(LICENCE.fullmatch, paths)):
            taken = {name.lower() for name in tree.folders[folder]}
            return tuple(path for name, path in paths.items() if name.lower() not in taken)
    return ()


def _may_refer(file: File) -> bool:
    return file.is_text and any(mark in file.data for mark in _MARKS)


def _lines_with(file: File, *marks: bytes) -> str:
    """The lines that hold one of `marks`, which are far less to search than the whole text."""
    lines = file.data.split(b"\n")
    found = dict.fromkeys(line for mark in marks for line in lines if mark in line)
    return b"\n".join(found).decode("utf-8", "surrogateescape")


def _target(tree: Tree, folder: str, referrer: str, found: re.Match[str]) -> str | None:
    """What a reference means in the source, if that exists."""
    if found["plugin"]:
        bases = [folder, *ancestors(folder)]
    elif found["skill"]:
        bases = [folder]
    else:
        bases = [posixpath.join(folder, posixpath.dirname(referrer)), folder]
    targets = (tree.resolve(posixpath.join(base, unquote(found["path"]))) for base in bases)
    return next((path for path in targets if tree.is_file(path) or path in tree.folders), None)


def _relink(tree: Tree, folder: str, name: str, file: File, shared: tuple[str, ...]) -> File:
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

    if not shared and _PLUGIN_ROOT not in file.data:
        return file
    text = _REFERENCE.sub(rewrite, file.data.decode("utf-8", "surrogateescape"))
    return file._replace(data=text.encode("utf-8", "surrogateescape"))
