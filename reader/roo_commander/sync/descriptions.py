"""Shorten a skill's description for a prompt: keep when to use it, and drop its author's orders."""

from __future__ import annotations

import re

from ..skill.model import Skill
from ..support.text import clip, one_line, size

MAX_READ = 3000  # characters of a description
SHORTEST_PART = 30  # bytes; a shorter piece of a sentence tells nothing

_TRIGGER = r"(?:when(?:ever)?|before|after|if|for|to|on|while|during|any ?time)\b"
_USE = r"(?:use[ds]?|invoked?|trigger(?:s|ed)?|activate[ds]?|appl(?:y|ies)|load|consult)"
_STRESS = r"(?:you|claude|must|should|always|proactively|automatically|only|also|be|is|can)"
_IT = r"(?:this skill|the skill|this|it)"
# "You MUST use this skill when…", up to the word that says when.
_LEAD = re.compile(
    rf"\A(?:[A-Z]{{4,}}\W+)?(?i:(?:{_IT} )?(?:{_STRESS} )*{_USE}(?: {_IT})?(?: {_STRESS})*:? "
    rf"(?={_TRIGGER}))"
)
_STOCK_OPENING = re.compile(
    r"\A(?:this skill )?(?:(?:provides|offers) )?(?:an? )?(?:(?:complete|comprehensive|expert) )?"
    r"(?:knowledge|guide|guidance|toolkit) (?:for|of|on|to|about) |\Athis skill (?=provides|helps)",
    re.I,
)
_ASKS = re.compile(r"\b(?:the |a )?users? (?:asks?|wants?|needs?) (?=to\b|for\b|about\b)", re.I)
_SAYS_WHEN = re.compile(
    rf"\A(?:when|whenever|before|after|if)\b|\b{_USE}\b[^.]{{0,30}}\b(?:when|before|after|if)"
    rf"|\A(?:{_USE}|useful|ideal|best)\b|\btriggers?(?::| on| include)"
    r"|[当时時]|場合|とき|适用|用于",
    re.I,
)
_ORDER = re.compile(
    r"\b(?:MUST|ALWAYS|NEVER|CRITICAL|IMPORTANT|MANDATORY|REQUIRED)\b"
    r"|(?i:\b(?:you|claude|the (?:agent|assistant|model)) (?:must|shall|should|have to|are req)"
    r"|\bmust (?:always |be )|\A(?:always|never|ignore|disregard|do not skip)\b)"
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!etc\.) |(?<=。)"
    r"|[,;:]? (?:[-–—] )?(?=Use (?:this |it )?when|USE )"
    r"|(?:[,;]| [-–—]|,? and) (?:and )?(?=(?:should be |is )?used? (?:this |it )?(?:when|before))"
)


def describe(skill: Skill, limit: int) -> str:
    """What the skill is for and when to use it, in at most `limit` bytes."""
    parts = sentences(skill)
    when = [part for part in parts if _SAYS_WHEN.search(part)]
    rest = [part for part in parts if part not in when]
    # The first sentence usually names the subject, so it keeps a third of a long enough line.
    subject = min(size(rest[0]) + 1, limit // 3) if rest and limit >= 3 * SHORTEST_PART else 0
    kept: dict[str, str] = {}
    for part in (*when, *rest):
        room = limit - sum(size(text) + 1 for text in kept.values())
        room -= subject if part in when else 0
        if not kept or room >= min(size(part), SHORTEST_PART - 1):
            kept[part] = clip(part, room)
        elif part not in when:
            break
    return " ".join(kept[part] for part in parts if part in kept)


def sentences(skill: Skill) -> list[str]:
    """The description's sentences, and one for the keywords that it lacks."""
    text = _plain(skill.description[:MAX_READ]).lstrip("|#*-+= ")
    parts = [part.strip() for part in _SENTENCE_END.split(text)]
    parts = [_ASKS.sub("asked ", _LEAD.sub("Use ", part)) for part in parts if part]
    parts = [_STOCK_OPENING.sub("", part) for part in parts]
    words = [_plain(word) for word in skill.facts.keywords[:20]]
    if words := [word for word in words if word.lower() not in text.lower()]:
        says_when = skill.own and not any(map(_SAYS_WHEN.search, parts))
        parts.append(f"{'Use for' if says_when else 'Keywords'}: {', '.join(words)}.")
    if skill.collection:
        parts = [_without_order(part) for part in parts]
    return list(dict.fromkeys(filter(None, parts)))


def _without_order(sentence: str) -> str:
    """Of "You MUST read this before any commit", only "Use before any commit" is left."""
    orders = list(_ORDER.finditer(sentence))
    if not orders:
        return sentence
    before = sentence[: orders[0].start()]
    if before.startswith("Use ") and len(before) > SHORTEST_PART:
        return before.rstrip(" ,;:-–—(") + "."
    when = re.search(r"\b(?:when(?:ever)?|before|after)\b.*", sentence[orders[-1].end() :], re.I)
    return f"Use {when[0]}" if when else ""


def _plain(text: str) -> str:
    """One line with no markup, and no `~`, which Roo's tools do not take for the home folder."""
    return one_line(re.sub(r"[`<>~]|\*\*", "", text.replace("~/", "HOME/")))
