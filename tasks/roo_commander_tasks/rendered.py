"""The files that Copier renders: render them again, to tell our bytes from the user's edits."""

from pathlib import Path
from typing import Any

import jinja2

from . import SOURCE

TEMPLATE = SOURCE / "template"


def sources() -> dict[str, Path]:
    """Each file's name in a project, and its template."""
    files = (path for path in (TEMPLATE / ".roo").rglob("*") if path.is_file())
    paths = sorted(path for path in files if path.parent.name != "__pycache__")
    return {p.relative_to(TEMPLATE).as_posix().removesuffix(".jinja"): p for p in paths}


def render(path: Path, answers: dict[str, Any], text: str | None = None) -> bytes:
    """The same bytes as Copier's. `text` stands in for the file's, to render an older version."""
    text = path.read_bytes().decode() if text is None else text
    if path.suffix != ".jinja":
        return text.encode()
    commands = [Path(name).stem for name in sources() if name.startswith(".roo/commands/")]
    template = jinja2.Template(text, keep_trailing_newline=True)
    return str(template.render(answers, roo_commands=commands)).encode()
