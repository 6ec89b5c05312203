"""Prepare text and queries alike for FTS5, whose tokenizer drops symbols and needs spaces."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import groupby

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both
    but by can could did do does doing don for from get gets had has have he her here his how i if
    in into is it its just like ll m me might more most much must my need needs no not now of off
    on once only or other our out over own please re s same she should so some such t
    than that the their them then there these they this those through to too under until up us use
    used user users uses using ve very want wants was we were what when where whether which while
    who whom why will with would you your""".split()  # noqa: SIM905
)

# Scripts that put no space between words, or join grammar to them.
_UNSPACED = (
    ("\u0e00", "\u0eff"),  # Thai and Lao
    ("\u1000", "\u109f"),  # Burmese
    ("\u1780", "\u17ff"),  # Khmer
    ("\u3005", "\ud7af"),  # kana, Han and Hangul
    ("\U00020000", "\U0003ffff"),  # rarer Han
)
# Each pattern starts with one fixed character or class, which `re` finds quickly.
_SYMBOLS = (
    (re.compile(r"\+\+(?<=\b[cC]\+\+)"), "pp "),  # C++ becomes Cpp
    (re.compile(r"#(?<=\b[cCfF]#)"), "sharp "),
    (re.compile(r"\.(?i:net)\b(?<!\w{4}....)"), " dotnet "),  # ASP.NET, but not example.net
)
# Normalising a longer run can be quadratic.
_NOT_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]{0,500}")


def prepare(text: str) -> str:
    """Spell out C++ and its like, drop accents, and break unspaced scripts into pairs."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _fold(run[0]), text)
    for symbol, spelling in _SYMBOLS:
        text = symbol.sub(spelling, text)
    return text


@lru_cache(maxsize=4096)  # The same dashes, arrows and emoji come again and again.
def _fold(run: str) -> str:
    from unicodedata import category, normalize

    letters = (c for c in normalize("NFKC", run) if category(c)[0] != "M")
    groups = ((unspaced, "".join(group)) for unspaced, group in groupby(letters, is_unspaced))
    return "".join(_pairs(text) if unspaced else text for unspaced, text in groups)


def _pairs(run: str) -> str:
    return f" {' '.join(run[i : i + 2] for i in range(max(len(run) - 1, 1)))} "


def split(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", prepare(text).lower())


@lru_cache(maxsize=4096)
def is_unspaced(character: str) -> bool:
    return character.isalnum() and any(first <= character <= last for first, last in _UNSPACED)


def misleading_stems(word: str) -> list[str]:
    """Words that begin like `word`, and that the stemmer takes for a word of another meaning."""
    return [other for other in _MISLEADING.split() if other[:3] == word[:3]]


# The stemmer makes "install" of instalment, "author" of authority, and "general" of generate.
_MISLEADING = """accountant accounting animal apartment authority authorization authorize basement
candidate community conference conservative customer department engine equity executive experience
general generic generous important importance informal instalment installment intern internal
international liberal marketing medication numerous objective operator organ organic organism
physics positive productive productivity production relative responsible responsibility severity
several terminal transformer universe university witness"""


def synonyms(word: str) -> list[str]:
    """Other ways in which developers write the same thing."""
    groups = (line.split("=") for line in _SAME.split())
    return [
        other.replace("_", " ")
        for group in groups
        if word in group or word.removesuffix("s") in group
        for other in group
        if other not in (word, word.removesuffix("s"))
    ]


_SAME = """k8s=kubernetes db=database js=javascript ts=typescript py=python golang=go
postgres=postgresql=pg mongo=mongodb a11y=accessibility i18n=internationalization
l10n=localization auth=authentication=login pr=pull_request repo=repository doc=documentation
config=configuration env=environment app=application dep=dependency perf=performance
ml=machine_learning llm=language_model e2e=end_to_end cli=command_line=terminal
ci=continuous_integration ui=user_interface regex=regular_expression spec=specification
vuln=vulnerability infra=infrastructure gcp=google_cloud bash=shell mac=macos ram=memory
picture=photo=image chart=plot slide=presentation=pptx spreadsheet=excel=xlsx ticket=issue
lint=linter bug=debug"""
