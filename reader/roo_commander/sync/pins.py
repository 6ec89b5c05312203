"""Pins: copies of skills, in a form that the hosts accept, in the project's `.agents/skills/`."""

from __future__ import annotations

import os
import zlib

from ..discovery.catalogue import Catalogue, Pin, discover
from ..discovery.copies import remember_pin
from ..project import ZIPAPP, Project
from ..roo.prompt import (
    MAX_SKILL_DESCRIPTION,
    js_length,
    nearest_skill_name,
    without_accents,
)
from ..skill.model import Skill
from ..skill.parse import PIN_IDENTITY_KEY, PIN_KEY
from ..support.errors import Failure, Finding
from ..support.files import remove_empty_folders, write_atomic
from ..support.shell import quote
from ..support.text import clip, encode, one_line, size, yaml_string
from .changes import is_ours, seal

FOLDER = ".agents/skills"
# Measured in Roo: what its prompt spends on having native skills at all, and around each one.
FIRST_BYTES, EACH_BYTES = 2146, 110


def in_project(project: Project, catalogue: Catalogue) -> dict[str, Pin]:
    """The project's pins by folder name, whatever the search path is."""
    folder = project.path(FOLDER)
    if project.sources and os.path.isdir(folder):
        catalogue = discover(project._replace(sources=(*project.sources, folder)))
    mine = (pin for pin in catalogue.pins if os.path.dirname(pin.copy.folder) == folder)
    return {pin.copy.folder_name: pin for pin in mine}


def slug_of(skill: Skill, pins: dict[str, Pin]) -> str:
    """The folder name of the skill's pin, if it has one."""
    found = (
        s for s, pin in pins.items() if pin.source == skill.name or pin.copy.path == skill.path
    )
    return next(found, "")


def pin(project: Project, skill: Skill, pins: dict[str, Pin]) -> str:
    """Write the skill's pin, and give its folder name."""
    if skill.facts.manual:
        raise Failure(f"{skill.name} is marked disable-model-invocation, which a pin would undo.")
    if skill.facts.pin_of:
        return skill.folder_name
    pinned_as = slug_of(skill, pins)
    slug = pinned_as or _slug(skill)
    folder = project.path(f"{FOLDER}/{slug}")
    path = os.path.join(folder, "SKILL.md")
    if pinned_as:
        if not is_ours(path):
            raise Failure(f"{FOLDER}/{slug} was edited, so it stays. Delete it to pin afresh.")
    elif os.path.islink(folder) or (os.path.exists(folder) and not _is_empty(folder)):
        fix = f"Run `unpin {slug}` first." if slug in pins else "Move it first."
        raise Failure(f"{FOLDER}/{slug} is not a pin of {skill.name}, so it stays. {fix}")
    write_atomic(path, encode(_render(project, skill, slug)))
    return slug


def prompt_bytes(project: Project, skill: Skill, slug: str) -> int:
    path = project.path(f"{FOLDER}/{slug}/SKILL.md")
    return size(slug + _description(skill) + path) + EACH_BYTES


def _is_empty(folder: str) -> bool:
    return os.path.isdir(folder) and all(name.endswith(".tmp") for name in os.listdir(folder))


def take_back(project: Project, pin: Pin) -> None:
    if not is_ours(pin.copy.path):
        name = f"{FOLDER}/{pin.copy.folder_name}"
        raise Failure(f"{name} was edited, so it stays. Delete it by hand.")
    os.remove(pin.copy.path)
    remove_empty_folders(project.root, pin.copy.folder)


def refreshed(project: Project, catalogue: Catalogue, findings: list[Finding]) -> dict[str, str]:
    """By path, the right text for each pin that is unedited and whose source is at hand."""
    texts = {}
    for slug, (copy, source_name) in in_project(project, catalogue).items():
        cause = fix = ""
        if not is_ours(copy.path):
            cause = "edited, so not refreshed"
            fix = "Move your changes to the skill itself, delete this folder and pin again."
        elif source := catalogue.named(source_name):
            texts[copy.path] = _render(project, source, slug, copy)
            if source.facts.manual:
                cause = "its source is now marked disable-model-invocation, which the pin undoes"
                fix = f"Run `unpin {slug}`."
        elif (namesake := catalogue.named(copy.facts.pin_of)) and not namesake.facts.pin_of:
            cause = f"not refreshed: the {namesake.name} here is not the skill that was pinned"
            fix = f"To pin this one in its place, run `unpin {slug}`, then `pin`."
        if cause:
            findings.append(Finding("warning", "pin", copy.path, cause, fix))
    return texts


def _render(project: Project, skill: Skill, slug: str, old: Skill | None = None) -> str:
    # A pin is committed, so its identity stays though a teammate keeps the skill elsewhere.
    identity = (old and old.facts.pin_identity) or skill.identity
    command = f"{project.settings.python} {ZIPAPP} read {quote(skill.name)}"
    text = seal(
        f"---\nname: {yaml_string(slug)}\ndescription: {yaml_string(_description(skill))}\n"
        f"metadata:\n  {PIN_KEY}: {yaml_string(skill.name)}\n"
        f"  {PIN_IDENTITY_KEY}: {yaml_string(identity)}\n---\n\n"
        f"> A pinned copy. Bundled files stay with the source: `{command} .` lists them, and a "
        f"file's path in place of the dot reads it. `{command}` names the folder that paths below "
        f"refer to, and gives this text in pages if it was cut short.\n\n{skill.body()}"
    )
    remember_pin(text, skill)
    return text


def _description(skill: Skill) -> str:
    text = one_line(skill.description) or skill.name
    limit = size(text)
    while (over := js_length(clip(text, limit)) - MAX_SKILL_DESCRIPTION) > 0:
        limit -= over
    return clip(text, limit)


def _slug(skill: Skill) -> str:
    for name in (skill.name, skill.title):
        plain = without_accents(name)
        slug = nearest_skill_name(plain)
        if slug and plain.isascii():
            return slug
    return f"skill-{zlib.crc32(skill.name.encode()):08x}"
