"""The index of the install for all projects, which lies in our entry of each editor's modes file.

Roo writes these files too, and one fault in them hides every mode. So only our one value is
replaced, and only once the result has been checked.
"""

from __future__ import annotations

import json
import os
import re
from functools import partial

from ..project import INDEX_END, INDEX_START, SLUG, Project, modes_files
from ..roo import modes
from ..support.errors import BadFile, Finding
from ..support.files import read_bytes, write_atomic
from ..support.mutex import alone_with
from ..support.yamltree import fields, plain
from .changes import Change


def changes(project: Project, index: str, findings: list[Finding]) -> list[Change]:
    found = []
    for path in filter(os.path.isfile, modes_files(project)):
        try:
            if _with_index(path, index):
                found.append(Change("modes", path, partial(_write, path, index)))
        except BadFile as error:
            error.cause = f"the index in it is not refreshed: {error.cause}"
            findings.append(error.finding("index", path, "warning"))
    return found


def _write(path: str, index: str) -> None:
    with alone_with(path):
        if text := _with_index(path, index):  # Read it again: Roo may have changed it meanwhile.
            write_atomic(path, text.encode("utf-8", "surrogateescape"))


def _with_index(path: str, index: str) -> str:
    """The file's text with this index, or nothing if it has this one already."""
    text = modes.host_text(read_bytes(path))
    expected = [plain(entry) for entry in modes.modes(text)]
    ours = next((n for n, entry in enumerate(expected) if entry["slug"] == SLUG), None)
    old = "" if ours is None else expected[ours].get("whenToUse", "")
    before, _, rest = old.partition(INDEX_START)
    _, has_end, after = rest.partition(INDEX_END)
    if ours is None or not has_end:
        raise BadFile("our mode, or its index, is missing", "Run `roo-commander init --global`.")
    # Roo straightens curly quotes as it reads the file. Left in, they would always look changed.
    new = f"{before}{INDEX_START}\n{index.translate(modes.STRAIGHTEN)}{INDEX_END}{after}"
    if new == old:
        return ""

    node = fields(fields(modes.compose(text))["customModes"].value[ours])["whenToUse"]
    start = node.start_mark.index
    end = start + len(text[start : node.end_mark.index].rstrip())
    text = text[:start] + _quoted(new) + text[end:]
    expected[ours]["whenToUse"] = new
    if [plain(entry) for entry in modes.modes(text)] != expected:
        raise BadFile("our mode shares text with another", "Write its whenToUse out in full.")
    return text


def _quoted(text: str) -> str:
    """A string for both JSON and YAML, with every character that Roo might alter escaped."""
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\uffff]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
