"""`skills remove`: take added skills out, and keep them in the backup."""

import shutil
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from dataclasses import replace

from roo_commander.support.errors import Failure
from roo_commander.support.files import read_text

from ..contents import required_skills
from ..lock import Store
from ..lock.lockfile import Follow
from ..lock.transaction import SkillChange
from ..lock.versions import Versions
from ..sources import Fetcher
from ..sources.offers import find_offers
from ..terminal import say
from . import workspace

EXAMPLE = "roo-commander skills remove pdf"


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=True)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    with workspace.changing(args) as store, Fetcher() as fetcher:
        absent = set(args.names) - store.lock.skills.keys()
        declined = _on_offer(Versions(store, fetcher), absent) if absent else {}
        typed = [name for name in args.names if name not in declined]
        names = workspace.locked_names(store, typed) if typed else []
        done = [f"Removed {', '.join(names)}."] if names else []
        if declined:
            done.append(f"Updates will not bring {', '.join(declined)}.")

        removed = {name: store.source_of(store.lock.skills[name]).location for name in names}
        follows = []
        for follow in store.lock.follow:
            covered = {n for n, entry in store.lock.skills.items() if store.covers(follow, entry)}
            if covered and covered <= removed.keys():
                done.append(
                    f"{follow.source} is no longer followed, as none of its skills is left."
                )
            else:
                follows.append(_leave_out(store, follow, removed | declined))
        changes = [SkillChange(name, None, store.read(name).files, back_up=True) for name in names]
        workspace.commit(args, store, changes, done, follows)
        _clear_up(store, names)
        workspace.refresh(args)
    _warn_of_dependants(store, names)
    return 0


def _on_offer(versions: Versions, names: set[str]) -> dict[str, str]:
    """The locations of those of `names` that a followed source would bring."""
    locations = {}
    for follow in versions.store.lock.follow:
        with suppress(Failure):  # The name is then refused as one that is not in the lock.
            for offer in find_offers(versions.fetcher, versions.newest(follow)).skills:
                if offer.name in names and offer.location not in versions.store.names_by_location:
                    locations[offer.name] = offer.location
    return locations


def _leave_out(store: Store, follow: Follow, locations: dict[str, str]) -> Follow:
    """So that no later update brings these skills, whatever their source then calls them."""
    names, paths = set(follow.left_out), set(follow.left_out_paths)
    for name, location in locations.items():
        if (path := store.path_in(follow, location)) is not None:
            names.add(name)
            paths.add(path)
    return replace(follow, left_out=tuple(sorted(names)), left_out_paths=tuple(sorted(paths)))


def _clear_up(store: Store, names: list[str]) -> None:
    """Delete other agents' links to the skills, and what is left in their folders.

    That is in the backup, or is empty folders and caches.
    """
    places = store.agents_folders()
    for name in names:
        for link in (place / name for place in places):
            if link.is_symlink() and link.resolve() == store.skills.resolve() / name:
                link.unlink()
        if (store.skills / name).is_dir():
            shutil.rmtree(store.skills / name)


def _warn_of_dependants(store: Store, removed: list[str]) -> None:
    for file in sorted(store.skills.glob("*/SKILL.md")):
        for required in required_skills(read_text(str(file))):
            if (name := required.rpartition(":")[2]) in removed:
                say(f"Warning: {file.parent.name} requires {name}.")
