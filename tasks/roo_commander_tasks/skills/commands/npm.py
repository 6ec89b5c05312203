"""Take over the skills that npm's `skills` installed, given its lock.

npm keeps a skill in `.agents/skills`, with a link or a copy in the folder of each agent.
"""

import os
import posixpath
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from roo_commander.skill.model import comparable
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import read_json, read_text, write_link
from roo_commander.support.text import one_line

from ...files import back_up
from ..contents import field_of
from ..lock import lockfile
from ..lock.store import Store
from ..sources import addresses
from ..sources.fetch import Fetcher
from ..sources.offers import Offer, find_offers
from ..terminal import say, shown
from .plan import NameTaken, Plan

GLOBAL_LOCK = ".skill-lock.json"  # in ~/.agents, or under $XDG_STATE_HOME


@dataclass
class NpmEntry:
    source: str
    sourceType: str = "github"
    sourceUrl: str | None = None
    skillPath: str | None = None
    ref: str | None = None


@dataclass
class NpmLock:
    version: int
    skills: dict[str, NpmEntry]  # by the frontmatter's name


def find_skills(
    fetcher: Fetcher, path: Path, names: list[str]
) -> tuple[dict[str, Offer], list[str]]:
    """The lock's skills, or those in `names`, by its names. Also why any could not be had."""
    try:
        entries = lockfile.validate(NpmLock, read_json(str(path))).skills
    except BadFile as error:
        raise Failure(f"{path} is not a skills-lock.json of npm's: {error.cause}.") from None
    wanted = set(map(comparable, names or entries))
    if unknown := wanted - set(map(comparable, entries)):
        raise Failure(f"{path} has no {min(unknown)} to add. It has: {', '.join(entries)}")
    found, failures = {}, []
    for name, entry in entries.items():
        if comparable(name) not in wanted:
            continue
        if entry.sourceType in ("node_modules", "well-known"):
            say(f"Left {name}: git cannot get it from {entry.sourceType}.")
            continue
        try:
            found[name] = _find(fetcher, name, entry, path.parent)
        except Failure as failure:
            failures.append(f"Left {name}: {one_line(str(failure))}")
    if not found:
        raise Failure("\n".join([f"{path} names no skill that can be added.", *failures]))
    say("These are the sources' newest versions, which may not be those that npm installed.")
    return found, failures


def _find(fetcher: Fetcher, name: str, entry: NpmEntry, base: Path) -> Offer:
    """The skill at the entry's address and path. Only an entry with no path goes by its name."""
    address = entry.sourceUrl or entry.source
    if entry.sourceType == "local":
        address = str(base / address)
    elif ":" not in address and not addresses.FOLDER.fullmatch(address):
        if entry.sourceType != "github":
            raise Failure(f"The lock does not say which host has {address}. Add it by its URL.")
        address = f"github:{address}"
    source = addresses.parse(address, base)
    path = posixpath.normpath(entry.skillPath.replace("\\", "/")) if entry.skillPath else ""
    source = replace(source, ref=entry.ref or source.ref, path=path or source.path)
    return find_offers(fetcher, fetcher.open(source)).choose([] if path else [name])[0]


def take_over(plan: Plan, lock: Path, found: dict[str, Offer]) -> dict[Path, str]:
    """Plan to add the skills. Gives npm's copies and links, with our name for each."""
    store = plan.store
    is_about_store = (
        store.is_global if lock.name == GLOBAL_LOCK else lock.parent.samefile(store.root)
    )
    places = agents_folders(store) if is_about_store else []
    all_copies: dict[Path, str] = {}
    for title, offer in found.items():
        folder = re.sub(r"[^a-z0-9._]+", "-", title.lower()).strip(".-") or "unnamed-skill"
        copies = [place / folder for place in places if _is_copy(place / folder, title, offer)]
        # npm drops letters outside ASCII, and so may give several skills one folder.
        keeps_folder = copies and title.isascii() and lockfile.is_name(folder)
        name = plan.name_for(offer, folder if keeps_folder else "")
        try:
            plan.add(offer, name, replaces=store.skills / name in copies)
            all_copies |= dict.fromkeys(copies, name)
        except NameTaken as taken:
            plan.failures.append(str(taken))
    return all_copies


def _is_copy(folder: Path, title: str, offer: Offer) -> bool:
    """Whether the folder holds the skill that npm calls `title`, and is not its source."""
    text = read_text(str(folder / "SKILL.md"))
    name = field_of(text, "name") or folder.name
    is_source = folder.as_posix() == offer.location
    return bool(text) and comparable(str(name)) == comparable(title) and not is_source


def agents_folders(store: Store) -> list[Path]:
    """Each real skills folder once, and none that a link leads to outside the project."""
    root = store.root
    folders = [*root.glob(".*/skills"), *root.glob(".config/*/skills"), store.skills]
    by_real_path = {folder.resolve(): folder for folder in folders}
    return [folder for real, folder in by_real_path.items() if real.is_relative_to(root.resolve())]


def replace_with_links(store: Store, copies: dict[Path, str]) -> None:
    """Leave one copy of each skill, so that every agent follows our updates."""
    for copy, name in copies.items():
        ours, link = (store.skills / name).resolve(), copy.with_name(name)
        if copy.resolve() == ours:
            continue
        if copy.is_symlink():
            copy.unlink()
        else:
            backup = back_up(store.backups, copy.name, copy)
            shutil.rmtree(copy)
            say(f"What {shown(copy)} held is kept in {shown(backup)}.")
        if not os.path.lexists(link):
            write_link(str(link), os.path.relpath(ours, link.parent.resolve()))
