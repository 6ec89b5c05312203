import os
import shutil
import time

import pytest

from helpers import INDEX, changes, commit, edit, read, run, skill, write
from roo_commander.discovery import disk
from roo_commander.sync import plan

ATTACHMENT = ".roo/commands/skill.zeppelin.md"


@pytest.fixture
def repository(installed):
    commit(installed)
    return installed


@pytest.mark.parametrize("args", [["list"], ["search", "x", "--json"], ["read", "zeppelin"]])
def test_any_answer_refreshes_and_git_sees_nothing(args, repository, skills, cli):
    skill(skills / "zeppelin")
    assert cli(*args).err == ""
    assert "zeppelin" in read(repository / INDEX) and (repository / ATTACHMENT).exists()
    assert changes(repository) == ""
    shutil.rmtree(skills / "zeppelin")
    cli(*args)
    assert "zeppelin" not in read(repository / INDEX)
    assert not os.path.lexists(repository / ATTACHMENT)


def test_a_fresh_clone_is_not_stale_and_gets_its_index_in_one_call(repository, skills, cli):
    skill(skills / "zeppelin")
    run("git", "clean", "-qfdX")
    assert cli("sync-index", "--check").status == 0
    assert cli("doctor").out.startswith("0 errors, 0 warnings")
    assert not (repository / INDEX).exists()
    cli("list")
    assert "zeppelin" in read(repository / INDEX) and changes(repository) == ""
    skill(skills / "another")
    assert cli("sync-index", "--check").status == 1


def test_a_tracked_index_is_left_to_sync_index(repository, skills, cli):
    run("git", "add", "-f", INDEX)
    skill(repository / ".claude/skills/zeppelin")
    commit(repository)
    for _ in range(2):
        time.sleep(0.05)
        done = cli("read", "zeppelin")
        assert done.status == 0 and done.err.count("\n") == 1 and "sync-index" in done.err
    assert changes(repository) == "" and (repository / ATTACHMENT).exists()
    assert f"git rm --cached {INDEX}" in cli("doctor").out
    cli("sync-index")
    assert cli("list").err == "" and "zeppelin" in read(repository / INDEX)


def test_a_stale_pin_is_left_to_sync_index(repository, skills, cli):
    source = skill(skills / "zeppelin", body="Old.")
    cli("pin", "zeppelin")
    commit(repository)
    edit(source, "Old.", "New.")
    assert "sync-index" in cli("list").err and changes(repository) == ""


def test_other_sources_change_nothing(installed, tmp_path, cli):
    skill(tmp_path / "other/zeppelin")
    assert "zeppelin" in cli("list", "-s", tmp_path / "other").out
    assert "zeppelin" not in read(installed / INDEX)


def test_a_failed_refresh_fails_nothing_and_is_tried_again(installed, skills, cli, monkeypatch):
    def read_only(*_):
        raise OSError(30, "Read-only file system")

    skill(skills / "zeppelin", body="Fly.")
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", read_only)
        done = cli("read", "zeppelin")
    assert (done.status, done.err) == (0, "") and "Fly." in done.out
    assert not list(installed.rglob("*.tmp"))
    cli("list")
    assert "zeppelin" in read(installed / INDEX)


def settle(cli):
    """Run until the cache is trusted, which it is not within a clock's tick of a change."""
    for _ in range(2):
        time.sleep(0.05)
        cli("list")


def test_a_trusted_cache_still_notices_a_skill_and_a_setting(installed, skills, cli):
    settle(cli)
    skill(skills / "zeppelin")
    time.sleep(0.05)
    cli("list")
    assert (installed / ATTACHMENT).exists()
    settle(cli)
    edit(installed / ".roo/commander/settings.json", '"attach": true', '"attach": false')
    cli("list")
    assert not (installed / ATTACHMENT).exists()


def test_two_writes_within_one_tick_of_the_clock_are_both_seen(skills, cli, monkeypatch):
    now = time.time_ns() // 10**9 * 10**9  # as on a file system that keeps whole seconds
    monkeypatch.setattr(
        disk, "stamp", lambda path: (now, now, 0, 0) if os.path.exists(path) else None
    )
    for description in ("First.", "Later."):
        skill(skills / "zeppelin", description)
        assert description[:-1] in cli("list").out


def test_a_cache_with_one_byte_changed_is_not_believed(skills, home, cli):
    skill(skills / "zeppelin", "About airships.")
    settle(cli)
    (path,) = home.rglob("*.skills")
    write(path, path.read_bytes().replace(b"airships", b"airsh0ps"))
    assert "About airships" in cli("list").out


def test_the_line_about_sync_index_counts_towards_a_page(repository, cli):
    run("git", "add", "-f", INDEX)
    skills = repository / ".claude/skills"
    skill(skills / "zeppelin", body="x" * 9000)
    room = 9700 - len(cli("read", "zeppelin").out)
    skill(skills / "zeppelin", body="x" * (9000 + room))
    done = cli("read", "zeppelin")
    assert "sync-index" in done.err and len(done.out + done.err) <= 9700


def test_with_no_change_nothing_is_worked_out_again(installed, skills, cli, monkeypatch):
    skill(skills / "zeppelin")
    settle(cli)
    plans = []
    real = plan.plan
    monkeypatch.setattr(plan, "plan", lambda *args: plans.append(args) or real(*args))
    cli("list")
    assert not plans
    for damage in (lambda: write(installed / INDEX, "x"), (installed / ATTACHMENT).unlink):
        damage()
        cli("list")
        assert "zeppelin" in read(installed / INDEX) and (installed / ATTACHMENT).exists()
