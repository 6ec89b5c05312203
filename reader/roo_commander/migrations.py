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
from collections.abc import Iterable
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from .project import LOCK, USER_FOLDER, ZIPAPP, Project
from .skill.model import Skill
from .support import git
from .support.errors import Failure, Finding
from .support.files import backup_place, read_text, remove_empty_folders, write_atomic
from .sync import privacy

# Version 9, the TypeScript tool, used our file names and these too.
V9_RULE = ".roo/rules-roo-commander/03-workflow-orchestration.md"
V9_PROJECT_FILES = (V9_RULE, ".roo/commands/workflow.md")
V9_GLOBAL_FILES = (
    V9_RULE,
    ".roo/rules-roo-commander/00-core-identity.md",
    ".roo/rules-roo-commander/01-orchestration.md",
    ".roo/rules-roo-commander/02-skill-routing.md",
)

_OLD_INDEX = ".roo/rules/01-skills-index.md"
_OLD_LEGACY_COPY = ".roo/rules/00-project-rules.md"
_SEAL = re.compile(r"(?s)(.*)<!-- roo-commander ([0-9a-f]{8}) -->\n")


def upgrade_state(stored: dict[str, Any]) -> None:
    """Format 1 of state.json had keys of their own for two files' digests."""
    if stored["format"] == 1:
        for key, name in (("zipapp", ZIPAPP), ("answers", stored["answers_file"])):
            if stored.get(key):
                stored["files"][name] = stored[key]


def upgrade_answers(answers: dict[str, Any]) -> dict[str, Any]:
    """Release 10 was for Roo, told other agents through AGENTS.md, and had settings that are gone.

    Plain Copier cannot run this before its questions, so copier.yml has the same default.
    """
    gone = ("roo_other_agents", "roo_index", "roo_attach", "roo_attach_all")
    upgraded = {key: value for key, value in answers.items() if key not in gone}
    if answers:
        upgraded.setdefault("roo_agents", ["roo", *answers.get("roo_other_agents", [])])
    return upgraded


def remove_links(install: Project) -> list[Finding]:
    """Release 10 made a link and an attachment for each skill, and a catalogue of them all."""
    our_folder = Path(install.path(install.our_folder))
    links, catalogue = our_folder / "links", our_folder / "catalogue.md"
    commands = Path(install.path(".roo/commands"))
    checksums = read_text(str(links / ".checksums")).split()
    kept = []
    for path in sorted(commands.glob("skill.*.md")):
        if path.is_symlink():
            if os.readlink(path).lower().endswith("/./skill.md"):
                path.unlink()
        elif _is_unedited(path):
            path.unlink()
        elif path.is_file() and _was_a_copy(path, checksums):
            kept.append(path)
    if _is_unedited(catalogue) or read_text(str(catalogue)).startswith("# Skills catalogue"):
        catalogue.unlink()
    if links.is_dir() and not links.is_symlink():
        (links / ".checksums").unlink(missing_ok=True)
        _remove_generated(links)
        if links.exists():
            kept.append(links)

    findings = []
    for path in kept:
        # Renamed, and not copied and deleted: some drives show a link as an ordinary folder.
        place = path.rename(backup_place(our_folder / "backup", path.name))
        cause = f"no longer used, and may hold your edits, so it is now {place}"
        findings.append(Finding("warning", "backup", str(path), cause, "Keep what you need."))
    ignored = [commands / "skill.*.md", links, catalogue]
    old_index = Path(install.path(_OLD_INDEX))
    if not install.user_wide:
        if _is_unedited(old_index) and not privacy.would_be_committed(str(old_index)):
            old_index.unlink()  # It names personal skills, and git is about to stop ignoring it.
        ignored.append(old_index)
    with suppress(Failure, OSError):
        privacy.remove_exclude_lines(map(str, ignored))
    return findings


def _remove_generated(folder: Path) -> None:
    """Remove the links and the unedited copies under a folder. No link is followed."""
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or _is_unedited(path):
            path.unlink()
        elif path.is_dir():
            _remove_generated(path)
    if not any(folder.iterdir()):
        folder.rmdir()


def _is_unedited(path: Path) -> bool:
    """Release 10 ended each generated file with a checksum of the rest."""
    with suppress(Failure):
        if sealed := _SEAL.fullmatch(read_text(str(path))):
            return f"{zlib.crc32(sealed[1].encode('utf-8', 'replace')):08x}" == sealed[2]
    return False


def _was_a_copy(attachment: Path, checksums: list[str]) -> bool:
    """Whether we wrote it, or a tool such as `cp -L` made it from one of our links."""
    data = attachment.read_bytes()
    marks = (b"# A copy, since ", b"<!-- roo-commander ")
    return any(mark in data for mark in marks) or str(zlib.crc32(data)) in checksums


def upgrade_project(project: Project, skills: Iterable[Skill]) -> list[str]:
    """Clear what release 10 committed. `skills` are all that are found. Gives lines to print."""
    copy = Path(project.path(_OLD_LEGACY_COPY))
    others = [path for path in copy.parent.glob("*") if not re.match(r"0\d-(skill|cli)", path.name)]
    if others == [copy] and _is_unedited(copy):  # Beside other rules it is the only way in.
        copy.unlink()
    return _remove_pins(project, list(skills))


def _remove_pins(project: Project, skills: list[Skill]) -> list[str]:
    """A pin was a copy of a skill, which a host would now load stale. A last copy stays."""
    lines = []
    for pin in sorted(Path(project.path(".agents/skills")).glob("*/SKILL.md")):
        text = read_text(str(pin)) if _is_unedited(pin) else ""
        if not (source := re.search(r'roo-commander-source: "(?:.*:)?(.*)"', text)):
            continue
        name = f".agents/skills/{pin.parent.name}"
        namesakes = [s for s in skills if s.folder_name == source[1] and s.path != str(pin)]
        pinned_body = text.partition("if it was cut short.\n\n")[2].splitlines()[:-1]
        likeness = [SequenceMatcher(None, pinned_body, s.body().splitlines()) for s in namesakes]
        if any(match.quick_ratio() >= 0.6 for match in likeness):
            pin.rename(backup_place(Path(project.path(project.our_folder), "backup"), f"{name}.md"))
            remove_empty_folders(project.root, pin.parent)
            lines.append(f"Removed the pin {name}. The index names the skill itself.")
        else:
            lines.append(f"Left the pin {name}, as it may be that skill's last copy.")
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
    old, new = Path(USER_FOLDER, "installed", key).expanduser(), our_folder / "installed"
    if (new / "skills.json").exists() or not (old / "hashes.json").exists():
        return
    with suppress(ValueError, KeyError, AttributeError):  # Losing the records loses no skill.
        hashes = json.loads((old / "hashes.json").read_bytes())
        records = {
            name: {"source": "./", "path": ".", "hash": hash} for name, hash in hashes.items()
        }
        for lock in _locks(our_folder / LOCK):
            for name, entry in json.loads(lock)["skills"].items():
                if hashes.get(name) == entry["hash"]:
                    records[name] = entry
        write_atomic(new / ".gitignore", b"*\n")
        if (old / "originals").is_dir():
            shutil.copytree(old / "originals", new / "originals", symlinks=True, dirs_exist_ok=True)
        stored = {name: {**entry, "paths": []} for name, entry in records.items()}
        write_atomic(new / "skills.json", json.dumps(stored).encode())


def _locks(path: Path) -> list[bytes]:
    """The lock's latest committed versions, oldest first, and then the file itself."""
    versions = []
    with suppress(Failure):
        commits = git.text(path.parent, "rev-list", "--all", "-50", "--reverse", "--", path.name)
        for commit in commits.split():
            with suppress(Failure):
                versions.append(git.run(path.parent, "cat-file", "blob", f"{commit}:./{path.name}"))
    return [*versions, path.read_bytes()] if path.exists() else versions
