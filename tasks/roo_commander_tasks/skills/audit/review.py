"""Audit a skill's files, and compare the findings of two versions.

A serious finding should stop a careful person: code that runs by itself, code that cannot be read
because it is compiled or downloaded, and text that is hidden from a person who reads the skill.
"""

import bisect
import hashlib
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..contents import File, Files, frontmatter_of, text_of
from ..sources.gather import LICENCE, Bundle
from .text_checks import (
    ANY_CODE,
    ANY_COMMAND,
    TextFinding,
    check_frontmatter,
    check_markdown,
    check_text,
)

_SCRIPT = re.compile(
    r"\.(?:[bz]a?sh|sh|fish|py|rb|pl|php|lua|ps1|psm1|bat|cmd|vbs|[cm]?js|[cm]?ts|applescript)$",
    re.I,
)
_PROGRAM = re.compile(r"\.(?:exe|dll|so|dylib|node|wasm|jar|class|pyc|pyz|msi|com|scr)$", re.I)
_PROGRAM_MAGIC = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_SECRET_FILE = re.compile(r"\.env(?!.*(?:example|sample|template))(?:\..+)?|\.netrc|.+\.pem")
_MARKDOWN = (".md", ".mdx", ".markdown")
_WIDE_TEXT = (b"\xff\xfe", b"\xfe\xff")

# The first match wins, so the order matters.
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
class AuditFinding:
    kind: str
    is_serious: bool
    path: str
    line: int  # 1 for what concerns a whole file
    message: str
    evidence: str = ""  # the words found
    fingerprint: str = ""  # a program's hash, so that a changed program is a new finding


def audit(files: Files) -> list[AuditFinding]:
    """Serious findings come first."""
    findings = [finding for path in sorted(files) for finding in _check_file(path, files[path])]
    findings += _licence(files)
    return sorted(findings, key=lambda finding: not finding.is_serious)


def audit_bundle(bundle: Bundle) -> list[AuditFinding]:
    message = "a link to elsewhere in the source, copied as what it leads to"
    copied = [
        AuditFinding("link", False, p, 1, message, to) for p, to in bundle.copied_links.items()
    ]
    return audit(bundle.files | bundle.left_links) + copied


def new_findings(old: list[AuditFinding], new: list[AuditFinding]) -> list[AuditFinding]:
    """What an update adds. A finding that has only moved to another line is not new.

    Asking to run any command is serious here: the user trusted the skill when it did not ask.
    """

    def key(finding: AuditFinding) -> tuple[object, ...]:
        return finding.kind, finding.path, finding.message, finding.evidence, finding.fingerprint

    known = Counter(map(key, old))
    could_run_anything = any(finding.message in (ANY_COMMAND, ANY_CODE) for finding in old)
    fresh = []
    for finding in new:
        known[key(finding)] -= 1
        if known[key(finding)] < 0:
            asks_more = finding.message in (ANY_COMMAND, ANY_CODE) and not could_run_anything
            fresh.append(replace(finding, is_serious=True) if old and asks_more else finding)
    return fresh


def _check_file(path: str, file: File) -> Iterator[AuditFinding]:
    for hit in check_text(path):
        yield AuditFinding(
            hit.kind, hit.is_serious, path, 1, f"its name has {hit.message}", hit.evidence
        )
    if file.kind == "link":
        target = os.fsdecode(file.data).replace("\\", "/")
        inside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        if re.match(r"/|[A-Za-z]:", target) or inside.split("/")[0] == "..":
            yield AuditFinding(
                "link", True, path, 1, "a link that leaves the skill's folder", target
            )
        return
    if _SECRET_FILE.fullmatch(posixpath.basename(path)):
        message = "a file that often holds secrets, so look before you commit it"
        yield AuditFinding("secret", False, path, 1, message)
    is_markdown = path.lower().endswith(_MARKDOWN)
    is_script = bool(_SCRIPT.search(path)) or file.data.startswith(b"#!")
    # One NUL byte must not be enough to keep a text from being read.
    if not (file.is_text or is_markdown or is_script or file.data.startswith(_WIDE_TEXT)):
        yield _binary(path, file)
        return
    if is_script or (file.kind == "executable" and not is_markdown):
        yield AuditFinding("script", False, path, 1, "a script")
    text = text_of(file)
    hits = list(check_text(text))
    if is_markdown:
        hits += check_markdown(text)
    if posixpath.basename(path).lower() == "skill.md":
        hits += check_frontmatter(text)
    yield from _with_lines(path, text, hits)


def _with_lines(path: str, text: str, hits: list[TextFinding]) -> Iterator[AuditFinding]:
    breaks = [found.start() for found in re.finditer("\n", text)] if hits else []
    findings = (
        AuditFinding(h.kind, h.is_serious, path, bisect.bisect_left(breaks, h.at) + 1, *h[3:])
        for h in sorted(hits)
    )
    yield from dict.fromkeys(findings)


def _binary(path: str, file: File) -> AuditFinding:
    if file.data.startswith(_PROGRAM_MAGIC) or _PROGRAM.search(path):
        digest = hashlib.sha256(file.data).hexdigest()
        return AuditFinding("binary", True, path, 1, "a compiled program", fingerprint=digest)
    return AuditFinding("binary", False, path, 1, "a binary file")


def _licence(files: Files) -> Iterator[AuditFinding]:
    paths = [path for path in sorted(files) if LICENCE.fullmatch(path) and files[path].is_text]
    for path in paths:
        words = " ".join(text_of(files[path])[:1500].lower().split())
        name = next((name for name, mark in _LICENCES.items() if mark in words), "see the file")
        yield AuditFinding("license", False, path, 1, f"licence: {name}")
    main = next((path for path in sorted(files) if path.lower() == "skill.md"), "")
    if main and not paths:
        text = text_of(files[main])
        declared = frontmatter_of(text, "license").fields.get("license")
        key = re.search(r"(?im)^[ \t]*license[ \t]*:", text)
        line = text.count("\n", 0, key.start()) + 1 if declared and key else 1
        message = "licence, as declared" if declared else "no licence found"
        yield AuditFinding("license", False, main, line, message, str(declared or ""))
