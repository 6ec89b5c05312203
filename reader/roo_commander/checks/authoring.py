"""Is this skill well made: its frontmatter, its description, and the files that it names?"""

import os
import re
import unicodedata
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from ..skill import UNWRITTEN, Skill, bundle
from ..skill.header import header_of
from ..support.errors import Finding
from ..support.files import encoding_of, read_bytes
from ..support.text import clip, scan

MAX_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}
# The keys of the Agent Skills specification, then the others that Claude Code and Roo read.
KEYS = str.split(
    "name description compatibility license allowed-tools metadata "
    "disable-model-invocation user-invocable argument-hint arguments when_to_use disallowed-tools "
    "model effort context agent background hooks paths shell mode modeslugs"
)

MAX_REFERENCES = 1000
_FILE = r"[\w./-]{1,200}\.[A-Za-z]\w{0,7}(?![\w/*{<-])"
_LINK = re.compile(r"\]\((?:<([^<>\n]{1,300})>|([^()\s]{1,300}))(?: \"[^\"\n]{0,300}\")?\)")
_ROOTED = re.compile(r"(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})/(" + _FILE + ")")
_FOLDERS = "references?|scripts|assets|templates|examples|resources"
_BARE = re.compile(rf"(?<![\w/.}}>~$-])(?:\./)?((?:{_FOLDERS})/{_FILE})")
# A line that makes up a file to explain something, or that tells the model to write one.
_ONLY_AN_EXAMPLE = re.compile(
    r"\be\.g\.|\bfor example|\bexamples?\W{0,2}:|\bsuch as|\bcreate\b", re.I
)


def header_faults(skill: Skill) -> Iterator[Finding]:
    """Where its frontmatter breaks the specification, or has a key that no host reads."""
    faults = list(skill.facts.repairs)
    if not encoding_of(read_bytes(skill.path)).startswith("utf-8"):
        faults.append((1, "the file is not UTF-8", "Save it as UTF-8."))
    header = header_of(skill.text())
    if not faults:
        for key, cause, fix in _broken_rules(skill, header.fields):
            faults.append((header.lines.get(key, 1), cause, fix))
    for line, cause, fix in faults:
        yield Finding("error", "specification", skill.path, cause, fix, line)

    others = {key: line for key, line in header.lines.items() if key not in KEYS}
    if others:
        cause = f"the specification has no {clip(', '.join(others), 200)}"
        fix = "Strict validators refuse other keys. Move those that no host reads under metadata."
        yield Finding("note", "specification", skill.path, cause, fix, min(others.values()))


def _broken_rules(skill: Skill, fields: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """For each rule of the specification that is broken: the key, the cause and the fix."""
    for key, limit in MAX_LENGTHS.items():
        value = fields.get(key, "")
        if not isinstance(value, str):
            yield key, f"its {key} is not text", "Put the value in quotes."
        elif not value.strip() and key != "compatibility":
            yield key, f"it has no {key}", f"Add a `{key}:` line."
        elif (length := len(value.strip())) > limit:
            cause = f"its {key} has {length:,} characters, over the limit of {limit:,}"
            yield key, cause, "Shorten it."
    if isinstance(name := fields.get("name"), str) and name.strip():
        name = unicodedata.normalize("NFKC", name.strip())
        if name != name.lower() or not all(word.isalnum() for word in name.split("-")):
            cause = "its name is not lower-case letters and digits, with single hyphens between"
            yield "name", cause, "Rename it, and its folder to match."
        if name != unicodedata.normalize("NFKC", skill.folder_name):
            cause = f"its name is not its folder's, {skill.folder_name}"
            yield "name", cause, "Make the two the same."
    if fields.get("metadata") and not isinstance(fields["metadata"], dict):
        yield "metadata", "its metadata is not a mapping", "Write it as `key: value` lines."


def text_faults(skill: Skill) -> Iterator[Finding]:
    """A description or instructions that are still to be written."""
    if re.match(UNWRITTEN, skill.description):
        cause = "its description is still a placeholder"
        fix = "Name the job and the technology, then when to use it, in a user's own words."
        yield Finding("warning", "description", skill.path, cause, fix)
    if not any(line.strip() and not heading for line, heading, _ in scan(skill.body())):
        fix = "Write the instructions below the frontmatter."
        yield Finding("error", "body", skill.path, "its body is empty, headings aside", fix)


def broken_references(skill: Skill) -> Iterator[Finding]:
    """Files that it names and that are missing or out of `read`'s reach."""
    first_lines: dict[str, int] = {}
    for line, file in _references(skill):
        if len(first_lines) < MAX_REFERENCES:
            first_lines.setdefault(file.removeprefix("./"), line)
    for file, line in first_lines.items():
        path = bundle.locate(skill, file)
        if not os.path.exists(path or os.path.join(skill.folder, file)):
            cause, fix = "which does not exist", "Add the file, or correct the path."
        elif not path:
            cause, fix = "which `read` does not serve", "Move the file into the skill's folder."
        else:
            continue
        yield Finding("warning", "reference", skill.path, f"it names {file}, {cause}", fix, line)


def _references(skill: Skill) -> Iterator[tuple[int, str]]:
    text = skill.text()
    header_lines = text.count("\n", 0, skill.facts.header[1])
    body = text[skill.facts.header[1] :]
    for number, (line, _, fence) in enumerate(scan(body), header_lines + 1):
        yield from ((number, file) for file in _ROOTED.findall(line))
        if not fence:
            for bracketed, bare in _LINK.findall(re.sub(r"`[^`]*`", "", line)):
                file = unquote((bracketed or bare).partition("#")[0])
                if re.fullmatch(r"[\w.][\w ./-]*\.\w+", file) and not file.startswith("www."):
                    yield number, file
        if not _ONLY_AN_EXAMPLE.search(line):
            for file in _BARE.findall(_LINK.sub("", re.sub(r"\[[^][]*(?=\]\()", "", line))):
                folder = file.partition("/")[0]
                # The user's project may have scripts/ or assets/ too, but hardly references/.
                is_bundled = os.path.isdir(os.path.join(skill.folder, folder))
                if is_bundled or (folder == "references" and not fence):
                    yield number, file
