"""Which files Roo puts into the prompt as rules."""

from __future__ import annotations

import os

SKIPPED_ENDINGS = (
    ".DS_Store .bak .cache .crdownload .db .dmp .dump .eslintcache .lock .log .old .part "
    ".partial .pyc .pyo .stackdump .swo .swp .temp .tmp"
)


def rule_files(folder: str) -> list[str]:
    skipped = tuple(SKIPPED_ENDINGS.split())
    paths = (os.path.join(at, name) for at, _, names in os.walk(folder) for name in names)
    return sorted(path for path in paths if os.path.isfile(path) and not path.endswith(skipped))
