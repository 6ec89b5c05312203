"""Remove what we added and the user has not changed."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from roo_commander.discovery.catalogue import discover
from roo_commander.discovery.locations import LIBRARIES
from roo_commander.generated import attachments, pins
from roo_commander.output.console import out
from roo_commander.project import INDEX, LEGACY_COPY, OWN, RULES, ZIPAPP, open_project
from roo_commander.roo.rules import rule_files
from roo_commander.support.errors import Failure
from roo_commander.support.files import remove
from roo_commander.support.ownership import is_ours

from ..merge import user_files as shared
from ..merge.entries import PARTS
from ..state import STATE, State, put, read


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", metavar="DIR")


def run(args: Namespace) -> int:
    for line in uninstall(Path(args.folder).expanduser().resolve()):
        out(line + "\n")
    return 0


def uninstall(root: Path) -> Iterator[str]:
    state = State(root)
    if not state.exists:
        raise Failure(
            f"{root} has no {STATE}, the record of what was installed.\n"
            "If Roo Commander is there all the same, run `roo-commander init` and then this."
        )
    project = open_project(str(root))
    for pin in pins.in_project(project, discover(project)).values():
        try:
            pins.take_back(project, pin)
        except Failure as failure:
            yield str(failure)
    attachments.remove_all(project)
    for part in PARTS:
        yield from shared.keep(state, part, None)

    digests = {**state.files, ZIPAPP: state.zipapp, state.answers_file: state.answers}
    ours = {name: state.has(name, expected) for name, expected in digests.items()}
    ours.update({name: is_ours(str(root / name)) for name in (INDEX, LEGACY_COPY)})
    going = {project.path(name) for name, unchanged in ours.items() if unchanged}
    if ours[LEGACY_COPY] and set(rule_files(project.path(RULES))) - going:
        del ours[LEGACY_COPY]
        yield f"Left {LEGACY_COPY}: while that folder has files, Roo ignores the original."
    for name, unchanged in ours.items():
        if unchanged:
            remove(root / name, root)
        elif (root / name).is_file():
            yield f"Left {name}: it has changed since we wrote it."
    if (theirs := read(root / state.displaced)) is not None and not (root / INDEX).exists():
        put(root / INDEX, theirs)
        remove(root / state.displaced, root)
    remove(root / STATE, root)  # Last, so that a run that is cut short can be repeated.

    for path in sorted((root / OWN).rglob("*")):
        if path.is_file() and (name := path.relative_to(root).as_posix()) not in ours:
            yield f"Left {name}."
    if any(Path(LIBRARIES).expanduser().glob("*/*")):
        yield f"Left the cloned skills in {LIBRARIES}, which other projects may use."
    yield f"Roo Commander is removed from {root}."
