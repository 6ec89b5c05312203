import gc
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from helpers import REAL_ENV, REPO, commit, copy, edit, run, use_home, write
from roo_commander.cli import main
from roo_commander_tasks import cli as package_cli
from roo_commander_tasks.install import template as templates
from roo_commander_tasks.install import zipapp

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SHIPPED = ["copier.yml", "template", "tasks", "reader", "pyproject.toml", "README.md", "LICENSE"]


def pytest_make_parametrize_id(val, argname):
    """Where a test gives no ids: words stand for themselves, and other values are NAME=VALUE."""
    if callable(val):
        return val.__name__
    if isinstance(val, list | tuple) and val and all(isinstance(word, str) for word in val):
        val = " ".join(val)
    if isinstance(val, str) and any(map(str.isalpha, val)):
        return ascii(val)[1:-1]
    return f"{argname}={val!a}"


def pytest_collection():
    gc.set_threshold(100_000)  # Importing makes many objects and little garbage.


def pytest_collection_finish():
    gc.freeze()  # What is imported by now stays, so the garbage collector need not look at it.


@pytest.fixture(scope="session", autouse=True)
def quick_git(tmp_path_factory, default_gitconfig):
    """No sample hooks in each new repository, and no second process after each commit or fetch."""
    folder = tmp_path_factory.mktemp("git-template")
    write(folder / "info/exclude", "# Patterns to ignore in this clone only.\n")
    default_gitconfig.set({"init.templateDir": folder.as_posix(), "maintenance.auto": "false"})


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        use_home(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    use_home(monkeypatch, tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def skip_on_windows(request, monkeypatch):
    """Skips a test that is marked `posix`, or that makes a link or a named pipe."""
    if os.name != "nt":
        return
    if request.node.get_closest_marker("posix"):
        pytest.skip("needs Linux or macOS")
    monkeypatch.setattr(Path, "symlink_to", lambda *_, **__: pytest.skip("needs links"))
    monkeypatch.setattr(os, "mkfifo", lambda *_: pytest.skip("needs named pipes"), raising=False)


@pytest.fixture
def skills(home):
    return home / ".claude/skills"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def cli(capsysbinary):
    """Run the reader in this process, from the project's folder."""

    def call(*args):
        capsysbinary.readouterr()
        status = main([str(arg) for arg in args])
        out, err = capsysbinary.readouterr()
        text = out.decode(errors="replace")
        return SimpleNamespace(status=status, out=text, err=err.decode(), raw=out)

    return call


@pytest.fixture(scope="session")
def shared_builds(source):
    """In this process, build the reader once, and render `source` once for each set of answers."""
    build, render, made = zipapp._build, templates.render, {}

    def build_once(scratch, build_id):
        if build_id not in made:
            made[build_id] = build(scratch, build_id)
        return made[build_id]

    def render_once(answers, **options):
        if answers.get("roo_global") or any(options.values()) or source != templates.SOURCE:
            return render(answers, **options)
        if repr(answers) not in made:
            made[repr(answers)] = render(answers)
        return dict(made[repr(answers)])

    return SimpleNamespace(build=build_once, render=render_once)


@pytest.fixture
def rc(source, shared_builds, capfd, monkeypatch):
    """Run the `roo-commander` command in this process, and check its exit status.

    Gives all that it printed. The package counts as installed from `source`, or from `checkout`.
    """
    monkeypatch.setattr(zipapp, "_build", shared_builds.build)
    monkeypatch.setattr(templates, "render", shared_builds.render)

    def call(*args, status=0, checkout=source):
        monkeypatch.setattr(templates, "SOURCE", checkout)
        capfd.readouterr()
        got = package_cli.run([str(arg) for arg in args])
        out = "".join(capfd.readouterr())
        assert "Unexpected" not in out and status in (got, None), out
        return out

    return call


@pytest.fixture(scope="session")
def copier_template_paths():
    return SHIPPED


@pytest.fixture(scope="session")
def source(tmp_path_factory, default_gitconfig):
    """The working tree as an untagged repository. Tests that commit to it use `template`."""
    folder = tmp_path_factory.mktemp("source")
    for name in SHIPPED:
        if (REPO / name).is_dir():
            shutil.copytree(
                REPO / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(REPO / name, folder)
    shutil.copy(REPO / ".gitignore", folder)
    commit(folder)
    run("git", "repack", "-adq", cwd=folder)  # One file is quicker to copy and clone than hundreds.
    return folder


@pytest.fixture
def template(source, tmp_path):
    return shutil.copytree(source, tmp_path / "template")


@pytest.fixture(scope="session")
def default_install(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    with pytest.MonkeyPatch.context() as patch:
        use_home(patch, tmp_path_factory.mktemp("home"))
        copy(source, folder)
    return folder


@pytest.fixture
def installed(default_install, project):
    shutil.copytree(default_install, project, symlinks=True, dirs_exist_ok=True)
    return project


@pytest.fixture
def updatable(installed, template, source):
    """An installed project whose updates come from `template`, which the test may commit to."""
    edit(installed / ".copier-answers.yml", str(source), str(template))
    return installed


@pytest.fixture(scope="session")
def npm(tmp_path_factory):
    """Install packages from npm and give their node_modules. Skips without Node, but not in CI."""

    def install(*packages):
        program = shutil.which("npm")
        if not program and not os.environ.get("CI"):
            pytest.skip("needs Node")
        folder = tmp_path_factory.mktemp("npm")
        command = [
            program or "npm",
            "install",
            "--ignore-scripts",
            "--no-audit",
            "--prefix",
            folder,
        ]
        run(*command, *packages, env=REAL_ENV)
        return folder / "node_modules"

    return install
