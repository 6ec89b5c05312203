"""The files that Copier renders, and the repairs they need where Copier would lose something.

Copier merges edits only through git. It overwrites or deletes a git-ignored file, and deletes an
edited one that the template no longer has. So edited files are held before an update, and put
back or backed up after it.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from roo_commander.files import remove, write_atomic
from roo_commander.project import OWN

from . import SOURCE
from .git import ask
from .state import State, digest, put

TEMPLATE = SOURCE / "template"
HELD = f"{OWN}/held"


def sources() -> dict[str, Path]:
    """Each file's name in a project, and its template."""
    paths = sorted(path for path in (TEMPLATE / ".roo").rglob("*") if path.is_file())
    return {p.relative_to(TEMPLATE).as_posix().removesuffix(".jinja"): p for p in paths}


def render(path: Path, answers: dict[str, Any]) -> bytes:
    """The same bytes as Copier's."""
    if path.suffix != ".jinja":
        return path.read_bytes()
    commands = [Path(name).stem for name in sources() if name.startswith(".roo/commands/")]
    template = jinja2.Template(path.read_text("utf-8"), keep_trailing_newline=True)
    return str(template.render(answers, roo_commands=commands)).encode()


def hold(state: State) -> Iterator[str]:
    held = state.root / HELD
    for name in {**sources(), **state.files}:
        path = state.root / name
        if path.is_file() and not state.is_pristine(name):
            # Ignored, so that an update given up half-way leaves nothing to block the next.
            put(held / ".gitignore", b"*\n")
            if (held / name).exists() and (
                older := (held / name).read_bytes()
            ) != path.read_bytes():
                yield f"An unfinished update had held your {name}: {state.back_up(name, older)}"
            put(held / name, path.read_bytes())


def settle(state: State, answers: dict[str, Any], updating: bool) -> Iterator[str]:
    """Finish Copier's work, record it, and yield what the user should know."""
    root = state.root
    own = {f".roo/commands/{name}.md" for name in answers["roo_own_commands"]}
    fresh = {name: render(path, answers) for name, path in sources().items()}
    ignored = ask(root, "check-ignore", "--", *fresh).splitlines()
    for name in sorted({*fresh, *state.files}):
        path, was = root / name, state.files.get(name)
        now, held = _read(path), _read(root / HELD / name)
        if name in own:
            if now is None and (held is not None or (was and updating)):
                write_atomic(path, fresh[name] if held is None else held)
            if path.exists():
                yield f"Your own /{path.stem} command stays; ours is not installed."
        elif name not in fresh:
            if state.is_pristine(name):
                remove(path, root)
            elif now is None and held is not None:
                yield f"{name} is no longer used. Your edited copy: {state.back_up(name, held)}"
        else:
            new = digest(fresh[name])
            overwritten = now is None or digest(now) == new
            if held is not None and overwritten and digest(held) != new:
                put(path, held if was == new else fresh[name])
                if was != new:
                    where = state.back_up(name, held)
                    yield f"Warning: Copier could not merge your edits to {name}. Yours: {where}"
            elif now is None:
                if not was or name in ignored:  # else the user deleted it, and git has that
                    write_atomic(path, fresh[name])
            elif digest(now) == was != new:
                write_atomic(path, fresh[name])
            elif b"\n<<<<<<< " in b"\n" + now:
                yield f"Warning: {name} has conflict markers. Resolve them before you use Roo."
            elif not updating and not overwritten and was != new:
                yield f"{name} has your edits, so it stays as it is, without our changes."
    if ignored:
        yield (
            "Warning: git ignores files of ours under .roo/, so Copier cannot merge edits to them."
            " When we change a file that you edited, yours goes to a backup."
        )
    state.files = {name: digest(data) for name, data in fresh.items() if name not in own}
    state.save()
    shutil.rmtree(root / HELD, ignore_errors=True)


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
