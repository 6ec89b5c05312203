"""Prepare text and queries alike for FTS5, whose tokenizer drops symbols and cannot split CJK."""

from __future__ import annotations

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
_SYMBOLS = {
    "c++": ("cpp", r"c\+\+(?<!\wc\+\+)"),
    "c#": ("csharp", r"c#(?<!\wc#)"),
    "f#": ("fsharp", r"f#(?<!\wf#)"),
    ".net": ("dotnet", r"\.net\b(?<!\w{4}\.net)"),  # ASP.NET, but not example.net
}


def prepare(text: str) -> str:
    """Spell out c++ and its like, and break CJK into overlapping pairs."""
    text = text.lower()
    if text.isascii() and not any(symbol in text for symbol in _SYMBOLS):
        return text
    import re
    import unicodedata

    if not text.isascii():
        text = re.sub(_CJK, lambda run: _pairs(run[0]), unicodedata.normalize("NFKC", text).lower())
    for symbol, (word, pattern) in _SYMBOLS.items():
        if symbol in text:
            text = re.sub(pattern, f" {word} ", text)
    return text


def _pairs(run: str) -> str:
    return f" {' '.join(run[i : i + 2] for i in range(max(len(run) - 1, 1)))} "


def split(text: str) -> list[str]:
    text = prepare(text)
    return text.translate({ord(c): " " for c in set(text) if not c.isalnum()}).split()


def is_cjk(character: str) -> bool:
    return "\u3005" <= character < "\ud7b0"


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
