"""What git and packagers get to see, and updates under settings that Copier does not expect."""

import os
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from helpers import (
    INDEX,
    PERSONAL_INDEX,
    RELEASE,
    RULE,
    changes,
    commit,
    committed,
    edit,
    package,
    prepend,
    read,
    release,
    run,
    skill,
    snapshot,
    template_file,
    write,
)
from roo_commander.support.errors import Failure
from roo_commander_tasks.install import copier_update

IGNORED = 150  # with names so long that they overflow Windows' command line
WINDOWS_GIT = """#!/bin/sh
line="$*"
[ ${#line} -gt 32767 ] && echo "Argument list too long" >&2 && kill -9 $PPID
exec "%s" "$@"
"""


@pytest.fixture
def windows_limit(tmp_path):
    """The environment for a git that, as on Windows, cannot be given a long command line."""
    write(tmp_path / "bin/git", WINDOWS_GIT % shutil.which("git")).chmod(0o755)
    return {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def ignore_many_files(project):
    write(project / ".gitignore", "*.o\n")
    for number in range(IGNORED):
        write(project / f"{'x' * 230}{number}.o", "")


@pytest.mark.posix
def test_the_package_in_a_worktrees_hook_with_safecrlf_and_many_ignored_files(
    updatable, template, tmp_path, windows_limit
):
    prepend(updatable / RULE, "Mine.\n")
    edit(updatable / RELEASE, "description: ", "description: Mine. ")
    prepend(updatable / ".gitignore", "*.o\n")
    commit(updatable)
    edit(template_file(template, RELEASE), "description: ", "description: Ours. ")
    release(template)
    settings = write(tmp_path / "gitconfig", "[core]\nautocrlf = true\nsafecrlf = true\n")
    env = {**windows_limit, "GIT_CONFIG_GLOBAL": str(settings)}
    tree = tmp_path / "tree"
    run("git", "worktree", "add", "-q", tree, cwd=updatable, env=env)
    ignore_many_files(tree)
    run("git", "checkout", "--", ".gitignore", cwd=tree, env=env)
    git_dir = updatable / ".git/worktrees/tree"
    in_a_hook = {"GIT_DIR": str(git_dir), "GIT_INDEX_FILE": str(git_dir / "index")}
    history = run("git", "log", "--all", cwd=updatable).out

    out = package("update", cwd=tree, env={**env, **in_a_hook}).out
    assert read(tree / RULE).startswith("Mine.\r\n") and read(tree / RULE).endswith("Newer.\r\n")
    assert f"conflict markers in {RELEASE}" in out and not list(tree.glob(".roo/*/*.rej"))
    assert run("git", "log", "--all", cwd=updatable).out == history and changes(updatable) == ""


def test_plain_copier_is_stopped_in_time_where_it_could_not_finish(installed, monkeypatch):
    ignore_many_files(installed)
    commit(installed)
    before = snapshot(installed)
    monkeypatch.setattr(os, "sysconf", lambda _: 32767, raising=False)
    with pytest.raises(Failure, match="Use `roo-commander update`"):
        copier_update.refuse_if_unsafe(installed)
    assert snapshot(installed) == before


def test_a_repository_of_another_owner_gets_gits_own_message(installed, rc, skills, monkeypatch):
    commit(installed)
    env = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    if not run("git", "status", cwd=installed, env=env, ok=None).returncode:
        pytest.skip("this git does not check owners")
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    skill(skills / "acme-merger")
    out = rc("init", "--force", status=1)
    assert "dubious ownership" in out and "safe.directory" in out and "git init" not in out
    assert not (installed / PERSONAL_INDEX).exists()


def test_a_teammates_older_package_does_not_take_the_project_back(installed, source, rc):
    answers = installed / ".copier-answers.yml"
    edit(answers, str(source), r"C:\Users\first\roo-commander")
    edit(answers, "_commit: ", "_commit: abcdef0 # ")
    commit(installed)
    assert "Upgrade the package" in rc("update", status=1)
    assert changes(installed) == ""


def test_personal_files_stay_ignored_without_our_gitignore_until_uninstall(rc, project, skills):
    skill(skills / "acme-merger")
    commit(project)
    exclude = read(project / ".git/info/exclude")
    rc("init")
    run("git", "stash", "-qu")
    assert "acme-merger" in read(project / PERSONAL_INDEX) and changes(project) == ""
    run("git", "stash", "pop")
    rc("uninstall")
    assert read(project / ".git/info/exclude") == exclude and snapshot(project) == {}
    assert (skills / "acme-merger/SKILL.md").exists()


PYPROJECT = """[project]
name = "shop"
version = "1"
"""
HOSTS = [f"--agent={name}" for name in ("roo", "kilo", "cline", "opencode")]


@pytest.mark.parametrize("place", ["repository", "monorepo", "no git"])
def test_no_tool_that_walks_or_packs_a_project_reaches_a_personal_skill(
    place, rc, project, skills, home, tmp_path
):
    skill(skills / "acme-merger", "Plans the takeover.", "Offer twelve million.")
    write(skills / "acme-merger/.env", "TOKEN=hunter2")
    theirs = write(project / ".gitignore", "secret.txt\n")
    app = project / "packages/shop" if place == "monorepo" else project
    write(app / "pyproject.toml", PYPROJECT)
    write(app / "secret.txt", "hunter2")
    if place != "no git":
        commit(project)
    rc("init", app, *HOSTS)
    (app / "secret.txt").rename(tmp_path / "secret.txt")

    walked = [Path(top, name) for top, _, names in os.walk(app, followlinks=True) for name in names]
    assert app / PERSONAL_INDEX in walked and "acme-merger" in read(app / PERSONAL_INDEX)
    for path in walked:
        assert path.resolve().is_relative_to(app), path
        assert not any(text in path.read_bytes() for text in (b"hunter2", b"twelve million")), path

    (tmp_path / "secret.txt").rename(app / "secret.txt")
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path / "dist", cwd=app)
    with tarfile.open(tmp_path / "dist/shop-1.tar.gz") as sdist:
        packed = {one.name: sdist.extractfile(one).read() for one in sdist if one.isfile()}
    assert f"shop-1/{INDEX}" in packed
    for name, data in {**packed, **committed(project)}.items():
        for private in ("acme-merger", "takeover", "hunter2", str(home)):
            assert private not in name and private.encode() not in data, name

    rc("uninstall", app)
    assert read(theirs) == "secret.txt\n"
    assert set(os.listdir(app)) - {".git", ".gitignore"} == {"pyproject.toml", "secret.txt"}


def test_two_projects_keep_their_own_lines_in_a_monorepos_gitignore(rc, project):
    theirs = write(project / ".gitignore", "dist/\r\n*.log")
    packagers = write(project / "web/.npmignore", "test/")
    commit(project)
    for name in ("web", "api"):
        rc("init", name)
        assert not (project / name / ".gitignore").exists()
    assert "**/01-skills-personal.md\n" in read(packagers)
    rc("uninstall", "web")
    assert read(packagers) == "test/" and read(theirs).count("**/01-skills-personal.md\r\n") == 1
    rc("uninstall", "api")
    assert read(theirs).rstrip() == "dist/\r\n*.log"


def test_a_gitignore_of_the_home_folder_is_no_projects(rc, home):
    theirs = write(home / ".gitignore", "*\n")
    commit(home)
    rc("init", home / "code/shop")
    assert read(theirs) == "*\n" and "**/01-skills-personal.md" in read(
        home / "code/shop/.gitignore"
    )
