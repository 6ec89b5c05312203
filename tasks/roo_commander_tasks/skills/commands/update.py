"""`skills update`: move to the sources' newest commits, or to a given one, merging local edits."""

import re
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from roo_commander.support.errors import Failure, UsageError

from ..lock.lockfile import Follow, LockEntry
from ..lock.transaction import SkillChange
from ..lock.versions import Version, has_changed
from ..sources import Fetcher, Snapshot
from ..sources.addresses import Source
from ..sources.offers import find_offers
from ..terminal import counting, say, shown, skills_command
from . import diff, workspace
from .plan import Plan

EXAMPLE = """\
roo-commander skills update --diff
roo-commander skills update pdf
roo-commander skills update pdf --to v1.2"""

# As in v1.2, kit@1.2.0-rc1 or 2026-03-01: a series of tags, a version, and any pre-release.
_VERSION_TAG = re.compile(r"(.*?)v?(\d{4}-\d\d-\d\d|\d+(?:\.\d+)+|\d+$)(.*)")


def add_arguments(parser: ArgumentParser) -> None:
    workspace.add_names(parser, required=False)
    about = "move the named skills back or forward to this branch, tag or commit"
    parser.add_argument("--to", metavar="REF", help=about)
    about = "change nothing; exit 1 if there is an update"
    parser.add_argument("--check", action="store_true", help=about)
    parser.add_argument("--diff", action="store_true", help="change nothing; show every line")
    about = "whose lines win where both sides changed them; your version is backed up"
    parser.add_argument("--prefer", choices=["mine", "theirs"], help=about)
    workspace.add_yes(parser)
    workspace.add_global(parser)


def run(args: Namespace) -> int:
    if args.to is not None and not (args.to and args.names):
        raise UsageError("Name the skills and the ref, as in: skills update pdf --to v1.2")
    only_look = args.check or args.diff
    opened = nullcontext(workspace.open_store(args)) if only_look else workspace.changing(args)
    with opened as store, Fetcher() as fetcher:
        names = workspace.locked_names(store, args.names)
        if not names and not store.lock.follow:
            say(f"No skills are locked. To get some, run: {skills_command(args, 'add', 'SOURCE')}")
            return 0
        plan = Plan(args, store, fetcher)
        gone = _plan_updates(plan, names, catch_up=not only_look)
        if not args.names:
            for follow in store.lock.follow:
                _plan_new_skills(plan, follow)
        plan.add_required()
        for name, version in plan.taken.items():
            plan.describe(name)
            if args.diff:
                before = plan.updates[name].old_files if name in plan.updates else {}
                diff.show(name, before, version.bundle.files)
        some_stay = not args.to and _say_what_stays_put(plan, names)
        if not plan.taken and not args.to:
            say("No other skill has an update." if some_stay else "No skill has an update.")
        if args.check:
            _fail_if_behind(plan, gone)
        if not only_look:
            changes = plan.carry_out(args.prefer)
            if args.to:
                _say_where_they_stay(plan, [change for change in changes if change.name in names])
            plan.finish()
    return 0


def _plan_updates(plan: Plan, names: list[str], catch_up: bool) -> list[str]:
    """With `catch_up`, a folder that is older than a pulled lock counts as an update too.

    Gives the skills that are gone from their sources.
    """
    args, gone = plan.args, []
    for name in counting(names, "Checking"):
        old = plan.store.lock.skills[name]
        try:
            new = _find_version(plan, name, _snapshot(plan, old))
            if not new and args.to:
                raise Failure(f"At {args.to} there is no {name}.")
            if not new:
                gone.append(name)
            elif has_changed(old, new.entry) or (catch_up and plan.versions.is_behind(name)):
                plan.update(name, new, args.prefer)
            else:
                plan.relock(name, new)
        except Failure as failure:
            raise Failure(f"Nothing was updated, because of {name}. {failure}") from None
    for name in gone:
        say(f"{name} is gone from {plan.store.lock.skills[name].source}, and stays as it is.")
        say(f"  To take it out, run: {skills_command(args, 'remove', name)}")
    return gone


def _snapshot(plan: Plan, old: LockEntry) -> Snapshot:
    if plan.args.to:
        return plan.fetcher.open(replace(plan.store.source_of(old), ref=plan.args.to))
    return plan.versions.newest(old, old.commit)


def _find_version(plan: Plan, name: str, snapshot: Snapshot) -> Version | None:
    """The locked skill in a snapshot of its source. None if it is gone.

    A skill has moved if its folder is gone, and just one skill of its name has appeared.
    """
    old = plan.store.lock.skills[name]
    path = snapshot.tree.resolve(old.path)
    if path is not None and path in snapshot.tree.skill_files:
        return plan.versions.take(snapshot, path, old, old.renamed_to)
    offers, before = find_offers(plan.fetcher, snapshot, path=""), plan.versions.locked_tree(old)
    moved = []
    for offer in offers.called(old.path.rpartition("/")[2] or name) or offers.called(name):
        is_free = offer.location not in plan.names_by_location and not plan.is_in_destination(offer)
        if offer.is_listed and is_free:
            version = plan.versions.take(snapshot, offer.path, old, old.renamed_to)
            if version.entry.hash == old.hash or (before and offer.path not in before.skill_files):
                moved.append(version)
    return moved[0] if len(moved) == 1 else None


def _plan_new_skills(plan: Plan, follow: Follow) -> None:
    """Plan to add what is new in a followed source, unless the user has a skill of that name."""
    covered = (e.commit for e in plan.store.lock.skills.values() if plan.store.covers(follow, e))
    snapshot = plan.versions.newest(follow, next(covered, ""))
    if snapshot.tree.resolve(follow.path) not in snapshot.tree.folders:
        return
    here = workspace.skills_here()
    for offer in find_offers(plan.fetcher, snapshot).skills:
        is_known = offer.location in plan.names_by_location or plan.is_left_out(offer)
        if is_known or not offer.is_listed or plan.is_in_destination(offer):
            continue
        news, namesake = f"{offer.name} is new in {follow.source}", here.get(offer.name)
        if plan.has(offer.name) or (namesake and (namesake.own or namesake.in_crowd)):
            yours = Path(namesake.folder) if namesake else plan.store.skills / offer.name
            say(f"{news}, and stays out, since you have another in {shown(yours)}.")
            say(f"  {plan.advice_to_rename(offer)}")
        else:
            say(f"{news}. To keep it out, run: {skills_command(plan.args, 'remove', offer.name)}")
            plan.add(offer)


def _fail_if_behind(plan: Plan, gone: list[str]) -> None:
    args, store = plan.args, plan.store
    if plan.taken:
        to = ["--to", args.to] if args.to else []
        how = skills_command(args, "update", *args.names, *to)
        raise Failure(f"There is an update. To take it, run: {how}")
    if any(store.covers(f, store.lock.skills[name]) for f in plan.follows for name in gone):
        raise Failure("A followed source has dropped a skill that is still installed.")


def _say_what_stays_put(plan: Plan, names: list[str]) -> bool:
    """A skill at a tag or a commit stays there, so name any newer tag. Says whether it spoke."""
    groups: dict[Source, list[str]] = {}
    for name in names:
        source = replace(plan.store.source_of(plan.store.lock.skills[name]), path="")
        groups.setdefault(source, []).append(name)
    lines = []
    for source, skills in groups.items():
        repository = plan.fetcher.repository(source)
        if not source.ref or repository.is_branch(source.ref):
            continue
        staying = f"Staying at {source.ref} of {source.name}: {', '.join(skills)}."
        if newer := _newer_tag(source.ref.removeprefix("refs/tags/"), repository.names("tags")):
            move = skills_command(plan.args, "update", *skills, "--to", newer)
            lines += [f"{staying} There is a newer tag, {newer}.", f"  To move, run: {move}"]
        elif not repository.full_name(source.ref):
            lines.append(staying)
    say(*lines)
    return bool(lines)


def _newer_tag(current: str, tags: list[str]) -> str:
    """The highest tag of the same series, if that is higher. Only a pre-release leads to one."""
    from packaging.version import Version as Number  # It is slow to import, and seldom needed.

    if not (now := _VERSION_TAG.fullmatch(current)):
        return ""
    ranks = {}
    for tag in (current, *tags):
        parts = _VERSION_TAG.fullmatch(tag)
        if parts and parts[1] == now[1] and (_is_release(parts[3]) or not _is_release(now[3])):
            # Numbers count as numbers, so that rc10 follows rc9.
            stage = [int(s) if s.isdecimal() else s for s in re.split(r"(\d+)", parts[3])]
            ranks[tag] = Number(parts[2].replace("-", ".")), _is_release(parts[3]), stage
    highest = max(ranks, key=ranks.__getitem__)
    return "" if highest == current else highest


def _is_release(ending: str) -> bool:
    return not ending or ending.startswith(("+", ".post"))


def _say_where_they_stay(plan: Plan, changes: list[SkillChange]) -> None:
    for change in changes:
        assert change.entry
        name, ref = change.name, change.entry.ref
        repository = plan.fetcher.repository(plan.store.source_of(change.entry))
        if repository.is_branch(ref):
            say(f"{name} now follows {ref}, so updates will move it on.")
        else:
            before = plan.store.lock.skills[name].ref
            branch = before if repository.is_branch(before) else repository.default_branch
            back = skills_command(plan.args, "update", name, "--to", branch)
            say(f"{name} now stays at {ref}. To have updates move it again, run: {back}")
