"""Prepare text and queries alike for FTS5, whose tokenizer drops symbols and cannot split CJK."""

from __future__ import annotations

import re
import unicodedata

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both
    but by can could did do does doing don for from get gets had has have he her here his how i if
    in into is it its just like ll m me might more most much must my need needs no not now of off
    on once only or other our out over own please re s same she should so some such t
    than that the their them then there these they this those through to too under until up us use
    used user users uses using ve very want wants was we were what when where whether which while
    who whom why will with would you your""".split()  # noqa: SIM905
)

# Characters between U+3040 and U+D7AF that are letters are kana, Han or Hangul. A negated class
# compiles far faster than the ranges themselves.
_CJK = r"[^\W\x00-\u3004\ud7b0-\U0001ffff]+"
_SYMBOLS = {"c++": "cpp", "c#": "csharp", "f#": "fsharp", ".net": "dotnet"}


def prepare(text: str) -> str:
    """Spell out c++ and its like, and break CJK into overlapping pairs. Lines stay as they are."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = re.sub(_CJK, _pairs, text)
    text = text.lower()
    for symbol, word in _SYMBOLS.items():
        if symbol in text:
            alone = (
                r"(?<!\w\w\w\w\.net)(?!\w)" if symbol[0] == "." else rf"(?<!\w{re.escape(symbol)})"
            )
            text = re.sub(re.escape(symbol) + alone, f" {word} ", text)
    return text


def _pairs(match: re.Match[str]) -> str:
    run = match[0]
    return f" {' '.join(run[i : i + 2] for i in range(max(len(run) - 1, 1)))} "


def split(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", prepare(text))


def is_cjk(word: str) -> bool:
    return not word.isascii() and bool(re.match(_CJK, word))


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
