"""What a person should know about a skill before trusting it. Nothing is run.

A serious finding should stop a careful person: whatever a host runs by itself, whatever cannot be
read, and text that is hidden from a person who reads the skill.
"""

import bisect
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from roo_commander.support.files import encoding_of

from ..contents import File, Files, content_hash, field_of
from ..sources.gather import Bundle
from ..sources.tree import LICENCE
from . import unasked
from .text_checks import TextFinding, check_markdown, check_text

_SCRIPT = re.compile(
    r"\.(?:[bz]a?sh|sh|fish|py|rb|pl|php|lua|ps1|psm1|bat|cmd|vbs|[cm]?js|[cm]?ts|applescript)$",
    re.I,
)
_MEDIA = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|bmp|tiff?|ico|icns|pdf|[ot]tf|ttc|eot|woff2?|mp[34]|wav|ogg|mov"
    r"|webm|docx|xlsx|pptx)$",
    re.I,
)
_PROGRAM_MAGIC = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_SECRET_FILE = re.compile(r"\.env(?!.*(?:example|sample|template))(?:\..+)?|\.netrc|.+\.pem")
_MARKDOWN = (".md", ".mdx", ".markdown")
_MARKDOWN_NAME = re.compile(rb"(?<![\w.-])[\w.-]+\.(?:mdx?|markdown)\b")
_WIDE_TEXT = (b"\xff\xfe", b"\xfe\xff")


@dataclass(frozen=True)
class AuditFinding:
    kind: str
    is_serious: bool
    path: str
    line: int  # 1 for what concerns a whole file
    message: str
    evidence: str = ""  # the words found
    fingerprint: str = ""  # a hash of what it would run, so that a change to that is a new finding

    @property
    def identity(self) -> tuple[str, ...]:
        """The same for a finding that has only moved to another line."""
        return self.kind, self.path, self.message, self.evidence, self.fingerprint


def audit(files: Files) -> list[AuditFinding]:
    """Serious findings come first."""
    is_plugin = any(unasked.MANIFEST.fullmatch(path.casefold()) for path in files)
    findings: list[AuditFinding] = []
    for path in sorted(files):
        findings += _check_file(path, files[path], is_plugin)
    findings = [*_with_fingerprints(findings, files), _licence(files)]
    return sorted(findings, key=lambda finding: not finding.is_serious)


def audit_bundle(bundle: Bundle) -> list[AuditFinding]:
    findings = audit(bundle.files | bundle.left_links)
    for path, target in bundle.copied_links.items():
        message = "a link to elsewhere in the source, copied as what it leads to"
        findings.append(AuditFinding("link", False, path, 1, message, target))
    return findings


def new_findings(old: list[AuditFinding], new: list[AuditFinding]) -> list[AuditFinding]:
    """What an update adds.

    Asking to run any command is serious here: the user trusted the skill when it did not ask.
    """
    was_limited = old and not any(finding.message == unasked.ANY_COMMAND for finding in old)
    known = Counter(finding.identity for finding in old)
    added = []
    for finding in new:
        if known[finding.identity]:
            known[finding.identity] -= 1
        elif was_limited and finding.message == unasked.ANY_COMMAND:
            added.append(replace(finding, is_serious=True))
        else:
            added.append(finding)
    return added


def _check_file(path: str, file: File, is_plugin: bool) -> Iterator[AuditFinding]:
    for hit in check_text(path):
        message = f"its name has {hit.message}"
        yield AuditFinding(hit.kind, hit.is_serious, path, 1, message, hit.evidence)
    folded = path.casefold()
    text = _text_of(file)
    if what := unasked.what_starts(folded, text, is_plugin):
        start = " ".join(text[:1000].split())
        yield AuditFinding("plugin", True, path, 1, f"{what}, loaded unasked", start)
    if file.kind == "link":
        target = text.replace("\\", "/")
        inside = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        if re.match(r"/|[A-Za-z]:", target) or inside.split("/")[0] == "..":
            message = "a link that leaves the skill's folder"
            yield AuditFinding("link", True, path, 1, message, target)
        return

    name = posixpath.basename(folded)
    if _SECRET_FILE.fullmatch(name):
        message = "a file that often holds secrets, so look before you commit it"
        yield AuditFinding("secret", False, path, 1, message)
    is_markdown = name.endswith(_MARKDOWN)
    is_script = _SCRIPT.search(name) or file.data.startswith(b"#!")
    # One NUL byte must not be enough to keep a text from being read.
    if not (file.is_text or is_markdown or is_script or file.data.startswith(_WIDE_TEXT)):
        yield _binary(path, file)
        return
    if is_script or (file.kind == "executable" and not is_markdown):
        yield AuditFinding("script", False, path, 1, "a script")
    is_loaded = name == "skill.md" or (is_plugin and is_markdown)
    yield from _check_reading(path, text, is_markdown, is_loaded)
    if not encoding_of(file.data).startswith("utf-8"):
        # A file can pass for UTF-16, and say something else to a host that takes it for UTF-8.
        text = re.sub(r"[^\n -~]", " ", file.data.decode("ascii", "replace"))
        yield from _check_reading(path, text, is_markdown, is_loaded)


def _text_of(file: File) -> str:
    """A lone CR is kept, so that lines are numbered as in an editor."""
    return file.data.decode(encoding_of(file.data), "replace").replace("\r\n", "\n")


def _check_reading(path: str, text: str, is_markdown: bool, is_loaded: bool) -> list[AuditFinding]:
    hits: list[TextFinding] = list(check_text(text))
    if is_markdown:
        hits += check_markdown(text)
    if is_loaded:
        hits += unasked.check_loaded(text)
    line_ends = [found.start() for found in re.finditer("\n", text)] if hits else []
    findings = []
    for at, kind, is_serious, message, evidence in sorted(hits):
        line = bisect.bisect_left(line_ends, at) + 1
        findings.append(AuditFinding(kind, is_serious, path, line, message, evidence))
    return list(dict.fromkeys(findings))


def _binary(path: str, file: File) -> AuditFinding:
    if file.data.startswith(_PROGRAM_MAGIC):
        message = "a compiled program"
    elif _MEDIA.search(path):
        return AuditFinding("binary", False, path, 1, "a binary file")
    else:
        message = "an archive or other file that cannot be read"
    return AuditFinding("binary", True, path, 1, message, fingerprint=content_hash({path: file}))


def _with_fingerprints(findings: list[AuditFinding], files: Files) -> list[AuditFinding]:
    """What a host starts may go on to run any file of the skill, apart from plain prose."""
    started = {f for f in findings if f.is_serious and f.kind in ("frontmatter", "plugin")}
    if not started:
        return findings
    code = {path: file for path, file in files.items() if not path.lower().endswith(_MARKDOWN)}
    texts = [file.data for file in code.values()]
    texts += [finding.evidence.encode("utf-8", "replace") for finding in started]
    named = {name.decode() for name in _MARKDOWN_NAME.findall(b"\n".join(texts))}
    starting_files = {finding.path for finding in started} - {"SKILL.md"}
    for path, file in files.items():
        if path in starting_files or posixpath.basename(path) in named:
            code[path] = file
    fingerprint = content_hash(code)
    return [replace(f, fingerprint=fingerprint) if f in started else f for f in findings]


def _licence(files: Files) -> AuditFinding:
    """The skill's own word comes first, since a licence file may be its whole repository's."""
    if declared := field_of(_text_of(files.get("SKILL.md", File(b""))), "license"):
        return AuditFinding("license", False, "SKILL.md", 1, "licence, as declared", str(declared))
    if path := min(filter(LICENCE.fullmatch, files), default=""):
        start = " ".join(_text_of(files[path]).split()[:8])
        return AuditFinding("license", False, path, 1, "its licence", start)
    return AuditFinding("license", False, "SKILL.md", 1, "no licence found")
