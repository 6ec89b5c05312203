"""Imports point one way: a package uses only those that stand after it."""

import ast
from importlib.util import resolve_name

import pytest

from helpers import REPO

READER = "cli mcp commands checks output sync search discovery skill project hosts support"
TASKS = "cli doctor install skills git files"


def imports(path, top):
    """The modules that a file imports, inside functions too, each as a list of names."""
    package = ".".join(path.relative_to(top).parts[:-1])
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "layers"),
    [("reader/roo_commander", READER.split()), ("tasks/roo_commander_tasks", TASKS.split())],
    ids=["reader", "tasks"],
)
def test_imports_point_one_way(folder, layers):
    top = REPO / folder
    found = {path.stem for path in top.iterdir() if not path.name.startswith("__")}
    assert found - {"migrations"} == set(layers)
    upward = []
    for path in top.rglob("*.py"):
        layer = path.relative_to(top).parts[0].removesuffix(".py")
        if layer == "migrations":  # `sync` runs these, and they use its helpers.
            layer = "sync"
        above = layers[: layers.index(layer)] if layer in layers else layers
        for name in imports(path, top.parent):
            if name[0] == top.name and name[1] in above:
                upward.append(f"{path.relative_to(top)} imports {'.'.join(name)}")
    assert upward == []


def test_the_reader_needs_nothing_of_the_installer():
    top = REPO / "reader"
    names = [name for path in top.glob("*/**/*.py") for name in imports(path, top)]
    used = {name[0] for name in names if name[:2] != ["urllib", "parse"]}  # That opens nothing.
    assert "yaml" in used
    assert not used & {"roo_commander_tasks", "copier", "jinja2", "socket", "urllib", "http"}
