"""Work out a skill's summary, keywords and category from what its author wrote."""

from __future__ import annotations

import re
from typing import Any

from ..support.markdown import scan
from ..support.text import clip, one_line

SUMMARY_BYTES = 160
MAX_KEYWORDS = 200

_KEYWORDS = re.compile(
    r"(?:\bkeywords?|关键词|キーワード)\**[ ]?[:：]\**\s*(.+?)(?:\n\s*\n|\Z)", re.I | re.S
)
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


def first_paragraph(body: str) -> str:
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


def summarise(description: str) -> str:
    """What the skill is for: its first sentence, without stock openings and markup."""
    text = one_line(re.sub(r"[`<>]|\*\*", "", _KEYWORDS.sub("", description)[:2000]))
    text = whole = text.lstrip("|#*-+= ")
    for _ in range(4):
        if filler := _FILLER.match(text):
            text = text[filler.end() :]
    text = _SENTENCE_END.split(text or whole, maxsplit=1)[0].rstrip(".")
    return clip(text, SUMMARY_BYTES)


def keywords(fields: dict[str, Any], description: str) -> list[str]:
    given: list[Any] = _KEYWORDS.findall(description)
    for source in (fields, fields.get("metadata")):
        if isinstance(source, dict):
            keys = ("keywords", "tags", "triggers", "when_to_use", "when-to-use")
            given += [source.get(key) for key in keys]
    pieces = re.split(r"[,;，、]|^[ \t]*(?:- )+", "\n- ".join(strings(given)), flags=re.M)
    words = (one_line(piece).strip("\"'[]. ") for piece in pieces)
    return list(dict.fromkeys(filter(None, words)))[:MAX_KEYWORDS]


def strings(value: Any) -> list[str]:
    """All the text in a value, however it is nested."""
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in strings(item)]
    return [value] if value else []


def guess_category(name: str, summary: str) -> str:
    """By the first telling word, the name's before the summary's."""
    words = re.findall(r"[a-z0-9]+", f"{name} {summary}".lower())
    return next((_CATEGORY_OF[word] for word in words if word in _CATEGORY_OF), "Other")
