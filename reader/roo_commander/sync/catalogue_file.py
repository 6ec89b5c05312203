"""`catalogue.md`: a line for each skill, for people and for modes that cannot run a search."""

from __future__ import annotations

from ..project import LINKS, Project
from ..skill.model import Skill, by_category
from ..support.text import count, one_line
from .descriptions import describe

MAX_LINE = 498  # search_files cuts a longer line
MAX_COUNTED_CATEGORIES = 30


def render(project: Project, linked: dict[str, Skill]) -> str:
    """`linked` has each skill by the name of its link."""
    offered = [skill for skill in linked.values() if skill.offered]
    spelt = {skill.name: spelling for spelling, skill in linked.items()}
    own = [skill for skill in offered if skill.own]
    groups = {"The user's own": own} if own else {}
    groups.update(by_category(skill for skill in offered if not skill.own))
    parts = [
        "# Skills catalogue\n",
        f"{count(len(offered), 'skill')}. This file is rewritten when they change.\n",
        counts(groups),
    ]
    for category, skills in groups.items():
        parts += [f"## {category}\n", *(_line(project, s, spelt[s.name]) for s in skills)]
    # search_files also shows the lines around a match, so those are empty.
    return "\n".join(filter(None, parts))


def counts(groups: dict[str, list[Skill]]) -> str:
    """A line on the largest categories, as an overview of a long list."""
    largest = sorted(groups, key=lambda category: -len(groups[category]))
    sizes = [f"{name} {len(groups[name]):,}" for name in largest[:MAX_COUNTED_CATEGORIES]]
    if rest := largest[MAX_COUNTED_CATEGORIES:]:
        sizes.append(f"and {sum(len(groups[name]) for name in rest):,} in smaller categories")
    return f"By category: {', '.join(sizes)}\n" if len(groups) > 1 else ""


def _line(project: Project, skill: Skill, spelling: str) -> str:
    name = one_line(skill.name)[:100].translate({ord(sign): "\\" + sign for sign in "\\*<[`"})
    start = f"- **{name}**{' (own)' if skill.own else ''}: "
    end = f" `{project.our_folder_in_rules}/{LINKS}/{spelling}/SKILL.md`"
    return f"{start}{describe(skill, max(MAX_LINE - len(start + end), 40))}{end}\n"
