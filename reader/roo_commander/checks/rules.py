"""What do the rules cost, and is anything among them that should not be?"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator

from ..project import RULES, Project
from ..roo.prompt import rule_files
from ..support.errors import BadFile, Finding
from ..support.files import read_text
from ..support.text import count


def check(project: Project) -> Iterator[Finding]:
    roo = glob.escape(project.path(".roo"))
    for folder in [project.path(RULES), *sorted(glob.glob(os.path.join(roo, "rules-*")))]:
        paths = rule_files(folder)
        for path in paths:
            name = os.path.basename(path)
            if name.startswith(".") or not name.lower().endswith((".md", ".mdc", ".txt")):
                cause = "a stray file, which Roo puts into the prompt"
                yield Finding("warning", "rules", path, cause, "Delete it, or move it elsewhere.")
            else:
                yield from _conflicts(path)
        if paths:
            mode = os.path.basename(folder).partition("-")[2]
            whose = f"the {mode} mode" if mode else "every mode"
            cost = count(sum(map(os.path.getsize, paths)), "byte")
            fix = "None needed. To spend less, move detail into a skill."
            yield Finding("note", "cost", folder, f"{cost} in every request of {whose}", fix)
    for path in sorted(glob.glob(os.path.join(roo, "commands", "*.md"))):
        yield from _conflicts(path)


def _conflicts(path: str) -> Iterator[Finding]:
    try:
        text = read_text(path)
    except BadFile as error:
        yield error.finding("rules", path)
        return
    if marker := re.search(r"^(<{7}|>{7})( |$)", text, re.M):
        fix = "Keep the lines you want, and delete the rest with the markers."
        line = text.count("\n", 0, marker.start()) + 1
        yield Finding("error", "rules", path, "merge conflict markers", fix, line)
