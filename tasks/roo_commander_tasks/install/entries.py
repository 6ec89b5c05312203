"""Our part of each file that we share with the user. All of these take text and return text."""

import re
from pathlib import Path
from typing import Any, Protocol

import yaml

from roo_commander.project import INDEX_END, INDEX_START, SLUG
from roo_commander.roo.modes import STRAIGHTEN, compose, is_json, modes
from roo_commander.support.errors import BadFile
from roo_commander.support.files import read_json
from roo_commander.support.yamltree import fields, is_text, line_of, plain

from ..files import as_bytes, as_text
from . import splice
from .template_files import merge_edits


class Part(Protocol):
    file: str

    def current(self, text: str) -> Any:
        """Our part as it stands, or None."""

    def merge(self, text: str, new: Any, base: Any) -> str:
        """Add our part, or update it from `base` (as last installed) to `new`, keeping edits."""

    def is_edited(self, text: str, base: Any) -> bool: ...

    def remove(self, text: str) -> str: ...


class MappingPart:
    """A mapping of ours in a list or mapping of the user's, merged field by field."""

    file: str
    key: str
    kind: type[yaml.Node]

    def route(self, text: str) -> splice.Route | None:
        """Where our entry is, or None if it is not there."""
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
        users, base = self.current(text), base or {}
        for field in {**base, **new}:
            value = self.merge_field(users.get(field), base.get(field), new.get(field))
            if value != users.get(field):
                at = (*route, field)
                text = splice.drop(text, at) if value is None else splice.put(text, at, value)
        return text

    def merge_field(self, users: Any, base: Any, new: Any) -> Any:
        return new if users == base else users

    def add(self, text: str, new: Any) -> str:
        raise NotImplementedError

    def is_edited(self, text: str, base: Any) -> bool:
        users = self.current(text)
        source = splice.source_of(text, self.route(text) or ())
        has_comment = source.count("#") > str(users).count("#")
        return has_comment or self.comparable(users) != base

    def comparable(self, entry: Any) -> Any:
        """The entry without what Roo and the reader change by themselves."""
        return {field: value for field, value in entry.items() if field != "source"}

    def remove(self, text: str) -> str:
        return splice.drop(text, self.route(text) or ())


class Mode(MappingPart):
    file, key, kind = ".roomodes", "customModes", yaml.SequenceNode

    def route(self, text: str) -> splice.Route | None:
        listed = self.collection(text)
        entries = listed.value if listed else []
        ours = [i for i, entry in enumerate(entries) if plain(fields(entry).get("slug")) == SLUG]
        if ours[1:]:
            line = line_of(entries[ours[1]])
            raise BadFile(f"the slug {SLUG} is used twice", "Remove one of the two.", line)
        return (self.key, ours[0]) if ours else None

    def add(self, text: str, new: Any) -> str:
        """An empty `[]` in a YAML file becomes a block list, unless it holds a comment."""
        listed = self.collection(text)
        if listed and (
            listed.value or compose(text).flow_style or "#" in splice.source_of(text, (self.key,))
        ):
            return splice.put(text, (self.key, len(listed.value)), new)
        return splice.put(text, (self.key,), [new])


class GlobalMode(Mode):
    """Our entry in an editor's modes file. Its long texts are merged line by line, like files."""

    INDEX = re.compile(f"(?<={INDEX_START}\n).*?(?={INDEX_END})", re.S)

    def __init__(self, file: str) -> None:
        self.file = file

    def old_file(self) -> Path | None:
        """The JSON file of an older Roo, which Roo converts only while there is no YAML file."""
        names = [] if Path(self.file).exists() else ["custom_modes.json", "cline_custom_modes.json"]
        return next(filter(Path.is_file, map(Path(self.file).with_name, names)), None)

    def merge(self, text: str, new: Any, base: Any) -> str:
        if old_file := self.old_file():
            text = _as_yaml(old_file)
            text = self.remove(text) if self.route(text) else text  # v9's mode
        if base is None and self.route(text) and self.is_edited(text, new):
            fix = "Remove that mode, or have `init --global --force` back it up and replace it."
            raise BadFile(f"it has a mode {SLUG} that this install did not write", fix)
        merged = super().merge(text, new, base)
        if _roo_accepts(text) and not _roo_accepts(merged):
            fix = "Save it as plain YAML, or remove our entry from it."
            raise BadFile("Roo would reject the file with our entry in it", fix)
        return merged

    def merge_field(self, users: Any, base: Any, new: Any) -> Any:
        are_texts = all(isinstance(value, str) for value in (users, base, new))
        if not are_texts or "\n" not in new:
            return super().merge_field(users, base, new)
        if base == new:
            return users
        value = new
        if (edited := self._without_index(users)) != base:
            merged = merge_edits(*(as_bytes(f"{text}\n") for text in (edited, base, new)))
            value = as_text(merged.data).strip() if merged else edited
        index = self.INDEX.search(users)
        return self.INDEX.sub(lambda _: index[0] if index else "", value, count=1)

    def comparable(self, entry: Any) -> Any:
        entry = super().comparable(entry)
        return {k: self._without_index(v) if isinstance(v, str) else v for k, v in entry.items()}

    def _without_index(self, text: str) -> str:
        return self.INDEX.sub("", text, count=1).strip()


def _as_yaml(json_file: Path) -> str:
    try:
        stored = read_json(str(json_file))
    except BadFile:
        cause = f"{json_file.name} beside it, which Roo has yet to convert, is not valid JSON"
        raise BadFile(cause, "Correct that file, or move it away.") from None
    return yaml.safe_dump(stored, sort_keys=False, allow_unicode=True)


def _roo_accepts(text: str) -> bool:
    """Roo straightens curly quotes in a global modes file even where it is JSON."""
    try:
        modes(text.translate(STRAIGHTEN))
    except BadFile:
        return False
    return True


class Server(MappingPart):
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
