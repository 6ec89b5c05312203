import json
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import many_skills, next_page, skill, write

FILLER = "Notes on many other matters, none of them in depth. " * 30


@pytest.fixture
def library(skills):
    """Skills on one subject each, and two rivals that mention every subject in passing."""
    edge = (
        "# Edge\n\nIntro.\n\n## Limits\n\nSmall.\n\n## Locks\n\nSQLITE_BUSY: the vault is locked\n"
    )
    skill(skills / "edge-sql", "Serverless database with migrations, for a Worker.", edge)
    skill(skills / "kubernetes-deploy", "Roll out containers to a cluster.")
    skill(skills / "templates", "Modern C++ metaprogramming.")
    skill(skills / "linq", "Queries in C# on .NET.")
    skill(skills / "pointers", "Plain C memory handling.")
    skill(skills / "ports", "设计六边形架构系统。")
    skill(skills / "audit", "代码安全审计：扫描漏洞。")
    skill(skills / "returns", "返品の承認とデータベース管理。")
    skill(skills / "invoices", "สร้างใบแจ้งหนี้สำหรับลูกค้า")
    skill(skills / "backups", "데이터 백업과 복구를 자동화합니다.")
    skill(skills / "letters", "Деловые письма и договоры.")
    skill(skills / "cafe", "Résumé writing.", extra="tags: [curriculum]\n")
    mentions = (
        "database, locked, cluster, kubernetes, C++, vault, metaprogramming, C#, container, C, "
        ".NET, 六边形, 架构, 安全, データベース, resume, migration, "
        "ลูกค้า, หนี้, 복구를, письма, curriculum"
    )
    for name in ("almanac", "yearbook"):  # one at each end of the alphabet, which breaks ties
        skill(skills / name, "Odds and ends.", f"# Notes\n\n{FILLER}\n\n## More\n\n{mentions}\n")


def hits(cli, *args):
    done = cli("search", "--json", *args)
    assert done.status == 0, done.err
    return json.loads(done.out)


def names(cli, *args):
    return [hit["name"] for hit in hits(cli, *args)]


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
        ("Ｃ＋＋", "templates"),
        ("C#", "linq"),
        ("c", "pointers"),
        ("dotnet", "linq"),
        ("六边形", "ports"),
        ("架", "ports"),
        ("データベース", "returns"),
        ("テ\u3099ータヘ\u3099ース", "returns"),
        ("ใบแจ้งหนี้", "invoices"),
        ("복구", "backups"),
        ("ПИСЬМА", "letters"),
        ("resume", "cafe"),
        ("re\u0301sume\u0301", "cafe"),
        ("curriculum", "cafe"),
        ("the file is at /tmp/x " * 900 + "and needs a database migration", "edge-sql"),
    ],
    ids=lambda text: text[:30],
)
def test_the_skill_on_the_subject_beats_those_that_mention_it(query, first, library, cli):
    found = names(cli, query)
    assert found[0] == first
    assert {"almanac", "yearbook"} <= set(found[1:])


def body(*sections):
    return {"body": "".join(f"## Part\n\n{text}\n\n" for text in sections)}


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("kiln", {"description": "Kiln firing."}, body("kiln kiln kiln")),
        ("kiln", {"description": "Kiln firing."}, {"description": f"Kiln firing. {FILLER}"}),
        ("kiln", body("kiln kiln kiln"), body("kiln clay clay")),
        ("kiln", body("kiln clay", FILLER), body(FILLER, "kiln")),
        ("kiln thing", {"description": "A big kiln."}, {"description": "A thing."}),
        ("salt glaze", body("salt glaze clay"), body("glaze salt clay")),
        ("salt glaze", body(f"glaze salt {FILLER}"), body(f"glaze {FILLER} salt")),
        ("how do you use the kiln", body("kiln"), body("how the you do use kilt")),
    ],
    ids=[
        "description over body",
        "short description over long",
        "often over once",
        "opening over later",
        "rare word over common",
        "same order over reversed",
        "near over far",
        "stop words count for little",
    ],
)
def test_ranking(query, better, worse, skills, cli):
    skill(skills / "aaa", **worse)  # which a tie would put first
    skill(skills / "bbb", **better)
    skill(skills / "ccc")
    assert names(cli, query)[0] == "bbb"


def test_a_word_of_the_name_beats_one_of_the_description(skills, cli):
    skill(skills / "clay-work", "Kiln.")
    skill(skills / "kiln-work", "Clay.")
    assert names(cli, "kiln") == ["kiln-work", "clay-work"]


def test_a_skill_asked_for_by_name_is_first(skills, cli):
    skill(skills / "salt-glaze", "Pottery.")
    skill(skills / "salt-glaze-kiln", "Salt glaze, and more salt glaze.", "Salt glaze.")
    assert names(cli, "Salt Glaze") == ["salt-glaze", "salt-glaze-kiln"]


def test_other_phrasings_find_what_plain_words_miss(library, cli):
    query = "keep notes on who bought what"
    assert names(cli, query)[0] != "edge-sql"
    assert names(cli, query, "--also", "database", "--also", "SQL migration")[0] == "edge-sql"


@pytest.mark.parametrize("wrong", ["C++", "modern C++ metaprogramming templates", "cobol", "", "?"])
def test_one_wrong_guess_is_outvoted(wrong, library, cli):
    assert names(cli, "cluster", "--also", wrong, "--also", "container")[0] == "kubernetes-deploy"


def test_a_repeated_phrasing_has_one_vote(library, cli):
    also = ["--also=c++", "--also=C++", "--also=c++!", "--also=container"]
    assert names(cli, "cluster", *also)[0] == "kubernetes-deploy"


def test_next_page_keeps_the_phrasings(skills, cli):
    many_skills(skills, 60)
    words = next_page(cli("search", "zzz", "--also", "some knowledge", "--limit=60").out)
    assert words[words.index("--also") + 1] == "some knowledge"
    assert "\n60. " in cli(*words[words.index("search") :], "--all").out


@pytest.fixture
def public(skills):
    """Long skills from a collection, several of them on Dockerfiles, and most mentioning Python."""
    write(skills / ".git/config", '[remote "origin"]\n')
    for number in range(30):
        skill(skills / f"topic-{number}", f"All about subject {number}.", f"Python. {FILLER * 3}")
    for name in ("docker-expert", "docker-images", "container-builds"):
        body = "# Write a Dockerfile\n\n" + "Write a Dockerfile with few layers. " * 140
        skill(skills / name, "Write a Dockerfile. Use when you write a Dockerfile.", body)
    skill(skills / "sonnets", "Poems with rhyme and metre, such as the sonnet.", FILLER * 3)


def test_a_short_skill_on_the_subject_beats_long_ones_that_often_mention_it(public, skills, cli):
    for number in range(9):
        body = f"{FILLER}Put the offer behind the checkout, with a flag. " * 5
        skill(skills / f"paywall-{number}", "Upgrade screens, and each feature to sell.", body)
    skill(skills / "heron", "Feature flags: adding, naming and removing them.", "Ask first.")
    first = hits(cli, "put the new checkout behind a feature flag")[0]
    assert (first["name"], first["own"]) == ("heron", False)


@pytest.mark.parametrize(
    "query",
    [["write a Dockerfile"], ["ship it", "--also", "Dockerfile"]],
    ids=["sentence", "other phrasing"],
)
def test_an_own_skill_that_fits_is_first(query, public, project, cli):
    skill(project / ".claude/skills/keel", "Dockerfiles for our services.", FILLER)
    first = hits(cli, *query)[0]
    assert (first["name"], first["own"]) == ("keel", True)


@pytest.mark.parametrize(
    "query", ["write a sonnet", "write code for a sonnet in metre", "a sonnet about Python"]
)
def test_an_own_skill_that_shares_a_common_word_is_not_first(query, public, project, cli):
    skill(project / ".claude/skills/moss", "Write the weekly report on our code.")
    skill(project / ".claude/skills/lark", "Python logs.")
    assert names(cli, query)[0] == "sonnets"


@pytest.mark.parametrize(
    "spellings",
    [
        "ёлка елка ЁЛКА",
        "ґанок ганок",
        "أحمد احمد إحمد ٱحمد أَحْمَد احـــمد",
        "مستشفى مستشفي مستشفی",
        "مدرسة مدرسه",
        "كتاب کتاب",
        "می\u200cخواهم میخواهم",
        "۱۴۰۳ ١٤٠٣ 1403 １４０３",
        "שָׁלוֹם שלום",
        "Straße strasse STRAẞE",
        "Größe groesse gro\u0308sse",
        "Prüfung prufung",
        "ışık isik IŞIK",
        "İzmir izmir",
        "λόγος ΛΟΓΟΣ λογοσ",
        "știință ştiinţă stiinta",
        "Łódź lodz",
        "søknad soknad söknad",
        "søknad soeknad",
        "værktøj vaerktoej",
        "Århus aarhus",
        "cœur coeur",
        "đường duong",
        "データ でーた ﾃﾞｰﾀ",
        "ｓｑｌ sql",
        "пʼять п'ять п’ять",
        "Daten\u00adbank datenbank",
    ],
)
def test_letters_that_writers_exchange_are_found_alike(spellings, skills, cli):
    words = spellings.split()
    for number, word in enumerate(words):
        skill(skills / f"in-head-{number}", f"About {word}.")
        skill(skills / f"in-body-{number}", body=f"About {word}.")
    for word in words:
        found = hits(cli, word, "--limit=99")
        assert len(found) == 2 * len(words), word
        assert not found[0]["corrections"]


@pytest.mark.parametrize(
    ("query", "other"),
    [
        ("prod", "pro"),
        ("parking", "parsing"),
        ("form", "from"),
        ("planet", "plane"),
        ("poet", "pot"),
        ("バグ", "ハク"),
    ],
)
def test_one_real_word_is_not_taken_for_another(query, other, skills, cli):
    skill(skills / "wrong", f"About {other}.")
    assert names(cli, query) == []
    skill(skills / "right", f"About {query}.")
    assert names(cli, query) == ["right"]


@pytest.mark.parametrize(
    "words",
    ["accounting account", "generics generate", "community communication", "organ organize"],
)
def test_of_two_words_with_one_stem_the_one_that_was_typed_wins(words, skills, cli):
    for number, word in enumerate(words.split()):
        skill(skills / f"topic-{number}", f"All that there is to know about {word}.")
    for number, word in enumerate(words.split()):
        assert names(cli, word)[0] == f"topic-{number}"


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Add a bookmarks table to our Worker's database.", "edge-sql"),
        ("SQLITE_BUSY: vault locked", "edge-sql"),
        ("帮我做一次代码安全审计", "audit"),
        ("请审计", "audit"),
        ("返品をしたいのですが", "returns"),
        ("ช่วยทำใบแจ้งหนี้ให้หน่อย", "invoices"),
        ("데이터를 백업하고 싶어요", "backups"),
        ("помоги составить деловые письма клиентам", "letters"),
    ],
    ids=[
        "a sentence",
        "an error",
        "Chinese",
        "short Chinese",
        "Japanese",
        "Thai",
        "Korean",
        "Russian",
    ],
)
def test_a_whole_request_finds_its_skill(query, first, library, cli):
    assert hits(cli, query)[0]["name"] == first


def test_shows_corrections_and_no_match(library, cli):
    assert "Read databse as database." in cli("search", "databse").out
    assert hits(cli, "sql", "--also", "clustre")[0]["corrections"] == {"clustre": "cluster"}
    assert hits(cli, "cobol") == []
    assert cli("search", "cobol").out.startswith("No skill matches")


def test_limits(skills, cli):
    many_skills(skills, 9)
    assert len(hits(cli, "knowledge")) < 9
    assert len(hits(cli, "knowledge", "--limit=7", *["--also=x"] * 8)) == 7
    for args, limit in [
        (["x" * 50_001], "50,000"),
        (["x", "--also", "x" * 50_000], "50,000"),
        (["x", *["--also=x"] * 9], "8"),
    ]:
        done = cli("search", *args)
        assert done.status == 2 and f"limit of {limit} " in done.err


@given(
    st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('"*():^-+ '), max_size=30)
)
def test_any_query_is_only_text(library, cli, query):
    assert "templates" in names(cli, "--limit=99", "--", f"metaprogramming {query}")


@pytest.mark.parametrize(
    "text",
    [
        "`" * 100_000 + "\n" + "```\n" * 100_000 + "`" * 100_000,
        "# a\n" * 20_000,
        "# a\n" + "\n" * 200_000,
        "a" + "\u0301\u0316" * 100_000,
    ],
    ids=["long fence", "headings", "blank lines", "accents"],
)
def test_a_huge_or_strange_body_is_searched_to_its_end(text, skills, cli):
    """Work that grew with the square of any of these would take minutes."""
    skill(skills / "strange", body=f"{text}\n\n## End\n\nzeppelin\n")
    assert names(cli, "zeppelin") == ["strange"]


@pytest.mark.posix  # Windows allows no escape code in a folder's name.
def test_skill_text_sends_no_escape_codes(skills, cli):
    text = "evil \x1b]0;title\x07 \x1b[31mred \x9b2J"
    skill(skills / "evil\x1b[2J\x9b", text, f"## H {text}\n\nevil red", 'category: "\\e[1m"\n')
    write(skills / "evil-empty\x1b[2J/SKILL.md", "")  # for doctor to name
    for args in (
        ["list"],
        ["list", "-v"],
        ["list", "--json"],
        ["search", "evil red title", "-v"],
        ["doctor"],
    ):
        done = cli(*args)
        assert "evil" in done.out
        assert (done.out + done.err).replace("\n", "").isprintable()


def test_sqlite_without_full_text_search_is_named(library, cli, monkeypatch):
    def connect(*args, **settings):
        raise sqlite3.OperationalError("no such module: fts5")

    monkeypatch.setattr(sqlite3, "connect", connect)
    done = cli("search", "database")
    assert done.status == 1 and "FTS5" in done.err
