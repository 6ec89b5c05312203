"""Do the files that a skill tells the model to open exist, and can `read` serve them?"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

from ..skill import bundle
from ..skill.model import Skill
from ..support.errors import BadFile, Finding
from ..support.files import decode, read_bytes
from ..support.markdown import scan

MAX_REFERENCES = 1000
_FILE = r"[\w./-]{1,200}\.[A-Za-z]\w{0,7}(?![\w/*{<-])"
_LINK = re.compile(r"\]\((?:<([^<>\n]{1,300})>|([^()\s]{1,300}))(?: \"[^\"\n]{0,300}\")?\)")
_ROOTED = re.compile(r"(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})/(" + _FILE + ")")
_FOLDERS = "references?|scripts|assets|templates|examples|resources"
_BARE = re.compile(rf"(?<![\w/.}}>~$-])(?:\./)?((?:{_FOLDERS})/{_FILE})")
# A line that makes up a file to explain something, or that tells the model to write one.
_NOT_MEANT = re.compile(r"\be\.g\.|\bfor example|\bexamples?\W{0,2}:|\bsuch as|\bcreate\b", re.I)


def check(skill: Skill) -> Iterator[Finding]:
    first_lines: dict[str, int] = {}
    for line, file in _references(skill):
        if len(first_lines) < MAX_REFERENCES:
            first_lines.setdefault(file.removeprefix("./"), line)
    for file, line in first_lines.items():
        try:
            path = bundle.locate(skill, file)
        except BadFile as error:
            yield Finding("warning", "reference", skill.path, error.cause, error.fix, line)
            continue
        if not os.path.exists(path or os.path.join(skill.folder, file)):
            cause, fix = "which does not exist", "Add the file, or correct the path."
        elif not path:
            cause, fix = "which `read` does not serve", "Move the file into the skill's folder."
        else:
            continue
        yield Finding("warning", "reference", skill.path, f"it names {file}, {cause}", fix, line)


def _references(skill: Skill) -> Iterator[tuple[int, str]]:
    text = decode(read_bytes(skill.path), skill.facts.encoding)
    header_lines = text.count("\n", 0, skill.facts.header[1])
    body = text[skill.facts.header[1] :]
    for number, (line, _, fence) in enumerate(scan(body), header_lines + 1):
        yield from ((number, file) for file in _ROOTED.findall(line))
        if not fence:
            for bracketed, plain in _LINK.findall(re.sub(r"`[^`]*`", "", line)):
                file = unquote((bracketed or plain).partition("#")[0])
                if re.fullmatch(r"[\w.][\w ./-]*\.\w+", file) and not file.startswith("www."):
                    yield number, file
        if not _NOT_MEANT.search(line):
            for file in _BARE.findall(_LINK.sub("", re.sub(r"\[[^][]*(?=\]\()", "", line))):
                folder = file.partition("/")[0]
                # The user's project may have scripts/ or assets/ too, but hardly references/.
                if (folder == "references" and not fence) or _is_bundled(skill, folder):
                    yield number, file


def _is_bundled(skill: Skill, folder: str) -> bool:
    return os.path.isdir(os.path.join(skill.folder, folder))
