"""The skills index: the most that can be said about the skills within a fixed number of bytes."""

from __future__ import annotations

from collections import Counter

from ..project import ZIPAPP, Settings
from ..skill.model import Skill
from ..support.ownership import seal
from ..support.shell import quote
from ..support.text import count, one_line, size
from . import index_names, summaries

# All of ours in .roo/rules/ is paid for in every request. The index gets what the rest leaves.
FEW_SKILLS, FEW_SKILLS_BYTES, MANY_SKILLS_BYTES = 70, 4200, 8000
OTHER_RULES_BYTES = 1610  # at most, besides the spelling of Python, which they hold twice
SUMMARIES_BYTES = 8000


def render(skills: list[Skill], settings: Settings, attached_as: dict[str, str]) -> str:
    """`attached_as` gives the spelling of each name in `/skill.NAME`, if there are attachments."""
    top = (
        f"# Skills index\n\n{count(len(skills), 'skill')}. "
        f'Search their full text: `{settings.python} {ZIPAPP} search "WORDS"`\n'
    )
    if attached_as:
        top += _folders(skills)
        if any(":" in name for name in attached_as):
            top += "A name such as a:b is attached as /skill.a.b\n"
    labels = {skill.name: _label(skill, attached_as) for skill in skills}
    room = _budget(skills, settings) - size(seal(top))
    with_summaries = settings.index_form == "summaries"
    body = with_summaries and summaries.body(skills, labels, room)
    return seal(top + (body or index_names.body(skills, labels, room)))


def _budget(skills: list[Skill], settings: Settings) -> int:
    if settings.index_form == "summaries":
        return SUMMARIES_BYTES
    few = sum(skill.place.kind != "starter" for skill in skills) <= FEW_SKILLS
    others = OTHER_RULES_BYTES + 2 * size(settings.python)
    return (FEW_SKILLS_BYTES if few else MANY_SKILLS_BYTES) - others


def _folders(skills: list[Skill]) -> str:
    """Where most skills lie: an attachment does not say, and some modes cannot run `read`."""
    usual = (s for s in skills if s.place.kind in ("project", "configured", "home"))
    places = Counter(one_line(skill.place.key) for skill in usual)
    shown = [key for key, _ in places.most_common(2) if size(key) <= 40]
    return f"Look for a skill's folder in {' or '.join(shown)}.\n" if shown else ""


def _label(skill: Skill, attached_as: dict[str, str]) -> str:
    """The name as `read` takes it, and its other names."""
    marks = []
    spelling = attached_as.get(skill.name)
    if spelling and spelling != skill.name.replace(":", "."):
        marks.append(f"/skill.{spelling}")
    if skill.pinned_as:
        marks.append("pinned" if skill.pinned_as == skill.name else f"pinned as {skill.pinned_as}")
    return quote(skill.name) + "".join(f" ({mark})" for mark in marks)
