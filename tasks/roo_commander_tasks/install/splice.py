"""Change one member of a YAML or JSON document and leave every other byte as it is.

Each change is checked by parsing the result, so a layout that this misjudges is refused.
"""

import json
import re
import textwrap
from typing import Any

import yaml

from roo_commander.hosts.roo_modes import compose, is_json
from roo_commander.support.errors import BadFile
from roo_commander.support.yamltree import fields, line_of, plain

Route = tuple[str | int, ...]  # keys and positions, from the top


def put(text: str, route: Route, value: object) -> str:
    """Set a key, or add an item at the position just past a list's last."""
    *above, key = route
    document = _Document(text)
    parent = document.at(above)
    if parent is None or (not above and parent.value == ""):
        result = document.text + document.block({key: value}, 0)
    elif not isinstance(key, str) or key not in fields(parent):
        result = document.append(parent, {key: value} if isinstance(key, str) else [value])
    else:
        result = document.replace(parent, key, value)
    expected = plain(document.root) or {}
    container = _inside(expected, above)
    if isinstance(key, int):
        container.append(value)
    else:
        container[key] = value
    return _checked(text, result, expected, parent)


def drop(text: str, route: Route) -> str:
    *above, key = route
    document = _Document(text)
    parent = document.at(above)
    expected = plain(document.root)
    del _inside(expected, above)[key]
    position = key if isinstance(key, int) else list(fields(parent)).index(key)
    return _checked(text, document.delete(parent, position), expected, parent)


def source_of(text: str, route: Route) -> str:
    """The lines that a member is written on; in a flow collection, just the member."""
    document = _Document(text)
    node = document.at(list(route))
    end = document.end(node)
    return document.text[node.start_mark.index : end if _is_flow(node) else document.line_end(end)]


def blank_comments(text: str) -> str:
    """JSON with a space for each character of a comment, so that all else keeps its position."""

    def blanked(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\r\n]", " ", found[0])

    return re.sub(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', blanked, text, flags=re.S)


def _inside(data: Any, route: list[str | int]) -> Any:
    for step in route:
        data = data[step]
    return data


def _checked(before: str, after: str, expected: object, parent: Any) -> str:
    try:
        if plain(compose(after)) == expected and is_json(after) == is_json(before):
            return after
    except BadFile:
        pass
    fix = "Write it out plainly there, without anchors or aliases."
    raise BadFile("its layout cannot be changed safely", fix, line_of(parent) if parent else 1)


def _is_flow(node: Any) -> bool:
    return bool(getattr(node, "flow_style", False))


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        """Text of several lines is written as a block, which a person can read and edit."""
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


class _Document:
    """A text with its parsed tree. "Flow" is YAML's word for the JSON-like style with brackets."""

    def __init__(self, text: str) -> None:
        self.root = compose(text)
        self.newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"
        unended = text.lstrip("\ufeff") and not text.endswith(("\r", "\n"))
        self.text = text + self.newline if unended and not _is_flow(self.root) else text

    def at(self, route: list[str | int]) -> Any:
        node = self.root
        for step in route:
            node = node.value[step] if isinstance(step, int) else fields(node)[step]
        return node

    def members(self, parent: Any) -> list[tuple[int, int]]:
        """Where each item, or each key with its value, starts and ends."""
        pairs = [one if isinstance(one, tuple) else (one, one) for one in parent.value]
        spans = [(first.start_mark.index, self.end(last)) for first, last in pairs]
        if isinstance(parent, yaml.SequenceNode) and not _is_flow(parent):
            dash = re.compile(r"(?<![^\r\n])[ \xa0]*(-)\s")
            starts = ([*dash.finditer(self.text, 0, start + 1)] for start, _ in spans)
            return [
                (m[-1].start(1) if m else a, b) for m, (a, b) in zip(starts, spans, strict=True)
            ]
        return spans

    def end(self, node: Any) -> int:
        """A block collection's own end mark lies past any comments that follow it."""
        if isinstance(node, yaml.ScalarNode) or _is_flow(node) or hasattr(node, "alias"):
            return min(int(node.end_mark.index), len(self.text))
        last = node.value[-1]
        return self.end(last[1] if isinstance(last, tuple) else last)

    def line_start(self, position: int) -> int:
        start = max(self.text.rfind(end, 0, position) for end in "\r\n") + 1
        return start or int(self.text.startswith("\ufeff"))

    def line_end(self, position: int) -> int:
        if self.line_start(position) == position:
            return position
        ending = re.compile(r"\r\n?|\n").search(self.text, position)
        return ending.end() if ending else len(self.text)

    def column(self, position: int) -> int:
        return position - self.line_start(position)

    def swap(self, start: int, end: int, new: str) -> str:
        """The whole text, with `new` in place of that span."""
        return self.text[:start] + new + self.text[end:]

    def block(self, value: object, column: int) -> str:
        """`value` as indented YAML lines."""
        lines = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)
        return textwrap.indent(lines, " " * column).replace("\n", self.newline)

    def flow(self, member: object, position: int) -> str:
        """One member with the white space before it, to go in the collection at `position`."""
        step = re.search(r"[\r\n]([ \t]+)\S", self.text)
        if not step and self.text.strip("\ufeff \r\n") != "{}":
            return json.dumps(member, ensure_ascii=False)[1:-1]
        lines = json.dumps(member, ensure_ascii=False, indent=step[1] if step else 2)[1:-2]
        return lines.replace("\n", self.newline + self.indentation(position))

    def indentation(self, position: int) -> str:
        line = self.text[self.line_start(position) : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def append(self, parent: Any, member: object) -> str:
        spans = self.members(parent)
        if _is_flow(parent):
            new = self.flow(member, parent.start_mark.index)
            if spans:
                return self.swap(spans[-1][1], spans[-1][1], "," + new)
            close = parent.end_mark.index - 1
            opened = len(self.text[:close].rstrip())
            if opened == close and new.startswith(self.newline):
                new += self.newline + self.indentation(parent.start_mark.index)
            return self.swap(opened, opened, new)
        # Comments below the last member stay with it, unless they introduce what comes next.
        after = re.compile(r"(?:[ \t]*(?:#[^\r\n]*)?[\r\n])*\Z|(?:\s*[ \t]#[^\r\n]*\r?\n?)*")
        comments = after.match(self.text, self.line_end(spans[-1][1]))
        is_field = isinstance(parent, yaml.MappingNode) and parent is not self.root
        position = comments.end() if comments and not is_field else self.line_end(spans[-1][1])
        return self.swap(position, position, self.block(member, self.column(spans[0][0])))

    def replace(self, parent: Any, key: str, value: object) -> str:
        start, end = self.members(parent)[list(fields(parent)).index(key)]
        end = len(self.text[:end].rstrip())
        if _is_flow(parent):
            return self.swap(start, end, self.flow({key: value}, parent.start_mark.index).lstrip())
        # A comment after the old value stays on the key's line.
        first, _, rest = self.block({key: value}, self.column(start)).partition(self.newline)
        below = self.line_end(end)
        after_key = next(k for k, _ in parent.value if k.value == key).end_mark.index
        return self.swap(after_key, below, first[first.index(":") :] + self.text[end:below] + rest)

    def delete(self, parent: Any, position: int) -> str:
        spans = self.members(parent)
        start, end = spans[position]
        alone = not self.text[self.line_start(start) : start].strip()
        if alone and not _is_flow(parent):
            result = self.swap(self.line_start(start), self.line_end(end), "")
            if len(spans) > 1:
                return result
            colon = list(re.finditer(r"^[^#\r\n]*:", result[: self.line_start(start)], re.M))
            empty = " []" if isinstance(parent, yaml.SequenceNode) else " {}"
            return result[: colon[-1].end()] + empty + result[colon[-1].end() :] if colon else ""
        if len(spans) == 1:
            start, end = parent.start_mark.index + 1, parent.end_mark.index - 1
        elif position:
            start = spans[position - 1][1]
        else:
            end = spans[1][0]
        # Comments between the members are the user's.
        around = self.text[start : spans[position][0]] + self.text[spans[position][1] : end]
        comments = re.findall(r"\s#[^\r\n]*\r?\n?[ \t]*", around)
        return self.swap(start, end, "".join(comments))
