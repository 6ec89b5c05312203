"""Which skills of a source the user means."""

from dataclasses import replace
from pathlib import Path

from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.text import clip, count, one_line

from ..sources.addresses import Source
from ..sources.fetch import Fetcher, Snapshot
from ..sources.foreign_lock import read_sources
from ..sources.offers import Offer, OfferFinder, Offers, find_offers
from .terminal import can_ask, first_lines, say


def offers_of(fetcher: Fetcher, snapshot: Snapshot) -> Offers:
    return at_least_one(snapshot, find_offers(snapshot, fetcher.scratch()))


def at_least_one(snapshot: Snapshot, offers: Offers) -> Offers:
    if not offers.skills:
        where = f"{snapshot.source.public_url} {snapshot.source.path}".strip()
        raise Failure("\n".join([f"{where} has no skill: no usable SKILL.md.", *skipped(offers)]))
    return offers


def skipped(offers: Offers) -> list[str]:
    return first_lines(
        [f"Skipped {path}: {cause}" for path, cause in offers.skipped.items()], "", 5
    )


def named(offers: Offers, names: list[str]) -> list[Offer]:
    chosen = {}
    for name in names:
        found = offers.named(name)
        if len(found) != 1:
            raise Failure(_why_not_one(offers, name, found))
        chosen[found[0].name] = found[0]
    return list(chosen.values())


def _why_not_one(offers: Offers, name: str, found: list[Offer]) -> str:
    if found:
        return f"{name} fits several skills. Use one of: {', '.join(o.name for o in found)}"
    snapshot = offers.skills[0].snapshot
    known = clip(", ".join(offer.name for offer in offers.public), 1500)
    lines = [f"{snapshot.source.public_url} has no skill called {name}. It has: {known}"]
    if snapshot.commit and snapshot.source.folder:
        lines.append("Only what is committed there counts.")
    return "\n".join(lines + skipped(offers))


def show(offers: list[Offer]) -> None:
    say(*_rows(offers))


def _rows(offers: list[Offer]) -> list[str]:
    width = min(max(len(offer.name) for offer in offers), 32)
    return [f"{o.name:<{width}}  {clip(one_line(o.description), 94 - width)}" for o in offers]


def pick(offers: Offers) -> list[Offer]:
    """Take the only skill, or ask which. For when no name was given."""
    listed = offers.public
    if len(listed) == 1:
        return listed
    if not can_ask():
        show(listed)
        raise UsageError(f"That has {count(len(listed), 'skill')}. Add --skill NAME, or --all.")
    if not (chosen := tick("Which skills do you want?", listed)):
        raise Failure("Nothing was chosen, so nothing was installed.")
    return chosen


def tick(question: str, offers: list[Offer]) -> list[Offer]:
    """Let the person at the terminal tick some of them."""
    import questionary  # It is slow to import, and seldom needed.

    choices = [questionary.Choice(row, number) for number, row in enumerate(_rows(offers))]
    try:
        return [offers[number] for number in questionary.checkbox(question, choices).unsafe_ask()]
    except EOFError:  # The terminal was closed.
        return []


def from_lock(finder: OfferFinder, path: Path, names: list[str]) -> dict[str, Offer]:
    """The skills that another lock names, or those of them in `names`, under its names for them."""
    sources, unusable = read_sources(path)
    wanted = {name.casefold() for name in names}
    if unknown := wanted - {name.casefold() for name in sources}:
        raise Failure(f"{path} has no {min(unknown)} to add. It has: {', '.join(sources)}")
    if not wanted:
        say(*(f"Left {name}: {reason}" for name, reason in unusable.items()))
    chosen = {}
    for name, source in sources.items():
        if name.casefold() in wanted or not wanted:
            try:
                chosen[name] = _listed_skill(finder, name, source)
            except Failure as failure:
                if wanted:
                    raise
                say(f"Left {name}: {one_line(str(failure))}")
    if not chosen:
        raise Failure(f"{path} names no skill that can be added.")
    return chosen


def _listed_skill(finder: OfferFinder, name: str, source: Source) -> Offer:
    """The skill in the folder that the lock gives, or else the one of that name."""
    snapshot = finder.fetcher.open(replace(source, skill=""))
    if snapshot.source.path in snapshot.tree.skill_files:
        at_path = replace(snapshot, source=replace(snapshot.source, is_one_skill=True))
        if found := finder.of(at_path).skills:
            return found[0]
    if offer := finder.near(snapshot, name, snapshot.source.path):
        return offer
    raise Failure(f"{source.public_url} has no skill called {name}.")
