import os
import shutil
import sqlite3
import subprocess
import sys
import time

import pytest

from helpers import ZIPAPP, skill, write
from roo_commander.discovery.catalogue import discover
from roo_commander.project import Project
from roo_commander.search import database
from roo_commander.search.database import WordIndex
from roo_commander.search.query import search
from roo_commander.support import cache


@pytest.fixture(autouse=True)
def library(skills):
    skill(skills / "edge-sql", "Serverless database.", "## Locks\n\nThe vault is locked.\n")
    skill(skills / "bank", "Keeps a vault.")
    skill(skills / "orm", "Maps objects.", "## Tables\n\nAny database will do.\n")


@pytest.fixture
def indexed(monkeypatch):
    """The names of the skills that get indexed."""
    names, insert = [], WordIndex._insert
    monkeypatch.setattr(WordIndex, "_insert", lambda i, s: names.append(s.name) or insert(i, s))
    return names


def answer(cli, query="database vault"):
    done = cli("search", "--json", query)
    assert done.status == 0, done.err
    return done.out


def index_file(home):
    return next(home.glob("**/roo-commander/*.search"))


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
    assert search(found, "maps").hits[0].skill.name == "orm"
    skill(skills / "new", body="aardvarks")
    assert "new" in answer(cli, "aardvarks")
    assert "new" not in answer(cli, "zeppelins")


def test_only_what_changed_is_indexed_and_the_answer_is_a_fresh_one(skills, home, cli, indexed):
    answer(cli)
    indexed.clear()
    skill(skills / "orm", "Now a database too.")
    shutil.rmtree(skills / "bank")
    updated = answer(cli)
    assert answer(cli) == updated
    assert indexed == ["orm"]
    index_file(home).unlink()
    assert answer(cli) == updated


def overwrite_middle(path):
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[:third] + bytes(third) + data[2 * third :])


def keeping_its_time(path):
    before = path.stat()
    overwrite_middle(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "zeros": overwrite_middle,
    "zeros, same time": keeping_its_time,
    "one word": lambda path: path.write_bytes(path.read_bytes().replace(b"Locks", b"Socks")),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:100]),
    "other text": lambda path: path.write_bytes(b"not a database" * 100),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_changes_no_answer_and_is_replaced(damage, home, cli, indexed):
    expected = answer(cli)
    for path in index_file(home).parent.iterdir():
        DAMAGE[damage](path)
    assert answer(cli) == expected
    indexed.clear()
    assert answer(cli) == expected
    assert not indexed


def test_another_version_does_not_trust_the_cache(cli, monkeypatch, indexed):
    expected = answer(cli)
    monkeypatch.setattr(cache, "BUILD", cache.BUILD ^ 1)
    assert answer(cli) == expected
    assert indexed.count("orm") == 2


@pytest.mark.parametrize("lock", ["BEGIN EXCLUSIVE", "BEGIN IMMEDIATE", "BEGIN"])
def test_a_locked_cache_changes_no_answer(lock, skills, home, cli, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_SECONDS", 0.01)
    answer(cli)
    skill(skills / "orm", "Now a database too.")
    holder = sqlite3.connect(index_file(home), isolation_level=None)
    holder.execute(lock)
    holder.execute("SELECT * FROM skills").fetchall()
    while_locked = answer(cli)
    holder.close()
    assert "Now a database too." in while_locked
    assert answer(cli) == while_locked


def test_an_unwritable_cache_changes_no_answer(home, cli, monkeypatch):
    expected = answer(cli)
    path = index_file(home)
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
