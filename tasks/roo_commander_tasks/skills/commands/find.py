"""`skills find`: search the skills of sources, to learn what there is to add."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from roo_commander.commands.common import number
from roo_commander.output.console import err, out_json
from roo_commander.search.query import check, search
from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.files import read_text
from roo_commander.support.text import clip, count, one_line

from ...git import without_secrets
from ..lock import lockfile
from ..lock.store import Store
from ..sources import addresses
from ..sources.addresses import Source
from ..sources.fetch import Fetcher
from ..sources.offers import Offer
from . import choose, terminal, workspace
from .terminal import say, skills_command

EXAMPLE = 'roo-commander skills find "fill in a PDF form" --in anthropics/skills'


class Candidate(NamedTuple):
    offer: Offer
    source: str  # as `skills add` takes it

    @property
    def path(self) -> str:
        """The path of its SKILL.md in the scratch folder, which is unique, unlike its name."""
        return self.offer.skill.path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="WORDS")
    parser.add_argument(
        "--in",
        dest="sources",
        action="append",
        default=[],
        metavar="SOURCE",
        help="a source as `skills add` takes it; repeatable; by default those in the lock",
    )
    parser.add_argument("--limit", type=number, default=5, metavar="N", help="how many (default 5)")
    parser.add_argument("--json", action="store_true", help="a JSON array of skills")
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    query = " ".join(args.words)
    check(query)
    store = workspace.open_store(args)
    lock = lockfile.load(store.lock_file)
    with Fetcher(cached=True) as fetcher:
        found = (
            _in_typed(fetcher, args.sources) if args.sources else _in_locked(fetcher, store, lock)
        )
        installed = {one.path for one in found if _is_installed(one.offer, store, lock)}
        ranked = _ranked(found, query, args.limit + len(installed))
    hits = [one for one in ranked if one.path not in installed][: args.limit]
    if args.json:
        out_json([_as_json(args, hit) for hit in hits])
        return 0
    for position, hit in enumerate(hits, 1):
        say(f"{position}. {hit.offer.name}: {clip(one_line(hit.offer.description), 300)}")
        say(f"   {_add_command(args, hit)}")
    if not hits:
        others = count(len(found) - len(installed), "skill")
        say(f"No match among {others} that you lack. Try other words, or another source with --in.")
    if had := [one.offer.name for one in ranked[: args.limit] if one.path in installed]:
        say(f"These match too, and you have them: {', '.join(had)}")
    return 0


def _in_typed(fetcher: Fetcher, texts: list[str]) -> list[Candidate]:
    sources = {addresses.parse(text, Path.cwd()): without_secrets(text) for text in texts}
    return [one for source, text in sources.items() for one in _candidates(fetcher, source, text)]


def _in_locked(fetcher: Fetcher, store: Store, lock: lockfile.Lock) -> list[Candidate]:
    """A source that cannot be reached is named, and the others are still searched."""
    sources = dict.fromkeys(replace(store.source_of(e), path="") for e in lock.skills.values())
    if not sources:
        raise UsageError(f"No source is locked yet, so name one with --in, as in:\n  {EXAMPLE}")
    found = []
    for source in sources:
        try:
            found += _candidates(fetcher, source, addresses.to_typed(source))
        except Failure as failure:
            err(str(failure))
    if not found:
        raise Failure("No source could be searched.")
    return found


def _candidates(fetcher: Fetcher, source: Source, typed: str) -> list[Candidate]:
    snapshot = fetcher.open(source)
    if elsewhere := _plugins_elsewhere(snapshot.tree.manifest(source.path, "marketplace.json")):
        lead = f"{typed} also lists plugins of other repositories. To search one, give it to --in:"
        err("\n".join([lead, *terminal.first_lines(elsewhere, "  ", 10)]))
    offers = choose.offers_of(fetcher, snapshot)
    if only := snapshot.source.skill:  # as in owner/repo@skill
        return [Candidate(offer, typed) for offer in choose.named(offers, [only])]
    return [Candidate(offer, typed) for offer in offers.public]


def _plugins_elsewhere(marketplace: dict[str, Any]) -> list[str]:
    """The addresses of plugins in other repositories. We fetch none that the user did not name."""
    plugins = marketplace.get("plugins")
    entries = [p for p in plugins if isinstance(p, dict)] if isinstance(plugins, list) else []
    sources = [entry["source"] for entry in entries if isinstance(entry.get("source"), dict)]
    found = (source.get("repo") or source.get("url") for source in sources)
    return list(dict.fromkeys(clip(one_line(str(address)), 200) for address in found if address))


def _is_installed(offer: Offer, store: Store, lock: lockfile.Lock) -> bool:
    """Whether it was added from that source, or a folder of its name has the same SKILL.md."""
    entry = lock.skills.get(offer.name)
    if entry and addresses.is_same(store.source_of(entry).url, offer.snapshot.source.public_url):
        return True
    text = read_text(str(store.skills / offer.name / "SKILL.md"))
    return bool(text) and text == read_text(offer.skill.path)


def _ranked(found: list[Candidate], query: str, limit: int) -> list[Candidate]:
    by_path = {one.path: one for one in found}
    # Search puts the user's own skills first, and none of these is one.
    skills = [one.offer.skill._replace(collection="a source", starred_by="") for one in found]
    # Search caches an index for each project. This stand-in keeps the real project's from changing.
    results = search(skills, query, limit=limit, cached=False)
    return [by_path[hit.skill.path] for hit in results.hits]


def _add_command(args: Namespace, hit: Candidate) -> str:
    return skills_command(args, "add", hit.source, "--skill", hit.offer.name)


def _as_json(args: Namespace, hit: Candidate) -> dict[str, object]:
    return {
        "name": hit.offer.name,
        "description": hit.offer.description,
        "source": hit.source,
        "path": hit.offer.path,
        "commit": hit.offer.snapshot.commit or None,
        "command": _add_command(args, hit),
    }
