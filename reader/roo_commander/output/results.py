"""What `search` shows."""

from __future__ import annotations

from typing import Callable

from ..discovery.catalogue import Catalogue
from ..search.query import Results
from ..support.markdown import plain_heading
from ..support.text import clip
from .listing import as_json, entry, where_it_looked

HowToRead = Callable[[str, str], str]  # spells the way to read a skill, or one section of it


def results_json(results: Results) -> list[dict[str, object]]:
    return [
        {
            **as_json(hit.skill),
            "matched": hit.matched,
            "section": hit.section or None,
            "weak": hit.weak,
            "corrections": results.corrections,
        }
        for hit in results.hits
    ]


def results_text(results: Results, catalogue: Catalogue, how: HowToRead, verbose: bool) -> str:
    if not results.hits:
        looked = "" if catalogue.skills else where_it_looked(catalogue)
        return f"No skill matches. Try other words once, then go on without a skill.\n{looked}"
    parts = [f"Read {typo} as {word}.\n" for typo, word in results.corrections.items()]
    for number, hit in enumerate(results.hits, 1):
        why = "; ".join(f"{at}: {clip(', '.join(w), 100)}" for at, w in hit.matched.items())
        parts.append(f"{number}. {entry(hit.skill, verbose)}")
        parts.append(f"   Matched in {why}\n")
        if hit.section:
            parts.append(f"   Section: {how(hit.skill.name, plain_heading(hit.section))}\n")
    if all(hit.weak for hit in results.hits):
        parts.append("\nThese hold few of your words. Choose by what each is for, or choose none.")
    return "".join(parts) + f"\nRead one whole: {how('NAME', '')}\n"
