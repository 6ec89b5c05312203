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
# The patterns stay text, since compiling them at import would slow every command.
# "You MUST use this skill when…", up to the word that says when.
_LEAD = (
    rf"\A(?:[A-Z]{{4,}}\W+)?(?i:(?:{_IT} )?(?:{_STRESS} )*{_USE}(?: {_IT})?(?: {_STRESS})*:? "
    rf"(?={_TRIGGER}))"
)
# "This skill provides comprehensive knowledge of…"
_STOCK_OPENING = (
    r"(?i)\A(?:this skill )?(?:(?:provides|offers) )?(?:an? )?"
    r"(?:(?:complete|comprehensive|expert) )?"
    r"(?:knowledge|guide|guidance|toolkit) (?:for|of|on|to|about) |\Athis skill (?=provides|helps)"
)
_ASKS = r"(?i)\b(?:the |a )?users? (?:asks?|wants?|needs?) (?=to\b|for\b|about\b)"
_SAYS_WHEN = (
    rf"(?i)\A(?:when|whenever|before|after|if)\b|\b{_USE}\b[^.]{{0,30}}\b(?:when|before|after|if)"
    rf"|\A(?:{_USE}|useful|ideal|best)\b|\btriggers?(?::| on| include)"
    r"|[当时時]|場合|とき|适用|用于"
)
_ORDER = (
    r"\b(?:MUST|ALWAYS|NEVER|CRITICAL|IMPORTANT|MANDATORY|REQUIRED)\b"
    r"|(?i:\b(?:you|claude|the (?:agent|assistant|model)) (?:must|shall|should|have to|are req)"
    r"|\bmust (?:always |be )|\A(?:always|never|ignore|disregard|do not skip)\b)"
)
# A full stop, or the place where "use when" starts a clause.
_SENTENCE_END = (
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!etc\.) |(?<=。)"
    r"|[,;:]? (?:[-–—] )?(?=Use (?:this |it )?when|USE )"
    r"|(?:[,;]| [-–—]|,? and) (?:and )?(?=(?:should be |is )?used? (?:this |it )?(?:when|before))"
)


def describe(skill: Skill, limit: int) -> str:
    """What the skill is for and when to use it, in at most `limit` bytes."""
    parts = sentences(skill)
    when = [part for part in parts if re.search(_SAYS_WHEN, part)]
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
    parts = [part.strip() for part in re.split(_SENTENCE_END, text)]
    parts = [re.sub(_ASKS, "asked ", re.sub(_LEAD, "Use ", part)) for part in parts if part]
    parts = [re.sub(_STOCK_OPENING, "", part) for part in parts]
    words = [_plain(word) for word in skill.facts.keywords[:20]]
    if words := [word for word in words if word.lower() not in text.lower()]:
        says_when = skill.own and not any(re.search(_SAYS_WHEN, part) for part in parts)
        parts.append(f"{'Use for' if says_when else 'Keywords'}: {', '.join(words)}.")
    if skill.collection:
        parts = [_without_order(part) for part in parts]
    return list(dict.fromkeys(filter(None, parts)))


def _without_order(sentence: str) -> str:
    """Of "You MUST read this before any commit", only "Use before any commit" is left."""
    orders = list(re.finditer(_ORDER, sentence))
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
