"""The skills that a source offers, as the reader's own discovery finds them."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.project import Project
from roo_commander.skill.model import Skill, loose
from roo_commander.support.errors import Failure
from roo_commander.support.files import MAX_FILE_BYTES

from ..contents import SOURCE_LIMIT, File, Files, ancestors, frontmatter_of, text_of, write_folder
from ..lock.lockfile import is_name
from .fetch import Fetcher, Snapshot
from .tree import PLUGIN_FOLDER, Tree


@dataclass(frozen=True)
class Offer:
    name: str  # of the folder that it is installed in
    aliases: tuple[str, ...]  # what else `--skill` takes for it
    description: str
    path: str  # its folder in the source
    is_listed: bool  # not a copy, a sample, or marked as internal by its author
    snapshot: Snapshot
    skill: Skill  # as the reader sees it; its file can be read while the Fetcher is open

    @property
    def plugin(self) -> str:
        return self.snapshot.tree.plugin_of(self.path)


@dataclass(frozen=True)
class Offers:
    skills: list[Offer]
    skipped: dict[str, str]  # why each of these paths holds no usable skill

    @property
    def public(self) -> list[Offer]:
        return [offer for offer in self.skills if offer.is_listed] or self.skills

    def called(self, name: str) -> list[Offer]:
        """All that have this name or alias."""
        return self._by_alias.get(loose(name), [])

    def named(self, name: str) -> list[Offer]:
        """Those that a user who types this name can mean."""
        found = self.called(name)
        found = [offer for offer in found if offer.name == name] or found
        return [offer for offer in found if offer.is_listed] or found

    @cached_property
    def _by_alias(self) -> dict[str, list[Offer]]:
        index: dict[str, list[Offer]] = {}
        for offer in self.skills:
            for alias in set(map(loose, offer.aliases)):
                index.setdefault(alias, []).append(offer)
        return index


class OfferFinder:
    """Finds what sources offer, looking through each of them once."""

    def __init__(self, fetcher: Fetcher) -> None:
        self.fetcher = fetcher
        self._found: dict[Snapshot, Offers] = {}

    def of(self, snapshot: Snapshot) -> Offers:
        snapshot = replace(snapshot, source=replace(snapshot.source, skill=""))
        if snapshot not in self._found:
            self._found[snapshot] = find_offers(snapshot, self.fetcher.scratch())
        return self._found[snapshot]

    def near(self, snapshot: Snapshot, name: str, path: str) -> Offer | None:
        """The skill of that name anywhere in the source. Of several, the nearest to `path`."""
        whole = replace(snapshot.source, path="", is_one_skill=False)
        offers = self.of(replace(snapshot, source=whole))
        found = offers.called(name) or offers.called(name.rpartition(":")[2])

        def nearness(offer: Offer) -> tuple[int, bool, bool]:
            depth = len({*ancestors(offer.path)} & {*ancestors(path)})
            return depth, offer.is_listed, offer.name == name

        return max(found, key=nearness, default=None)


def find_offers(snapshot: Snapshot, scratch: Path) -> Offers:
    """Discovery reads folders, so the few files that it looks at are written into `scratch`."""
    tree, source = snapshot.tree, snapshot.source
    top = tree.resolve(source.path)
    if top is None or top not in tree.folders:
        raise Failure(f"{source.public_url} has no folder {source.path}. Check the path.")
    files, origins, skipped = _outline(tree, top)
    if source.is_one_skill:
        files = {name: file for name, file in files.items() if "/" not in name}
    # A skill at the top is named after the folders above it.
    *_, above, last = map(folder_name_for, ("skills", source.name, *filter(None, top.split("/"))))
    folder = scratch.resolve() / above / last
    folder.mkdir(parents=True)
    write_folder(folder, files)
    catalogue = discover(Project(str(scratch), sources=(str(folder),)), cached=False)

    offers = []
    taken = set()
    for skill in (*catalogue.skills, *catalogue.unlisted):
        file = Path(skill.path).relative_to(folder).as_posix()
        name = folder_name_for(skill.name)
        while name.casefold() in taken:
            name += "_"
        taken.add(name.casefold())
        path = origins[file]
        names = (name, skill.name, skill.title, Path(skill.folder).name)
        plugin = tree.plugin_of(path)
        aliases = (*names, path, *(f"{plugin}:{name}" for name in names if plugin))
        is_listed = not (skill.copy_of or skill.sample or _is_internal(files[file]))
        offers.append(Offer(name, aliases, skill.description, path, is_listed, snapshot, skill))
    for finding in catalogue.findings:
        if finding.kind == "skipped":
            skipped[Path(finding.path).relative_to(folder).as_posix()] = finding.message
    return Offers(offers, skipped)


def _outline(tree: Tree, top: str) -> tuple[Files, dict[str, str], dict[str, str]]:
    """The files to write, the folder that each comes from, and what was skipped."""
    wanted: dict[str, tuple[str, str]] = {}
    skipped = {}
    for number, (name, path, real) in enumerate(tree.walk(top), 1):
        SOURCE_LIMIT.check("The source, with its links followed,", number, 0)
        if real is None and tree.is_link(path):
            skipped[name] = "a link that leaves the source"
        elif real and tree.is_file(real) and _guides_discovery(name):
            if tree.items[real].size > MAX_FILE_BYTES:
                skipped[name] = f"over the size limit of {MAX_FILE_BYTES:,} bytes"
            elif path not in wanted or path == posixpath.join(top, name):  # Links come second.
                wanted[path] = name, real
    size = sum(tree.items[real].size for _, real in wanted.values())
    SOURCE_LIMIT.check("The source, with its links followed,", 0, size)
    files = {name: File(tree.read(real)) for name, real in wanted.values()}
    return files, {name: posixpath.dirname(path) for path, (name, _) in wanted.items()}, skipped


def _guides_discovery(name: str) -> bool:
    folder, file = posixpath.split(name)
    return file.lower() == "skill.md" or posixpath.basename(folder) == PLUGIN_FOLDER


def _is_internal(file: File) -> bool:
    metadata = frontmatter_of(text_of(file), "internal").fields.get("metadata")
    return isinstance(metadata, dict) and str(metadata.get("internal")).lower() == "true"


def folder_name_for(name: str) -> str:
    """The name itself if every system can have a folder called so, or else one like it."""
    if is_name(name):
        return name
    slug = re.sub(r"[^\w.+@-]+", "-", name)[:90].strip(".+@-")
    return slug if is_name(slug) else f"skill-{slug}".rstrip("-")
