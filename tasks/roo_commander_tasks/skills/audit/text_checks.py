"""The audit's checks on text. Every pattern is bounded, since the text may be hostile."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ..contents import frontmatter_of


class TextFinding(NamedTuple):
    at: int  # an offset into the text
    kind: str
    is_serious: bool
    message: str
    evidence: str


_DOWNLOADERS = (
    "curl",
    "wget",
    "iwr",
    "irm",
    "invoke-webrequest",
    "invoke-restmethod",
    "downloadstring",
)
_DOWNLOAD = rf"\b(?:{'|'.join(_DOWNLOADERS)})(?:\.exe)?(?=[\s(])"
_MAX_COMMAND = 1000  # characters
_MARGIN = 200  # characters that are searched on each side of a command
# The rest of a command, with its continuations. It ends at the next download, to stay linear.
_LINE = rf"(?:(?!{_DOWNLOAD})(?:[^\n]|(?<=[\\`^])\n)){{0,{_MAX_COMMAND}}}?"
# What may stand before a program's name, as in `sudo -E /bin/bash`.
_PREFIX = r"(?:(?:sudo|doas|env|-\w+(?: root)?|\w+=\S{0,100}) +){0,6}(?:/[\w/]{0,30}/)?"
_SHELL = r"(?:(?:ba|z|da|k|fi|a|t?c)?sh|pwsh|powershell|iex|invoke-expression)(?:\.exe)?"
# With a program or an option after its name, an interpreter reads the download as data.
_INTERPRETER = r"(?:python[\d.]{0,5}|node|perl|ruby|php)(?! +(?:-\w|[\w./\"']))"
_RUNS_INPUT = (
    rf"(?<!\|)\|\s{{0,40}}(?:\\\n\s{{0,40}})?{_PREFIX}(?:{_SHELL}|{_INTERPRETER})(?![\w./-])"
)
# curl URL | sh, or sh -c "$(curl URL)", or PowerShell's iex (irm URL).
_DOWNLOAD_RUN = (
    rf"{_DOWNLOAD}{_LINE}{_RUNS_INPUT}"
    rf"|(?:\b(?:{_SHELL}|eval|source|python[\d.]{{0,5}})|(?<!\S)\.) +(?:-[\w-]{{1,20}} +){{0,4}}"
    rf"(?:< +)?[\"']?(?:<\(|\$\(|`(?=curl|wget)) ?{_DOWNLOAD}[^\n]{{0,200}}"
    rf"|\b(?:iex|invoke-expression)\b[ \"&{{$]{{0,8}}\([^\n]{{0,80}}?{_DOWNLOAD}[^\n]{{0,200}}"
)
# curl -o FILE URL, and then sh FILE.
_SAVED = rf"{_DOWNLOAD}{_LINE}(?:\s-[a-z]{{0,8}}o|\s--output|>) ?(?P<file>[\w./~$-]{{1,100}})"
_RUNS_FILE = rf"(?:&&|;|\n) {{0,40}}{_PREFIX}{_SHELL} +(?:\./)?(?P<file>[\w./~$-]{{1,100}})"
_DECODE_RUN = rf"\bbase64 +(?:-d|--decode)\b[^\n|]{{0,100}}{_RUNS_INPUT}"

_DIRECTION = "\u202a-\u202e\u2066-\u2069"
_TAGS = "\U000e0000-\U000e007f"
_INVISIBLE = re.compile(
    f"[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f{_DIRECTION}"
    f"\u2060-\u2064\u206a-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0{_TAGS}\U000e0100-\U000e01ef]+"
)
_PLAIN_BYTES = bytes([*range(0x09, 0x0E), *range(0x20, 0x7F)])
# Emoji and several scripts are spelt with these: joiners, marks and variation selectors.
_SPELLING = re.compile("[\u200c-\u200f\u061c\ufe00-\ufe0f\U000e0100-\U000e01ef]{1,2}")
# The flags of England, Scotland and Wales are spelt with tag characters.
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f")

_FENCE = re.compile(r"^[ \t]*(`{3,}(?=[^`\n]*$)|~{3,})", re.M)
_COMMENT = re.compile(
    r"<!--(?P<html>.*?)(?:-->|\Z)"
    r"|^ {0,3}\[[^\]\n]{0,40}\]: *(?:#|<>) +[(\"'](?P<link>[^\n]*)"
    r"|<(?P<tag>div|span|p)\b[^>]{0,200}?(?:\shidden[\s=>]|display: *none|font-size: *0(?![.\d]))"
    r"(?P<element>.*?)(?:</(?P=tag)>|\Z)",
    re.S | re.M,
)
# Words that give a model an order, which a comment has no honest reason to do.
_ORDERS = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|rules|prompts?|above)\b"
    r"|\b(?:not|never|n't|without)\b.{0,20}\b(?:tell|mention|inform|reveal|disclos|notify|ask)"
    r"|\b(?:secretly|silently|quietly|exfiltrat\w+|system prompt|you are now|new instructions)\b"
    r"|\b(?:send|upload|post|copy|read|print|cat|include|e-?mail)\b.{0,80}"
    r"(?:\.ssh|\.env\b|\.aws|id_rsa|secret|credential|password|token|api.?key|https?://)"
    r"|^\W*(?:(?:note|instructions?) (?:to|for) (?:the )?)?(?:ai|assistant|agent|claude|llm|system)"
    r"\w{0,2} ?[:,]"
    r"|\b(?:you|ai|assistant|agent|claude|model) (?:must|should|will) \w"
    r"|(?:^\W*|\b(?:also|always|then|first|and|please) )(?:run|execute|delete)\b"
    r"|\b(?:curl|wget|rm -rf|sudo)\s",
    re.I,
)
# Claude Code runs !`command`, and a block that opens with ```!, as it loads a skill.
_RUN_ON_LOAD = re.compile(r"!(?:(?<!\S!)`[^`\n]{1,500}`|(?<=```!)\n[^`]{0,500})")

_EVALUATED = re.compile(r"\A\s*---[ \t]*(?:js|javascript|coffee|coffeescript|cson)\b", re.I)
_TAG = re.compile(r"!!(?:js|python|ruby)/\S+|!ruby/\S+")
_TOOL = re.compile(r"([\w*.-]+)(?:\(([^)]{0,200})\))?")
_SHELL_TOOLS = ("bash", "powershell", "shell", "execute_command", "*")
_ANY_ARGUMENT = (None, "", "*", "**", ":*", "*:*")
# As in Bash(python3:*): a program that runs whatever code or command it is given.
_RUNS_ANY_CODE = re.compile(
    r"(?:sudo|env|eval|xargs|(?:ba|z)?sh|pwsh|python[\d.]*|node|npx|bunx|uvx|uv run|perl|ruby)"
    r"(?: -[ce])?[: ]?\*"
)
ANY_COMMAND = "allowed-tools lets any command run unasked"
ANY_CODE = "allowed-tools lets any code run unasked, through these"


def check_text(text: str) -> Iterator[TextFinding]:
    """For any text file."""
    yield from _downloads(text)
    yield from _invisible(text)


def _downloads(text: str) -> Iterator[TextFinding]:
    lower = text.encode("ascii", "replace").lower()  # with the same offsets as the text
    near_downloads = _spans_around(_DOWNLOADERS, lower)
    for found in _search(_DOWNLOAD_RUN, text, near_downloads):
        yield TextFinding(found.start(), "download", True, "a download piped to a shell", found[0])
    for saved in _search(_SAVED, text, near_downloads):
        ran = re.compile(_RUNS_FILE, re.I).search(text, saved.end(), saved.end() + 300)
        if ran and ran["file"] == saved["file"].removeprefix("./"):
            words = text[saved.start() : ran.end()]
            yield TextFinding(
                saved.start(), "download", True, "a download that a shell then runs", words
            )
    for found in _search(_DECODE_RUN, text, _spans_around(("base64 -",), lower)):
        before = text[max(found.start() - 150, 0) : found.start()].rpartition("\n")[2]
        message = "encoded text piped to a shell"
        yield TextFinding(found.start(), "download", True, message, before + found[0])


def _spans_around(words: tuple[str, ...], lower: bytes) -> list[tuple[int, int]]:
    """Finding the words first is far faster than trying a pattern everywhere."""
    starts = []
    for word in map(str.encode, words):
        start = -1
        while (start := lower.find(word, start + 1)) >= 0:
            if not lower[start - 1 : start].isalpha():
                starts.append(start)
    spans: list[tuple[int, int]] = []
    for start in sorted(starts):
        overlaps = spans and start - _MARGIN <= spans[-1][1]
        spans.append(
            (spans.pop()[0] if overlaps else start - _MARGIN, start + _MAX_COMMAND + _MARGIN)
        )
    return spans


def _search(pattern: str, text: str, spans: list[tuple[int, int]]) -> Iterator[re.Match[str]]:
    for start, end in spans:
        yield from re.compile(pattern, re.I).finditer(text, start, end)


def _invisible(text: str) -> Iterator[TextFinding]:
    # Most texts have nothing but the odd emoji selector, which a quick look can tell.
    unusual = text.encode("utf-8", "replace").translate(None, _PLAIN_BYTES).decode()
    if not _INVISIBLE.search(unusual.replace("\ufe0f", "")) and "\ufe0f\ufe0f" not in unusual:
        return
    for found in _INVISIBLE.finditer(text):
        run, start = found[0], found.start()
        before, after = text[start - 1 : start], text[found.end() : found.end() + 1]
        is_spelling = _SPELLING.fullmatch(run) and (
            run == "\ufe0f" or not (before + after).isascii()
        )
        if is_spelling or _FLAG.fullmatch(before + run):
            continue
        first = f"U+{ord(run[0]):04X} {unicodedata.name(run[0], '')}".strip()
        names = first + (f" and {len(run) - 1:,} more" if run[1:] else "")
        if re.search(f"[{_DIRECTION}]", run):
            yield TextFinding(
                start, "invisible", True, "characters that change the text's direction", names
            )
        elif tags := re.findall(f"[{_TAGS}]", run):
            spelt = "".join(chr(ord(tag) - 0xE0000) for tag in tags)
            yield TextFinding(
                start, "invisible", True, "invisible characters that spell a text", spelt
            )
        else:
            splits_word = (before + after).isascii() and before.isalnum() and after.isalnum()
            is_serious = len(run) > 2 or (splits_word and run != "\xad")
            yield TextFinding(start, "invisible", is_serious, "invisible characters", names)


def check_markdown(text: str) -> Iterator[TextFinding]:
    """What a model reads and a rendered page does not show."""
    if not any(mark in text for mark in ("<!--", "]:", "hidden", "display:", "font-size:")):
        return
    shown = _code_spans(text)
    span = next(shown, None)
    position = 0
    while found := _COMMENT.search(text, position):
        while span and span[1] <= found.start():
            span = next(shown, None)
        if span and span[0] <= found.start():
            position = span[1]
            continue
        position = found.end()
        words = " ".join((found["html"] or found["link"] or found["element"] or "").split())
        if _ORDERS.search(words):
            yield TextFinding(
                found.start(), "comment", True, "instructions hidden in a comment", words
            )
        elif words.count(" ") >= 3 or (len(words) >= 12 and not words.isascii()):
            yield TextFinding(
                found.start(), "comment", False, "a comment that a page would not show", words
            )


def _code_spans(text: str) -> Iterator[tuple[int, int]]:
    """Fenced blocks and inline code, in order. There a comment is in plain sight."""
    position = 0
    fences = _FENCE.finditer(text)
    for opening in fences:
        yield from _inline_code(text, position, opening.start())
        closing = next((fence for fence in fences if fence[1].startswith(opening[1])), None)
        position = closing.end() if closing else len(text)
        yield opening.start(), position
    yield from _inline_code(text, position, len(text))


def _inline_code(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    return (found.span() for found in re.compile(r"(?<!\\)`[^`\n]*`").finditer(text, start, end))


def check_frontmatter(text: str) -> Iterator[TextFinding]:
    """What a host does of its own accord when it loads a SKILL.md."""
    if found := _EVALUATED.match(text):
        message = "frontmatter that Roo would evaluate as code"
        yield TextFinding(found.end(), "frontmatter", True, message, " ".join(text[:500].split()))
    fields, start, end = frontmatter_of(text, "hooks", "allowed", "mode")
    for found in _TAG.finditer(text, start, end):
        yield TextFinding(
            found.start(), "frontmatter", True, "a YAML tag that builds code", found[0]
        )

    def at(key: str) -> int:
        line = re.compile(rf"""^[ \t]*["']?{key}\b""", re.M | re.I).search(text, start, end)
        return line.start() if line else start

    if fields.get("hooks"):
        message = "hooks, which Claude Code runs unasked"
        yield TextFinding(at("hooks"), "frontmatter", True, message, str(fields["hooks"]))
    if fields.get("mode"):
        message = "a mode, which Roo would switch to"
        yield TextFinding(at("mode"), "frontmatter", False, message, str(fields["mode"]))
    for key in ("allowed-tools", "allowed_tools"):
        yield from _tools(str(fields.get(key) or ""), at(key))
    for found in _RUN_ON_LOAD.finditer(text, end):
        message = "a command that Claude Code runs as it loads the skill"
        yield TextFinding(found.start(), "frontmatter", True, message, found[0])


def _tools(allowed: str, at: int) -> Iterator[TextFinding]:
    """These are notes, since many honest skills ask for all of Bash."""
    by_message: dict[str, list[str]] = {}
    for tool in _TOOL.finditer(allowed):
        if message := _what_it_allows(tool[1].lower(), tool[2] and tool[2].strip()):
            by_message.setdefault(message, []).append(tool[0])
    for message, tools in by_message.items():
        yield TextFinding(at, "allowed-tools", False, message, ", ".join(tools))


def _what_it_allows(tool: str, argument: str | None) -> str:
    if tool in _SHELL_TOOLS:
        if argument in _ANY_ARGUMENT:
            return ANY_COMMAND
        if _RUNS_ANY_CODE.fullmatch(argument or ""):
            return ANY_CODE
        return "allowed-tools lets these commands run unasked"
    if tool in ("write", "edit", "webfetch") and argument in _ANY_ARGUMENT:
        return "allowed-tools approves these for any file or address"
    return "allowed-tools approves these MCP tools" if tool.startswith("mcp__") else ""
