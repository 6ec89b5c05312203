"""Build the reader with shiv, into the same bytes on every machine."""

import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
import zlib
from importlib import metadata
from pathlib import Path

from packaging.version import Version

from roo_commander.support.errors import Failure
from roo_commander.support.files import write_atomic

from .. import SOURCE
from ..files import digest, with_lf
from .report import Event, Note
from .state import State

# python-frontmatter 1.1.0 is the last that runs on Python 3.9. A test ties these to pyproject.toml.
PACKED = {"python-frontmatter": ("1.1.0", "frontmatter"), "PyYAML": ("6.0.3", "yaml")}
SHIV = "1.0.8"
SHEBANG = "/usr/bin/env python3"
READER = SOURCE / "reader"


def install(state: State) -> list[Note]:
    """Build it, unless the one there is intact and from these very sources."""
    path, build_id = state.root / state.zipapp, _hash_of_sources()
    is_current = _is_intact(path, build_id)
    if not is_current:
        with tempfile.TemporaryDirectory() as scratch:
            write_atomic(path, _build(Path(scratch), build_id), executable=True)
    state.stored.files[state.zipapp] = digest(path.read_bytes())
    state.save()
    return [] if is_current else [Note(Event.RENEWED, state.zipapp)]


def version_of(path: Path) -> Version | None:
    """The version of the reader in a zipapp. None if that is absent or damaged."""
    try:
        source = _members(path)["site-packages/roo_commander/__init__.py"]
        return version_in(source.decode())
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        return None


def version_in(init_py: str) -> Version:
    return Version("".join(re.findall(r'__version__ = "(.+)"', init_py)))


def _hash_of_sources() -> str:
    sources = {path.relative_to(READER).as_posix(): path for path in READER.rglob("*.py")}
    sources["this builder"] = Path(__file__)
    contents = sorted((name, with_lf(path.read_bytes())) for name, path in sources.items())
    return hashlib.sha256(repr(contents).encode()).hexdigest()


def _is_intact(path: Path, build_id: str) -> bool:
    try:
        members = _members(path)
        is_this_build = build_id.encode() in members["environment.json"]
        return is_this_build and _archive(members) == path.read_bytes()
    except (OSError, KeyError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return False


def _build(scratch: Path, build_id: str) -> bytes:
    fetched, staged, output = scratch / "fetched", scratch / "staged", scratch / "out.pyz"
    pins = {"shiv": SHIV, **{name: version for name, (version, _) in PACKED.items()}}
    if not all(_installed(name, version, sys.path) for name, version in pins.items()):
        # All of them, or a missing one could bring in another version of one that is here.
        _fetch([f"{name}=={version}" for name, version in pins.items()], fetched)
    _stage_pure_python([str(fetched), *sys.path], staged)

    shiv = [sys.executable, "-m", "shiv", f"--site-packages={READER}", f"--site-packages={staged}"]
    shiv += ["--entry-point=roo_commander.cli:main", "--uncompressed", "--reproducible"]
    shiv += [f"--build-id={build_id}", f"--output-file={output}"]
    path = os.pathsep.join(filter(None, [str(fetched), os.environ.get("PYTHONPATH")]))
    _run("shiv failed", shiv, scratch, PYTHONPATH=path, SOURCE_DATE_EPOCH="315554400")

    # shiv's bootstrap unpacks into the home folder. Ours imports straight from the archive.
    members = {n: data for n, data in _members(output).items() if not n.startswith("_bootstrap")}
    members["__main__.py"] = members.pop("site-packages/__main__.py")
    return _archive(members)


def _stage_pure_python(search_path: list[str], target: Path) -> None:
    """Copy each packed package's modules and licence, without PyYAML's compiled extension."""
    for name, (version, package) in PACKED.items():
        found = _installed(name, version, search_path)
        for file in (found.files if found else None) or []:
            if file.parts[0] == package and file.suffix == ".py":
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file.locate(), target / file)
            elif file.name == "LICENSE":
                (target / package).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file.locate(), target / package / "LICENSE")
        if not (target / package / "__init__.py").exists():
            raise Failure(f"{name} is installed without a list of its files.")


def _members(path: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _archive(members: dict[str, bytes]) -> bytes:
    """shiv's own file varies with the umask, the system and line ends, so it is written again."""
    data = io.BytesIO()
    data.write(f"#!{SHEBANG}\n".encode())
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in sorted(members.items()):
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100644 << 16
            archive.writestr(info, with_lf(content))
    return data.getvalue()


def _installed(name: str, version: str, path: list[str]) -> metadata.Distribution | None:
    found = next(iter(metadata.distributions(name=name, path=path)), None)
    return found if found and found.version == version else None


def _fetch(requirements: list[str], target: Path) -> None:
    if uv := os.environ.get("UV") or shutil.which("uv"):
        install = [uv, "pip", "install", "--python", sys.executable]
    else:
        install = [sys.executable, "-m", "pip", "install", "--no-compile"]
    problem = (
        f"Could not get the packages that the reader is built with ({', '.join(requirements)})"
    )
    command = [*install, "--quiet", "--target", str(target), *requirements]
    _run(problem, command, target.parent, PIP_USER="0", PIP_REQUIRE_VIRTUALENV="0")


def _run(problem: str, command: list[str], folder: Path, **env: str) -> None:
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        last = done.stderr.strip().rpartition("\n")[2]
        raise Failure(f"{problem}:\n  {last}\nCheck the network, and that pip or uv works.")
