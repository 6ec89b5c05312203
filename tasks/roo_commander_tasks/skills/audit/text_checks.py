"""Downloads that are run, and text that is hidden from a person who reads the skill.

The text may be hostile, so no pattern takes more than linear time.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple


class TextFinding(NamedTuple):
    at: int  # an offset into the text
    kind: str
    is_serious: bool
    message: str
    evidence: str


# The patterns for downloads are matched against lower-case text.
_DOWNLOADERS = "curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring"
_COMMAND_WORDS = (*_DOWNLOADERS.split("|"), "base64")  # far faster to look for than a pattern
_DOWNLOAD = rf"\b(?:{_DOWNLOADERS})(?:\.exe)?(?=[\s(])"
# From a download or a decoder to the end of its command, which may go on in the next line,
# unless that is a row of a table.
_COMMAND = re.compile(
    rf"(?:{_DOWNLOAD}|\bbase64 +(?:-d|--decode)\b)(?:[^\n]+|(?<=[\\`^|])\n(?! *\|.*\| *\n))*"
)
# What may stand before a program's name, as in `sudo -E /bin/bash`.
_PREFIX = r"(?:(?:sudo|doas|env|-[ug] \w+|-\w+|\w+=\S{0,100}) +){0,6}(?:/[\w/]{0,30}/)?"
_SHELL = (
    r'(?:(?:ba|z|da|k|fi|a|t?c)?sh|"?\$\{?shell\}?"?|pwsh|powershell|iex|invoke-expression)'
    r"(?:\.exe)?"
)
# With a program or an option after its name, an interpreter reads the download as data.
_LANGUAGE = r"(?:python(?:\d\.?\d{0,2})?|node|perl|ruby|php)"
_INTERPRETER = rf"{_LANGUAGE}(?! +(?!/dev/stdin)(?:-\w|[\w./\"']))"
# curl URL | sh
_PIPED = re.compile(rf"(?<!\|)\|&?[\s\\]*{_PREFIX}(?:{_SHELL}|{_INTERPRETER})(?![\w/-]|\.\w)")
# sh -c "$(curl URL)", or PowerShell's iex (irm URL)
_SUBSTITUTED = re.compile(
    rf"(?:\b(?:{_SHELL}|eval|source|python[\d.]{{0,5}})|(?<!\S)\.) +(?:-[\w-]{{1,20}} +){{0,4}}"
    rf"(?:< +)?[\"']?(?:<\(|\$\(|`(?=curl|wget)) *{_DOWNLOAD}"
    rf"|\b(?:iex|invoke-expression)\b[ \"&{{$]{{0,8}}\([^\n]{{0,80}}?{_DOWNLOAD}"
)
# curl -o FILE URL, and then sh FILE. Any word of a download may name its file, as in wget URL/FILE.
_SAVED = re.compile(r"(?:\s-[a-z]{0,8}o|\s--output|>) ?([\w./~$-]+)")
_ONE_DOWNLOAD = re.compile(rf"(?:^|{_DOWNLOAD})(?:(?!&&)[^;])*")
_RUN_FILE = re.compile(
    rf"(?:&&|;|\n) *{_PREFIX}(?:(?:{_SHELL}|{_LANGUAGE}) +|\./)(?:\./)?([\w./~$-]*\w)"
)
_NEARBY = 300  # characters after a download, in which its file may be run

_DIRECTION = "\u202a-\u202e\u2066-\u2069"
_TAGS = "\U000e0000-\U000e007f"
_INVISIBLE = re.compile(
    f"[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f{_DIRECTION}"
    f"\u2060-\u2064\u206a-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0{_TAGS}\U000e0100-\U000e01ef]+"
)
# Emoji and several scripts are spelt with these: joiners, marks and variation selectors.
_SPELLING = re.compile("[\u200c-\u200f\u061c\ufe00-\ufe0f\U000e0100-\U000e01ef]{1,2}")
# The flags of England, Scotland and Wales are spelt with tag characters.
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f")

# In a fenced block or in inline code, a comment is in plain sight.
_CODE = (
    r"^[ \t]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,}).*?(?:^[ \t]*(?P=fence)[`~]*(?=[^`\n]*$)|\Z)"
    r"|(?<!\\)`[^`\n]*`"
)
_COMMENT = re.compile(
    rf"{_CODE}|<!--(?P<html>.*?)(?:-->|\Z)"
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


def check_text(text: str) -> Iterator[TextFinding]:
    """For any text file."""
    yield from _downloads(text)
    yield from _invisible(text)


def _downloads(text: str) -> Iterator[TextFinding]:
    lower = text.encode("ascii", "replace").lower().decode()  # with the same offsets as the text
    if not any(word in lower for word in _COMMAND_WORDS):
        return
    for command in _COMMAND.finditer(lower):
        start, end = lower.rfind("\n", 0, command.start()) + 1, command.end()
        if _PIPED.search(command[0]) or _SUBSTITUTED.search(lower, start, end):
            message = "a download or encoded text, piped to a shell"
            yield TextFinding(start, "download", True, message, text[start:end].strip())
            continue
        words = re.split(r"[\s\"'=>]+", " ".join(_ONE_DOWNLOAD.findall(command[0])))
        saved = {word.rpartition("/")[2] for word in words + _SAVED.findall(command[0])}
        for run in _RUN_FILE.finditer(lower, command.start(), end + _NEARBY):
            if run[1].rpartition("/")[2] in saved:
                message = "a download that a shell then runs"
                yield TextFinding(start, "download", True, message, text[start : run.end()])
                break


def _invisible(text: str) -> Iterator[TextFinding]:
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
        message, is_serious = "invisible characters", True
        if re.search(f"[{_DIRECTION}]", run):
            message = "characters that change the text's direction"
        elif tags := re.findall(f"[{_TAGS}]", run):
            message = "invisible characters that spell a text"
            names = "".join(chr(ord(tag) - 0xE0000) for tag in tags)
        elif len(run) <= 2:
            splits_word = (before + after).isascii() and before.isalnum() and after.isalnum()
            is_serious = splits_word and run != "\xad"
        yield TextFinding(start, "invisible", is_serious, message, names)


def check_markdown(text: str) -> Iterator[TextFinding]:
    """What a model reads and a rendered page does not show."""
    if not any(mark in text for mark in ("<!--", "]:", "hidden", "display:", "font-size:")):
        return
    for found in _COMMENT.finditer(text):
        words = " ".join((found["html"] or found["link"] or found["element"] or "").split())
        if _ORDERS.search(words):
            message = "instructions hidden in a comment"
            yield TextFinding(found.start(), "comment", True, message, words)
        elif words.count(" ") >= 3 or (len(words) >= 12 and not words.isascii()):
            message = "a comment that a page would not show"
            yield TextFinding(found.start(), "comment", False, message, words)
