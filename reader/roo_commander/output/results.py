"""What `search` shows."""

from __future__ import annotations

from typing import Callable

from ..discovery.catalogue import Catalogue
from ..search.query import Results
from ..skill.model import Skill
from ..support.text import clip, one_line
from .listing import as_json, label, where_it_looked

DESCRIPTION_BYTES = 600


def results_json(results: Results) -> list[dict[str, object]]:
    return [
        {
            **as_json(hit.skill),
            "own": hit.own,
            "matched": hit.matched,
            "section": hit.section or None,
            "weak": hit.weak,
            "corrections": results.corrections,
        }
        for hit in results.hits
    ]


def results_text(
    results: Results, catalogue: Catalogue, how_to_read: Callable[[Skill], str], verbose: bool
) -> str:
    if not results.hits:
        looked = "" if catalogue.skills else where_it_looked(catalogue)
        return f"No skill matches. Try other words once, then go on without a skill.\n{looked}"
    parts = [f"Read {typo} as {word}.\n" for typo, word in results.corrections.items()]
    for number, hit in enumerate(results.hits, 1):
        skill, mark = hit.skill, " (the user's own)" if hit.own else ""
        about = clip(one_line(skill.description), DESCRIPTION_BYTES)
        if verbose:
            about = f"{one_line(skill.description)}\n   {one_line(skill.path)}"
        parts.append(f"{number}. {label(skill)}{mark}: {about}\n   {how_to_read(skill)}\n")
    if all(hit.weak for hit in results.hits):
        parts.append(
            "\nThese hold few of your words. Choose by what each is for, or choose none.\n"
        )
    return "".join(parts)
