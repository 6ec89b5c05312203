"""Any answer keeps the personal index fresh, and does so only when something has changed."""

import os
import shutil

import pytest

from helpers import changes, commit, edit, read, run, skill, write
from roo_commander.sync import plan

PERSONAL = ".roo/rules/01-skills-personal.md"


@pytest.fixture(autouse=True)
def repository(set_up, project, cli):
    cli("sync-index")
    commit(project)


@pytest.mark.parametrize("args", [["list"], ["search", "x", "--json"], ["read", "zeppelin"]])
def test_any_answer_refreshes_and_git_sees_nothing(args, project, skills, cli):
    skill(skills / "zeppelin")
    assert cli(*args).err == ""
    assert "zeppelin" in read(project / PERSONAL) and changes(project) == ""
    shutil.rmtree(skills / "zeppelin")
    cli(*args)
    assert not (project / PERSONAL).exists()


def test_a_fresh_clone_is_not_stale(project, skills, cli):
    skill(skills / "zeppelin")
    run("git", "clean", "-qfdX")
    assert cli("sync-index", "--check").status == 0
    assert cli("doctor").out.startswith("0 errors, 0 warnings")
    assert not (project / PERSONAL).exists()


def test_other_sources_change_nothing(project, tmp_path, cli):
    skill(tmp_path / "other/zeppelin")
    assert "zeppelin" in cli("list", "-s", tmp_path / "other").out
    assert not (project / PERSONAL).exists()


def test_an_older_releases_install_is_left_alone(set_up, project, skills, cli):
    set_up(agents=[])
    skill(skills / "zeppelin")
    assert cli("read", "zeppelin").status == 0 and not (project / PERSONAL).exists()
    assert "roo-commander update" in cli("sync-index").err


def test_a_failed_refresh_fails_nothing_and_is_tried_again(project, skills, cli, monkeypatch):
    def read_only(*_):
        raise OSError(30, "Read-only file system")

    skill(skills / "zeppelin", body="Fly.")
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", read_only)
        done = cli("read", "zeppelin")
    assert (done.status, done.err) == (0, "") and "Fly." in done.out
    assert not list(project.rglob("*.tmp"))
    cli("list")
    assert "zeppelin" in read(project / PERSONAL)


def test_a_warning_counts_towards_a_page(set_up, project, cli):
    set_up(personal_skills=False)
    skill(project / ".claude/skills/zeppelin", body="x" * 9500)
    done = cli("read", "zeppelin")
    assert "out of date" in done.err and len(done.out + done.err) <= 9700


def test_only_a_change_to_what_the_index_says_is_worked_on(
    set_up, project, skills, cli, monkeypatch
):
    path = skill(skills / "zeppelin", "Airships.", "Old.")
    cli("list")
    runs, real = [], plan.sync
    monkeypatch.setattr(plan, "sync", lambda *a, **k: runs.append(a) or real(*a, **k))
    edit(path, "Old.", "A newer body.")
    cli("list")
    assert not runs
    for change in (
        lambda: edit(path, "Airships.", "Balloons too."),
        lambda: write(project / PERSONAL, "# Skills index: this user\n"),
        (project / PERSONAL).unlink,
    ):
        change()
        cli("list")
        assert "Balloons" in read(project / PERSONAL)
    set_up(personal_skills=False)
    cli("list")
    assert not (project / PERSONAL).exists()
