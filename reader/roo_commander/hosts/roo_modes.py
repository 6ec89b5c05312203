"""Roo's modes files: read one as Roo does, and keep the global index in our mode.

Roo prints a mode's `whenToUse` in every mode's prompt, and a project's mode replaces a global one
of its slug. So the global install puts its rules and index there, and nothing is sent twice.
One fault in a modes file hides every mode in it, without a word.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from ..project import SLUG
from ..support import yamltree
from ..support.errors import BadFile
from ..support.files import encoding_of, read_bytes, write_atomic
from ..support.yamltree import fields, is_text, line_of, plain

INDEX_START, INDEX_END = "<skills-index>", "</skills-index>"  # around the index, in whenToUse
GROUPS = ("read", "edit", "command", "mcp", "modes")
RETIRED_GROUPS = ("browser",)  # Roo drops these and goes on
STRAIGHTEN = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys(range(0x200B, 0x200E), ""),
    **str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"'}),
}
# What PyYAML refuses or takes for a line break, and Roo's parser does not.
_AWKWARD = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def host_text(data: bytes) -> str:
    """A file that the hosts read as UTF-8, as text that encodes back to the same bytes."""
    if not encoding_of(data).startswith("utf-8"):
        raise BadFile(
            "the file is UTF-16 or UTF-32, which the hosts cannot read", "Save it as UTF-8."
        )
    return data.decode("utf-8", "surrogateescape")


def is_json(text: str) -> bool:
    try:
        json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return False
    return True


@lru_cache(maxsize=4)  # One merge asks for the same text a dozen times. Never change the tree.
def compose(text: str) -> Any:
    """The tree of a YAML or JSON file, with positions that hold for `text`."""
    text = _AWKWARD.sub("?", text).replace("\xa0", " ")
    if is_json(text):
        text = text.replace("\t", " ")
    else:  # Tabs that indent nothing are fine by YAML, though not by PyYAML.
        text = re.sub(r"[ \t]+(?=\r?$|#)|(?<=:)\t+", lambda m: " " * len(m[0]), text, flags=re.M)
    try:
        root = yamltree.compose(text if text.endswith("\n") else text + "\n")
    except yamltree.SYNTAX_ERRORS as error:
        line, cause = yamltree.explain(error, text)
        fix = "Indent with spaces, not tabs." if "'\\t'" in cause else "Correct that line."
        if comment := re.search(r"^\s*//", text, re.M):
            line, cause = text.count("\n", 0, comment.end()) + 1, "a // comment"
            fix = "Remove it: neither format has them."
        raise BadFile(f"not valid YAML or JSON ({cause})", fix, line) from None
    if twice := yamltree.repeated_key(root):
        raise BadFile(f"{plain(twice)} is given twice", "Join the two into one.", line_of(twice))
    return root


def modes(text: str) -> list[Any]:
    """The entries as Roo sees them. Raises what would make it reject the file."""
    straight = text.translate(STRAIGHTEN)
    try:
        root = compose(text if is_json(text) else straight)
    except BadFile as error:
        compose(text)
        cause = "Roo straightens curly quotes and dashes, which breaks the YAML here"
        raise BadFile(cause, "Write the value as a block after `>-`.", error.line) from None
    entries = fields(root).get("customModes")
    if not isinstance(entries, yaml.SequenceNode):
        raise BadFile(
            "there is no customModes list", "Put the modes in a list under `customModes:`."
        )
    slugs: list[str] = []
    for entry in entries.value:
        for node, cause, fix in _faults(entry, slugs):
            raise BadFile(cause, fix, line_of(node))
    return list(entries.value)


def _faults(entry: Any, slugs: list[str]) -> Iterator[tuple[Any, str, str]]:
    given = fields(entry)
    for key in ("slug", "name", "roleDefinition", "groups"):
        if key not in given or given[key].value == "":
            yield given.get(key, entry), f"a mode has no {key}", f"Give it {key}."
    for key in ("slug", "name", "roleDefinition", "whenToUse", "description", "customInstructions"):
        if key in given and not is_text(given[key]):
            yield given[key], f"{key} is not text", "Make it one string, in quotes."
    slug = given["slug"]
    if not re.fullmatch(r"[a-zA-Z0-9-]+", slug.value):
        yield slug, "a slug may hold only letters, digits and hyphens", "Rename it."
    if slug.value in slugs:
        yield slug, f"the slug {slug.value} is used twice", "Rename or remove one of the two."
    slugs.append(slug.value)
    if "source" in given and plain(given["source"]) not in ("global", "project"):
        yield given["source"], "source is neither global nor project", "Remove it."
    if not isinstance(given["groups"], yaml.SequenceNode):
        yield given["groups"], "groups is not a list", "Write it like `groups: [read, edit]`."
    seen = []
    for node in given["groups"].value:
        group = plain(node)
        if isinstance(group, list) and len(group) == 2 and isinstance(group[1], dict):
            group, pattern = group[0], str(group[1].get("fileRegex", ""))
            if _broken_pattern(pattern):
                yield node, "fileRegex is not a valid pattern", "Correct it."
        if group not in GROUPS + RETIRED_GROUPS:
            yield node, f"there is no group {group}", f"Use only {', '.join(GROUPS)}."
        if group in seen:
            yield node, f"the group {group} is listed twice", "Remove one."
        seen.append(group)


def _broken_pattern(pattern: str) -> bool:
    """Only the faults that Python and JavaScript agree on."""
    try:
        re.compile(re.sub(r"\\.|\[[^\]]*\]", "x", pattern))
    except re.error as error:
        return error.msg.startswith(("nothing to", "missing )", "unbalanced", "unterminated"))
    return False


def write_index(path: Path, index: str) -> bool:
    """Put the index into our mode, and change no other byte. Says whether the file changed."""
    text = host_text(read_bytes(str(path)))
    expected = [plain(entry) for entry in modes(text)]
    slugs = [entry["slug"] for entry in expected]
    old = expected[slugs.index(SLUG)].get("whenToUse", "") if SLUG in slugs else ""
    before, _, rest = old.partition(INDEX_START)
    _, has_end, after = rest.rpartition(INDEX_END)
    if not has_end:
        raise BadFile("our mode, or its index, is missing", "Run `roo-commander init --global`.")
    # Roo straightens curly quotes as it reads the file. Left in, they would always look changed.
    new = f"{before}{INDEX_START}\n{index.translate(STRAIGHTEN)}{INDEX_END}{after}"
    if new == old:
        return False
    position = slugs.index(SLUG)
    node = fields(fields(compose(text))["customModes"].value[position])["whenToUse"]
    start = node.start_mark.index
    end = start + len(text[start : node.end_mark.index].rstrip())
    text = text[:start] + _quoted(new) + text[end:]
    expected[position]["whenToUse"] = new
    if [plain(entry) for entry in modes(text)] != expected:
        raise BadFile("our mode shares text with another", "Write its whenToUse out in full.")
    write_atomic(path, text.encode("utf-8", "surrogateescape"))
    return True


def _quoted(text: str) -> str:
    """A string for both JSON and YAML, with every character that Roo might alter escaped."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\uffff]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
