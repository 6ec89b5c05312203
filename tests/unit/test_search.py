import json
import os
import sqlite3
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import ZIPAPP, many_skills, skill, write
from roo_commander.discovery import scan
from roo_commander.search import store as fulltext
from roo_commander.support import cache


@pytest.fixture(autouse=True)
def library(skills):
    errors = (
        "# Edge\n\nIntro.\n\n## Limits\n\nSmall.\n\n## Locks\n\nSQLITE_BUSY: the vault is locked\n"
    )
    skill(skills / "edge-sql", "Serverless database with migrations.", errors)
    skill(skills / "kubernetes-deploy", "Roll out containers to a cluster.")
    skill(skills / "templates", "Modern C++ metaprogramming.")
    skill(skills / "linq", "Queries in C# on .NET.")
    skill(skills / "pointers", "Plain C memory handling.")
    skill(skills / "ports", "设计六边形架构系统。")
    skill(skills / "returns", "返品の承認とデータベース管理。")
    skill(skills / "cafe", "Résumé writing.", extra="tags: [curriculum]\n")


def hits(cli, *args):
    done = cli("search", "--json", *args)
    assert done.status == 0, done.err
    return json.loads(done.out)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("databases", "edge-sql"),
        ("how do I roll my new container out to the cluster?", "kubernetes-deploy"),
        ('Error: "SQLITE_BUSY" (NOT near* ^x: vault is locked', "edge-sql"),
        ("kuberentes", "kubernetes-deploy"),
        ("kube", "kubernetes-deploy"),
        ("k8s", "kubernetes-deploy"),
        ("meta programming", "templates"),
        ("c++", "templates"),
        ("C#", "linq"),
        ("c", "pointers"),
        ("dotnet", "linq"),
        ("六边形", "ports"),
        ("架", "ports"),
        ("データベース", "returns"),
        ("resume", "cafe"),
        ("curriculum", "cafe"),
        ("the file is at /tmp/x " * 900 + "and needs a database migration", "edge-sql"),
    ],
    ids=range(17),
)
def test_finds(query, first, cli):
    assert hits(cli, query)[0]["name"] == first


def test_another_phrasing_finds_what_plain_words_miss(cli):
    assert hits(cli, "ship it", "--also", "kubernetes")[0]["name"] == "kubernetes-deploy"


def test_says_why_and_which_section(cli):
    hit = hits(cli, "database vault locked")[0]
    assert hit["matched"] == {"description": ["database"], "body": ["locked", "vault"]}
    assert (hit["section"], hit["weak"]) == ("Locks", False)
    assert "read edge-sql --section Locks" in cli("search", "vault").out


def test_shows_corrections_weak_matches_and_none(cli):
    assert "Read databse as database." in cli("search", "databse").out
    assert "Weak match" in cli("search", "cobol mainframe payroll database").out
    assert hits(cli, "cobol") == []
    assert cli("search", "cobol").out.startswith("No skill matches")


def test_limits(skills, cli):
    many_skills(skills, 9)
    assert len(hits(cli, "knowledge")) == 5
    assert len(hits(cli, "knowledge", "--limit=7")) == 7
    done = cli("search", "x" * 50_001)
    assert done.status == 2 and "limit of 50,000" in done.err


@given(
    st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('"*():^-+ '), max_size=30)
)
def test_any_query_is_only_text(cli, query):
    assert hits(cli, "--", f"metaprogramming {query}")


def test_skill_text_sends_no_escape_codes(skills, cli):
    text = "evil \x1b]0;title\x07 \x1b[31mred \x9b2J"
    skill(skills / "evil\x1b[2J\x9b", text, f"## H {text}\n\nevil red", 'category: "\\e[1m"\n')
    for args in (
        ["list"],
        ["list", "-v"],
        ["list", "--json"],
        ["search", "evil red", "-v"],
        ["doctor"],
    ):
        done = cli(*args)
        assert "evil" in done.out
        assert (done.out + done.err).replace("\n", "").isprintable()


def test_answers_are_never_stale(skills, cli):
    path = skill(skills / "new", "About aardvarks.")
    time.sleep(0.05)  # so that the cache trusts its stamp
    before = path.stat()
    assert hits(cli, "aardvarks")
    skill(skills / "new", "About zeppelins.")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not hits(cli, "aardvarks")
    assert hits(cli, "zeppelins")[0]["description"] == "About zeppelins."
    path.unlink()
    assert not hits(cli, "zeppelins")


def test_only_the_changed_skill_is_read_again(skills, cli, monkeypatch):
    time.sleep(0.05)
    hits(cli, "database")
    parsed, indexed = [], []
    parse, insert = scan._parse, fulltext._insert
    monkeypatch.setattr(scan, "_parse", lambda path: parsed.append(path) or parse(path))
    monkeypatch.setattr(fulltext, "_insert", lambda db, s: indexed.append(s.path) or insert(db, s))
    path = skill(skills / "linq", "Now a database too.")
    assert len(hits(cli, "database")) == 2
    assert parsed == indexed == [str(path)]


def overwrite_middle(path):
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[:third] + bytes(third) + data[2 * third :])


def unnoticed(path):
    before = path.stat()
    overwrite_middle(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "damage",
    [
        overwrite_middle,
        unnoticed,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:100]),
        lambda path: (path.unlink(), path.mkdir()),
    ],
)
def test_damaged_cache_changes_no_answer(damage, home, cli):
    expected = cli("search", "database vault")
    files = list((home / ".cache/roo-commander").iterdir())
    assert len(files) == 2
    for path in files:
        damage(path)
    assert cli("search", "database vault") == cli("search", "database vault") == expected


def test_locked_foreign_or_unwritable_cache_changes_no_answer(home, cli, monkeypatch):
    expected = cli("search", "database vault")
    holder = sqlite3.connect(next(home.glob(".cache/roo-commander/*.search")))
    holder.execute("BEGIN EXCLUSIVE")
    assert cli("search", "database vault") == expected
    holder.close()
    monkeypatch.setattr(cache, "BUILD", 0)
    assert cli("search", "database vault") == expected
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(home / "a-file", "")))
    assert cli("search", "database vault") == expected


def test_twenty_first_runs_at_once(installed):
    command = [sys.executable, ZIPAPP, "search", "database"]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        for _ in range(20)
    ]
    outputs = {process.communicate()[0] for process in runs}
    assert [process.returncode for process in runs] == [0] * 20
    assert len(outputs) == 1 and outputs.pop().startswith(b"1. edge-sql")
