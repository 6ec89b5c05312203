"""Find the skill folders under one place: shallowest first, then by name, links last."""

from __future__ import annotations

import os
import stat

from ..support.errors import Finding
from ..support.text import one_line
from .locations import Place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_DEPTH = 6
MAX_FOLDERS = 50_000
NEVER = (".git", "node_modules")


class Spot:
    """A folder that holds a SKILL.md."""

    def __init__(
        self, place: Place, parts: tuple[str, ...], real: str, path: str, status: os.stat_result
    ) -> None:
        self.place = place
        self.parts = parts  # the folder names from the place down to the skill
        self.real = real  # the folder with links resolved: two ways to one folder are one skill
        self.path = path
        self.status = status
        self.folder_name = one_line(parts[-1] if parts else os.path.basename(place.folder)) or "_"
        self.name = (
            f"{one_line(place.label)}:{self.folder_name}" if place.plugin else self.folder_name
        )


def walk(place: Place, findings: list[Finding], first: str = "") -> Iterator[Spot]:
    """Yield each skill. One at the top called `first` also comes first, for an early stop."""
    if not os.path.lexists(place.folder):
        return
    if first.replace("-", "").isalnum():
        likely = os.path.join(place.folder, first, "SKILL.md")
        if os.path.isfile(likely):
            real = os.path.realpath(os.path.dirname(likely))
            yield Spot(place, (first,), real, likely, os.stat(likely))
    queue: list[tuple[str, str, tuple[str, ...]]] = [
        (place.folder, os.path.realpath(place.folder), ())
    ]
    seen = set()
    for folder, real, parts in queue:
        try:
            path, status = _skill_file(folder)
            if status:
                yield Spot(place, parts, real, path, status)
                # A stray or empty SKILL.md must not hide the skills below it.
                if (parts or place.plugin) and stat.S_ISREG(status.st_mode) and status.st_size:
                    continue
            if len(parts) == MAX_DEPTH or real in seen:
                continue
            seen.add(real)
            with os.scandir(folder) as entries:
                children = sorted(
                    (entry.is_symlink(), entry.name)
                    for entry in entries
                    if entry.name not in NEVER and (entry.is_symlink() or entry.is_dir())
                )
        except NotADirectoryError:
            continue
        except OSError as error:
            where = str(error.filename or folder)
            broken = not os.path.exists(where) and (os.path.islink(where) or os.path.islink(folder))
            cause = "a broken or circular link" if broken else f"cannot be read: {error.strerror}"
            fix = "Point it at a skill, or remove it." if broken else "Correct its permissions."
            findings.append(Finding("error", "skipped", where, cause, fix))
            continue
        if len(queue) + len(children) > MAX_FOLDERS:
            cause = f"over the limit of {MAX_FOLDERS:,} folders; the rest was not searched"
            fix = "Name the folder that holds the skills, not one far above it."
            findings.append(Finding("error", "skipped", place.folder, cause, fix))
            return
        for is_link, name in children:
            child = folder + os.sep + name
            queue.append(
                (
                    child,
                    os.path.realpath(child) if is_link else real + os.sep + name,
                    (*parts, name),
                )
            )


def _skill_file(folder: str) -> tuple[str, os.stat_result | None]:
    path = folder + os.sep + "SKILL.md"
    try:
        return path, os.stat(path)
    except FileNotFoundError:
        names = sorted(name for name in os.listdir(folder) if name.lower() == "skill.md")
    if not names:
        return path, None
    path = folder + os.sep + names[0]
    return path, os.stat(path)
