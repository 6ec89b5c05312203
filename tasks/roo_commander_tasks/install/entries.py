"""Our part of each file that we share with the user. All of these take text and return text."""

import re
from typing import Any, Protocol

import yaml

from roo_commander.project import SLUG
from roo_commander.roo.modes import compose, is_json
from roo_commander.support.errors import BadFile
from roo_commander.support.yamltree import fields, is_text, line_of, plain

from . import splice


class Part(Protocol):
    file: str

    def current(self, text: str) -> Any:
        """Our part as it stands, or None."""

    def merge(self, text: str, new: Any, base: Any) -> str:
        """Add it, or take it from `base`, as last installed, to `new`, keeping any edits."""

    def is_edited(self, text: str, base: Any) -> bool: ...

    def remove(self, text: str) -> str: ...


class Entry:
    """A mapping of ours in a list or mapping of the user's, merged field by field."""

    file: str
    key: str
    kind: type[yaml.Node]

    def route(self, text: str) -> splice.Route | None:
        raise NotImplementedError

    def collection(self, text: str) -> Any:
        """The node under our key, or None if there is none yet."""
        root = compose(text)
        node = fields(root).get(self.key)
        for found, kind in ((root, yaml.MappingNode), (node, self.kind)):
            absent = found is None or (not is_text(found) and found.value in ("", "~", "null"))
            if not absent and not isinstance(found, kind):
                shape = "a list" if self.kind is yaml.SequenceNode else "an object"
                fix = f"Put your entries in {shape} under a top-level `{self.key}`."
                raise BadFile(f"{self.key} is not {shape} at the top level", fix, line_of(found))
        return node if isinstance(node, self.kind) else None

    def current(self, text: str) -> Any:
        route = self.route(text)
        return route and plain(self.collection(text))[route[1]]

    def merge(self, text: str, new: Any, base: Any) -> str:
        route = self.route(text)
        if not route:
            return self.add(text, new)
        theirs, base = self.current(text), base or {}
        for field in {**base, **new}:
            if theirs.get(field) == base.get(field) != new.get(field):
                at = (*route, field)
                text = splice.put(text, at, new[field]) if field in new else splice.drop(text, at)
        return text

    def add(self, text: str, new: Any) -> str:
        raise NotImplementedError

    def is_edited(self, text: str, base: Any) -> bool:
        theirs = self.current(text)
        theirs.pop("source", None)  # Roo's own, added whenever its UI saves the file
        return bool(theirs != base or "#" in splice.source_of(text, self.route(text) or ()))

    def remove(self, text: str) -> str:
        return splice.drop(text, self.route(text) or ())


class Mode(Entry):
    file, key, kind = ".roomodes", "customModes", yaml.SequenceNode

    def route(self, text: str) -> splice.Route | None:
        modes = self.collection(text)
        entries = modes.value if modes else []
        ours = [i for i, entry in enumerate(entries) if plain(fields(entry).get("slug")) == SLUG]
        if ours[1:]:
            line = line_of(entries[ours[1]])
            raise BadFile(f"the slug {SLUG} is used twice", "Remove one of the two.", line)
        return (self.key, ours[0]) if ours else None

    def add(self, text: str, new: Any) -> str:
        modes = self.collection(text)
        if modes and (
            modes.value or compose(text).flow_style or "#" in splice.source_of(text, (self.key,))
        ):
            return splice.put(text, (self.key, len(modes.value)), new)
        return splice.put(text, (self.key,), [new])


class Server(Entry):
    file, key, kind = ".roo/mcp.json", "mcpServers", yaml.MappingNode

    def route(self, text: str) -> splice.Route | None:
        if text.strip("\ufeff \r\n") and not is_json(text):
            compose(text)  # raises with the line, unless it is YAML that JSON does not allow
            loose = re.search(r",\s*[]}]|(?<!:)//|#|'", text)
            line = text.count("\n", 0, loose.start() if loose else 0) + 1
            raise BadFile("not valid JSON", "Remove comments and trailing commas.", line)
        ours = fields(self.collection(text)).get(SLUG)
        if ours and not isinstance(ours, yaml.MappingNode):
            raise BadFile(f"{SLUG} is not a server", "Remove that key.", line_of(ours))
        return (self.key, SLUG) if ours else None

    def add(self, text: str, new: Any) -> str:
        if self.collection(text):
            return splice.put(text, (self.key, SLUG), new)
        return splice.put(text if is_json(text) else text + "{}\n", (self.key,), {SLUG: new})


class Block:
    """Lines of ours between two comments, in a text file of the user's."""

    def __init__(self, file: str, comment: str) -> None:
        self.file = file
        self.begin, self.end = comment.format(f"{SLUG}:begin"), comment.format(f"{SLUG}:end")

    def _find(self, text: str) -> tuple[re.Match[str], re.Match[str]] | None:
        marks = list(
            re.finditer(rf"(?:^|(?<=\ufeff))({self.begin}|{self.end})[ \t]*\r?$\n?", text, re.M)
        )
        if marks and [mark[1] for mark in marks] != [self.begin, self.end]:
            line = text.count("\n", 0, marks[-1].start()) + 1
            raise BadFile("our markers do not pair up", "Keep one pair, or delete the block.", line)
        return (marks[0], marks[1]) if marks else None

    def current(self, text: str) -> str | None:
        marks = self._find(text)
        return text[marks[0].end() : marks[1].start()].replace("\r\n", "\n") if marks else None

    def merge(self, text: str, new: str, base: str | None) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        if marks := self._find(text):
            if self.current(text) != base:
                return text
            return text[: marks[0].end()] + new.replace("\n", newline) + text[marks[1].start() :]
        gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
        return text + f"{gap}{self.begin}\n{new}{self.end}\n".replace("\n", newline)

    def is_edited(self, text: str, base: str | None) -> bool:
        return self.current(text) != base

    def remove(self, text: str) -> str:
        if not (marks := self._find(text)):
            return text
        before, after = text[: marks[0].start()], text[marks[1].end() :]
        if not after or after.startswith(("\r", "\n")):
            before = re.sub(r"(?<=\n)\r?\n\Z", "", before)
        return before + after


MODE, SERVER = Mode(), Server()
AGENTS_BLOCK = Block("AGENTS.md", "<!-- {} -->")
IGNORES = Block(".roo/.gitignore", "# {}")
ATTRIBUTES = Block(".roo/.gitattributes", "# {}")
PARTS: tuple[Part, ...] = (MODE, SERVER, AGENTS_BLOCK, ATTRIBUTES, IGNORES)
