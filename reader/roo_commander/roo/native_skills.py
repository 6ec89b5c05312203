"""Roo's own rules for a skill, which it applies silently."""

from __future__ import annotations

import os
import re

from ..skill import header
from ..skill.model import Skill
from ..support.errors import BadFile
from ..support.yamltree import fields, is_text, line_of

MAX_NAME, MAX_DESCRIPTION = 64, 1024


def js_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def valid_name(name: str) -> bool:
    return len(name) <= MAX_NAME and bool(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name))


def where_roo_looks(skill: Skill) -> bool:
    place = skill.place
    agent = place.key.removeprefix("~/").partition("/")[0]
    return place.kind in ("project", "home") and agent in (".roo", ".agents")


def refusal(skill: Skill) -> tuple[int, str] | None:
    """The line and the reason, if Roo would not load this skill as one of its own."""
    if where_roo_looks(skill) and len(skill.parts) != 1:
        return 1, "it does not lie directly in the skills folder"
    if os.path.basename(skill.path) != "SKILL.md":
        return 1, "the file is not called SKILL.md"
    try:
        given = fields(header.as_written(skill))
    except BadFile as error:
        return error.line, error.cause
    for key in ("name", "description"):
        if not is_text(given.get(key)) or not given[key].value.strip():
            return 1, f"it has no {key} as text"
    name, description = given["name"], given["description"]
    if name.value != skill.folder_name:
        return line_of(name), "its name is not its folder's"
    if not valid_name(name.value):
        rule = f"up to {MAX_NAME} lower-case letters, digits and single hyphens"
        return line_of(name), f"its name is not {rule}"
    if js_length(description.value.strip()) > MAX_DESCRIPTION:
        return line_of(description), f"its description is over {MAX_DESCRIPTION:,} characters"
    return None
