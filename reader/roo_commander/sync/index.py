"""The skills index: the most that can be said about the skills within a fixed number of bytes.

The bytes go first to the user's own skills, then to describing those whose names say nothing, and
last to bare names.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..project import LINKS, Project
from ..skill.model import Skill, by_category
from ..support.shell import quote
from ..support.text import count, one_line, size
from .descriptions import describe

# All of our rules are sent with every request. The index gets what the other rules leave.
FEW_SKILLS, FEW_SKILLS_BYTES, MANY_SKILLS_BYTES, SUMMARIES_BYTES = 70, 6000, 8000, 10_000
OTHER_RULES_BYTES = 2000  # at most, not counting the paths and commands that differ by install
NOTE_BYTES = 190  # for the line that says what is left out, and the checksum

# The bytes of each description, from the most generous down.
OWN_LIMITS = (400, 300, 240, 200, 170, 140, 120)
CROWDED_OWN_LIMITS = (120, 100, 84, 70, 56, 44, 36)
OTHER_LIMITS = (160, 130, 100, 84)
SUMMARY_LIMITS = (200, 160, 130, 110, 96, 84, 72, 62, 54, 46, 38, 32, 26, 20)
MAX_CATEGORIES = 24

SEARCH = 'search "NEED" --also "TECHNIQUE" --also "TOOL"'
OWN_HEADING = "\n## The user's own skills: these come before any other on the same subject\n"
OTHERS_HEADING = "\n## Other skills\n"
PINS = "A skill marked pinned is on Roo's own list too: the `skill` tool loads it in any mode.\n"


class SkillsIndex(NamedTuple):
    text: str
    described: dict[str, str]  # each one's line
    named: set[str]  # with no description
    left_out: set[str]


def render(project: Project, skills: list[Skill], spelt: dict[str, str]) -> SkillsIndex:
    """`spelt` gives the spelling of each name in an attachment or a link."""
    top = _top(project, skills, spelt)
    labels = {skill.name: _label(project, skill, spelt) for skill in skills}
    own = sorted((skill for skill in skills if skill.own), key=_own_order)
    others = sorted((skill for skill in skills if not skill.own), key=_other_order)
    layout = _Layout(labels, _budget(project, skills) - size(top + OWN_HEADING + OTHERS_HEADING))
    summaries = project.settings.index_form == "summaries"

    # The user's own skills leave some room for the others, unless that cuts their own too short.
    for_others = layout.name_bytes(others) * (4 if summaries and len(others) < 200 else 1)
    for_others = min(for_others, layout.room * 2 // 3)
    if not (
        layout.describe_all(own, OWN_LIMITS, layout.room - for_others)
        or layout.describe_all(own, CROWDED_OWN_LIMITS, layout.room)
    ):
        for_names = min(layout.name_bytes(own), layout.room // 2)
        layout.describe_some(own, OTHER_LIMITS[-1], layout.room - for_names)
    layout.name_some(own)

    groups = _largest_categories(others) if summaries and len(others) < 300 else {}
    headings = sum(size(f"\n### {category}\n") for category in groups)
    if groups and layout.describe_all(others, SUMMARY_LIMITS, layout.room - headings):
        rest = "".join(f"\n### {name}\n{layout.text(group)}" for name, group in groups.items())
    else:
        in_house, unclear = _needing_descriptions(others)
        layout.describe_some(in_house, OTHER_LIMITS[0], layout.room * 2 // 3)
        # Names keep a third of the room, or all they need if it is half the room or less.
        for_names = layout.name_bytes(others)
        room = layout.room - (for_names if for_names <= layout.room // 2 else layout.room // 3)
        if not layout.describe_all(unclear, OTHER_LIMITS, room):
            layout.describe_some(unclear, OTHER_LIMITS[-1], room)
        # A name that says nothing is of little use alone, so it waits for the room that is left.
        last = {skill.name for skill in unclear}
        layout.name_some(sorted(others, key=lambda s: s.name in last and not s.pinned_as))
        first = [*in_house, *unclear]
        rest = layout.text(list({skill.name: skill for skill in (*first, *others)}.values()))

    left_out = labels.keys() - layout.lines.keys() - layout.names
    text = top + (OWN_HEADING + layout.text(own) if own else "") + (rest and OTHERS_HEADING + rest)
    if left_out:
        text += f"\n{len(left_out):,} more are not named here. Only a search finds them.\n"
    if any(skill.name not in layout.lines for skill in own):
        text += "\nSome of the user's own are not described here, so search for every request.\n"
    return SkillsIndex(text, layout.lines, layout.names, left_out)


class _Layout:
    """Gives out the index's bytes: a skill gets a line with its description, or only its name."""

    def __init__(self, labels: dict[str, str], room: int) -> None:
        self.labels, self.room = labels, room
        self.lines: dict[str, str] = {}
        self.names: set[str] = set()

    def describe_all(self, skills: list[Skill], limits: Sequence[int], room: int) -> bool:
        """Describe them all, at the first limit that fits into `room`. Says whether any does."""
        if self.name_bytes(skills) > room:
            return False
        for limit in limits:
            if sum(size(self._line(skill, limit)) for skill in skills) <= room:
                self.describe_some(skills, limit, room)
                return True
        return False

    def describe_some(self, skills: list[Skill], limit: int, room: int) -> None:
        """Describe the skills in order, until `room` is used up."""
        for skill in skills:
            line = self._line(skill, limit)
            if (room := room - size(line)) < 0:
                break
            if line:
                self.lines[skill.name] = line
                self.room -= size(line)

    def name_some(self, skills: list[Skill]) -> None:
        for skill in skills:
            if 0 < (cost := self.name_bytes([skill])) <= self.room:
                self.names.add(skill.name)
                self.room -= cost

    def name_bytes(self, skills: list[Skill]) -> int:
        return sum(size(self.labels[s.name]) + 1 for s in skills if s.name not in self.lines)

    def text(self, skills: list[Skill]) -> str:
        lines = "".join(self.lines.get(skill.name, "") for skill in skills)
        names = sorted(self.labels[skill.name] for skill in skills if skill.name in self.names)
        return lines + (f"\nBy name: {' '.join(names)}\n" if names else "")

    def _line(self, skill: Skill, limit: int) -> str:
        text = describe(skill, limit)
        return text and f"- {self.labels[skill.name]}: {text}\n"


def _top(project: Project, skills: list[Skill], spelt: dict[str, str]) -> str:
    top = f"# Skills index\n\n{count(len(skills), 'skill')}. Search: `{project.reader} {SEARCH}`\n"
    if spelt and any(":" in skill.name for skill in skills):
        top += f"A name such as a:b is spelt a.b in {LINKS}/ and in /skill.a.b\n"
    return top + (PINS if any(skill.pinned_as for skill in skills) else "")


def _budget(project: Project, skills: list[Skill]) -> int:
    few = sum(skill.place.kind != "starter" for skill in skills) <= FEW_SKILLS
    total = FEW_SKILLS_BYTES if few else MANY_SKILLS_BYTES
    if project.settings.index_form == "summaries":
        total = SUMMARIES_BYTES
    # The other rules spell the reader's command twice, and our folder twice.
    spelt = 2 * size(project.reader) + 2 * size(project.our_folder_in_rules)
    return total - OTHER_RULES_BYTES - spelt - NOTE_BYTES


def _label(project: Project, skill: Skill, spelt: dict[str, str]) -> str:
    """The name as `read` takes it, and its other names."""
    spelling = spelt.get(skill.name, "")
    label = quote(skill.name)
    if "~" in label:  # an escape, which only the reader would understand
        label = spelling or re.sub(r"[~<>`]", "", one_line(skill.name))
    elif spelling and spelling != skill.name.replace(":", "."):
        attached = f", /skill.{spelling}" if project.settings.attach else ""
        label += f" ({LINKS}/{spelling}{attached})"
    if skill.pinned_as:
        same = skill.pinned_as == skill.name
        label += " (pinned)" if same else f" (pinned as {skill.pinned_as})"
    return label


def _own_order(skill: Skill) -> tuple[bool, bool]:
    return not skill.starred_by, not skill.place.in_project


def _other_order(skill: Skill) -> tuple[bool, bool, bool, int]:
    """The order in which skills are named. Short names go first, since more of them fit."""
    near = skill.place.in_project or skill.place.kind == "starter"
    return not skill.pinned_as, not near, skill.place.kind != "home", len(skill.name)


def _needing_descriptions(skills: list[Skill]) -> tuple[list[Skill], list[Skill]]:
    """Those whose description speaks of "our" or "we", and those whose name says too little.

    A word of a name says something if other skills use it too, or if the skill's description has
    it in lower case. A code name such as `atlas` or `bx-2` passes neither test.
    """
    users = Counter(w for s in skills for w in _words(f"{s.name} {s.description}".lower()))
    in_house, unclear = [], {}
    for skill in skills:
        name, description = _words(skill.folder_name.lower()), _words(skill.description)
        unquoted = re.sub(r'"[^"]*"|“[^”]*”|(?<!\w)\'[^\']*\'', "", skill.description)
        if re.search(r"\b(?:[Oo]ur|[Ww]e)\b", unquoted):
            in_house.append(skill)
        elif (clear_words := sum(users[word] > 1 or word in description for word in name)) < 2:
            # First come the names that share no word with their description.
            unclear[skill.name] = (bool(name & _words(skill.description.lower())), clear_words)
    in_house.sort(key=lambda skill: skill.place.kind in ("plugin", "library"))
    return in_house, sorted((s for s in skills if s.name in unclear), key=lambda s: unclear[s.name])


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{2,}", text))


def _largest_categories(skills: list[Skill]) -> dict[str, list[Skill]]:
    """The rest go under "Other", since each heading costs bytes."""
    groups = by_category(sorted(skills, key=lambda skill: skill.name))
    other = groups.pop("Other", [])
    for small in sorted(groups, key=lambda name: -len(groups[name]))[MAX_CATEGORIES:]:
        other += groups.pop(small)
    return {**groups, "Other": other} if other else groups
