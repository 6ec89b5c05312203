"""Keep the user's edits to rendered files where Copier would lose them.

Copier carries edits across an update as a git patch. That drops whatever git ignores, bytes that
are not UTF-8, CRLF line ends and edits behind a link, and an edited file that the template no
longer has is deleted. So such files are held before an update and merged again after it.
"""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from roo_commander.project import OWN
from roo_commander.support.files import remove

from .. import SOURCE
from ..git import ask
from ..rendered import render, sources
from ..state import State, digest, lf, put, read

HELD = f"{OWN}/held"
CONFLICT = b"<<<<<<< before updating"


def hold(state: State, answers: dict[str, Any]) -> Iterator[str]:
    """Before an update: copy aside each file that is edited or has CRLF line ends."""
    yield from _release(state)
    held = state.root / HELD
    templates = sources()
    for name in {**templates, **state.files, state.answers_file: ""}:
        data = read(state.root / name)
        edited = name != state.answers_file and not state.is_pristine(name)
        if data is not None and (edited or b"\r\n" in data):
            # Ignored, so that an update given up half-way leaves nothing to block the next.
            put(held / ".gitignore", b"*\n")
            put(held / "yours" / name, data)
            base = _as_installed(templates[name], answers) if name in templates else b""
            if digest(base) == state.files.get(name):
                put(held / "base" / name, base)


def _as_installed(path: Path, answers: dict[str, Any]) -> bytes:
    blob = f"{answers.get('_commit')}:{path.relative_to(SOURCE).as_posix()}"
    if plain := ask(SOURCE, "cat-file", "blob", blob.removesuffix(".jinja")):
        return f"{plain}\n".encode()  # The file was not a template in that version.
    try:
        return render(path, answers, ask(SOURCE, "cat-file", "blob", blob) + "\n")
    except jinja2.TemplateError:
        return b""


def _release(state: State) -> Iterator[str]:
    """What an unfinished update held may be out of date, so it is never put back."""
    folder = state.root / HELD / "yours"
    for path in sorted(folder.rglob("*")):
        name, data = path.relative_to(folder).as_posix(), read(path)
        same = (digest(read(state.root / name) or b""), state.files.get(name))
        if data is not None and digest(data) not in same and name != state.answers_file:
            yield f"Your {name} from before an unfinished update: {state.back_up(name, data)}"
    shutil.rmtree(state.root / HELD, ignore_errors=True)


def settle(state: State, answers: dict[str, Any], updating: bool) -> Iterator[str]:
    """Finish Copier's work, record it, and yield what the user should know."""
    root = state.root
    if not updating:
        yield from _release(state)
    own = {f".roo/commands/{name}.md" for name in answers["roo_own_commands"]}
    fresh = {name: render(path, answers) for name, path in sources().items()}
    ignored = ask(root, "check-ignore", "--", *fresh).splitlines()
    for name in sorted({*fresh, *state.files}):
        path, was, held = root / name, state.files.get(name), read(root / HELD / "yours" / name)
        if name in own:
            if not path.exists() and (held is not None or (was and updating)):
                put(path, fresh[name] if held is None else held)
            if path.exists():
                yield f"Your own /{path.stem} command stays; ours is not installed."
        elif name not in fresh:
            if state.is_pristine(name):
                remove(path, root)
            elif held is not None and digest(held) != was and not path.exists():
                yield f"{name} is no longer used. Your edited copy: {state.back_up(name, held)}"
        elif held is not None:
            yield from _merge(state, name, held, fresh[name])
        elif not path.exists():
            if not was or name in ignored:  # else the user deleted it, and git has that
                put(path, fresh[name])
        elif digest(fresh[name]) not in (was, digest(path.read_bytes())):
            # Ours has changed, and Copier passed the file by.
            if state.is_pristine(name):
                put(path, _ended_like(path.read_bytes(), fresh[name]))
            else:
                yield f"{name} has your edits, so it stays as it is, without our changes."
    if ignored:
        yield (
            "Warning: git ignores files of ours under .roo/, so Copier cannot keep edits to them"
            " and git cannot undo an update. We merge your edits ourselves, or back them up."
        )
    written = (root / state.answers_file).read_bytes()
    if before := read(root / HELD / "yours" / state.answers_file):
        put(root / state.answers_file, _ended_like(before, written))
    state.answers = digest(written)
    state.files = {name: digest(data) for name, data in fresh.items() if name not in own}
    state.save()
    shutil.rmtree(root / HELD, ignore_errors=True)


def _merge(state: State, name: str, yours: bytes, ours: bytes) -> Iterator[str]:
    path, base = state.root / name, state.root / HELD / "base" / name
    copiers = read(path) or b""
    result: bytes | None
    if digest(ours) in (state.files.get(name), digest(yours)):
        result = yours
    elif base.exists():
        sides = [base.with_suffix(".yours"), base, base.with_suffix(".ours")]
        put(sides[0], lf(yours))
        put(sides[2], ours)
        labels = ["-L", "before updating", "-L", "last update", "-L", "after updating"]
        merged = subprocess.run(["git", "merge-file", "-p", *labels, *sides], capture_output=True)
        result = _ended_like(yours, merged.stdout) if 0 <= merged.returncode < 128 else None
    else:
        result = None
    if result is None:
        result = copiers or ours
        where = state.back_up(name, yours)
        yield f"Warning: your edits to {name} may not have been merged. Yours: {where}"
    put(path, result)
    if CONFLICT in result:
        yield f"Warning: {name} has conflict markers. Resolve them before you use Roo."
    elif CONFLICT in copiers:
        ask(state.root, "reset", "-q", "--", name)  # Copier marked it as unmerged.


def _ended_like(model: bytes, data: bytes) -> bytes:
    crlf = model.count(b"\r\n") * 2 > model.count(b"\n")
    return lf(data).replace(b"\n", b"\r\n") if crlf else data
