"""What counts as the same word, in skills and queries alike.

SQLite's tokenizer drops symbols, needs spaces between words and knows only Latin accents, so text
is folded before SQLite sees it.
"""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import groupby

from ..support.text import common_start

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being between both
    but by can could did do does doing don for from get gets had has have he her here his how i if
    in into is it its just like ll m me might more most much must my need needs no not now of off
    on once only or other our out over own please re s same she should so some such t
    than that the their them then there these they this those through to too under until up us use
    used user users uses using ve very want wants was we were what when where whether which while
    who whom why will with would you your""".split()  # noqa: SIM905
)

# Any request may hold these, whatever its subject.
GENERAL_WORDS = frozenset(
    """add build change changes code create edit file files fix help make new project run set
    skill task team tool update work write writing""".split()  # noqa: SIM905
)

_SYNONYMS = """k8s=kubernetes db=database js=javascript ts=typescript py=python golang=go
postgres=postgresql=pg mongo=mongodb a11y=accessibility i18n=internationalization
l10n=localization auth=authentication=login pr=pull_request repo=repository doc=documentation
config=configuration env=environment app=application dep=dependency perf=performance
ml=machine_learning llm=language_model e2e=end_to_end cli=command_line=terminal
ci=continuous_integration ui=user_interface regex=regular_expression spec=specification
vuln=vulnerability infra=infrastructure gcp=google_cloud bash=shell mac=macos ram=memory
picture=photo=image chart=plot slide=presentation=pptx spreadsheet=excel=xlsx ticket=issue
lint=linter bug=debug"""

# Letters that writers exchange, and that Unicode does not derive from one another.
_SAME_LETTERS = {
    "ı": "i", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ø": "ö", "æ": "ä", "œ": "oe", "þ": "th",
    "ґ": "г", "ʼ": "'", "ʻ": "'",
    "\u0671": "\u0627",  # alef
    "\u06a9": "\u0643",  # kaf
    **dict.fromkeys("\u0649\u06cc\u06d2", "\u064a"),  # ya
    **dict.fromkeys("\u0629\u06be\u06c1\u06d5", "\u0647"),  # ta marbuta and ha
    **dict.fromkeys("\u0640\u00ad\u200c\u200d", ""),  # tatweel, the soft hyphen and the joiners
}  # fmt: skip

# A keyboard without these gives either the bare letter, as SQLite reads them, or two letters.
_TWO_LETTERS = {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa"}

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
    (re.compile(r"\+\+(?<=\bc\+\+)"), "pp "),  # c++ becomes cpp
    (re.compile(r"#(?<=\b[cf]#)"), "sharp "),
    (re.compile(r"\.net\b(?<!\w{4}....)"), " dotnet "),  # asp.net, but not example.net
)
_NOT_ASCII = re.compile(r"[^\0-\x7f][^\0-\x7f]*")
_PILE_OF_MARKS = re.compile(r"[^\0-\x7f\w][^\0-\x7f\w]{30,}")  # quadratic to normalise


def fold(text: str) -> str:
    """Write each letter in one way, spell out C++ and its like, and put spaces between words."""
    text = unicodedata.normalize("NFKC", _PILE_OF_MARKS.sub(" ", text)).casefold()
    text = _NOT_ASCII.sub(lambda run: _fold_run(run[0]), text)
    for symbol, spelling in _SYMBOLS:
        text = symbol.sub(spelling, text)
    return text


def _fold_run(run: str) -> str:
    folded = ""
    for unspaced, group in groupby("".join(map(_fold_letter, run)), is_unspaced):
        text = "".join(group)
        if unspaced:  # With no dictionary to find the words, each pair of characters is one.
            pairs = [text[start : start + 2] for start in range(max(len(text) - 1, 1))]
            text = f" {' '.join(pairs)} "
        folded += text
    return folded


@lru_cache(maxsize=4096)
def _fold_letter(letter: str) -> str:
    if unicodedata.category(letter).startswith("M"):  # an accent or a vowel sign
        return ""
    if "ァ" <= letter <= "ヶ":
        return chr(ord(letter) - ord("ァ") + ord("ぁ"))  # katakana as hiragana
    if letter.isdecimal():
        return str(int(letter))
    if letter not in _TWO_LETTERS and not is_unspaced(letter):
        letter = unicodedata.normalize("NFD", letter)[0]  # without its accents
    return _SAME_LETTERS.get(letter, letter)


@lru_cache(maxsize=4096)
def is_unspaced(character: str) -> bool:
    return character.isalnum() and any(first <= character <= last for first, last in _UNSPACED)


def split(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def second_spellings(folded: str) -> list[str]:
    """The words that have a letter such as ä, with ae in its place."""
    respelt = folded
    for letter, two in _TWO_LETTERS.items():
        respelt = respelt.replace(letter, two)
    if respelt == folded:
        return []
    return [second for first, second in zip(folded.split(), respelt.split()) if first != second]


def as_spelt(word: str) -> str:
    """A form that the stemmer leaves alone, so that accounting can be told from account."""
    return word.removesuffix("s") + "00x"  # No real word ends so.


def synonyms(word: str) -> list[str]:
    """Other ways in which developers write the same thing."""
    forms = {word, word.removesuffix("s")}
    for line in _SYNONYMS.split():
        group = line.split("=")
        if forms.intersection(group):
            return [other.replace("_", " ") for other in group if other not in forms]
    return []


# The shortest word in which each kind of slip is mended. There is no dictionary here, and a short
# word is often one letter away from another real one.
SHORTEST_SWAPPED, SHORTEST_GAP, SHORTEST_WRONG, SHORTEST_MISSPELT = 5, 5, 8, 9


def word_meant(typed: str, folded: str) -> str:
    """The word of that text which was mistyped or only begun, if any. The most used one wins."""
    initial = typed[0]
    uses = Counter(re.findall(rf"{initial}(?<![^\W_].)[^\W_]+", folded))
    meant = [word for word in uses if _is_slip(typed, word)]
    if not meant:
        meant = [word for word in uses if word.startswith(typed)]
    if not meant and len(typed) >= SHORTEST_MISSPELT:
        from difflib import get_close_matches  # Slow to import, and seldom needed.

        others = [word for word in uses if not typed.startswith(word)]
        meant = get_close_matches(typed, others, n=1, cutoff=0.81)
    return max(sorted(meant), key=uses.__getitem__, default="")


def _is_slip(typed: str, meant: str) -> bool:
    """Whether they differ by two swapped letters, or by a missing, extra or wrong one."""
    start = common_start(typed, meant)
    end = common_start(typed[start:][::-1], meant[start:][::-1])
    wrong, right = typed[start : len(typed) - end], meant[start : len(meant) - end]
    if len(wrong) == 2 and wrong == right[::-1]:
        return len(typed) >= SHORTEST_SWAPPED
    if len(wrong + right) == 1:
        # One more letter at the end often makes another word, as in "plane" and "planet".
        is_sure = end > 0 or wrong + right == typed[start - 1] or len(typed) >= SHORTEST_WRONG
        return is_sure and min(len(typed), len(meant)) >= SHORTEST_GAP
    return len(wrong) == len(right) == 1 and len(typed) >= SHORTEST_WRONG
