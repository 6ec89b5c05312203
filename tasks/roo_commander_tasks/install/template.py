"""The template: where it came from, which version an update takes, and having Copier render it."""

import io
import json
import os
import re
import shutil
import tempfile
import warnings
from contextlib import redirect_stderr, suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml
from packaging.version import InvalidVersion, Version

from roo_commander.support import git
from roo_commander.support.errors import Failure

from .. import SOURCE
from ..files import files_under
from ..git import try_git, without_secrets
from .state import USUAL_ANSWERS, Answers

REPOSITORY = "gh:jezweb/roo-commander"


def origin() -> dict[str, str]:
    """Copier's `_src_path` and `_commit` for this package."""
    if (SOURCE / "COMMIT").exists():
        source, commit = _origin_of_the_bundle()
    else:  # The package is run from its repository.
        source, commit = str(SOURCE), try_git(SOURCE, "describe", "--tags", "--always")
    return {"_src_path": source, "_commit": commit} if commit else {"_src_path": source}


def _origin_of_the_bundle() -> tuple[str, str]:
    record = metadata.distribution("roo-commander").read_text("direct_url.json")
    installed = json.loads(record or "{}")
    commit = (SOURCE / "COMMIT").read_text().strip()
    if "vcs_info" in installed:
        return f"git+{installed['url']}", commit or installed["vcs_info"]["commit_id"]
    if "dir_info" in installed:
        folder = url2pathname(urlsplit(installed["url"]).path)
        if Path(folder, ".git").exists():
            return folder, commit
    return REPOSITORY, commit


def set_origin(answers: Answers, template: str | None = None) -> None:
    """Record this package's commit. The source stays as it was, unless `template` is given."""
    package = origin()
    answers.pop("_commit", None)
    source = template or answers.get("_src_path") or package["_src_path"]
    answers.update(package, _src_path=as_source(source))


def as_source(template: str) -> str:
    """A folder or URL as `_src_path` stores it: good from any folder, and with no home path."""
    local = template.removeprefix("git+")
    if local.startswith("file://"):
        local = url2pathname(urlsplit(local).path)
    if os.path.isdir(os.path.expanduser(local)):
        folder, home = Path(local).expanduser().resolve(), Path.home().resolve()
        if folder.is_relative_to(home):
            return f"~/{folder.relative_to(home).as_posix()}"
        return template if template.startswith("git+") else str(folder)
    return f"git+{template}" if "://" in template and not template.startswith("git+") else template


def is_same_commit(one: str, other: str) -> bool:
    """Both are as `git describe` gives them, and a hash may be cut to any length."""
    hashes = [re.fullmatch(r"(?:.+-\d+-g)?([0-9a-f]{7,})", name) for name in (one, other)]
    if hashes[0] and hashes[1]:
        return hashes[0][1].startswith(hashes[1][1]) or hashes[1][1].startswith(hashes[0][1])
    return one == other


def clone(source: str, folder: Path) -> bool:
    """Clone the repository that a `_src_path` names, with nothing checked out. Says if it could."""
    url = re.sub(r"^gh:/?", "https://github.com/", source.removeprefix("git+"))
    url = re.sub(r"^gl:/?", "https://gitlab.com/", url)
    try:
        git.run(
            None, "clone", "--quiet", "--no-checkout", "--", os.path.expanduser(url), str(folder)
        )
    except Failure:
        return False
    return True


def check_out(repository: Path, commit: str) -> bool:
    """Says whether the repository has that commit, and a template in it."""
    if not commit.startswith("-"):
        try_git(repository, "checkout", "--quiet", "--force", "--detach", commit)
    return (repository / "copier.yml").exists()


def newest_commit(repository: Path, installed: str) -> str:
    """The highest tag or else HEAD, as for Copier, unless a commit that we know is past that."""
    releases = {}
    for tag in git.text(repository, "tag").split():
        with suppress(InvalidVersion):
            if not Version(tag).is_prerelease:
                releases[Version(tag)] = tag
    newest = releases[max(releases)] if releases else "HEAD"
    for commit in (installed, origin().get("_commit", "")):
        if includes(repository, commit, newest):
            newest = commit
    return newest


def includes(repository: Path, commit: str, other: str) -> bool:
    """Whether the repository has both commits, and `other` is `commit` or leads to it."""
    behind = try_git(repository, "rev-list", "--count", "--end-of-options", f"{commit}..{other}")
    return bool(commit and other) and behind == "0"


def render(answers: Answers, source: Path | None = None) -> dict[str, bytes]:
    """Every file, by its name in a project. `source` is a checkout of another version."""
    for name in git.HOOK_VARIABLES:  # Copier would take our copy for the hook's repository.
        os.environ.pop(name, None)
    import copier  # It is slow to import, and `uninstall` and `doctor` do without it.
    from copier.errors import CopierError

    source = source or SOURCE
    data = {key: value for key, value in answers.items() if not key.startswith("_")}
    data["_origin"] = {key: answers[key] for key in ("_src_path", "_commit") if key in answers}
    data["_for_task"] = True
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # From a copy that is no git repository, which saves Copier a clone.
        plain, output = Path(scratch, "template"), Path(scratch, "output")
        skipped = shutil.ignore_patterns("__pycache__", "roo_commander_tasks")
        for name in ("template", "tasks"):
            shutil.copytree(source / name, plain / name, ignore=skipped)
        shutil.copy(source / "copier.yml", plain)
        try:
            with redirect_stderr(io.StringIO()):
                copier.run_copy(
                    str(plain),
                    output,
                    data,
                    answers_file=USUAL_ANSWERS,
                    defaults=True,
                    quiet=True,
                    skip_tasks=True,
                )
        except (CopierError, ValueError, yaml.YAMLError) as error:
            raise Failure(f"Nothing was changed. {without_secrets(str(error)).strip()}") from None
        paths = files_under(output)
        return {path.relative_to(output).as_posix(): path.read_bytes() for path in paths}


def render_as_installed(answers: Answers) -> dict[str, bytes]:
    """The files of the commit that `answers` names, or none if that commit cannot be had."""
    ours, commit = origin(), str(answers.get("_commit", ""))
    if is_same_commit(commit, ours.get("_commit", "")):
        with suppress(Failure):  # Someone may have mistyped an answer.
            return render(answers)
    for source in dict.fromkeys([ours["_src_path"], str(answers.get("_src_path", ""))]):
        with tempfile.TemporaryDirectory() as scratch, suppress(Failure):
            if commit and clone(source, Path(scratch)) and check_out(Path(scratch), commit):
                return render(answers, source=Path(scratch))
    return {}
