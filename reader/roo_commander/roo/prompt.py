"""Roo's own rules for the files that it puts into a prompt: rules, slash commands and skills."""

from __future__ import annotations

import os
import re
import unicodedata
import zlib
from collections.abc import Iterable

from ..skill.model import Skill
from ..support.text import encode

MAX_COMMAND_NAME = 100  # well within what a file name may be
MAX_SKILL_NAME, MAX_SKILL_DESCRIPTION = 64, 1024

# A line that continues a value, or starts a plainly written key. Roo would act on `mode`.
_HARMLESS_LINE = r"$|[ #]|- |(?!mode:)[A-Za-z_][\w-]*:( |$)"

SKIPPED_ENDINGS = (
    ".DS_Store .bak .cache .crdownload .db .dmp .dump .eslintcache .lock .log .old .part "
    ".partial .pyc .pyo .stackdump .swo .swp .temp .tmp"
)


def js_length(text: str) -> int:
    """Its length as JavaScript counts, where an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def is_skill_name(name: str) -> bool:
    """Whether Roo accepts this as the name of one of its own skills."""
    return len(name) <= MAX_SKILL_NAME and bool(re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name))


def nearest_skill_name(name: str) -> str:
    """A name like this one that Roo accepts. It is empty if no letter or digit is left."""
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:MAX_SKILL_NAME].strip("-")


def without_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def spellings(names: Iterable[str]) -> dict[str, str]:
    """How each name is spelt in `/skill.NAME` and `links/NAME`. No two differ only in case."""
    chosen: dict[str, str] = {}
    taken = set()
    # A name that can stay as it is has the first claim to it.
    for name in sorted(names, key=lambda name: (_spellable(name) != name, name.swapcase())):
        spelling = _spellable(name)
        if not spelling or spelling.lower() in taken:
            spelling = f"{spelling}-{zlib.crc32(encode(name)):08x}".lstrip("-")
        chosen[name] = spelling
        taken.add(spelling.lower())
    return chosen


def _spellable(name: str) -> str:
    name = name if name.isascii() else without_accents(name)
    return "-".join(re.findall(r"[A-Za-z0-9_.-]+", name.replace(":", ".")))[:MAX_COMMAND_NAME]


def is_safe_as_command(skill: Skill, data: bytes) -> bool:
    """Whether Roo, given this SKILL.md as a command, passes its text on and does nothing else."""
    if not skill.facts.encoding.startswith("utf-8") or skill.facts.stray_line:
        return False
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    start, end = skill.facts.header
    if not text.startswith("---"):
        return not end
    if start or not end or skill.facts.repairs or re.search(r"!!|\r", text[:end]):
        return False
    opening, *lines, closing = text[:end].rstrip("\n").split("\n")
    is_plain = opening.rstrip(" \t") == closing.rstrip(" \t") == "---" and lines[0][:1].isalpha()
    return is_plain and all(re.match(_HARMLESS_LINE, line) for line in lines)


def rule_files(folder: str) -> list[str]:
    skipped = tuple(SKIPPED_ENDINGS.split())
    paths = (os.path.join(at, name) for at, _, names in os.walk(folder) for name in names)
    return sorted(path for path in paths if os.path.isfile(path) and not path.endswith(skipped))
