"""`doctor NAME`: will this one skill be found, loaded and of use?"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..discovery.catalogue import Catalogue
from ..output import pages
from ..output.advice import DUE_BYTES, command
from ..output.reading import read
from ..project import Project
from ..skill.model import UNWRITTEN, Skill
from ..support.errors import Finding
from ..support.markdown import scan
from ..support.shell import quote
from ..support.text import count, size
from . import discovered, references, specification

MIN_TELLING_WORDS = 3
MAX_PAGES = 4  # about twice the 5,000 tokens that the specification advises
_SAYS_NOTHING = (
    "a about all also an and any anything are as assist assistant assists at be best by can "
    "claude description different do does doing everything for from general good handle handles "
    "help helper helpful helpers helping helps here how if in is it its kind kinds many misc "
    "miscellaneous more my need needed needs of on or other provide provides related several "
    "should skill skills some something stuff task tasks that the thing things this to tool tools "
    "use used useful user users utilities utility utils various want wants what when whenever "
    "with work working works you your"
)
_NO_SPACES = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]"


def check(project: Project, catalogue: Catalogue, skill: Skill) -> Iterator[Finding]:
    faults = list(specification.check(skill))
    yield from faults
    # A broken rule is also what the reader mended and what Roo would refuse: say it once.
    broken = any(fault.level == "error" for fault in faults)
    yield from skill.encoding_findings() if broken else discovered.loading(skill)
    yield from discovered.standing(skill, catalogue.named(skill.shadowed_by))
    yield from _description(skill)
    if not any(line.strip() and not heading for line, heading, _ in scan(skill.body())):
        fix = "Write the instructions below the frontmatter."
        yield Finding("error", "body", skill.path, "its body is empty, headings aside", fix)
    yield from references.check(skill)
    yield _size(project, skill)


def _description(skill: Skill) -> Iterator[Finding]:
    if re.match(UNWRITTEN, skill.description):
        cause = "its description is still a placeholder"
    elif _telling_words(skill.description) < MIN_TELLING_WORDS:
        cause = "its description is too vague to be found by"
    else:
        return
    fix = "Name the job and the technology, then when to use it, in the words a user would type."
    yield Finding("warning", "description", skill.path, cause, fix)


def _telling_words(text: str) -> int:
    """In a script without spaces, two characters count as a word."""
    spaced, characters = re.subn(_NO_SPACES, " ", text.lower())
    words = {word.strip(".,:;!?()\"'。，：") for word in re.split(r"[\s/]", spaced)}
    return len(words - {"", *_SAYS_NOTHING.split()}) + characters // 2


def _size(project: Project, skill: Skill) -> Finding:
    again = command(project, "read", quote(skill.name))
    text = read(skill, f'{again} "FILE"')
    number = len(
        pages.pages_of(text, project.settings.page_bytes - DUE_BYTES, again, outlined=True)
    )
    cause = f"`read` gives it in {count(number, 'page')} ({count(size(text), 'byte')})"
    fix = "Each page costs the model a call. Move detail into files beside it, and name them."
    level = "warning" if number > MAX_PAGES else "note"
    return Finding(level, "size", skill.path, cause, fix if number > 1 else "None needed.")
