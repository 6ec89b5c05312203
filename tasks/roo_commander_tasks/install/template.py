"""This package's template: where it came from, and having Copier render it."""

import json
import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import copier
import yaml
from copier.errors import CopierError
from plumbum import local

from roo_commander.support.git import HOOK_VARIABLES

from .. import SOURCE
from ..files import files_under
from ..git import try_git
from .state import USUAL_ANSWERS, Answers

REPOSITORY = "gh:jezweb/roo-commander"


def origin(template: str = "") -> dict[str, str]:
    """Copier's `_src_path` and `_commit` for this package. `template` replaces the first."""
    if (SOURCE / "COMMIT").exists():
        source, commit = _origin_of_the_bundle()
    else:  # The package is run from its repository.
        source, commit = str(SOURCE), try_git(SOURCE, "describe", "--tags", "--always")
    return {"_src_path": _address(template) or source, **({"_commit": commit} if commit else {})}


def local_folder(address: str) -> str | None:
    """The folder that a `_src_path` names, on this or another machine. None for a remote one."""
    if address.startswith(("file://", "git+file://")):
        return url2pathname(urlsplit(address).path)
    return os.path.expanduser(address) if re.match(r"[/\\~]|[A-Za-z]:[/\\]", address) else None


def is_same_commit(one: str, other: str) -> bool:
    """Both are as `git describe` gives them, and a hash may be cut to any length."""
    hashes = [re.fullmatch(r"(?:.+-\d+-g)?([0-9a-f]{7,})", name) for name in (one, other)]
    if hashes[0] and hashes[1]:
        return hashes[0][1].startswith(hashes[1][1]) or hashes[1][1].startswith(hashes[0][1])
    return one == other


def mode_entry() -> Answers:
    return dict(yaml.safe_load((SOURCE / "tasks/mode.yml").read_bytes()))


def render(answers: Answers) -> dict[str, bytes]:
    """Every file, by its name in a project. The answers file has the usual name."""
    # From a copy that is no git repository, which saves Copier a clone.
    with tempfile.TemporaryDirectory() as plain:
        shutil.copy(SOURCE / "copier.yml", plain)
        for name in ("template", "tasks"):
            skipped = shutil.ignore_patterns("__pycache__", "roo_commander_tasks")
            shutil.copytree(SOURCE / name, Path(plain, name), ignore=skipped)
        return _render(answers, plain, None)


def render_as_installed(answers: Answers) -> dict[str, bytes]:
    """The files of the commit that `answers` names, or none if that commit cannot be had."""
    if not answers:
        return {}
    ours, commit = origin(), str(answers.get("_commit", ""))
    if is_same_commit(commit, ours.get("_commit", "")):
        return render(answers)
    try:  # A template that is bundled in a wheel has no history, but its origin has.
        return _render(answers, ours["_src_path"], commit)
    except (CopierError, ValueError, OSError):
        return {}


def _render(answers: Answers, source: str, commit: str | None) -> dict[str, bytes]:
    data = {key: value for key, value in answers.items() if not key.startswith("_")}
    data["_origin"] = {key: answers[key] for key in ("_src_path", "_commit") if key in answers}
    data["_for_task"] = True
    with tempfile.TemporaryDirectory() as folder, copier_settings():
        copier.run_copy(
            source,
            folder,
            data,
            answers_file=USUAL_ANSWERS,
            vcs_ref=commit,
            defaults=True,
            quiet=True,
            skip_tasks=True,
        )
        paths = files_under(Path(folder))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@contextmanager
def copier_settings(*git_settings: str) -> Iterator[None]:
    """Silence Copier's warnings, and let its git work whatever the user's settings are.

    Copier commits files in temporary repositories. That fails under core.safecrlf, and inside a
    git hook it would go to the hook's repository instead.
    """
    settings = [f"'{setting}'" for setting in ("core.safecrlf=false", *git_settings)]
    name = "GIT_CONFIG_PARAMETERS"
    parameters = " ".join([os.environ.get(name, ""), *settings]).strip()
    # Copier's own git gets plumbum's copy of the environment, and its libraries get Python's.
    removed = {key: os.environ.pop(key) for key in HOOK_VARIABLES if key in os.environ}
    try:
        with local.env(**{name: parameters}), warnings.catch_warnings():
            for key in HOOK_VARIABLES:
                local.env.pop(key, "")
            warnings.simplefilter("ignore")
            yield
    finally:
        os.environ.update(removed)


def _origin_of_the_bundle() -> tuple[str, str]:
    record = metadata.distribution("roo-commander").read_text("direct_url.json")
    installed = json.loads(record or "{}")
    commit = (SOURCE / "COMMIT").read_text().strip()
    if "vcs_info" in installed:
        return f"git+{installed['url']}", commit or installed["vcs_info"]["commit_id"]
    folder = local_folder(installed["url"]) if "dir_info" in installed else None
    return (folder if folder and Path(folder, ".git").exists() else REPOSITORY), commit


def _address(template: str) -> str:
    """A folder or URL, spelled so that Copier takes it for a git repository from anywhere."""
    if template and os.path.isdir(os.path.expanduser(template)):
        return str(Path(template).expanduser().resolve())
    return f"git+{template}" if "://" in template and not template.startswith("git+") else template
