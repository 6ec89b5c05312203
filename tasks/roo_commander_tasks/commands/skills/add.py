"""`skills add`: copy skills from a source, and lock them."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from roo_commander.support.errors import Failure, UsageError
from roo_commander.support.shell import unescape
from roo_commander.support.text import count

from ...skills.audit.review import AuditFinding, audit_bundle
from ...skills.contents import Files, differences
from ...skills.lock import lockfile, transaction, versions
from ...skills.lock.store import Store
from ...skills.lock.transaction import Change
from ...skills.lock.versions import Version
from ...skills.sources import addresses
from ...skills.sources.fetch import Fetcher
from ...skills.sources.offers import Offer
from . import choose, common, report
from .common import say, shown, spell


def add_arguments(parser: ArgumentParser) -> None:
    about = "owner/repo, a git or tree URL, a folder, or a skills-lock.json"
    parser.add_argument("source", type=unescape, metavar="SOURCE", help=about)
    about = "a skill to take; repeatable"
    parser.add_argument("--skill", action="append", default=[], metavar="NAME", help=about)
    parser.add_argument("--all", action="store_true", help="take every skill")
    parser.add_argument("-l", "--list", action="store_true", help="only list the skills")
    common.add_yes(parser)
    common.add_global(parser)


def run(args: Namespace) -> int:
    if args.all and args.skill:
        raise UsageError("Give --skill or --all, not both.")
    store = common.open_store(args, writing=not args.list)
    entries = lockfile.load(store.lock_file)
    with Fetcher() as fetcher:
        offers = _choose(args, fetcher)
        if args.list:
            choose.show(offers)
            return 0
        _check_names(args, entries, offers)
        planned = [_plan(args, fetcher, store, entries.get(o.name), o) for o in offers]
    report.confirm(args, [finding for _, findings in planned for finding in findings])
    changes = [change for change, _ in planned]
    transaction.apply(store, changes)
    if added := [change.name for change in changes if change.after]:
        what = count(len(added), "skill")
        say(f"Added {what} to {shown(store.skills)}, locked in {shown(store.lock_file)}.")
    common.refresh(args)
    for skill in common.skills_called(added):
        if Path(skill.real_folder) != (store.skills / skill.name).resolve():
            say(f"The {skill.name} in {shown(Path(skill.folder))} is found first, and hides it.")
        elif skill.hidden_by:
            say(f"{skill.name} is hidden by {skill.hidden_by}.")
    return 0


def _choose(args: Namespace, fetcher: Fetcher) -> list[Offer]:
    path = Path(args.source).expanduser() if args.source.lower().endswith(".json") else None
    if path and not path.is_dir() and not addresses.is_remote(args.source):
        offers = choose.from_lock(fetcher, path.absolute(), args.skill)
        say("These are the sources' newest versions, which may not be those that it hashed.")
        return offers
    source = addresses.parse(args.source, Path.cwd())
    found = choose.offers_of(fetcher, fetcher.open(source))
    if names := [name for name in (source.skill, *args.skill) if name not in ("", "*")]:
        return choose.named(found, names)
    say(*choose.skipped(found))
    return found.public if args.all or args.list or args.skill else choose.pick(found)


def _check_names(args: Namespace, entries: lockfile.Lock, offers: list[Offer]) -> None:
    taken = {name.casefold(): name for name in entries}
    for offer in offers:
        if taken.get(offer.name.casefold(), offer.name) != offer.name:
            raise Failure(
                f"Nothing was installed: two skills would share the folder {offer.name}."
                "\nRemove one of the two, or leave it out by naming the others with --skill."
            )
        taken[offer.name.casefold()] = ""


def _plan(
    args: Namespace, fetcher: Fetcher, store: Store, old: lockfile.Entry | None, offer: Offer
) -> tuple[Change, list[AuditFinding]]:
    """Say what adding one skill means, and give that with its new findings."""
    name = offer.name
    version = versions.take(store, offer.snapshot, offer.path)
    local = store.read(name)
    if old and not _is_same_skill(store, old, version):
        raise Failure(
            f"Nothing was installed: you have another {name}, from {old.source}.\n"
            f"To replace it, first run: {spell(args, 'remove', name)}"
        )
    if not old and local and not _is_copy(local, version):
        raise Failure(
            f"Nothing was installed: {shown(store.skills / name)} exists, and was not installed by"
            " `skills add`.\nMove it away, or leave it out by naming the others with --skill."
        )
    if old and local and not versions.has_changed(old, version.entry):
        say(f"{name} is installed already.")
        return Change(name, version.entry, local), []
    if old and local:
        update = versions.plan_update(fetcher, store, name, old, version)
        say(*report.update_lines(update))
        if not update.change:
            raise Failure(
                f"Nothing was installed, because of that conflict. To back your edits up, run: "
                f"{spell(args, 'restore', name)}\nThen add it again."
            )
        return update.change, update.findings
    findings = audit_bundle(version.bundle)
    files, entry = version.bundle.files, version.entry
    commit = f" at {report.at(entry)}" if entry.commit else ""
    say(f"{name}: {count(len(files), 'file')} from {entry.source}{commit}")
    say(*report.bundle_lines(version.bundle), *report.finding_lines(findings))
    if versions.has_uncommitted_changes(version):
        say("  The source has uncommitted changes to it, which are not taken.")
    return Change(name, entry, local, files), findings


def _is_same_skill(store: Store, old: lockfile.Entry, new: Version) -> bool:
    """The same source, at any ref, and the same folder unless the skill has moved."""
    same_source = addresses.is_same(store.source_of(old).url, store.source_of(new.entry).url)
    moved = not new.snapshot.tree.skill_file(old.path)
    return same_source and (old.path == new.entry.path or moved)


def _is_copy(local: Files, version: Version) -> bool:
    """Another tool's copy of this very version can be locked without loss."""
    licences = {path.rpartition("/")[2] for path in version.entry.extras.license}
    changes = differences(versions.with_locked_modes(local, version.entry), version.bundle.files)
    return all(how == "added" and path in licences for path, how in changes.items())
