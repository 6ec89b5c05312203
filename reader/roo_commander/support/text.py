"""Measure, shorten and clean other people's text, and find the headings in Markdown."""

import re
from collections.abc import Iterator

_SENTENCE_END = r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?= )|。"

_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+\S")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")


def size(text: str) -> int:
    return len(encode(text))


def encode(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def one_line(text: str) -> str:
    """Fold white space and drop whatever does not print, escape characters included."""
    if not text.isprintable():
        text = "".join(c for c in text if c.isprintable() or c.isspace())
    return " ".join(text.split())


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes of `text`, ending at a word where that keeps half of them."""
    if size(text) <= limit:
        return text
    head = encode(text)[: limit - 3].decode("utf-8", "ignore")
    words = text[: len(head) + 1].rpartition(" ")[0]
    return (words if len(words) * 2 > len(head) else head).rstrip(" ,;:-(、，") + "…"


def shorten(description: str, limit: int) -> str:
    """Its start, in at most `limit` bytes: whole sentences, unless that wastes much of the room."""
    text = one_line(description[: 4 * limit])
    cut = clip(text, limit)
    ends = [end.end() for end in re.finditer(_SENTENCE_END, text[: len(cut)])]
    if cut != text and ends and ends[-1] >= 0.7 * len(cut):
        return text[: ends[-1]]
    return cut


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def scan(text: str) -> Iterator[tuple[str, bool, bool]]:
    """Yield each line, whether it is a heading, and whether it starts inside a code fence."""
    fence = ""  # the backticks or tildes that opened it
    for line in re.findall(r".*\n|.+", text):
        yield line, not fence and bool(_HEADING.match(line)), bool(fence)
        if marker := _FENCE.match(line):
            if not fence:
                fence = marker[1]
            elif marker[1] == line.strip() and marker[1].startswith(fence):
                fence = ""


def common_start(first: str, second: str) -> int:
    """How many characters the two have in common at their start."""
    pairs = list(zip(first, second))
    return next((place for place, (a, b) in enumerate(pairs) if a != b), len(pairs))
