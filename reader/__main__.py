"""The zipapp's entry point, in place of shiv's, which unpacks into the home folder first.

Modules are imported straight from the archive, and their bytecode is kept in the cache folder.
This file and `cache` are compiled on every run, so both stay short.
"""

from __future__ import annotations

import gc
import marshal
import os
import sys
import zipimport
from importlib.machinery import ModuleSpec

PACKAGES = os.path.join(os.path.dirname(os.path.abspath(__file__)), "site-packages")
sys.path.insert(0, PACKAGES)

from roo_commander.support import cache  # noqa: E402

CODE_FILE = cache.path_for("code")
CODE = cache.load(CODE_FILE)
FOLDERS = ("commands", "discovery", "generated", "output", "roo", "search", "skills", "support")
ARCHIVE = zipimport.zipimporter(PACKAGES)


class Importer:
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in ("roo_commander", "frontmatter", "yaml"):
            return None
        base = os.path.join(PACKAGES, *name.split("."))
        is_package = name.count(".") < (2 if name.split(".")[-1] in FOLDERS else 1)
        origin = os.path.join(base, "__init__.py") if is_package else base + ".py"
        if name not in CODE:
            try:
                source = ARCHIVE.get_data(origin)
            except OSError:
                return None
            CODE[name] = marshal.dumps(compile(source, origin, "exec", dont_inherit=True))
        spec = ModuleSpec(name, self, origin=origin)  # type: ignore[arg-type]
        spec.submodule_search_locations = [base] if is_package else None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: type) -> None:
        exec(marshal.loads(CODE[module.__name__]), vars(module))  # type: ignore[arg-type]


def run() -> int:
    gc.set_threshold(100_000)
    known = len(CODE)
    sys.meta_path.insert(0, Importer())
    from roo_commander.cli import main

    status = main()
    if len(CODE) > known:
        cache.store(CODE_FILE, CODE)
    return status


os._exit(run())  # All output is flushed, and tearing down would add a tenth to a `read`.
