"""Find pairs of skills whose descriptions claim the same job, so that a model must guess."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import sqrt

from roo_commander.search.tokens import STOP_WORDS, split
from roo_commander.skill.model import Skill

MIN_SIMILARITY = 0.5
MIN_SHARED_WORDS = 3
# A word in more descriptions than this is too general to count. Leaving it out also saves time.
MAX_HOLDERS = 200
_FILLER = "skill skills ask asks asked asking trigger triggers mention mentions says request claude"
_IGNORED = STOP_WORDS | set(_FILLER.split())


def same_job(skills: list[Skill]) -> Iterator[tuple[Skill, Skill]]:
    """Each skill that is much like an earlier one, with the one that it is most like."""
    described = [_words(skill.description) for skill in skills]
    named = [_words(skill.folder_name) for skill in skills]
    holders = Counter(word for words in described for word in words)
    earlier_with: dict[str, list[int]] = defaultdict(list)

    def has_own_subject(one: int, other: int) -> bool:
        """Whether `one` is named for something that `other` never mentions, such as django."""
        return bool((named[one] & described[one]) - named[other] - described[other])

    for this, words in enumerate(described):
        shared: Counter[int] = Counter()
        for word in words:
            if holders[word] <= MAX_HOLDERS:
                shared.update(earlier_with[word])
                earlier_with[word].append(this)
        alike = [
            (-similarity, other)
            for other, number in shared.items()
            if number >= MIN_SHARED_WORDS
            and (similarity := number / sqrt(len(words) * len(described[other]))) >= MIN_SIMILARITY
            and not (has_own_subject(this, other) and has_own_subject(other, this))
        ]
        if alike:
            yield skills[this], skills[min(alike)[1]]


def _words(text: str) -> set[str]:
    """Without their endings, so that "writes" and "writing" are one word."""
    words = (word for word in split(text) if word not in _IGNORED)
    return {re.sub(r"(?<=\w{3})(?:ments?|ions?|ing|ed|es|e|s)$", "", word) for word in words}
