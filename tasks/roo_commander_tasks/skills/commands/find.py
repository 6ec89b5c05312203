"""`skills find`: search the skills of sources, to learn what there is to add."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from roo_commander.commands import number
from roo_commander.output import err, out_json
from roo_commander.search import check, search
from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.text import clip, count, one_line

from ...git import without_secrets
from ..lock import Store
from ..sources import Fetcher, addresses
from ..sources.offers import Offer, find_offers
from ..terminal import say, skills_command
from . import workspace

EXAMPLE = 'roo-commander skills find "fill in a PDF form" --in anthropics/skills'


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="WORDS")
    about = "a source as `skills add` takes it; repeatable; by default those in the lock"
    parser.add_argument(
        "--in", dest="sources", action="append", default=[], metavar="SOURCE", help=about
    )
    parser.add_argument("--limit", type=number, default=5, metavar="N", help="how many (default 5)")
    parser.add_argument("--json", action="store_true", help="a JSON array of skills")
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    query = " ".join(args.words)
    check(query)
    store = workspace.open_store(args)
    lacking, installed = {}, {}  # by the path of the SKILL.md, which is unique, unlike the name
    with Fetcher() as fetcher:
        found = _search_sources(args, store, fetcher)
        for offer, typed in found:
            if offer.location in store.names_by_location:
                installed[offer.skill.path] = store.names_by_location[offer.location]
            else:
                lacking[offer.skill.path] = _as_json(args, offer, typed)
        # Search favours the user's own skills, and none of these is one.
        skills = [
            offer.skill._replace(downloaded="a source", starred_by=None) for offer, _ in found
        ]
        results = search(skills, query, limit=args.limit + len(installed), cached=False)
    ranked = [hit.path for hit in results.hits]
    hits = [lacking[path] for path in ranked if path in lacking][: args.limit]
    if args.json:
        out_json(hits)
        return 0
    for position, hit in enumerate(hits, 1):
        say(f"{position}. {hit['name']}: {clip(one_line(hit['description'] or ''), 300)}")
        say(f"   {hit['command']}")
    if not hits:
        others = count(len(lacking), "skill")
        say(f"No match among {others} that you lack. Try other words, or another source with --in.")
    if had := [installed[path] for path in ranked[: args.limit] if path in installed]:
        say(f"These match too, and you have them: {', '.join(had)}")
    return 0


def _search_sources(args: Namespace, store: Store, fetcher: Fetcher) -> list[tuple[Offer, str]]:
    """Each skill, with its source as `skills add` takes it. A locked source may be out of reach."""
    sources = {}
    for typed in args.sources:
        sources[addresses.parse(typed, Path.cwd())] = without_secrets(typed)
    if not sources:
        for entry in store.lock.skills.values():
            source = replace(store.source_of(entry), path="")
            sources[source] = source.as_typed
    if not sources:
        raise UsageError(f"No source is locked yet, so name one with --in, as in:\n  {EXAMPLE}")
    found = []
    for source, typed in sources.items():
        try:
            snapshot = fetcher.open(source)
            only = [snapshot.source.skill] if snapshot.source.skill else []  # owner/repo@skill
            found += [(offer, typed) for offer in find_offers(fetcher, snapshot).choose(only)]
        except Failure as failure:
            if args.sources:
                raise
            err(str(failure))
    if not found:
        raise Failure("No source could be searched.")
    return found


def _as_json(args: Namespace, offer: Offer, source: str) -> dict[str, str | None]:
    return {
        "name": offer.name,
        "description": offer.skill.description,
        "source": source,
        "path": offer.path,
        "commit": offer.snapshot.commit or None,
        "command": skills_command(args, "add", source, "--skill", offer.name),
    }
