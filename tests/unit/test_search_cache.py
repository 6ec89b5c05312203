import os
import shutil
import sqlite3
import subprocess
import sys
import time

import pytest

from helpers import ZIPAPP, reader, skill, write
from roo_commander.discovery import discover
from roo_commander.project import Project
from roo_commander.search import search, store


@pytest.fixture(autouse=True)
def library(skills):
    skill(skills / "edge-sql", "Serverless database.", "## Locks\n\nThe vault is locked.\n")
    skill(skills / "bank", "Keeps a vault.")
    skill(skills / "orm", "Maps objects.", "## Tables\n\nAny database will do.\n")


@pytest.fixture
def added(monkeypatch):
    """The names of the skills whose text is read, to be added to a store."""
    names, body_of = [], store._body_of
    monkeypatch.setattr(store, "_body_of", lambda one: names.append(one.name) or body_of(one))
    return names


def answer(cli, query="database vault"):
    done = cli("search", "--json", query)
    assert done.status == 0, done.err
    return done.out


def store_file(home):
    return next(home.glob("**/roo-commander/*.words"))


@pytest.mark.posix  # Windows shows no edit that keeps a file's size and time.
def test_answers_are_never_stale(skills, cli):
    path = skill(skills / "new", "About aardvarks.")
    time.sleep(0.05)  # so that the cache trusts its stamp
    before = path.stat()
    assert "About aardvarks." in answer(cli, "aardvarks")
    skill(skills / "new", "About zeppelins.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "new" not in answer(cli, "aardvarks")
    assert "About zeppelins." in answer(cli, "zeppelins")
    path.unlink()
    assert "new" not in answer(cli, "zeppelins")


@pytest.mark.parametrize("passing", ["zeppelins", None], ids=["edited", "removed"])
def test_a_change_during_a_search_that_is_then_undone_leaves_nothing(passing, skills, project, cli):
    path = skill(skills / "new", body="aardvarks")
    found = discover(Project(str(project))).offered
    if passing:
        skill(skills / "new", body=passing)
    else:
        path.unlink()
    assert search(found, "maps").hits[0].name == "orm"
    skill(skills / "new", body="aardvarks")
    assert "new" in answer(cli, "aardvarks")
    assert "new" not in answer(cli, "zeppelins")


def test_only_what_changed_is_added_and_the_answer_is_a_fresh_one(skills, home, cli, added):
    answer(cli)
    added.clear()
    skill(skills / "orm", "Now a database too.")
    shutil.rmtree(skills / "bank")
    updated = answer(cli)
    assert answer(cli) == updated
    assert added == ["orm"]
    store_file(home).unlink()
    assert answer(cli) == updated


def test_projects_share_the_store_and_do_not_affect_each_other(tmp_path, monkeypatch, cli, added):
    alone = answer(cli, "databse vault zeppelni")
    other = tmp_path / "other"
    for number in range(9):
        skill(other / f".claude/skills/safe-{number}", "A vault for a zeppelin.", "databse " * 99)
    added.clear()
    with monkeypatch.context() as patch:
        patch.chdir(other)
        assert "safe-0" in answer(cli, "databse vault zeppelni")
    assert answer(cli, "databse vault zeppelni") == alone
    assert sorted(added) == [f"safe-{number}" for number in range(9)]


def test_another_copy_of_the_reader_shares_the_store(installed, home, cli):
    answer(cli)
    before = store_file(home).read_bytes()
    assert reader(installed, "search", "database").stdout.startswith("1. edge-sql")
    assert [path.read_bytes() for path in home.glob("**/*.words")] == [before]


def test_the_store_does_not_grow_for_ever(skills, home, cli, monkeypatch):
    monkeypatch.setattr(store, "SPARE_SKILLS", 0)
    sizes = []
    for edit in range(30):
        skill(skills / "orm", body=" ".join(f"w{edit}x{number}" for number in range(1000)))
        assert '"orm"' in answer(cli, f"w{edit}x7")
        assert '"orm"' not in answer(cli, f"w{edit - 1}x7".replace("-", "no"))
        sizes.append(store_file(home).stat().st_size)
    assert max(sizes[15:]) < 1.2 * max(sizes[:15])


def test_a_search_that_is_not_cached_keeps_nothing(project, home):
    found = discover(Project(str(project))).offered
    results = search(found, "database vault", cached=False)
    assert not list(home.glob("**/*.words"))
    assert results == search(found, "database vault")


def overwrite_middle(path):
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[:third] + bytes(third) + data[2 * third :])


DAMAGE = {
    "zeros": overwrite_middle,
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:100]),
    "other text": lambda path: path.write_bytes(b"not a database" * 100),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_changes_no_answer_and_is_replaced(damage, home, cli, added):
    expected = answer(cli)
    for path in store_file(home).parent.iterdir():
        DAMAGE[damage](path)
    assert answer(cli) == answer(cli) == expected
    added.clear()
    assert answer(cli) == expected
    assert not added


def test_another_version_does_not_trust_the_cache(cli, monkeypatch, added):
    expected = answer(cli)
    monkeypatch.setattr(store, "__version__", "1.0.0")
    assert answer(cli) == expected
    assert added.count("orm") == 2


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN"])
def test_a_locked_cache_changes_no_answer(lock, skills, home, cli, monkeypatch):
    monkeypatch.setattr(store, "LOCK_WAIT_SECONDS", 0.01)
    answer(cli)
    skill(skills / "orm", "Now a database too.")
    holder = sqlite3.connect(store_file(home), isolation_level=None)
    holder.execute(lock)
    holder.execute("SELECT * FROM skills").fetchall()
    while_locked = answer(cli)
    holder.close()
    assert "Now a database too." in while_locked
    assert answer(cli) == while_locked


def test_an_unwritable_cache_changes_no_answer(home, cli, monkeypatch):
    expected = answer(cli)
    path = store_file(home)
    path.unlink()
    path.mkdir()
    assert answer(cli) == expected
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(home / "a-file", "")))
    assert answer(cli) == expected


def test_twenty_first_runs_at_once(installed):
    command = [sys.executable, ZIPAPP, "search", "database"]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        for _ in range(20)
    ]
    outputs = {process.communicate()[0] for process in runs}
    assert [process.returncode for process in runs] == [0] * 20
    assert len(outputs) == 1 and outputs.pop().startswith(b"1. edge-sql")
