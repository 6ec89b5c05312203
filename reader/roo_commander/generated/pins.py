"""Pins: copies of skills, in a form that the hosts accept, in the project's `.agents/skills/`."""

from __future__ import annotations

import json
import os
import re
import unicodedata
import zlib

from ..discovery.catalogue import Catalogue
from ..project import Project
from ..roo import skills as native
from ..skills.model import Skill
from ..skills.parse import PIN_KEY
from ..support.errors import Failure, Finding
from ..support.files import is_sealed, read_text, remove, seal, write_atomic
from ..support.text import clip, count, encode, one_line, quote, size

FOLDER = ".agents/skills"
# Measured in Roo: what its prompt spends on having native skills at all, and around each one.
FIRST_BYTES, EACH_BYTES = 2146, 110


def pin(project: Project, names: list[str]) -> tuple[str, list[str]]:
    """What was done, and a line for each name that was refused."""
    if not project.installed:
        raise Failure("Pins need an installed project. Run `roo-commander init` in it first.")
    catalogue = Catalogue(project)
    for slug, old in in_project(catalogue).items():
        if source := catalogue.source_of(old):
            source.pinned_as = slug
    done: dict[str, int] = {}
    refusals = []
    for name in names:
        try:
            skill = catalogue.get(name)
            path = _pin_one(project, skill)
        except Failure as failure:
            refusals.append(str(failure))
        else:
            slug = os.path.basename(os.path.dirname(path))
            done[slug] = size(slug + _description(skill) + path) + EACH_BYTES
    if not done:
        return "", refusals
    message = (
        f"Pinned in {FOLDER}/: {clip(', '.join(done), 3000)}\n"
        f"That adds about {count(sum(done.values()), 'byte')} to every prompt, on top of the "
        f"{FIRST_BYTES:,} that Roo spends once there is any native skill.\n"
    )
    if taken := [s for s in done if os.path.exists(project.path(f".roo/commands/{s}.md"))]:
        message += f"A slash command has the same name, so /{taken[0]} may load that instead.\n"
    return message, refusals


def _pin_one(project: Project, skill: Skill) -> str:
    if skill.manual:
        raise Failure(f"{skill.name} is marked disable-model-invocation, which a pin would undo.")
    if skill.pin_of:
        return skill.path
    slug = skill.pinned_as or _slug(skill)
    folder = project.path(f"{FOLDER}/{slug}")
    path = os.path.join(folder, "SKILL.md")
    if skill.pinned_as:
        if not is_sealed(read_text(path)):
            raise Failure(f"{FOLDER}/{slug} was edited, so it stays. Delete it to pin afresh.")
    elif os.path.islink(folder) or (os.path.exists(folder) and not _is_empty(folder)):
        raise Failure(f"{FOLDER}/{slug} is not a pin of {skill.name}, so it stays. Move it first.")
    write_atomic(path, encode(render(skill, slug, project.reader)))
    skill.pinned_as = slug
    return path


def _is_empty(folder: str) -> bool:
    return os.path.isdir(folder) and all(name.endswith(".tmp") for name in os.listdir(folder))


def unpin(project: Project, names: list[str]) -> tuple[str, list[str]]:
    catalogue = Catalogue(project)
    pins = in_project(catalogue)
    done, refusals = [], []
    for name in dict.fromkeys(names):
        try:
            slug = name if name in pins else catalogue.get(name).pinned_as
            if slug not in pins:
                raise Failure(f"{quote(name)} is not pinned. `list` marks the skills that are.")
            if slug not in done:
                take_back(project, pins[slug])
                done.append(slug)
        except Failure as failure:
            refusals.append(str(failure))
    return f"Unpinned: {clip(', '.join(done), 3000)}\n" if done else "", refusals


def take_back(project: Project, pin: Skill) -> None:
    if not is_sealed(read_text(pin.path)):
        raise Failure(
            f"{FOLDER}/{pin.spot.folder_name} was edited, so it stays. Delete it by hand."
        )
    remove(pin.path, project.root)


def in_project(catalogue: Catalogue) -> dict[str, Skill]:
    """The project's pins by folder name, whatever the search path is."""
    folder = catalogue.project.path(FOLDER)
    if catalogue.project.sources and os.path.isdir(folder):
        catalogue = Catalogue(Project(catalogue.project.root, [folder]))
    return {p.spot.folder_name: p for p in catalogue.pins if os.path.dirname(p.folder) == folder}


def refreshed(catalogue: Catalogue, findings: list[Finding]) -> dict[str, str]:
    """The right text for each pin that is unedited and whose source is at hand."""
    texts = {}
    for slug, pin in in_project(catalogue).items():
        if not is_sealed(read_text(pin.path)):
            fix = "Move your changes to the skill itself, delete this folder and pin again."
            findings.append(Finding("warning", "pin", pin.path, "edited, so not refreshed", fix))
        elif source := catalogue.source_of(pin):
            if source.manual:
                cause = "its source is now marked disable-model-invocation, which the pin undoes"
                findings.append(Finding("warning", "pin", pin.path, cause, f"Run `unpin {slug}`."))
            texts[pin.path] = render(source, slug, catalogue.project.reader)
    return texts


def render(skill: Skill, slug: str, reader: str) -> str:
    command = f"{reader} read {quote(skill.name)}"
    return seal(
        f"---\nname: {_quoted(slug)}\ndescription: {_quoted(_description(skill))}\n"
        f"metadata:\n  {PIN_KEY}: {_quoted(skill.name)}\n---\n\n"
        f"> A pinned copy. Bundled files stay with the source: `{command} .` lists them, and a "
        f"file's path in place of the dot reads it. `{command}` names the folder that paths below "
        f"refer to, and gives this text in pages if it was cut short.\n\n{skill.body()}"
    )


def _quoted(text: str) -> str:
    # Some loaders end the frontmatter at any "---".
    return json.dumps(text, ensure_ascii=False).replace("---", "--\\x2d")


def _description(skill: Skill) -> str:
    text = one_line(skill.description) or skill.name
    limit = size(text)
    while (over := native.js_length(clip(text, limit)) - native.MAX_DESCRIPTION) > 0:
        limit -= over
    return clip(text, limit)


def _slug(skill: Skill) -> str:
    for name in (skill.name, skill.title):
        plain = "".join(
            c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c)
        )
        slug = "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[: native.MAX_NAME].strip("-")
        if slug and plain.isascii():
            return slug
    return f"skill-{zlib.crc32(skill.name.encode()):08x}"
