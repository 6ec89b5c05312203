"""The ways to spell a source of skills, and what may be stored of one."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

from roo_commander.support.errors import UsageError
from roo_commander.support.text import one_line

from ...git import without_secrets

HOSTS = {"gh": "github.com", "github": "github.com", "gl": "gitlab.com", "gitlab": "gitlab.com"}

# Nothing that git could take for an option, or for a helper program as in `ext::COMMAND`.
_URL = re.compile(r"(?:https?|ssh|git)://(?:\w[^/\s]*@)?[\w\[][\w.:\[\]-]*/[^\0-\x1f]*")
_SCP = re.compile(r"(?:\w[\w.-]*@)?\w[\w.-]+:(?![:-]|//)[^\0-\x1f]+")
_FOLDER = re.compile(r"(?:\.\.?|~)(?:[/\\]|$)|[/\\]|[A-Za-z]:[/\\]")
_SHORT = re.compile(r"(\w[\w.-]*)/([\w.-]+)(?:/(.*))?")
_WEB_PAGE = re.compile(r"(https?://[^/]+/[^/]+/.+?)(?:/-)?/(?:tree|blob)/(.+)")
# Pages of GitHub's raw files, of Gitea and Forgejo, and of Bitbucket. Each gives a repository,
# and then a ref and a path, with nothing to show where the ref ends.
_OTHER_PAGES = (
    re.compile(r"(https://raw\.githubusercontent\.com/[^/]+/[^/]+)/(?:refs/\w+/)?(.+)"),
    re.compile(r"(https?://[^/]+/[^/]+/[^/]+)/src/(?:branch|tag|commit)/(.+)"),
    re.compile(r"(https://(?:[^/]*@)?bitbucket\.org/[^/]+/[^/]+)/src/(.+)"),
)
_REF = re.compile(r"(?![-+/])(?!.*(?:\.\.|@\{))[^\0- \x7f~^:?*\[\\]+")


@dataclass(frozen=True)
class Source:
    url: str  # what git is given, password and all; for a folder, its absolute path
    ref: str = ""  # a branch, tag or commit; none means the default branch
    path: str = ""  # a folder within the source
    skill: str = ""
    ref_runs_into_path: bool = False  # in /tree/a/b/c the branch is `a`, `a/b` or `a/b/c`
    is_one_skill: bool = False  # it named a SKILL.md, so other skills under `path` are not meant

    @property
    def folder(self) -> Path | None:
        """Where it lies, if on this machine."""
        if self.url.startswith("file://"):
            return Path(re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(self.url).path)))
        return Path(self.url) if os.path.isabs(self.url) else None

    @property
    def public_url(self) -> str:
        return without_secrets(self.url)

    @property
    def name(self) -> str:
        """The repository's own name."""
        return re.split(r"[/\\:]", _bare(self.public_url))[-1]


def parse(text: str, base: Path) -> Source:
    """Read a source as typed. A folder that exists, from `base`, wins over any other reading."""
    text = text.strip()
    if text and _is_folder(text, base):
        return Source(str(_absolute(text, base)))
    address, _, fragment = text.partition("#")
    ref, skill = map(unquote, fragment.rsplit("@", 1) if "@" in fragment else (fragment, ""))
    named = re.fullmatch(r"(.*[/\\][^@]*[^@/])/?@([^/\\@]+)", address)
    if named and not _is_folder(address, base) and "version=" not in address.partition("?")[2]:
        address, skill = named[1], skill or named[2]
    source = _parse_address(address.removeprefix("git+"), base)
    if not source or ".." in source.path.split("/"):
        raise UsageError(
            f"{one_line(without_secrets(text)) or 'Nothing'} is not a source of skills.\n"
            "Give owner/repo, a git URL over https or ssh, or a folder."
        )
    path = re.sub(r"(?i)(^|/)skill\.md$", "", source.path).strip("/")
    is_one_skill = any(name.lower().endswith("skill.md") for name in (address, source.path))
    ref = source.ref or ref
    source = replace(source, ref=ref, path=path, skill=skill, is_one_skill=is_one_skill)
    if source.ref and not is_ref(source.ref):
        raise UsageError(f"{one_line(source.ref)} cannot name a branch, a tag or a commit.")
    return source


def _parse_address(address: str, base: Path) -> Source | None:
    if _FOLDER.match(address) or (address and _is_folder(address, base)):
        folder = _absolute(address, base)
        return Source(str(folder.parent if folder.name.lower() == "skill.md" else folder))
    if address.startswith("file://"):
        return Source(address)
    prefix, colon, rest = address.partition(":")
    if colon and HOSTS.get(prefix) == "gitlab.com":  # Groups nest there, so all of it is the name.
        address = f"https://gitlab.com/{rest.strip('/')}"
    elif short := _SHORT.fullmatch(rest if prefix in HOSTS else address):
        owner, name, path = short.groups("")
        if "." not in owner:
            url = f"https://github.com/{owner}/{name.removesuffix('.git')}.git"
            return Source(url, path=path)
        address = f"https://{short[0]}"  # The first part is a host.
    elif prefix in HOSTS:
        return None
    if not is_remote(address):
        return None
    url, _, query = address.partition("?")
    if "/_git/" in url:
        # Azure DevOps. Its `version` is GB, GT or GC, then a branch, tag or commit.
        fields = {key: values[0] for key, values in parse_qs(query).items()}
        return Source(url, fields.get("version", "")[2:], fields.get("path", ""))
    page = next(filter(None, (form.fullmatch(url) for form in (*_OTHER_PAGES, _WEB_PAGE))), None)
    if page and not address.endswith(".git"):
        ref, _, path = unquote(page[2]).partition("/")
        url = page[1].replace("//raw.githubusercontent.com/", "//github.com/")
        return Source(_clone_url(url), ref, path, ref_runs_into_path=True)
    return Source(_clone_url(address))


def readings(source: Source) -> Iterator[Source]:
    """What else the typed text could mean, longest ref first. Only the repository can tell.

    A ref may hold `/` and `@`, which also start a path and a skill's name: `#kit@1.2` is a tag, or
    the skill 1.2 on the branch kit.
    """
    if source.ref_runs_into_path:
        text = f"{source.ref}/{source.path}".rstrip("/")
        wholes = [(f"{text}@{source.skill}", "")] if source.skill else []
        for whole, skill in (*wholes, (text, source.skill)):
            parts = whole.split("/")
            for length in range(len(parts), 0, -1):
                ref, path = "/".join(parts[:length]), "/".join(parts[length:])
                if not (path and skill != source.skill):
                    yield replace(source, ref=ref, path=path, skill=skill)
    elif source.skill:
        parts = f"{source.ref}@{source.skill}".split("@")
        for length in range(len(parts), 0, -1):
            yield replace(source, ref="@".join(parts[:length]), skill="@".join(parts[length:]))


def to_typed(source: Source) -> str:
    """What to give `skills add` for the whole of this source, at its ref. It has no password."""
    ref = "" if source.ref == "HEAD" else quote(source.ref, safe="/")
    return source.public_url + (f"#{ref}" if ref else "")


def _clone_url(url: str) -> str:
    known = re.match(r"https://([^/]*@)?(www\.)?git(hub|lab)\.com/[^?]*", url)
    return f"{_bare(known[0])}.git" if known else url


def _bare(url: str) -> str:
    return url.rstrip("/\\").removesuffix(".git").rstrip("/\\")


def _is_folder(text: str, base: Path) -> bool:
    return os.path.isdir(base / os.path.expanduser(text))


def _absolute(text: str, base: Path) -> Path:
    return Path(os.path.realpath(base / os.path.expanduser(text)))


def is_remote(url: str) -> bool:
    return bool(_URL.fullmatch(url) or _SCP.fullmatch(url))


def is_ref(ref: str) -> bool:
    return bool(_REF.fullmatch(ref))


def is_storable(url: str) -> bool:
    return is_remote(url) or (bool(_FOLDER.match(url)) and url.isprintable())


def is_same(one: str, other: str) -> bool:
    return _bare(one) == _bare(other)


def to_stored(source: Source, root: Path) -> str:
    """The source as a lock under `root` records it: no password, and no home folder's name."""
    if not source.folder:
        return source.public_url
    folder, root, home = source.folder.resolve(), root.resolve(), Path.home().resolve()
    in_home = folder.is_relative_to(home)
    is_near = folder.is_relative_to(root) or root.is_relative_to(folder)
    if root != home and in_home == root.is_relative_to(home) and (in_home or is_near):
        relative = Path(os.path.relpath(folder, root)).as_posix()
        return relative if _FOLDER.match(relative) else f"./{relative}"
    return f"~/{folder.relative_to(home).as_posix()}" if in_home else folder.as_posix()


def from_stored(url: str, root: Path) -> str:
    return str(_absolute(url, root)) if _FOLDER.match(url) else url
