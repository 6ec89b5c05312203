"""Does a skill's frontmatter keep the rules of the Agent Skills specification?"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from ..skill.model import Skill
from ..support import yamltree
from ..support.errors import BadFile, Finding
from ..support.files import decode, read_bytes
from ..support.text import clip

MAX_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}
KEYS = (*MAX_LENGTHS, "license", "allowed-tools", "metadata")
# Outside the specification, but read by Claude Code or by us.
HOST_KEYS = (
    *("disable-model-invocation", "user-invocable", "argument-hint", "when_to_use"),
    *("model", "context", "agent", "hooks", "keywords", "tags", "triggers", "category"),
)

Fault = tuple[int, str, str]  # line, cause, fix


def check(skill: Skill) -> Iterator[Finding]:
    try:
        fields, lines = _frontmatter(skill)
    except BadFile as error:
        yield error.finding("specification", skill.path)
        return
    for line, cause, fix in _faults(skill, fields, lines):
        yield Finding("error", "specification", skill.path, cause, fix, line)
    others = [key for key in fields if key not in KEYS]
    for key in others:
        if key not in HOST_KEYS and (near := _misspelt(key, fields)):
            cause, fix = f"the key {key} is not known", f"Write {near} if you meant that."
            yield Finding("warning", "specification", skill.path, cause, fix, lines[key])
    if others:
        cause = f"the specification has no {clip(', '.join(others), 200)}"
        fix = "Strict validators refuse other keys. Move those that no host reads under metadata."
        yield Finding("note", "specification", skill.path, cause, fix, lines[others[0]])


def _misspelt(key: str, fields: dict[str, Any]) -> str:
    absent = [known for known in (*KEYS, *HOST_KEYS[:3]) if known not in fields]
    return "".join(get_close_matches(key.lower()[:100], absent, n=1, cutoff=0.85))


def _frontmatter(skill: Skill) -> tuple[dict[str, Any], dict[str, int]]:
    """The values as they are written, with no repair, and the line of each key."""
    if not skill.facts.encoding.startswith("utf-8"):
        raise BadFile("the file is not UTF-8", "Save it as UTF-8.")
    header = re.match(r"(---[ \t]*\n.*?)^---", decode(read_bytes(skill.path)), re.S | re.M)
    if not header or not skill.facts.header[1]:
        fix = "Begin with a `---` line, a name, a description and another `---` line."
        raise BadFile("it does not start with frontmatter", fix)
    try:
        root = yamltree.compose(header[1])
    except yamltree.SYNTAX_ERRORS as error:
        line, cause = yamltree.explain(error, header[1])
        fix = "Put the value in quotes, or write it as an indented block after `|`."
        raise BadFile(f"the frontmatter is not valid YAML ({cause})", fix, line) from None
    if twice := yamltree.repeated_key(root):
        raise BadFile("a key is given twice", "Keep one.", yamltree.line_of(twice))
    if not isinstance(fields := yamltree.plain(root), dict):
        raise BadFile("the frontmatter has no keys", "Give it a name and a description.")
    return fields, {str(yamltree.plain(key)): yamltree.line_of(key) for key, _ in root.value}


def _faults(skill: Skill, fields: dict[str, Any], lines: dict[str, int]) -> Iterator[Fault]:
    for key, limit in MAX_LENGTHS.items():
        value, line = fields.get(key, ""), lines.get(key, 1)
        if not isinstance(value, str):
            yield line, f"its {key} is not text", "Put the value in quotes."
        elif not value.strip() and key != "compatibility":
            yield line, f"it has no {key}", f"Add a `{key}:` line."
        elif (length := len(value.strip())) > limit:
            cause = f"its {key} has {length:,} characters, over the limit of {limit:,}"
            yield line, cause, "Shorten it."
    if isinstance(name := fields.get("name"), str) and name.strip():
        name = unicodedata.normalize("NFKC", name.strip())
        if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
            cause = "its name is not lower-case letters and digits, with single hyphens between"
            yield lines["name"], cause, "Rename it, and its folder to match."
        if name != unicodedata.normalize("NFKC", skill.folder_name):
            cause = f"its name is not its folder's, {skill.folder_name}"
            yield lines["name"], cause, "Make the two the same."
    if fields.get("metadata") and not isinstance(fields["metadata"], dict):
        yield lines["metadata"], "its metadata is not a mapping", "Write it as `key: value` lines."
