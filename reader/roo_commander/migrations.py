"""All that we know of earlier releases. Each step turns what one stored into what we store now.

A step does nothing once its work is done. This module is part of the reader, because a teammate's
machine is cleared by the first reader call after a pull, and may never run the package.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from .hosts import ROO
from .project import GLOBAL_FOLDER, LOCK, OUR_FOLDER, ZIPAPP, Project, open_project
from .skill import Skill, comparable
from .support import git
from .support.errors import Failure, Finding
from .support.files import backup_place, read_text, remove_empty_folders, write_atomic
from .sync import places, privacy

# Version 9, the TypeScript tool, used our file names and these too.
V9_RULE = ".roo/rules-roo-commander/03-workflow-orchestration.md"
V9_PROJECT_FILES = (V9_RULE, ".roo/commands/workflow.md")
V9_GLOBAL_FILES = (
    V9_RULE,
    ".roo/rules-roo-commander/00-core-identity.md",
    ".roo/rules-roo-commander/01-orchestration.md",
    ".roo/rules-roo-commander/02-skill-routing.md",
)

LIKENESS = 0.6  # the share of its lines by which we know an edited copy of a skill

_OLD_INDEX = ".roo/rules/01-skills-index.md"
_OLD_LEGACY_COPY = ".roo/rules/00-project-rules.md"
_COPY_MARK, _SEAL = "# A copy, since ", "<!-- roo-commander "
_SEALED = re.compile(rf"(?s)(.*){_SEAL}([0-9a-f]{{8}}) -->\n")


def upgrade_state(stored: dict[str, Any], name_of: Callable[[Path], str]) -> None:
    """Format 1 of state.json had keys for two files' digests, and format 2 had absolute paths."""
    if stored["format"] < 3:  # They set aside only Roo's index.
        stored["displaced"] = {_OLD_INDEX: stored["displaced"]} if stored.get("displaced") else {}
    if stored["format"] == 2:
        stored["shared"] = {name_of(Path(name)): entry for name, entry in stored["shared"].items()}
    if stored["format"] == 1:
        for key, name in (("zipapp", ZIPAPP), ("answers", stored["answers_file"])):
            if stored.get(key):
                stored["files"][name] = stored[key]


def upgrade_answers(answers: dict[str, Any]) -> dict[str, Any]:
    """Release 10 was for Roo and its "other agents". For plain Copier, copier.yml says the same."""
    agents = ["roo", *answers.get("roo_other_agents", [])]
    return {"roo_agents": agents, **answers} if answers else {}


def remove_links(install: Project, even_tracked: bool = False) -> list[Finding]:
    """Release 10 kept personal text in an install: links, attachments, a catalogue, the index."""
    our_folder = Path(install.path(install.our_folder))
    links, catalogue = our_folder / "links", our_folder / "catalogue.md"
    commands, index = Path(install.path(".roo/commands")), Path(install.path(_OLD_INDEX))
    copies = []
    if install.is_global or not commands.is_symlink():  # It wrote through no link of a project's.
        # Once release 10's folders are gone, such a name may be that of a command of the user's.
        likeness = 0 if links.exists() or catalogue.exists() else LIKENESS
        for path in commands.glob("skill.*.md"):
            is_our_link = path.is_symlink() and os.readlink(path).lower().endswith("/./skill.md")
            if is_our_link or _is_unedited(path):
                path.unlink()
            elif _is_attached_copy(install, path, likeness):
                copies.append(path)
    if not install.is_global and is_old_index(index) and (even_tracked or not _is_tracked(index)):
        if _is_unedited(index):
            index.unlink()
        else:
            copies.append(index)
    backups = our_folder / "backup"
    for path in copies:
        shutil.move(path, backup_place(backups, path.name))
    if links.is_dir() and not links.is_symlink():
        (links / ".checksums").unlink(missing_ok=True)
        if _clear(links):
            links.rename(backup_place(backups, links.name))  # It may hold a link that we missed.
            copies.append(links)
    if catalogue.is_file() and catalogue.read_bytes().startswith(b"# Skills catalogue"):
        catalogue.unlink()
    with suppress(Failure, OSError):  # Only now may git see these paths.
        privacy.remove_exclude_lines(map(str, (commands / "skill.*.md", links, catalogue, index)))
    cause = f"no longer used, and may hold your edits, so it is now in {backups}"
    return [Finding("warning", "backup", str(p), cause, "Keep what you need.") for p in copies]


def _clear(folder: Path) -> bool:
    """Remove links and unedited copies, and follow no link. Says whether anything is left."""
    for path in list(folder.iterdir()):
        is_copy = _is_unedited(path) and _COPY_MARK in read_text(str(path))
        if path.is_symlink() or is_copy:
            path.unlink()
        elif path.is_dir() and path.resolve().parent == folder.resolve():  # not a junction
            _clear(path)
    with suppress(OSError):
        folder.rmdir()
    return folder.exists()


def _is_unedited(path: Path) -> bool:
    """Release 10 ended each generated file with a checksum of the rest."""
    with suppress(Failure, OSError):
        if not path.is_symlink() and (sealed := _SEALED.fullmatch(read_text(str(path)))):
            return f"{zlib.crc32(sealed[1].encode('utf-8', 'replace')):08x}" == sealed[2]
    return False


def is_old_index(path: Path) -> bool:
    """Whether release 10 wrote it. It may name personal skills, however it was edited since."""
    text = read_text(str(path))
    return bool(re.search(r"# Skills index\s+[\d,]+ skills?\.", text)) or _SEAL in text


def _is_tracked(path: Path) -> bool:
    with suppress(Failure):
        return bool(git.run(path.parent, "ls-files", "--", f":(literal){path.name}"))
    return False


def _is_attached_copy(install: Project, path: Path, likeness: float) -> bool:
    """Whether we wrote it, or a tool such as `cp -L` or `sed -i` made it from one of our links."""
    if path.is_symlink() or not path.is_file() or _is_tracked(path):
        return False
    text = read_text(str(path))
    checksums = read_text(install.path(f"{install.our_folder}/links/.checksums")).split()
    if _COPY_MARK in text or _SEAL in text or str(zlib.crc32(path.read_bytes())) in checksums:
        return True
    return bool(_source_of(install, path.stem, text, likeness))


def _source_of(install: Project, name: str, copy: str, likeness: float = LIKENESS) -> Skill | None:
    """The skill that a text is a copy of. The name alone may fit a teammate's other skill."""
    from .discovery import discover  # Plain Copier can import it only later.

    for skill in discover(install).skills:
        if skill.facts.is_pin or comparable(skill.folder_name) not in comparable(name):
            continue
        lines = SequenceMatcher(None, _body_lines(copy), _body_lines(skill.text()))
        if lines.quick_ratio() >= likeness:
            return skill
    return None


def _body_lines(text: str) -> list[str]:
    lines = re.sub(r"(?s)\A---\n.*?\n---\n", "", text).splitlines()
    return [line for line in lines if line and not line.startswith((_SEAL, "> A pinned copy."))]


def upgrade_project(project: Project) -> list[str]:
    """Clear all that release 10 left, committed files too. Gives lines to print."""
    lines = [f"{found}. {found.fix}" for found in remove_links(project, even_tracked=True)]
    ignores = Path(project.path(".roo/.gitignore"))
    if "/commands/skill.*.md" in read_text(str(ignores)):  # Our markers may have been taken out.
        ours = rb"(?m)^/(commands/skill\.\*|rules/01-skills-index)\.md\r?\n"
        write_atomic(ignores, re.sub(ours, b"", ignores.read_bytes()))

    copy = Path(project.path(_OLD_LEGACY_COPY))
    if _is_unedited(copy) and places.users_rules(project, ROO) == [copy]:
        copy.unlink()
    elif _is_unedited(copy):  # Beside other rules of the user's, it is the only way in for these.
        heading, *rules, _ = read_text(str(copy)).splitlines(keepends=True)
        source = ".clinerules" if ".clinerules" in heading else ".roorules"
        write_atomic(copy, (read_text(project.path(source)) or "".join(rules)).encode())
        lines.append(f"{_OLD_LEGACY_COPY} no longer follows {source}. Edit your rules there.")

    # A host would load a pin in place of its source. One that is edited, or a last copy, stays.
    for pin in sorted(Path(project.path(".agents/skills")).glob("*/SKILL.md")):
        text = read_text(str(pin)) if _is_unedited(pin) else ""
        pinned = re.search(r"roo-commander-source: (.*)", text)
        if pinned and (skill := _source_of(open_project(project.root), pinned[1], text)):
            name = f".agents/skills/{pin.parent.name}"
            shutil.move(pin, backup_place(Path(project.path(OUR_FOLDER), "backup"), f"{name}.md"))
            remove_empty_folders(project.root, pin.parent)
            advice = " To share it, use `skills add`." if skill.place.personal else ""
            lines.append(f"Removed the pin {name}, a copy of {skill.folder}.{advice}")
    return lines


def upgrade_skill_records(skills: Path, our_folder: Path) -> None:
    """Release 10.0 kept only hashes, in the home folder, and had a staging folder."""
    staging = skills.resolve().parent / ".roo-commander-staging"
    if staging.is_dir() and not staging.is_symlink():
        # It moved each folder into `old` before it put the new one in its place.
        for folder in [] if (staging / "old").is_symlink() else sorted(staging.glob("old/*")):
            if os.path.lexists(skills / folder.name):
                folder.rename(backup_place(our_folder / "backup", folder.name))
            else:
                folder.rename(skills / folder.name)
        shutil.rmtree(staging)

    key = hashlib.sha256(os.fsencode(skills.resolve())).hexdigest()[:16]
    old, new = Path(GLOBAL_FOLDER, "installed", key).expanduser(), our_folder / "installed"
    if (new / "skills.json").exists() or not (old / "hashes.json").exists():
        return
    with suppress(ValueError, KeyError, AttributeError):  # Losing the records loses no skill.
        locks = _locks(our_folder / LOCK)
        records = {}
        for name, hash in json.loads((old / "hashes.json").read_bytes()).items():
            known = [lock[name] for lock in locks if lock.get(name, {}).get("hash") == hash]
            entry = known[0] if known else {"source": "./", "path": ".", "hash": hash}
            records[name] = {**entry, "paths": []}
        write_atomic(new / ".gitignore", b"*\n")
        if (old / "originals").is_dir():
            shutil.copytree(old / "originals", new / "originals", symlinks=True, dirs_exist_ok=True)
        write_atomic(new / "skills.json", json.dumps(records).encode())


def _locks(path: Path) -> list[dict[str, Any]]:
    """The skills of the lock, and then those of its latest committed versions."""
    versions = []
    with suppress(OSError, ValueError):
        versions.append(json.loads(path.read_bytes())["skills"])
    with suppress(Failure):
        for commit in git.text(path.parent, "rev-list", "--all", "-50", "--", path.name).split():
            with suppress(Failure, ValueError):
                data = git.run(path.parent, "cat-file", "blob", f"{commit}:./{path.name}")
                versions.append(json.loads(data)["skills"])
    return versions
