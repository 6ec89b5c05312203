"""The other skills that a skill needs: those that it declares, and those that its text names."""

import re
from collections.abc import Iterator

from ..contents import Files, frontmatter_of, text_of

_WITH_COLLECTION = re.compile(r"(?<![\w.:-])([\w.-]+):(\w[\w-]*)(?![\w:-])")
_AS_SIBLING = re.compile(r"\.\./(\w[\w.-]*)/")


def declared(text: str) -> list[str]:
    """The names in a SKILL.md's `metadata.requires`: a list, or text with spaces or commas.

    Some tools keep a mapping of programs under that key. It names no skill.
    """
    metadata = frontmatter_of(text, "requires").fields.get("metadata")
    value = metadata.get("requires") if isinstance(metadata, dict) else None
    items = value if isinstance(value, list) else [value]
    words = " ".join(str(item) for item in items if isinstance(item, str | int))
    return list(dict.fromkeys(words.replace(",", " ").split()))


def declared_in(files: Files) -> list[str]:
    main = (file for path, file in files.items() if path.lower() == "skill.md")
    return [name for file in main for name in declared(text_of(file))]


def mentioned_in(files: Files) -> Iterator[tuple[str, str]]:
    """Each `collection:name` in the Markdown, and each `../name/` with an empty collection.

    Most are no skills, so the caller looks them up.
    """
    for path, file in files.items():
        if path.lower().endswith(".md"):
            text = text_of(file)
            lines = "\n".join(line for line in text.split("\n") if ":" in line)
            yield from _WITH_COLLECTION.findall(lines)
            yield from (("", name) for name in _AS_SIBLING.findall(text))


def fits(collection: str, plugin: str) -> bool:
    """Whether a mention can mean a skill of this plugin. Outside a plugin, any collection can."""
    return not collection or not plugin or collection == plugin
