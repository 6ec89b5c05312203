"""Where added skills, their lock and their backups lie: in a project, or in the home folder."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from roo_commander.project import OWN, home_folders
from roo_commander.support.errors import Failure

from ..contents import Files, content_hash, executables, read_folder
from ..sources.addresses import Source, from_stored
from . import lockfile

HOME = "~/.roo-commander"


@dataclass(frozen=True)
class Store:
    root: Path  # what a relative source in the lock starts from
    skills: Path
    own: Path

    @property
    def lock_file(self) -> Path:
        return self.own / lockfile.FILE_NAME

    @property
    def backups(self) -> Path:
        return self.own / "backup"

    @property
    def staging(self) -> Path:
        """On the same disk as the skills, and out of every host's sight."""
        return self.skills.resolve().parent / ".roo-commander-staging"

    @property
    def memory(self) -> Path:
        """What this machine knows of the store. It may be lost, and never comes with a clone."""
        key = hashlib.sha256(os.fsencode(self.skills.resolve())).hexdigest()[:16]
        return Path(HOME).expanduser() / "installed" / key

    def read(self, name: str) -> Files | None:
        return read_folder(self.skills / name)

    def source_of(self, entry: lockfile.Entry) -> Source:
        return Source(from_stored(entry.source, self.root), entry.ref, entry.path)

    def installed_here(self) -> dict[str, str]:
        """The hash of each skill as this machine last installed it. A pulled lock may be ahead."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.memory / "hashes.json").read_bytes()))
        return {}

    def original(self, name: str, entry: lockfile.Entry) -> Files | None:
        """The copy kept of a skill whose source has no history to get it from again."""
        files = read_folder(self.memory / "originals" / name)
        return files if files and content_hash(files) == entry.hash else None


def project_store(root: Path) -> Store:
    store = Store(root, root / ".claude/skills", root / OWN)
    for path in (store.skills, store.staging, store.own, store.lock_file, store.backups):
        check_inside(root, path)
    return store


def check_inside(root: Path, path: Path) -> None:
    """Links come with a clone, just as the lock does."""
    real = Path(os.path.realpath(path))
    inside = real.is_relative_to(root.resolve()) and real.relative_to(root.resolve()).parts
    if not inside or ".git" in inside:
        raise Failure(
            f"{path} leads to {real}, which is not the project's to write.\n"
            "Replace the link with a folder or file. For your own skills, use -g."
        )


def global_store() -> Store:
    home, claude = home_folders()
    return Store(Path(home), Path(claude, "skills"), Path(HOME).expanduser())


def is_as_locked(files: Files | None, entry: lockfile.Entry) -> bool:
    if files is None or content_hash(files) != entry.hash:
        return False
    return not keeps_modes(files) or executables(files) == tuple(sorted(entry.executable))


def keeps_modes(files: Files) -> bool:
    """Windows has no executable bit, and on its disks Linux shows every file with one."""
    return os.name != "nt" and len(executables(files)) < len(files)
