"""Roo's modes files: read one as Roo does, and keep the global index in our mode.

Roo prints a mode's `whenToUse` in every mode's prompt, and a project's mode replaces a global one
of its slug. So the global install puts its rules and index there, and nothing is sent twice.
"""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

from ..support import yamltree
from ..support.errors import BadFile
from ..support.files import encoding_of, read_bytes, write_atomic
from ..support.yamltree import fields, line_of, plain
from . import SLUG

INDEX_START, INDEX_END = "<skills-index>", "</skills-index>"  # around the index, in whenToUse
# Roo makes these changes to the text before it parses a modes file.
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
    """The node of each mode."""
    entries = fields(compose(text)).get("customModes")
    if not isinstance(entries, yaml.SequenceNode):
        fix = "Put the modes in a list under `customModes:`."
        raise BadFile("there is no customModes list", fix)
    return list(entries.value)


def write_index(path: Path, index: str) -> bool:
    """Put the index into our mode, and change no other byte. Says whether the file changed."""
    text = host_text(read_bytes(str(path)))
    slugs = [plain(fields(mode).get("slug")) for mode in modes(text)]
    node: Any = fields(modes(text)[slugs.index(SLUG)]).get("whenToUse") if SLUG in slugs else None
    before, _, rest = str(plain(node)).partition(INDEX_START)
    _, has_end, after = rest.rpartition(INDEX_END)
    if not has_end:
        raise BadFile("our mode, or its index, is missing", "Run `roo-commander init --global`.")
    # Left in, curly quotes would look changed each time that Roo has saved the file.
    new = f"{before}{INDEX_START}\n{index.translate(STRAIGHTEN)}{INDEX_END}{after}"
    if new == node.value:
        return False
    start = node.start_mark.index
    end = start + len(text[start : node.end_mark.index].rstrip())
    changed = text[:start] + _quoted(new) + text[end:]
    expected: list[Any] = [plain(mode) for mode in modes(text)]
    expected[slugs.index(SLUG)]["whenToUse"] = new
    if [plain(mode) for mode in modes(changed)] != expected:
        raise BadFile("our mode shares text with another", "Write its whenToUse out in full.")
    write_atomic(path, changed.encode("utf-8", "surrogateescape"))
    return True


def _quoted(text: str) -> str:
    """A string for both JSON and YAML, with every character that Roo might alter escaped."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\uffff]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
