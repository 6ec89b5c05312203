"""What a person should know about a skill before trusting it. Nothing is run.

A serious finding is one that acts unasked or is hidden from a person who reads the skill.
"""

import bisect
import hashlib
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ..contents import File, Files
from ..sources.gather import LICENCE, Bundle
from .skill_text import frontmatter_of, text_of
from .text_checks import Hit, check_frontmatter, check_markdown, check_text

_SCRIPT = re.compile(
    r"\.(?:[bz]a?sh|sh|fish|py|rb|pl|php|lua|ps1|psm1|bat|cmd|vbs|[cm]?js|[cm]?ts|applescript)$",
    re.I,
)
_PROGRAM = re.compile(r"\.(?:exe|dll|so|dylib|node|wasm|jar|class|pyc|pyz|msi|com|scr)$", re.I)
_PROGRAM_MAGIC = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_MARKDOWN = (".md", ".mdx", ".markdown")
_WIDE_TEXT = (b"\xff\xfe", b"\xfe\xff")

# Each is known by words that the ones below it lack.
_LICENCES = {
    "AGPL": "gnu affero general public license",
    "LGPL": "gnu lesser general public license",
    "GPL": "gnu general public license",
    "MPL-2.0": "mozilla public license",
    "Apache-2.0": "apache license",
    "MIT": "permission is hereby granted, free of charge",
    "BSD": "redistribution and use in source and binary forms",
    "ISC": "permission to use, copy, modify, and/or distribute",
    "Unlicense": "free and unencumbered software",
    "Creative Commons": "creative commons",
    "all rights reserved": "all rights reserved",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    is_serious: bool
    path: str
    line: int  # 1 for what concerns a whole file
    message: str
    evidence: str = ""  # the words found
    fingerprint: str = ""  # what makes it a new finding, besides the above


def audit(files: Files) -> list[Finding]:
    """Serious findings come first."""
    findings = [finding for path in sorted(files) for finding in _check_file(path, files[path])]
    findings += _licence(files)
    return sorted(findings, key=lambda finding: not finding.is_serious)


def audit_bundle(bundle: Bundle) -> list[Finding]:
    message = "a link to elsewhere in the source, copied as what it leads to"
    copied = [Finding("link", False, p, 1, message, to) for p, to in bundle.copied_links.items()]
    return audit(bundle.files | bundle.left_links) + copied


def new_findings(old: list[Finding], new: list[Finding]) -> list[Finding]:
    """A finding that has only moved to another line is not new."""

    def key(finding: Finding) -> tuple[object, ...]:
        return finding.kind, finding.path, finding.message, finding.evidence, finding.fingerprint

    known = Counter(map(key, old))
    fresh = []
    for finding in new:
        known[key(finding)] -= 1
        if known[key(finding)] < 0:
            fresh.append(finding)
    return fresh


def _check_file(path: str, file: File) -> Iterator[Finding]:
    for hit in check_text(path):
        yield Finding(
            hit.kind, hit.is_serious, path, 1, f"its name has {hit.message}", hit.evidence
        )
    if file.kind == "link":
        target = os.fsdecode(file.data).replace("\\", "/")
        inside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        if re.match(r"/|[A-Za-z]:", target) or inside.split("/")[0] == "..":
            yield Finding("link", True, path, 1, "a link that leaves the skill's folder", target)
        return
    is_markdown = path.lower().endswith(_MARKDOWN)
    is_script = bool(_SCRIPT.search(path)) or file.data.startswith(b"#!")
    # One NUL byte must not be enough to keep a text from being read.
    if not (file.is_text or is_markdown or is_script or file.data.startswith(_WIDE_TEXT)):
        yield _binary(path, file)
        return
    if is_script or (file.kind == "executable" and not is_markdown):
        yield Finding("script", False, path, 1, "a script")
    text = text_of(file)
    hits = list(check_text(text))
    if is_markdown:
        hits += check_markdown(text)
    if posixpath.basename(path).lower() == "skill.md":
        hits += check_frontmatter(text)
    yield from _with_lines(path, text, hits)


def _with_lines(path: str, text: str, hits: list[Hit]) -> Iterator[Finding]:
    breaks = [found.start() for found in re.finditer("\n", text)] if hits else []
    findings = (
        Finding(h.kind, h.is_serious, path, bisect.bisect_left(breaks, h.at) + 1, *h[3:])
        for h in sorted(hits)
    )
    yield from dict.fromkeys(findings)


def _binary(path: str, file: File) -> Finding:
    if file.data.startswith(_PROGRAM_MAGIC) or _PROGRAM.search(path):
        digest = hashlib.sha256(file.data).hexdigest()
        return Finding("binary", True, path, 1, "a compiled program", fingerprint=digest)
    return Finding("binary", False, path, 1, "a binary file")


def _licence(files: Files) -> Iterator[Finding]:
    paths = [path for path in sorted(files) if LICENCE.fullmatch(path) and files[path].is_text]
    for path in paths:
        words = " ".join(text_of(files[path])[:1500].lower().split())
        name = next((name for name, mark in _LICENCES.items() if mark in words), "see the file")
        yield Finding("license", False, path, 1, f"licence: {name}")
    main = next((path for path in sorted(files) if path.lower() == "skill.md"), "")
    if main and not paths:
        text = text_of(files[main])
        declared = frontmatter_of(text, "license").fields.get("license")
        key = re.search(r"(?im)^[ \t]*license[ \t]*:", text)
        line = text.count("\n", 0, key.start()) + 1 if declared and key else 1
        message = "licence, as declared" if declared else "no licence found"
        yield Finding("license", False, main, line, message, str(declared or ""))
