"""Updates under the git settings and system limits that Copier does not expect."""

import os
import shutil

import pytest

from helpers import (
    RELEASE,
    RULE,
    changes,
    commit,
    edit,
    package,
    prepend,
    read,
    reader,
    release,
    run,
    skill,
    snapshot,
    update,
    write,
)
from roo_commander.support.errors import Failure
from roo_commander_tasks.install import before_update

ATTACHED = 150  # in a path so long that they overflow Windows' command line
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
    for number in range(ATTACHED):
        write(project / f"{'x' * 230}{number}.o", "")


@pytest.mark.posix
def test_plain_copier_with_many_attachments(
    updatable, template, skills, windows_limit, monkeypatch
):
    for number in range(ATTACHED):
        skill(skills / f"skill-{number}")
    reader(updatable, "sync-index")
    project = updatable.parent / "repo" / ("x" * 200)
    project.parent.mkdir()
    monkeypatch.chdir(project.parent)
    updatable.rename(project)
    prepend(project / RULE, "Mine.\n")
    commit(project.parent)
    release(template)
    before = snapshot(skills)
    update(project, env=windows_limit)
    assert read(project / RULE).startswith("Mine.") and read(project / RULE).endswith("Newer.\n")
    assert len(list(project.glob(".roo/commands/skill.skill-*.md"))) == ATTACHED
    assert snapshot(skills) == before


@pytest.mark.posix
def test_the_package_in_a_worktrees_hook_with_safecrlf_and_many_ignored_files(
    updatable, template, tmp_path, windows_limit
):
    prepend(updatable / RULE, "Mine.\n")
    write(updatable / RELEASE, read(updatable / RELEASE) + "\nMine.\n")
    write(updatable / ".gitignore", "*.o\n")
    commit(updatable)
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
        before_update.prepare(installed)
    assert snapshot(installed) == before


def test_a_repository_of_another_owner_gets_gits_own_message(installed):
    commit(installed)
    env = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    if not run("git", "status", cwd=installed, env=env, ok=None).returncode:
        pytest.skip("this git does not check owners")
    out = package("update", env=env, ok=False).out
    assert "dubious ownership" in out and "safe.directory" in out and "git init" not in out


def test_a_teammates_older_package_does_not_take_the_project_back(installed, source):
    answers = installed / ".copier-answers.yml"
    edit(answers, str(source), r"C:\Users\first\roo-commander")
    edit(answers, "_commit: ", "_commit: abcdef0 # ")
    commit(installed)
    assert "Upgrade the package" in package("update", source=source, ok=False).out
    assert changes(installed) == ""


def test_personal_files_stay_ignored_without_our_gitignore_until_uninstall(source, project, skills):
    skill(skills / "acme-merger")
    commit(project)
    exclude = read(project / ".git/info/exclude")
    package("init", source=source)
    run("git", "stash", "-qu")
    assert (project / ".roo/commands/skill.acme-merger.md").exists() and changes(project) == ""
    run("git", "stash", "pop")
    package("uninstall")
    assert read(project / ".git/info/exclude") == exclude and snapshot(project) == {}
    assert (skills / "acme-merger/SKILL.md").exists()
