"""Build the reader with shiv, into the same bytes on every machine."""

import hashlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

from roo_commander.support.errors import Failure
from roo_commander.support.files import write_atomic

from . import SOURCE
from .files import with_lf

# python-frontmatter 1.1.0 is the last that runs on Python 3.9. A test ties these to pyproject.toml.
PACKED = {"python-frontmatter": ("1.1.0", "frontmatter"), "PyYAML": ("6.0.3", "yaml")}
SHIV = "1.0.8"
SHEBANG = "/usr/bin/env python3"


def build_if_stale(path: Path) -> bool:
    """Build it, unless the one there is intact and from these very sources. Says which."""
    reader = SOURCE / "reader"
    sources = {p.relative_to(reader).as_posix(): _read(p) for p in reader.rglob("*.py")}
    inputs = repr((sorted(sources.items()), _read(Path(__file__)))).encode()
    build_id = hashlib.sha256(inputs).hexdigest()
    current = _is_built(path, build_id)
    if not (current and os.access(path, os.X_OK)):
        with tempfile.TemporaryDirectory() as scratch:
            data = path.read_bytes() if current else _build(Path(scratch), sources, build_id)
        write_atomic(path, data, executable=True)
    return not current


def _read(path: Path) -> bytes:
    return with_lf(path.read_bytes())


def _is_built(path: Path, build_id: str) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        return (
            build_id.encode() in entries["environment.json"] and _pack(entries) == path.read_bytes()
        )
    except (OSError, KeyError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return False


def _build(scratch: Path, sources: dict[str, bytes], build_id: str) -> bytes:
    fetched = scratch / "fetched"
    search = [str(fetched), *sys.path]
    pins = {"shiv": SHIV, **{name: version for name, (version, _) in PACKED.items()}}
    missing = [f"{n}=={v}" for n, v in pins.items() if not _installed(n, v, sys.path)]
    if missing:
        _fetch(missing, fetched)

    files = {name: data for name, data in sources.items() if name != "__main__.py"}
    for name, (version, package) in PACKED.items():
        found = _installed(name, version, search)
        for file in (found.files if found else None) or []:
            if file.parts[0] == package and file.suffix == ".py":
                files[file.as_posix()] = _read(Path(file.locate()))
            elif file.name == "LICENSE":
                files[f"{package}/LICENSE"] = _read(Path(file.locate()))
        if f"{package}/__init__.py" not in files:
            raise Failure(f"{name} is installed without a list of its files.")
    for name, data in files.items():
        (scratch / "stage" / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / "stage" / name).write_bytes(data)

    options = ["--site-packages=stage", "--entry-point=roo_commander.cli:main", "--uncompressed"]
    options += ["--reproducible", f"--build-id={build_id}", "--output-file=out.pyz"]
    path = os.pathsep.join(filter(None, [str(fetched), os.environ.get("PYTHONPATH")]))
    shiv = [sys.executable, "-m", "shiv", *options]
    _run("shiv failed", shiv, scratch, PYTHONPATH=path, SOURCE_DATE_EPOCH="315554400")
    with zipfile.ZipFile(scratch / "out.pyz") as archive:
        names = (name for name in archive.namelist() if not name.startswith("_bootstrap"))
        entries = {name: archive.read(name) for name in names}
    return _pack({**entries, "__main__.py": sources["__main__.py"]})


def _pack(entries: dict[str, bytes]) -> bytes:
    """shiv's own archive varies with the umask and the system, so it is written out again."""
    data = io.BytesIO()
    data.write(f"#!{SHEBANG}\n".encode())
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in sorted(entries.items()):
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o100644 << 16
            archive.writestr(info, content)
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
