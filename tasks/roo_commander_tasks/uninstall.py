"""Remove what we added and the user has not changed."""

from collections.abc import Iterator
from pathlib import Path

from roo_commander import pins
from roo_commander.catalogue import Catalogue
from roo_commander.errors import Failure
from roo_commander.files import is_sealed, read_text, remove
from roo_commander.places import LIBRARIES
from roo_commander.project import INDEX, LEGACY_COPY, OWN, RULES, ZIPAPP, Project

from . import shared
from .parts import PARTS
from .state import STATE, State, digest


def uninstall(root: Path) -> Iterator[str]:
    state = State(root)
    if not state.exists:
        raise Failure(
            f"{root} has no {STATE}, the record of what was installed.\n"
            "If Roo Commander is there all the same, run `roo-commander init` and then this."
        )
    project = Project(str(root))
    for pin in pins.in_project(Catalogue(project)).values():
        try:
            pins.take_back(project, pin)
        except Failure as failure:
            yield str(failure)
    for part in PARTS:
        yield from shared.keep(state, part, None)

    ours = {name: state.is_pristine(name) for name in state.files}
    ours[INDEX] = is_sealed(read_text(str(root / INDEX)))
    ours[ZIPAPP] = (root / ZIPAPP).is_file() and digest(
        (root / ZIPAPP).read_bytes()
    ) == state.zipapp
    edited = [name for name, unchanged in ours.items() if not unchanged and (root / name).exists()]
    if (root / LEGACY_COPY).exists() and any(name.startswith(f"{RULES}/") for name in edited):
        yield f"Left {LEGACY_COPY}: while that folder has files, Roo ignores the original."
    else:
        ours[LEGACY_COPY] = is_sealed(read_text(str(root / LEGACY_COPY)))
    # The record goes last, so that a run that is cut short can be repeated.
    for name, unchanged in {**ours, state.answers_file: True, STATE: True}.items():
        if (root / name).is_file():
            if unchanged:
                remove(root / name, root)
            else:
                yield f"Left {name}: you edited it."

    for path in sorted((root / OWN).rglob("*")):
        if path.is_file() and (name := path.relative_to(root).as_posix()) not in ours:
            yield f"Left {name}."
    if any(Path(LIBRARIES).expanduser().glob("*/*")):
        yield f"Left the cloned skills in {LIBRARIES}, which other projects may use."
    yield "Roo Commander is removed."
