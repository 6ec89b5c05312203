"""YAML as text, lists and mappings, with positions, and within limits.

Every scalar stays text, so `name: no` and `name: 2048` mean what their author typed.
"""

import copy
from typing import Any

import yaml

from .errors import BadFile

MAX_NESTING = 32
MAX_EXPANDED = 2_000_000  # characters and values, counting an alias as what it stands for


class Loader(yaml.BaseLoader):
    """Refuses runaway nesting, and gives an alias the position where it was written."""

    def __init__(self, stream: str) -> None:
        super().__init__(stream)
        self._depth = self._deepest = self._expanded = 0
        self._cost: dict[int, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line = event.start_mark.line + 1
        before, deepest = self._expanded, self._deepest
        self._deepest = self._depth = self._depth + 1
        self._expanded += 1 + len(getattr(event, "value", ""))
        self._check(line)
        node: Any = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            # A node with no cost yet is still open: the alias lies inside what it stands for.
            expanded, height = self._cost.get(id(node), (0, MAX_NESTING))
            self._expanded += expanded
            self._deepest += height
            self._check(line)
            node = copy.copy(node)
            node.start_mark, node.end_mark, node.alias = event.start_mark, event.end_mark, True
        else:
            self._cost[id(node)] = (self._expanded - before, self._deepest - self._depth)
        self._deepest = max(deepest, self._deepest)
        self._depth -= 1
        return node

    def _check(self, line: int) -> None:
        if self._deepest > MAX_NESTING:
            raise BadFile(f"YAML nesting is over the limit of {MAX_NESTING}", "Flatten it.", line)
        if self._expanded > MAX_EXPANDED:
            cause = (
                f"YAML with its aliases expanded is over the limit of {MAX_EXPANDED:,} characters"
            )
            raise BadFile(cause, "Write the values out, or shorten them.", line)


# PyYAML lets the last two through for an escape such as "\UFFFFFFFF".
SYNTAX_ERRORS = (yaml.YAMLError, ValueError, OverflowError)


def compose(text: str) -> Any:
    return yaml.compose(text, Loader)


def explain(error: Exception, text: str) -> tuple[int, str]:
    """The line of a syntax error in `text`, and its cause."""
    mark = getattr(error, "problem_mark", None)
    position = mark.index if mark else getattr(error, "position", 0)
    cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
    return text.rstrip().count("\n", 0, position) + 1, cause


def plain(node: Any) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(plain(key)): plain(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [plain(item) for item in node.value]
    return node and node.value


def fields(node: Any) -> dict[str, Any]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {str(plain(key)): value for key, value in pairs}


def repeated_key(node: Any) -> Any:
    """A key that its mapping holds twice, which PyYAML allows and Roo does not."""
    children = node.value if isinstance(node, yaml.SequenceNode) else fields(node).values()
    if isinstance(node, yaml.MappingNode):
        names = set()
        for key, _ in node.value:
            if str(plain(key)) in names:
                return key
            names.add(str(plain(key)))
    return next(filter(None, map(repeated_key, children)), None)


def line_of(node: Any) -> int:
    return int(node.start_mark.line) + 1
