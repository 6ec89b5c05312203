"""The ways to spell a source of skills."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from roo_commander.support.errors import UsageError
from roo_commander.support.text import one_line

from ...git import without_secrets

# Nothing that git could take for an option, or for a helper program as in `ext::COMMAND`.
REMOTE = re.compile(
    r"(?:https?|ssh|git)://(?:\w[^/\s]*@)?[\w\[][\w.:\[\]-]*/[^\0-\x1f]*"
    r"|(?:\w[\w.-]*@)?\w[\w.-]+:(?![:-]|//)[^\0-\x1f]+"
)
REF = re.compile(r"(?![-+/])(?!.*(?:\.\.|@\{))[^\0- \x7f~^:?*\[\\]+")
FOLDER = re.compile(r"(?:(?:\.\.?|~)(?:[/\\]|$)|[/\\]|[A-Za-z]:[/\\])[^\0-\x1f]*")

_ON_GITHUB = re.compile(r"(?:gh:|github:)?(\w[\w-]*)/([\w.-]+?)(?:\.git)?(?:/(.*))?")
# Web pages. Each gives a repository, then a ref and a path, with no mark where the ref ends.
_PAGES = (
    r"(https://raw\.githubusercontent\.com/[^/]+/[^/]+)/(?:refs/\w+/)?(.+)",
    r"(https://github\.com/[^/]+/[^/]+)/(?:commits?|raw|blame|releases/tag)/(.+)",
    r"(https?://[^/]+/[^/]+/[^/]+)/src/(?:branch|tag|commit)/(.+)",  # Gitea and Forgejo
    r"(https://(?:[^/]*@)?bitbucket\.org/[^/]+/[^/]+)/src/(.+)",
    r"(https?://.+?)/-/(?:tree|blob|raw|tags|commits?)/(.+)",  # GitLab
    r"(https?://[^/]+/[^/]+/.+?)/(?:tree|blob)/(.+)(?<!\.git)",
)
# What a browser adds to the address of a repository's front page.
_BROWSER_ENDING = re.compile(r"(?:\?tab=.*|#readme)$")


@dataclass(frozen=True)
class Source:
    url: str  # what git is given, password and all; for a folder, its absolute path
    ref: str = ""  # a branch, tag or commit; none means the default branch
    path: str = ""  # a folder within the source, or a file of the one skill that is meant
    skill: str = ""
    ref_runs_into_path: bool = False  # in /tree/a/b/c the branch is `a`, `a/b` or `a/b/c`

    @property
    def folder(self) -> Path | None:
        """Where it lies, if on this machine."""
        return Path(self.url) if os.path.isabs(self.url) else None

    @property
    def public_url(self) -> str:
        return without_secrets(self.url)

    @property
    def name(self) -> str:
        """The repository's own name."""
        return re.split(r"[/\\:]", _without_ending(self.public_url))[-1]

    @property
    def location(self) -> str:
        """The repository and the path in one spelling. This, and no name, tells skills apart."""
        if self.folder:
            return (self.folder / self.path).as_posix()
        return f"{_without_ending(self.public_url).lower()}/{self.path}".rstrip("/")

    @property
    def as_typed(self) -> str:
        """What to give `skills add` for the whole repository, at this ref."""
        if self.ref in ("", "HEAD"):
            return self.public_url
        return f"{self.public_url}#{quote(self.ref)}"


def parse(text: str, base: Path) -> Source:
    """Read a source as typed. A folder that exists, from `base`, wins over any other reading."""
    text = text.strip()
    if _is_folder(text, base):
        return Source(str(absolute(text, base)))
    if text.startswith("http"):
        text = _BROWSER_ENDING.sub("", text)
    address, _, ref = text.partition("#")
    skill = ""
    if "@" in ref:
        ref, _, skill = ref.rpartition("@")
    named = re.fullmatch(r"(?!.*\?.*version=)(.*[/\\][^@]*[^@/])/?@([^/\\@]+)", address)
    if named and not _is_folder(address, base):
        address, skill = named[1], skill or named[2]
    source = _parse_folder(address, base) or _parse_remote(address.removeprefix("git+"))
    if not source or ".." in source.path.split("/"):
        raise UsageError(
            f"{one_line(without_secrets(text)) or 'Nothing'} is not a source of skills.\n"
            "Give owner/repo, a git URL over https or ssh, or a folder."
        )
    ref = source.ref or unquote(ref)  # After a page's address, `#` starts a place on the page.
    if ref and not REF.fullmatch(ref):
        raise UsageError(f"{one_line(ref)} cannot name a branch, a tag or a commit.")
    return replace(source, ref=ref, path=source.path.strip("/"), skill=unquote(skill))


def _parse_folder(address: str, base: Path) -> Source | None:
    if address.startswith(("file://", "git+file://")):
        address = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(address).path))
    if not (FOLDER.fullmatch(address) or _is_folder(address, base)):
        return None
    path = absolute(address, base)
    return Source(str(path.parent), path=path.name) if path.is_file() else Source(str(path))


def _parse_remote(address: str) -> Source | None:
    if short := _ON_GITHUB.fullmatch(address):
        return Source(f"https://github.com/{short[1]}/{short[2]}.git", path=short[3] or "")
    address = re.sub(r"^(?:gl|gitlab):/*(?=\w)", "gitlab.com/", address)
    address = re.sub(r"^(?=\w[\w-]*\.[\w.-]+/)", "https://", address)  # It starts with a host.
    address = re.sub(r"//www\.(?=git(?:hub|lab)\.com/)", "//", address)
    if not REMOTE.fullmatch(address) or address.startswith(("gh:", "github:")):
        return None
    url, _, query = address.partition("?")
    if "/_git/" in url:  # Azure DevOps. Its `version` is GB, GT or GC, then a ref.
        fields = {key: values[0] for key, values in parse_qs(query).items()}
        return Source(url, fields.get("version", "")[2:], fields.get("path", ""))
    for form in _PAGES:
        if page := re.fullmatch(form, url):
            ref, _, path = unquote(page[2]).partition("/")
            url = page[1].replace("//raw.githubusercontent.com/", "//github.com/")
            return Source(_clone_url(url), ref, path, ref_runs_into_path=True)
    return Source(_clone_url(address))


def readings(source: Source) -> Iterator[Source]:
    """What the typed text could mean, longest ref first. Only the repository can tell.

    A ref may hold `/` and `@`, which also start a path and a skill's name: `#kit@1.2` is a tag, or
    the skill 1.2 on the branch kit.
    """
    if not source.ref_runs_into_path:
        yield replace(source, ref=f"{source.ref}@{source.skill}", skill="")
        return
    text = f"{source.ref}/{source.path}".rstrip("/")
    yield Source(source.url, f"{text}@{source.skill}")
    parts = text.split("/")
    for length in range(len(parts), 0, -1):
        yield Source(source.url, "/".join(parts[:length]), "/".join(parts[length:]), source.skill)


def absolute(text: str, base: Path) -> Path:
    return Path(os.path.realpath(base / os.path.expanduser(text)))


def _is_folder(text: str, base: Path) -> bool:
    return bool(text) and os.path.isdir(base / os.path.expanduser(text))


def _clone_url(url: str) -> str:
    known = re.match(r"https://([^/]*@)?git(hub|lab)\.com/[^?]*", url)
    return f"{_without_ending(known[0])}.git" if known else url


def _without_ending(url: str) -> str:
    return url.rstrip("/\\").removesuffix(".git").rstrip("/\\")
