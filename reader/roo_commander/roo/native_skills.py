"""Roo's own rules for a skill, which it applies silently."""

from __future__ import annotations

import os
import re

from ..skill.model import Skill
from ..support import yamltree
from ..support.errors import BadFile
from ..support.files import read_bytes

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
    if not skill.facts.encoding.startswith("utf-8"):
        return 1, "the file is not UTF-8"
    text = read_bytes(skill.path).decode("utf-8-sig", "replace")
    header = re.match(r"(---.*?)\n---", text, re.S)
    if not header:
        return 1, "it does not start with frontmatter"
    try:
        root = yamltree.compose(header[1])
    except BadFile as error:
        return error.line, error.cause
    except yamltree.SYNTAX_ERRORS as error:
        return yamltree.explain(error, header[1])[0], "its frontmatter is not valid YAML"
    if twice := yamltree.repeated_key(root):
        return yamltree.line_of(twice), "a key is given twice"
    fields = yamltree.fields(root)
    for key in ("name", "description"):
        if not yamltree.is_text(fields.get(key)) or not fields[key].value.strip():
            return 1, f"it has no {key} as text"
    name, description = fields["name"], fields["description"]
    if name.value != skill.folder_name:
        return yamltree.line_of(name), "its name is not its folder's"
    if not valid_name(name.value):
        rule = f"up to {MAX_NAME} lower-case letters, digits and single hyphens"
        return yamltree.line_of(name), f"its name is not {rule}"
    if js_length(description.value.strip()) > MAX_DESCRIPTION:
        return yamltree.line_of(
            description
        ), f"its description is over {MAX_DESCRIPTION:,} characters"
    return None
