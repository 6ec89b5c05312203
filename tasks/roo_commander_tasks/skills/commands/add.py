"""`skills add`: copy skills from a source, with those that they require, and lock them.

Given the lock of npm's `skills`, it takes over the skills which that tool installed.
"""

import os
import posixpath
import re
import shutil
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from roo_commander.skill import comparable
from roo_commander.support.errors import BadFile, Failure, UsageError
from roo_commander.support.files import read_json, read_text
from roo_commander.support.text import clip, count, one_line

from ...files import back_up
from .. import terminal
from ..contents import field_of
from ..lock import Store, lockfile
from ..lock.lockfile import Follow
from ..sources import Fetcher, Snapshot, addresses
from ..sources.offers import Offer, find_offers
from ..terminal import counting, say, shown, skills_command
from . import workspace
from .new import check_name
from .plan import FolderOfTheUsers, NameTaken, Plan

EXAMPLE = """\
roo-commander skills add anthropics/skills --skill pdf
roo-commander skills add acme/skills --skill pdf --as acme-pdf
roo-commander skills add obra/superpowers --all --follow"""

NPM_GLOBAL_LOCK = ".skill-lock.json"  # in ~/.agents, or under $XDG_STATE_HOME


def add_arguments(parser: ArgumentParser) -> None:
    about = "owner/repo, a git URL, a web page's address, a folder, or npm's skills-lock.json"
    parser.add_argument("source", metavar="SOURCE", help=about)
    about = "a skill to take; repeatable"
    parser.add_argument("--skill", action="append", default=[], metavar="NAME", help=about)
    parser.add_argument("--as", dest="new_name", metavar="NAME", help="install it under this name")
    parser.add_argument("--all", action="store_true", help="take every skill")
    about = "with --all: whether `skills update` also brings the source's new skills"
    parser.add_argument("--follow", action=BooleanOptionalAction, help=about)
    parser.add_argument("-l", "--list", action="store_true", help="only list the skills")
    workspace.add_yes(parser)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    path = Path(args.source).expanduser().absolute()
    is_lock = path.suffix.lower() == ".json" and path.is_file()
    _check_options(args, is_lock)
    with Fetcher() as fetcher:
        if is_lock:
            found, failures = _npm_skills(fetcher, path, args.skill)
            offers = list(found.values())
        else:
            snapshot = _open(fetcher, workspace.open_store(args), args.source)
            offers = _choose(args, fetcher, snapshot)
        if args.list:
            say(*_rows(offers))
            return 0
        with workspace.changing(args) as store:
            plan = Plan(args, store, fetcher)
            copies = {}
            if is_lock:
                plan.failures += failures
                copies = _take_over(plan, path, found)
            elif args.all or "*" in args.skill:
                _add_all(plan, snapshot, offers)
            else:
                _add_chosen(plan, offers)
            plan.add_required()
            for name in plan.taken:
                plan.describe(name)
            plan.carry_out()
            _replace_with_links(store, copies)
            if args.follow:
                say(f"`{skills_command(args, 'update')}` will also bring this source's new skills.")
            plan.finish()
    return 0


def _check_options(args: Namespace, is_lock: bool) -> None:
    if args.all and args.skill:
        raise UsageError("Give --skill or --all, not both.")
    if args.follow is not None and (is_lock or not args.all):
        raise UsageError("--follow and --no-follow go with --all, and a repository or a folder.")
    if (name := args.new_name) is None:
        return
    if args.all or is_lock or "*" in args.skill:
        raise UsageError("--as renames one skill of a repository or folder. Name it with --skill.")
    check_name(name)


def _open(fetcher: Fetcher, store: Store, typed: str) -> Snapshot:
    source = addresses.parse(typed, Path.cwd())
    snapshot = fetcher.open(source)
    if snapshot.commit and not source.ref and snapshot.source.folder == store.repository:
        # The project's own skills move with whichever branch is checked out.
        return replace(snapshot, source=replace(snapshot.source, ref="HEAD"))
    return snapshot


def _choose(args: Namespace, fetcher: Fetcher, snapshot: Snapshot) -> list[Offer]:
    offers = find_offers(fetcher, snapshot)
    names = [name for name in (snapshot.source.skill, *args.skill) if name not in ("", "*")]
    chosen = offers.choose(names)
    for offer in chosen:
        on_disk = read_text(os.path.join(offer.location, "SKILL.md"))
        if on_disk and on_disk != read_text(offer.skill.path) and "#" not in args.source:
            say(f"{offer.name} has other text on disk. Nothing uncommitted is taken.")
    if names and args.follow is not None:
        raise UsageError("--follow takes all of a source's skills, so leave out @NAME.")
    if names:
        return chosen
    say(*offers.skipped)
    if args.all or args.list or args.skill or len(chosen) == 1:
        return chosen
    if not terminal.can_ask():
        say(*_rows(chosen))
        raise UsageError(f"That has {count(len(chosen), 'skill')}. Add --skill NAME, or --all.")
    return _ask_which(chosen)


def _rows(offers: list[Offer]) -> list[str]:
    width = min(max(len(offer.name) for offer in offers), 32)
    return [f"{o.name:<{width}}  {clip(one_line(o.skill.description), 94 - width)}" for o in offers]


def _ask_which(offers: list[Offer]) -> list[Offer]:
    import questionary  # It is slow to import, and seldom needed.

    choices = [questionary.Choice(row, number) for number, row in enumerate(_rows(offers))]
    try:
        ticked = questionary.checkbox("Which skills do you want?", choices).unsafe_ask()
    except EOFError:  # The terminal was closed.
        ticked = []
    if not ticked:
        raise Failure("Nothing was chosen, so nothing was installed.")
    return [offers[number] for number in ticked]


def _add_chosen(plan: Plan, offers: list[Offer]) -> None:
    new_name = plan.args.new_name or ""
    if new_name and len(offers) > 1:
        raise UsageError("--as renames one skill. Name just one.")
    for offer in offers:
        plan.add(offer, new_name, renames=bool(new_name))


def _add_all(plan: Plan, snapshot: Snapshot, offers: list[Offer]) -> None:
    """Add what can be added. What the user removed, or wrote under the same name, stays so."""
    store, source = plan.store, snapshot.source
    followed = [f for f in plan.follows if store.source_of(f).location == source.location]
    others = [follow for follow in plan.follows if follow not in followed]
    if followed and plan.args.follow is False:
        plan.follows = others
        say(f"{followed[0].source} is no longer followed.")
        return
    offers = [offer for offer in offers if not plan.is_in_destination(offer)] or offers
    for offer in counting(offers, "Reading"):
        if plan.is_left_out(offer) and not source.skill:
            say(f"{offer.name} stays out, since you removed it. To have it, name it with --skill.")
            continue
        name = store.names_by_location.get(offer.location)
        if name and store.lock.skills[name].ref != source.ref and "#" not in plan.args.source:
            say(f"{name} stays at {store.lock.skills[name].ref}. `skills update --to` moves it.")
            continue
        try:
            plan.add(offer)
        except FolderOfTheUsers as taken:
            say(*str(taken).split("\n"))
        except NameTaken as taken:
            plan.failures.append(str(taken))
    if followed and not source.skill:  # Adding it again at another ref moves the following too.
        plan.follows = [*others, replace(followed[0], ref=source.ref)]
    elif plan.args.follow:
        plan.follows.append(Follow(store.address_of(source), source.path, source.ref))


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


def _npm_skills(
    fetcher: Fetcher, path: Path, names: list[str]
) -> tuple[dict[str, Offer], list[str]]:
    """The skills of npm's lock, or those in `names`, by its names. Also why any were left."""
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
            found[name] = _npm_skill(fetcher, name, entry, path.parent)
        except Failure as failure:
            failures.append(f"Left {name}: {one_line(str(failure))}")
    if not found:
        raise Failure("\n".join([f"{path} names no skill that can be added.", *failures]))
    say("These are the sources' newest versions, which may not be those that npm installed.")
    return found, failures


def _npm_skill(fetcher: Fetcher, name: str, entry: NpmEntry, base: Path) -> Offer:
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
    offer, *others = find_offers(fetcher, fetcher.open(source)).choose([] if path else [name])
    if others:
        raise Failure(f"{path} is not one skill.")
    return offer


def _take_over(plan: Plan, lock: Path, found: dict[str, Offer]) -> dict[Path, str]:
    """Plan to add npm's skills. Gives its copies and links, with our name for each.

    npm keeps a skill in `.agents/skills`, with a link or a copy in the folder of each agent.
    """
    store = plan.store
    is_about_store = (
        store.is_global if lock.name == NPM_GLOBAL_LOCK else lock.parent.samefile(store.root)
    )
    places = store.agents_folders() if is_about_store else []
    all_copies: dict[Path, str] = {}
    for title, offer in found.items():
        folder = re.sub(r"[^a-z0-9._]+", "-", title.lower()).strip(".-") or "unnamed-skill"
        copies = [place / folder for place in places if _is_npm_copy(place / folder, title, offer)]
        # npm drops letters outside ASCII, and so may give several skills one folder.
        keeps_folder = copies and title.isascii() and lockfile.is_name(folder)
        name = plan.name_for(offer, folder if keeps_folder else "")
        try:
            plan.add(offer, name, replaces=store.skills / name in copies)
            all_copies |= dict.fromkeys(copies, name)
        except NameTaken as taken:
            plan.failures.append(str(taken))
    return all_copies


def _is_npm_copy(folder: Path, title: str, offer: Offer) -> bool:
    """Whether the folder holds the skill that npm calls `title`, and is not its source."""
    text = read_text(str(folder / "SKILL.md"))
    name = field_of(text, "name") or folder.name
    is_source = folder.as_posix() == offer.location
    return bool(text) and comparable(str(name)) == comparable(title) and not is_source


def _replace_with_links(store: Store, copies: dict[Path, str]) -> None:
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
        with suppress(OSError):  # Its name is taken, or this file system has no links.
            link.symlink_to(os.path.relpath(ours, link.parent.resolve()))
