"""Which skills of a source the user means."""

import re
from pathlib import Path

from roo_commander.output.console import err
from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.text import clip, count, one_line

from ...skills.sources.fetch import Fetcher, Snapshot
from ...skills.sources.foreign_lock import read_sources
from ...skills.sources.offers import Offer, Offers, find_offers
from .common import ask, can_ask, say
from .report import some


def offers_of(fetcher: Fetcher, snapshot: Snapshot) -> Offers:
    offers = find_offers(snapshot, fetcher.scratch())
    if not offers.skills:
        where = f"{snapshot.source.public_url} {snapshot.source.path}".strip()
        raise Failure("\n".join([f"{where} has no skill: no usable SKILL.md.", *skipped(offers)]))
    return offers


def skipped(offers: Offers) -> list[str]:
    return some([f"Skipped {path}: {cause}" for path, cause in offers.skipped.items()], "", 5)


def named(offers: Offers, names: list[str]) -> list[Offer]:
    chosen = {}
    for name in names:
        found = offers.named(name)
        if len(found) != 1:
            raise Failure(_no_single(offers, name, found))
        chosen[found[0].name] = found[0]
    return list(chosen.values())


def _no_single(offers: Offers, name: str, found: list[Offer]) -> str:
    if found:
        return f"{name} fits several skills. Use one of: {', '.join(o.name for o in found)}"
    snapshot = offers.skills[0].snapshot
    known = clip(", ".join(offer.name for offer in offers.public), 1500)
    lines = [f"{snapshot.source.public_url} has no skill called {name}. It has: {known}"]
    if snapshot.commit and snapshot.source.folder:
        lines.append("Only what is committed there counts.")
    return "\n".join(lines + skipped(offers))


def show(offers: list[Offer], numbered: bool = False) -> None:
    width = min(max(len(offer.name) for offer in offers), 32)
    for number, offer in enumerate(offers, 1):
        start = f"{number:>3}  " if numbered else ""
        say(f"{start}{offer.name:<{width}}  {clip(one_line(offer.description), 94 - width)}")


def pick(offers: Offers) -> list[Offer]:
    """With no name given."""
    listed = offers.public
    if len(listed) == 1:
        return listed
    show(listed, numbered=can_ask())
    if not can_ask():
        raise UsageError(f"That has {count(len(listed), 'skill')}. Add --skill NAME, or --all.")
    while answer := ask("Which? Give numbers or names, as in 1 3-5, or all: "):
        try:
            return listed if answer.lower() == "all" else named(offers, _names(answer, listed))
        except Failure as failure:
            err(str(failure))
    raise Failure("Nothing was chosen, so nothing was installed.")


def _names(answer: str, listed: list[Offer]) -> list[str]:
    names = []
    for word in answer.replace(",", " ").split() or [answer]:
        span = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", word)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        is_range = 1 <= first <= last <= len(listed)
        names += [offer.name for offer in listed[first - 1 : last]] if is_range else [word]
    return names


def from_lock(fetcher: Fetcher, path: Path, names: list[str]) -> list[Offer]:
    """The skills that another lock names, or those of them in `names`."""
    sources, unusable = read_sources(path)
    wanted = {name.casefold() for name in names}
    if unknown := wanted - {name.casefold() for name in sources}:
        raise Failure(f"{path} has no {min(unknown)} to add. It has: {', '.join(sources)}")
    if not wanted:
        say(*(f"Left {name}: git cannot get it from {kind}." for name, kind in unusable.items()))
    chosen = []
    for name, source in sources.items():
        if name.casefold() in wanted or not wanted:
            offers = offers_of(fetcher, fetcher.open(source))
            chosen += (
                offers.skills if len(offers.skills) == 1 and source.path else named(offers, [name])
            )
    if not chosen:
        raise Failure(f"{path} names no skill that can be added.")
    return chosen
