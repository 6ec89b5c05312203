"""Work out what the generated files of an install should hold, and write them."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from .. import migrations
from ..discovery import Catalogue, discover, discover_for_team
from ..hosts import CARRIERS, GLOBAL_INDEX, HOSTS, Host
from ..project import LOCK, OUR_FOLDER, SETTINGS, Project, modes_files, shared_root
from ..skill import Skill
from ..support.errors import BadFile, Failure, Finding
from ..support.files import alone_with, backup_place, read_text, write_atomic
from ..support.text import encode
from . import index, places, privacy

MAX_SWITCHES = 1200  # A host's time for each request grows with the square of their number.
NEVER_SWITCHED_OFF = ("kilo-", "customize-", *CARRIERS)  # how the hosts' built-in skills start
_OUR_SETTINGS = r'"(\$schema|permission|skill\*)": ("[^"]*")?|"(\\.|[^"\\])*": "deny"'


@dataclass
class Synced:
    changed: list[Path] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def sync(install: Project, catalogue: Catalogue | None = None, with_shared: bool = True) -> Synced:
    """Bring the generated files up to date. Without `with_shared`, only those that git ignores."""
    our_folder = install.path(install.our_folder)
    with alone_with(our_folder):
        if not os.path.exists(os.path.join(our_folder, SETTINGS)):
            raise Failure("Roo Commander has just been uninstalled.")
        if not install.settings.hosts:
            raise Failure(f"This install is from an older release. Run `{install.update_command}`.")
        done = Synced(findings=migrations.remove_links(install))
        if with_shared:
            for path, text in shared_texts(install).items():
                _write_shared(install, path, text, done)
        elif not install.settings.personal_skills:  # There is no personal index to make up for it.
            done.findings += map(out_of_date, stale_shared_files(install))
        texts = personal_texts(install, catalogue or discover(install))
        for path, text in texts.items():
            _write_personal(install, path, text, done)
        if install.is_global and (text := texts.get(Path(install.path(GLOBAL_INDEX)), "")):
            _write_into_modes_files(install, text, done)
    return done


def shared_texts(install: Project) -> dict[Path, str]:
    """What the committed files should hold."""
    if install.is_global or not install.settings.hosts:
        return {}
    skills = discover_for_team(install).offered
    texts = {}
    for host in install.settings.hosts:
        path = places.in_rules(install, host, places.SHARED_INDEX)
        if awaits_restore(install) and read_text(str(path)).startswith(places.SHARED_TITLE):
            continue  # Written here, it would lose the skills that this clone has yet to restore.
        remark = ""
        if source := _legacy_rules(install, host):  # A fresh clone has no copy of them yet.
            remark = (
                f"\nThis project also has rules in `{source}`. Unless your instructions hold a copy"
                " of that file, read it first and follow it.\n"
            )
        texts[path] = index.render_shared(install, skills, remark).text
    return texts


def awaits_restore(project: Project) -> bool:
    """Whether the lock names a skill that is not here, as in a fresh clone if git ignores them."""
    try:
        locked = json.loads(read_text(project.path(f"{OUR_FOLDER}/{LOCK}")))["skills"]
        return not all(os.path.exists(project.path(f".claude/skills/{name}")) for name in locked)
    except (ValueError, KeyError, TypeError):
        return False


def shared_text(install: Project, host: Host) -> str:
    """The host's committed index as it stands. After a merge, it may differ from another's."""
    return "".join(read_text(str(path)) for path in places.shared_files(install, [host]))


def personal_index(install: Project, catalogue: Catalogue, shared: str) -> index.Index:
    if not install.settings.personal_skills:
        return index.Index("", {})
    return index.render_personal(install, catalogue.offered, shared)


def personal_texts(install: Project, catalogue: Catalogue) -> dict[Path, str]:
    """What the git-ignored files should hold. No text means that a file should not exist."""
    # Those of every host, since a pull may have dropped one and left its files on this machine.
    texts = dict.fromkeys(places.personal_files(install, HOSTS.values()), "")
    personal_for: dict[str, str] = {}  # by the shared text, which is mostly the same for all hosts
    for host in install.settings.hosts:
        shared = shared_text(install, host)
        if shared not in personal_for:
            personal_for[shared] = personal_index(install, catalogue, shared).text
        text, path = personal_for[shared], places.personal_index(install, host)
        texts[path] = _as_description(text) if path.name == "SKILL.md" else text
        if switches := places.switch_file(install, host):
            texts[switches] = _switches(install, catalogue.skills)
        if source := _legacy_rules(install, host):
            rules = read_text(install.path(source))
            copy = f"{places.COPY_MARK} {source}. Edit that file. -->\n\n{rules}"
            texts[places.in_rules(install, host, places.LEGACY_COPY)] = copy
    return texts


def stale_shared_files(install: Project) -> list[Path]:
    """The committed files that `sync-index` would change."""
    texts = shared_texts(install)
    return [path for path in texts if not index.says_the_same(texts[path], read_text(str(path)))]


def out_of_date(path: Path) -> Finding:
    fix = "Run `sync-index`, and commit the result."
    return Finding("warning", "index", str(path), "the committed index is out of date", fix)


def watched_paths(install: Project) -> list[str]:
    """The files that a refresh depends on, apart from the skills."""
    hosts = install.settings.hosts
    generated = places.personal_files(install, hosts) + places.shared_files(install, hosts)
    paths = list(map(str, generated))
    if install.is_global:
        return [*paths, *modes_files(install), install.path(install.our_folder)]
    for host in hosts:
        paths += map(install.path, (host.rules, *host.legacy_rules))
    return [*paths, os.path.join(shared_root(install), ".git", "info", "exclude")]


def _legacy_rules(install: Project, host: Host) -> str:
    """The rule file that the host would read, if its rules folder had no file of ours."""
    if install.is_global:
        return ""
    found = [name for name in host.legacy_rules if read_text(install.path(name)).strip()]
    # The user's own rules in that folder have turned it off already.
    return found[0] if found and not places.users_rules(install, host) else ""


def _as_description(text: str) -> str:
    """A SKILL.md that has `text` as its description."""
    indented = "".join(f"  {line}\n" for line in text.splitlines())
    return f"{places.CARRIER_MARK}description: |\n{indented}---\n\nThe description says it all.\n"


def _switches(install: Project, skills: Iterable[Skill]) -> str:
    """Settings that take our skills off a host's own list. It goes on listing any other."""
    if not install.settings.personal_skills:
        skills = [skill for skill in skills if not skill.place.personal]
    # The host would take * and ? for wildcards, and fill in what stands in braces.
    names = {skill.title for skill in skills if re.fullmatch(r"[^*?{]+", skill.title)}
    if len(names) > MAX_SWITCHES:
        kept = {start[:2] for start in NEVER_SWITCHED_OFF}
        names = {name if name[:2] in kept or len(name) < 2 else f"{name[:2]}*" for name in names}
    if not install.is_global:
        names.update(CARRIERS)
    # Under the plain key "skill", ours would replace the user's own setting.
    permission = {"skill*": dict.fromkeys(sorted(names), "deny")}
    # A host rewrites any such file that has no schema.
    settings = {"$schema": "https://opencode.ai/config.json", "permission": permission}
    return f"{places.SWITCHES_MARK}\n{json.dumps(settings, indent=2)}\n"


def _write_shared(install: Project, path: Path, text: str, done: Synced) -> None:
    if not index.says_the_same(text, read_text(str(path))):
        _back_up_users_text(install, path, done)
        write_atomic(path, encode(text), through_link=False)
        done.changed.append(path)


def _write_personal(install: Project, path: Path, text: str, done: Synced) -> None:
    if text and (refusal := why_not_written(path)):
        done.findings.append(refusal)
    elif text != read_text(str(path)) and not places.is_users(path):
        _back_up_users_text(install, path, done)
        if text:
            write_atomic(path, encode(text))
        else:
            path.unlink()
        done.changed.append(path)


def _back_up_users_text(install: Project, path: Path, done: Synced) -> None:
    """Keep a file of the user's, or our switches if the user has put a setting among them."""
    text = read_text(str(path))
    has_setting = text.startswith(places.SWITCHES_MARK) and '"' in re.sub(_OUR_SETTINGS, "", text)
    if has_setting or places.is_users(path):
        copy = backup_place(Path(install.path(install.our_folder), "backup"), path.name)
        shutil.copy2(path, copy)
        cause = f"this file is generated, so what you wrote there is now kept as {copy}"
        done.findings.append(Finding("warning", "backup", str(path), cause, "Keep what you need."))


def why_not_written(path: Path) -> Finding | None:
    """Why personal text may not go to this path. If it may, git now ignores the path."""
    if places.is_users(path):
        cause = "a file of yours stands where a generated one belongs"
        return Finding("warning", "index", str(path), cause, "Move what it holds to another file.")
    try:
        privacy.require_private(str(path))
    except privacy.NotIgnored:
        cause = "not written, since it holds personal text and git would commit it"
        fix = "Run `git rm --cached` on it, and remove any ! line for it from .gitignore."
    except Failure as failure:
        cause = f"not written, since git cannot say whether it is ignored ({failure})"
        fix = "Put that right."
    else:
        return None
    return Finding("warning", "tracked", str(path), cause, fix)


def _write_into_modes_files(install: Project, index_text: str, done: Synced) -> None:
    """Put the global index into Roo's mode. Where git has the modes file, only say where it is."""
    from ..hosts import roo_modes  # It needs YAML, which is slow to import.

    for path in filter(os.path.isfile, modes_files(install)):
        text = index_text
        if privacy.would_be_committed(path):
            where = index.shown_path(install, install.path(GLOBAL_INDEX))
            text = f"The skills index is the file `{where}`. Read it in your first reply.\n"
        try:
            if roo_modes.write_index(Path(path), text):
                done.changed.append(Path(path))
        except BadFile as error:
            error.cause = f"the index in it is not refreshed: {error.cause}"
            done.findings.append(error.finding("index", path, "warning"))
