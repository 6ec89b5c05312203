"""Group skills by category."""

from __future__ import annotations

from collections.abc import Iterable

from .model import Skill


def by_category(skills: Iterable[Skill]) -> dict[str, list[Skill]]:
    """In order of name, with "Other" last. Categories that differ only in case are one."""
    spelling: dict[str, str] = {}
    groups: dict[str, list[Skill]] = {}
    for skill in skills:
        category = skill.category
        groups.setdefault(spelling.setdefault(category.lower(), category), []).append(skill)
    return dict(sorted(groups.items(), key=lambda group: (group[0] == "Other", group[0].lower())))
