"""Import straight from the zipapp, keeping the bytecode in the cache folder.

shiv's own start-up unpacks into the home folder, and Python's zipimport compiles every module on
every run.
"""

from __future__ import annotations

import io
import marshal
import os
import sys
from functools import cached_property
from importlib.machinery import ModuleSpec
from typing import Any

from . import cache

PACKAGES = ("roo_commander", "frontmatter", "yaml")


class ArchiveImporter:
    def __init__(self) -> None:
        # Held in memory, since `git pull` may replace the file under a running MCP server.
        with open(cache.PROGRAM, "rb") as file:
            self._bytes = file.read()
        self._cache = cache.path_for("code", (cache.PROGRAM, len(self._bytes), sys.hexversion))
        self._modules: dict[str, tuple[str, bytes]] = cache.load(self._cache) or {}
        self._cached = len(self._modules)

    def __enter__(self) -> None:
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        if len(self._modules) > self._cached:
            cache.store(self._cache, self._modules)

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in PACKAGES:
            return None
        if name not in self._modules:
            self._modules[name] = self._compile(name)
        origin = self._modules[name][0]
        spec = ModuleSpec(name, self, origin=origin)  # type: ignore[arg-type]
        if origin.endswith("__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(origin)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: type) -> None:
        _, code = self._modules[module.__name__]
        exec(marshal.loads(code), vars(module))  # type: ignore[arg-type]

    @cached_property
    def _archive(self) -> Any:
        import zipfile  # slow to import, and needed only for what the cache lacks

        return zipfile.ZipFile(io.BytesIO(self._bytes))

    def _compile(self, name: str) -> tuple[str, bytes]:
        """The module's path and its bytecode."""
        base = "site-packages/" + name.replace(".", "/")
        for member in {f"{base}.py", f"{base}/__init__.py"} & set(self._archive.namelist()):
            origin = os.path.join(cache.PROGRAM, member)
            code = compile(self._archive.read(member), origin, "exec", dont_inherit=True)
            return origin, marshal.dumps(code)
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
