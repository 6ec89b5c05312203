"""Edit the lists of hidden skills, keeping the user's other lines, line ends and encoding."""

import codecs
from pathlib import Path

from roo_commander.project import HIDDEN_LOCAL, OWN
from roo_commander.support.files import encoding_of, read_text, write_atomic

from .lock.store import check_inside


def add(root: Path, name: str, patterns: list[str]) -> None:
    if name == HIDDEN_LOCAL:
        _keep_out_of_git(root)
    _append(root, name, patterns)


def remove(root: Path, name: str, patterns: list[str]) -> bool:
    """Whether any was there."""
    lines, encoding = _read(root, name)
    kept = [line for line in lines if _key(line) not in map(_key, patterns)]
    if kept != lines:
        write_atomic(root / name, "".join(kept).encode(encoding, "surrogateescape"))
    return kept != lines


def _append(root: Path, name: str, patterns: list[str]) -> None:
    lines, encoding = _read(root, name)
    end = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    there = set(map(_key, lines))
    if new := {_key(pattern): pattern + end for pattern in patterns if _key(pattern) not in there}:
        if lines and not lines[-1].endswith(("\n", "\r")):
            lines[-1] += end
        text = "".join([*lines, *new.values()])
        write_atomic(root / name, text.encode(encoding, "surrogateescape"))


def _read(root: Path, name: str) -> tuple[list[str], str]:
    check_inside(root, root / name)
    data = (root / name).read_bytes() if (root / name).exists() else b""
    encoding = encoding_of(data)
    return codecs.decode(data, encoding, "surrogateescape").splitlines(keepends=True), encoding


def _key(line: str) -> str:
    return line.strip().casefold()


def _keep_out_of_git(root: Path) -> None:
    """An install has the line already, unless it is older than these lists."""
    if HIDDEN_LOCAL.removeprefix(".roo") not in read_text(str(root / ".roo/.gitignore")).split(
        "\n"
    ):
        name = f"{OWN}/.gitignore"
        itself = [] if (root / name).exists() else ["/.gitignore"]
        _append(root, name, [*itself, HIDDEN_LOCAL.removeprefix(OWN)])
