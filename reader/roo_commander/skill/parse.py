"""Turn the bytes of a SKILL.md into the facts about it."""

from __future__ import annotations

import re
import zlib
from typing import Any

from ..support.errors import BadFile
from ..support.files import decode, encoding_of
from ..support.markdown import scan
from ..support.text import clip, one_line
from . import header
from .bundle import placeholders
from .model import Facts

PIN_KEY = "roo-commander-source"
PIN_IDENTITY_KEY = "roo-commander-identity"

_TRUE = ("true", "yes", "y", "on", "1")
_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LINK = re.compile(r"(?:\.{1,2}|~|[A-Za-z]:)?[/\\].*|\S+[/\\]\S+\.md", re.I)

SUMMARY_BYTES = 160
MAX_KEYWORDS = 200

_KEYWORDS = re.compile(
    r"(?:\bkeywords?|关键词|キーワード)\**[ ]?[:：]\**\s*(.+?)(?:\n\s*\n|\Z)", re.I | re.S
)
# Openings that say nothing, such as "This skill provides comprehensive knowledge of". A summary
# also drops "Use when". The index keeps that, so sync/descriptions.py has a narrower pattern.
_PRAISE = (
    r"(?:an?|the|complete|comprehensive|expert|production-\w+|battle-tested|detailed|practical"
    r"|essential|in-depth|step-by-step|ultimate|advanced|and)"
)
_FILLER = re.compile(
    r"^(?:(?:this|the) skill (?:should be used|is used|is|can be used)?\s*"
    r"|use (?:this skill |this )?(?=when|for|to|if|whenever)"
    r"|(?:when(?:ever)?|if):? (?:(?:the |a )?users?|you|someone) "
    r"(?:wants?|needs?|asks?|requests?|is asking|are asked)(?: to| for| about| help with)? "
    r"|(?:when(?:ever)?:?|for|to|helps?(?: you| users)?(?: to| with)?|master) "
    rf"|(?:provides |offers |get )?(?:{_PRAISE},? )*"
    r"(?:knowledge(?: domain| base)?|guide|guidance|coverage|setup|skill|toolkit|reference|prompt)"
    r" (?:for|of|on|to|about) (?:working with |using )?(?:the )?"
    r"|provides |(?:an? )?(?:complete|comprehensive|production-\w+),? )",
    re.I,
)
_SENTENCE_END = re.compile(r"\. (?<!e\.g\. )(?<!i\.e\. )(?<!\bvs\. )|。")
_COMMENT = re.compile(r"^[ \t]*(?:<!--.*?(?:-->|\Z)|/\*.*?(?:\*/|\Z))", re.M | re.S)
_CATEGORIES = {
    "AI": "ai llm llms openai anthropic claude gemini gpt rag embeddings agent agents mcp prompt "
    "ml pytorch transformers fine-tuning",
    "Cloudflare": "cloudflare wrangler",
    "Auth": "auth authentication authorization oauth oauth2 jwt clerk sso",
    "Database": "database databases sql sqlite postgres postgresql mysql mongodb redis orm prisma",
    "Frontend": "frontend react vue svelte angular nextjs nuxt tailwind css ui tanstack zustand",
    "Backend": "backend api apis rest graphql django fastapi flask rails laravel spring hono",
    "Mobile": "mobile ios android swift swiftui flutter",
    "Testing": "test tests testing tdd pytest jest vitest playwright debugging",
    "DevOps": "devops docker kubernetes terraform helm ci deployment aws azure gcp monitoring",
    "Security": "security vulnerability vulnerabilities compliance owasp",
    "Data": "data dataset analytics pandas statistics statistical visualization scraping",
    "Science": "scientific bioinformatics genomics molecular protein quantum clinical",
    "Content": "cms marketing seo copywriting content documentation docs",
    "Workflow": "git github planning plan plans workflow session review skill skills",
}
_CATEGORY_OF = {word: name for name, words in _CATEGORIES.items() for word in words.split()}


def parse(data: bytes, folder_name: str) -> Facts:
    encoding = encoding_of(data)
    text = decode(data, encoding)
    if not text.strip():
        raise BadFile("the file is empty", "Write the skill, or remove the file.")
    if "\0" in text and not text.lstrip().startswith(("---", "#")):
        raise BadFile("the file is binary", "Save it as UTF-8 text.")
    if len(text) < 1000 and _LINK.fullmatch(text.strip()):
        raise BadFile(
            "the file holds only a path, as Git on Windows checks out a link",
            "Clone again with `git clone -c core.symlinks=true`, or copy the real file here.",
        )

    repairs: list[header.Repair] = []
    start, end, yaml, first_line = header.locate(text, repairs)
    fields = header.read(_CONTROL.sub("", yaml).replace("\xa0", " "), first_line, repairs)
    metadata = fields["metadata"] if isinstance(fields.get("metadata"), dict) else {}
    description = _text(fields.get("description"))
    if not description:
        description = _text(_first_paragraph(text[:start] + text[end:]))
        cause = f"no {'description' if end else 'frontmatter'}; its first paragraph stands in"
        repairs.append((1, cause, "Give it frontmatter with a name and a description."))
    marks = text.count("\ufffd")  # from bytes that did not decode, unless the author typed them
    stray = marks and marks > data.decode(encoding, "ignore").count("\ufffd")
    summary = _summarise(description)
    return Facts(
        title=one_line(_text(fields.get("name"))),
        description=description,
        summary=summary,
        keywords=tuple(map(_text, _keywords(fields, description))),
        category=one_line(_text(fields.get("category") or metadata.get("category"))),
        guessed_category=_guess_category(folder_name, summary),
        manual=_is_manual(fields),
        placeholders=placeholders(text[end:], fields),
        pin_of=_text(metadata.get(PIN_KEY)),
        pin_identity=_text(metadata.get(PIN_IDENTITY_KEY)),
        encoding=encoding,
        stray_line=text.count("\n", 0, text.index("\ufffd")) + 1 if stray else 0,
        header=(start, end),
        checksum=zlib.crc32(data),
        repairs=tuple(repairs),
        modes=tuple(_strings(fields.get("modeslugs") or fields.get("mode"))),
        says_our=bool(re.search(r"\b(our|we)\b", re.sub(r'"[^"]*"', "", description), re.I)),
        is_plain_file=encoding.startswith("utf-8")
        and not stray
        and len(data) < 45_000
        and text.count("\n") < 2000
        and max(map(len, text.split("\n"))) <= 1900
        and not re.search(r"\{baseDir\}|\$\{CLAUDE_(SKILL_DIR|PLUGIN_ROOT|PROJECT_DIR)\}", text),
    )


def _is_manual(fields: dict[str, Any]) -> bool:
    keys = ("disable-model-invocation", "disable_model_invocation", "disablemodelinvocation")
    return any(_text(fields[key]).lower() in _TRUE for key in keys if key in fields)


def _text(value: Any) -> str:
    text = _CONTROL.sub("", ", ".join(_strings(value))).strip()
    # An escaped pair such as "\ud83d\ude00" is one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _first_paragraph(body: str) -> str:
    """The first run of prose, else the first heading."""
    title = ""
    found: list[str] = []
    for line, heading, fence in scan(_COMMENT.sub("", body)[:20_000]):
        line = line.strip()
        title = title or (line.strip("# ") if heading else "")
        # Rules, tables, comments, badges and `**Field:** value` lines are not prose.
        if heading or fence or re.match(r"\W*$|[|<]|```|~~~|\[?!\[|\*\*[^*]+(:\*\*|\*\*:)", line):
            if found:
                break
        else:
            found.append(line.lstrip("> "))
    return clip(" ".join(found) or title, 1000)


def _summarise(description: str) -> str:
    """What the skill is for: its first sentence, without stock openings and markup."""
    text = one_line(re.sub(r"[`<>]|\*\*", "", _KEYWORDS.sub("", description)[:2000]))
    text = whole = text.lstrip("|#*-+= ")
    for _ in range(4):
        if filler := _FILLER.match(text):
            text = text[filler.end() :]
    text = _SENTENCE_END.split(text or whole, maxsplit=1)[0].rstrip(".")
    return clip(text, SUMMARY_BYTES)


def _keywords(fields: dict[str, Any], description: str) -> list[str]:
    given: list[Any] = _KEYWORDS.findall(description)
    for source in (fields, fields.get("metadata")):
        if isinstance(source, dict):
            keys = ("keywords", "tags", "triggers", "when_to_use", "when-to-use")
            given += [source.get(key) for key in keys]
    pieces = re.split(r"[,;，、]|^[ \t]*(?:- )+", "\n- ".join(_strings(given)), flags=re.M)
    words = (one_line(piece).strip("\"'[]. ") for piece in pieces)
    return list(dict.fromkeys(filter(None, words)))[:MAX_KEYWORDS]


def _strings(value: Any) -> list[str]:
    """All the text in a value, however it is nested."""
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _strings(item)]
    return [value] if value else []


def _guess_category(name: str, summary: str) -> str:
    """By the first word that belongs to a category, in the name or else in the summary."""
    words = re.findall(r"[a-z0-9]+", f"{name} {summary}".lower())
    return next((_CATEGORY_OF[word] for word in words if word in _CATEGORY_OF), "Other")
