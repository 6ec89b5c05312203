"""Where this package's template came from, so that updates can carry on from there."""

import json
import re
import tempfile
import warnings
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import copier

from .. import SOURCE
from ..git import try_git
from .state import USUAL_ANSWERS, Answers

REPOSITORY = "gh:jezweb/roo-commander"


def origin(template: str = "") -> dict[str, str]:
    """Copier's `_src_path` and `_commit`. `template` replaces the first."""
    if (SOURCE / "COMMIT").exists():
        source, commit = _of_the_bundle()
    else:  # The package is run from its repository.
        source, commit = str(SOURCE), try_git(SOURCE, "describe", "--tags", "--always")
    return {"_src_path": _address(template) or source, **({"_commit": commit} if commit else {})}


def is_same_commit(one: str, other: str) -> bool:
    """Both are as `git describe` gives them, and a hash may be cut to any length."""
    hashes = [re.fullmatch(r"(?:.+-\d+-g)?([0-9a-f]{7,})", name) for name in (one, other)]
    if hashes[0] and hashes[1]:
        return hashes[0][1].startswith(hashes[1][1]) or hashes[1][1].startswith(hashes[0][1])
    return one == other


def _of_the_bundle() -> tuple[str, str]:
    record = metadata.distribution("roo-commander").read_text("direct_url.json")
    installed = json.loads(record or "{}")
    commit = (SOURCE / "COMMIT").read_text().strip()
    if "vcs_info" in installed:
        return f"git+{installed['url']}", commit or installed["vcs_info"]["commit_id"]
    if "dir_info" in installed:
        folder = Path(url2pathname(urlsplit(installed["url"]).path))
        if (folder / ".git").exists():
            return str(folder), commit
    return REPOSITORY, commit


def _address(template: str) -> str:
    """A folder or URL, spelled so that Copier takes it for a git repository from anywhere."""
    if template and Path(template).expanduser().is_dir():
        return str(Path(template).expanduser().resolve())
    return f"git+{template}" if "://" in template and not template.startswith("git+") else template


def render(answers: Answers, commit: str = "HEAD") -> dict[str, bytes]:
    """Every file by its name in a project. The answers file has the usual name."""
    data = {key: value for key, value in answers.items() if not key.startswith("_")}
    data["_origin"] = {key: answers[key] for key in ("_src_path", "_commit") if key in answers}
    data["_for_task"] = True
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The run that started this task has shown them.
        copier.run_copy(
            str(SOURCE),
            folder,
            data,
            answers_file=USUAL_ANSWERS,
            vcs_ref=commit,
            defaults=True,
            quiet=True,
            skip_tasks=True,
        )
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
