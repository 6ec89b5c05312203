"""Our entry in each kind of file that belongs to the user.

Every kind has four methods, which take the file's text. `base` is our entry as last installed.

    is_in       whether our entry is there
    merge       add it, or bring it up to `new`, keeping the user's edits
    is_edited   whether removing it would lose something of the user's
    remove      take it out
"""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from roo_commander.hosts import SLUG
from roo_commander.hosts.roo_modes import (
    INDEX_END,
    INDEX_START,
    STRAIGHTEN,
    compose,
    is_json,
)
from roo_commander.support.errors import BadFile
from roo_commander.support.files import read_json
from roo_commander.support.yamltree import fields, line_of, plain

from ..files import as_bytes, as_text
from . import splice
from .our_files import merge_edits
from .roo import check_modes, is_text


def entry_in(root: Path, name: str) -> "Mapping | Instructions | Block":
    """The kind of entry that a file takes. `name` starts from `root`, or is absolute."""
    path = root / name
    if path.name == ".roomodes":
        return Mode()
    if path.name == "mcp.json":
        return Server()
    if path.suffix in (".json", ".jsonc"):
        return Instructions(path.stem)
    if path.suffix == ".md":
        return Block("<!-- {} -->")
    if name.startswith("../"):  # Several projects may have their lines in that file.
        return Block("# {} " + "/".join(root.parts[-name.count("../") :]))
    return GlobalMode(path) if path.suffix in (".yaml", ".yml") else Block("# {}")


class Mapping:
    """A mapping of ours in a list or mapping of the user's, merged field by field."""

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

    def is_in(self, text: str) -> bool:
        return self.route(text) is not None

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

    def remove(self, text: str, base: Any = None) -> str:
        return splice.drop(text, self.route(text) or ())


class Mode(Mapping):
    key, kind = "customModes", yaml.SequenceNode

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

    INDEX = re.compile(f"(?<={INDEX_START}\n).*(?={INDEX_END})", re.S)

    def __init__(self, file: Path) -> None:
        self.file = file

    def old_file(self) -> Path | None:
        """The JSON file of an older Roo, which Roo converts only while there is no YAML file."""
        for name in ("custom_modes.json", "cline_custom_modes.json"):
            if self.file.with_name(name).is_file() and not self.file.exists():
                return self.file.with_name(name)
        return None

    def merge(self, text: str, new: Any, base: Any) -> str:
        if old_file := self.old_file():
            text = _as_yaml(old_file)
            text = self.remove(text) if self.route(text) else text  # v9's mode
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
        check_modes(text.translate(STRAIGHTEN))
    except BadFile:
        return False
    return True


class Server(Mapping):
    key, kind = "mcpServers", yaml.MappingNode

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


class Instructions:
    """One item in the `instructions` of Kilo's or OpenCode's settings, which may have comments."""

    ITEM = re.compile(rf'"\.\w+/{SLUG}/\*\.md"')

    def __init__(self, host: str) -> None:
        self.site = "app.kilo.ai" if host == "kilo" else "opencode.ai"

    def is_in(self, text: str) -> bool:
        return bool(self.ITEM.search(splice.blank_comments(text)))

    def merge(self, text: str, new: str, base: Any) -> str:
        if self.is_in(text):
            return text
        if not splice.blank_comments(text).strip("\ufeff \t\r\n"):
            if text.lstrip("\ufeff") and not text.endswith("\n"):
                text += "\n"
            # The host would rewrite a file that has no schema.
            text += f'{{\n  "$schema": "https://{self.site}/config.json"\n}}\n'
        root = compose(splice.blank_comments(text).replace("\t", " "))
        listed = fields(root).get("instructions")
        if not (isinstance(root, yaml.MappingNode) and root.flow_style):
            raise BadFile("not a JSON object", "Correct it.")
        if listed is not None and not isinstance(listed, yaml.SequenceNode):
            raise BadFile("instructions is not a list", "Make it one.", line_of(listed))
        # At the start of a list or an object, no comment or trailing comma is in the way.
        parent: Any = listed or root
        member = json.dumps(new) if listed else f'"instructions": [{json.dumps(new)}]'
        start: int = parent.start_mark.index + 1
        indentation = re.compile(r"(\r?\n[ \t]*)?").match(text, start)
        member = (indentation[0] if indentation else "") + member + "," * bool(parent.value)
        return text[:start] + member + text[start:]

    def is_edited(self, text: str, base: Any) -> bool:
        return False

    def remove(self, text: str, base: Any) -> str:
        bare = splice.blank_comments(text)
        found = re.search(rf'"instructions":\s*\[\s*{self.ITEM.pattern}\s*\]', bare)
        if not found or found[0] != text[found.start() : found.end()]:  # More is in the list.
            found = self.ITEM.search(bare)
        if not found:
            return text
        before, after = text[: found.start()], text[found.end() :]
        bare_before, bare_after = bare[: found.start()].rstrip(), bare[found.end() :]
        if len(before.rstrip()) == len(bare_before):  # A line end that closes a comment stays.
            before = re.sub(r"\r?\n[ \t]*\Z", "", before)
        if bare_after.lstrip().startswith(","):
            comma = bare_after.index(",")
            after = after[:comma] + after[comma + 1 :]
        elif bare_before.endswith(","):
            before = before[: len(bare_before) - 1] + before[len(bare_before) :]
        return before + after


class Block:
    """Lines of ours between two comments. Any line that the user put among them is kept."""

    def __init__(self, comment: str) -> None:
        self.begin, self.end = (comment.replace("{}", f"{SLUG}:{at}") for at in ("begin", "end"))

    def _split(self, text: str) -> tuple[str, list[str], str] | None:
        """What precedes the block, the lines in it, and what follows."""
        either = f"{re.escape(self.begin)}|{re.escape(self.end)}"
        marks = list(re.finditer(rf"(?:^|(?<=\ufeff))({either})[ \t]*\r?$\n?", text, re.M))
        if not marks:
            return None
        if [mark[1] for mark in marks] != [self.begin, self.end]:
            line = text.count("\n", 0, marks[-1].start()) + 1
            raise BadFile("our markers do not pair up", "Keep one pair, or delete the block.", line)
        begin, end = marks
        return (
            text[: begin.start()],
            text[begin.end() : end.start()].splitlines(),
            text[end.end() :],
        )

    def is_in(self, text: str) -> bool:
        return self._split(text) is not None

    def merge(self, text: str, new: str, base: str | None) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        gap = "" if not text else newline if text.endswith("\n") else newline * 2
        before, lines, after = self._split(text) or (text + gap, [], "")
        users = [line for line in lines if line not in f"{new}{base or ''}".splitlines()]
        lines = [self.begin, *new.splitlines(), *users, self.end]
        return before + "".join(line + newline for line in lines) + after

    def is_edited(self, text: str, base: Any) -> bool:
        return False

    def remove(self, text: str, base: str | None) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        before, lines, after = self._split(text) or (text, [], "")
        users = [line for line in lines if line.strip() and line not in (base or "").splitlines()]
        after = "".join(line + newline for line in users) + after
        if not after or after.startswith(("\r", "\n")):  # Take out the empty line that we added.
            before = re.sub(r"(?<=\n)\r?\n\Z", "", before)
        return before + after
