import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import listed, skill, write
from roo_commander.skill.parse import parse
from roo_commander.support.errors import BadFile

CLEAN = "---\nname: café\ndescription: Brews coffee.\n---\n\n# Café\n\nGrind first.\n"


def facts(header, body="Body.\n"):
    return parse(f"---\n{header}\n---\n{body}".encode())._asdict()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("|\n  One.\n\n  Two.", "One.\n\nTwo."),
        (">\n  One\n  two.", "One two."),
        pytest.param("x" * 2000, "x" * 2000, id="very long"),
        ("Use when: deploying", "Use when: deploying"),
        ("Use when: deploying\n  to the edge", "Use when: deploying to the edge"),
        ("Edge SQL.\n\n  Keywords: d1", "Edge SQL.\n\nKeywords: d1"),
        ("@Observable state", "@Observable state"),
        ("`git` helper", "`git` helper"),
        ('"Say "hi" twice"', 'Say "hi" twice'),
        ("'It's fine'", "It's fine"),
        ('"Quoted" and more', '"Quoted" and more'),
        ('"Reads C:\\Users\\x"', "Reads C:\\Users\\x"),
        ("[TODO] write it", "[TODO] write it"),
        ("[beta]", "[beta]"),
        ("Fixes issue #12 fast", "Fixes issue #12 fast"),
        ("Plain # a comment", "Plain"),
        ("*Bold* start", "*Bold* start"),
        ("|\n\tTabbed: text", "Tabbed: text"),
        ("管理运费。license: MIT", "管理运费。"),
        ('"\\ud83d\\ude00 and \\e[31mred"', "😀 and red"),
        ("2048", "2048"),
    ],
)
def test_description_is_what_the_author_meant(typed, meant):
    found = facts(f"name: a\ndescription: {typed}\nlicense: MIT")
    assert (found["title"], found["description"]) == ("a", meant)


@pytest.mark.parametrize(
    "bad",
    ["argument-hint: [a] [b]", "content: x", "tools: [a[b]]", "x: *none", "x: !!python/name:os"],
)
def test_another_line_spoils_nothing(bad):
    found = facts(f'{bad}\nname: no\ndescription: "Tab\\there"\ntags: [1, two]')
    assert (found["title"], found["description"]) == ("no", "Tab\there")
    assert list(found["keywords"]) == ["1", "two"]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        ("\n\n" + CLEAN).encode(),
        CLEAN.replace(": Brews ", ":\xa0Brews\xa0").encode(),
        CLEAN.replace("description", "\x1b[32mdescription").replace("ee.", "ee.\0").encode(),
        CLEAN.replace("---\n", "--- \n").encode(),
        CLEAN.replace("description", "Description").encode(),
        CLEAN.replace(".\n---\n", ".\n").encode(),
    ],
    ids=[
        "BOM",
        "CRLF",
        "CR",
        "UTF-16",
        "UTF-16 without BOM",
        "blank lines",
        "no-break spaces",
        "control codes",
        "space after dashes",
        "capital key",
        "unclosed",
    ],
)
def test_saved_any_way_it_reads_as_the_clean_file(data, skills, cli):
    write(skills / "cafe/SKILL.md", CLEAN)
    clean = cli("read", "cafe").out, listed(cli)
    write(skills / "cafe/SKILL.md", data)
    assert (cli("read", "cafe").out, listed(cli)) == clean


def test_title_above_the_frontmatter_stays_in_the_body(skills, cli):
    write(skills / "cafe/skill.md", "# Above\n\n" + CLEAN)
    assert listed(cli)["cafe"]["description"] == "Brews coffee."
    assert "# Above\n" in cli("read", "cafe").out
    assert "description:" not in cli("read", "cafe").out


LICENCE = "Licensed under the usual terms.\n" * 15


@pytest.mark.parametrize(
    "banner",
    [
        f"<!--\n{LICENCE}-->\n",
        f"<!--\n{LICENCE}---\n```\nname: example\n---\n-->\n\n<!-- generated -->\n",
        f"/*\n{LICENCE}*/\n",
        LICENCE.replace("Licensed", "# Licensed"),
        LICENCE.replace("Licensed", "// Licensed"),
        LICENCE + "\n",
        "\n" * 40,
        "\ufeff\ufeff",
        "\u200b",
        "````markdown\n",
        "<!--\n",
    ],
    ids=[
        "HTML comment",
        "comment with an example",
        "C comment",
        "hash comments",
        "slash comments",
        "prose",
        "blank lines",
        "two BOMs",
        "zero-width space",
        "chat fence",
        "open comment",
    ],
)
def test_frontmatter_is_read_below_a_banner(banner):
    header = "---\nname: a\ndescription: Ships.\ndisable-model-invocation: true\n---\n"
    found = parse(f"{banner}{header}-->\nBody.\n".encode())
    assert (found.title, found.description, found.manual) == ("a", "Ships.", True)
    assert [cause for _, cause, _ in found.repairs] == ["the frontmatter is not at the top"]


@pytest.mark.parametrize(
    "example",
    [
        "```\n---\nname: example\ndescription: Not this.\n---\n```\n",
        LICENCE + "\n---\nname: a field of some form\n---\n",
        "---\nNote: between two rules\n---\n",
    ],
    ids=["in a fence", "far down", "between rules"],
)
def test_an_example_in_the_body_is_not_frontmatter(example):
    found = parse(f"# Title\n\nWrites skills.\n\n{example}".encode())
    assert (found.title, found.description, found.header) == ("", "Writes skills.", (0, 0))


@pytest.mark.parametrize(
    ("line", "manual"),
    [
        *((f"disable-model-invocation: {v}", True) for v in ("1", "True", '"yes"', "on # why")),
        *((f"disable-model-invocation: {v}", False) for v in ("0", "false", "no", "")),
        ("disable_model_invocation: true", True),
        ("disableModelInvocation: true", True),
    ],
)
def test_manual_only_however_it_is_spelt(line, manual):
    assert facts(f"name: a\n{line}")["manual"] is manual


@pytest.mark.parametrize(
    "top",
    ["", "---\nname: a\n---\n", f"<!--\n{LICENCE}-->\n", f"/*\n{LICENCE}*/\n"],
    ids=["no frontmatter", "no description", "HTML comment", "C comment"],
)
def test_the_first_paragraph_describes_a_skill_with_no_description(top):
    body = "# Title\n\n---\n\n**Tier**: 1\n\n---\n\n```\ncode\n```\n\n"
    body += "First words\ngo on.\n\nNot these."
    found = parse((top + body).encode())
    assert found.description == "First words go on."
    assert "first paragraph" in found.repairs[0][1]


def test_stray_byte_loads_with_its_cause(skills, cli):
    write(skills / "cafe/SKILL.md", CLEAN.encode().replace(b"Grind", b"Gr\x92nd"))
    done = cli("read", "cafe")
    assert "Gr\ufffdnd first" in done.out
    assert "SKILL.md:8: bytes that are not UTF-8" in done.err


def test_keywords_come_from_every_place():
    found = facts(
        "description: |\n  Text.\n\n  Keywords: a, b\n  c, d.\n\n  More.\nkeywords: e, f\n"
        "tags: [g]\nwhen_to_use: h\nmetadata:\n  triggers:\n    - i\n    - @j/k"
    )
    assert list(found["keywords"]) == ["a", "b c", "d", "e", "f", "g", "h", "i", "@j/k"]


@pytest.mark.parametrize(
    ("description", "says_our"),
    [
        ("Our way to deploy.", True),
        ("It's how we deploy, in the team's words.", True),
        ("Use for \"can we ship?\", 'our plan' or “we’re done”.", False),
        ("Web tours, by the hour.", False),
    ],
)
def test_our_and_we_count_outside_quotes(description, says_our):
    assert facts(f"description: |\n  {description}")["says_our"] is says_our


@pytest.mark.parametrize(
    ("data", "is_plain"),
    [
        (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), True),
        (f"{CLEAN}Fix $ARGUMENTS.".encode(), True),
        (CLEAN.encode("utf-16"), False),
        (CLEAN.encode("latin-1"), False),
        (f"{CLEAN}{'x' * 1901}".encode(), False),
        (CLEAN.encode() + b"x\n" * 2000, False),
        (CLEAN.encode() + (b"x" * 99 + b"\n") * 450, False),
        (CLEAN.encode() + b"Run ${CLAUDE_SKILL_DIR}/go.", False),
    ],
    ids=["BOM", "arguments", "UTF-16", "Latin-1", "wide", "long", "large", "placeholder"],
)
def test_which_files_a_host_shows_right_and_whole(data, is_plain):
    assert parse(data).is_plain_file is is_plain


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", ":1: the file is empty"),
        ("../../shared/other/SKILL.md", "only a path"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "binary"),
        (b"x" * 5_000_001, "size limit of 5,000,000"),
        (f"---\nname: a\nx: {'y' * 64_000}\n---\n", "size limit of 64,000"),
        (f"---\nname: a\nx: {'[' * 5000}\n---\n", ":3: YAML nesting is over the limit"),
        ("---\nname: a\ntags: &loop [*loop]\n---\n", ":3: YAML nesting is over the limit"),
        (f"---\nname: a\n{BOMB}---\n", "aliases expanded is over the limit"),
        (f"---\nname: a: b\nx: {'[' * 5000}\n---\n", ":3: YAML nesting is over the limit"),
    ],
    ids=[
        "empty",
        "link as text",
        "binary",
        "huge file",
        "huge header",
        "deep nesting",
        "alias loop",
        "alias bomb",
        "deep and invalid",
    ],
)
def test_refused_with_the_cause_while_the_rest_work(content, cause, skills, cli):
    write(skills / "bad/SKILL.md", content)
    skill(skills / "good")
    assert list(listed(cli)) == ["good"]
    assert cause in cli("list").err
    assert cause in cli("read", "bad").err
    assert cli("read", "bad").status == 1


PIECES = [
    *("---\n", "name: ", "description: ", "metadata:\n", "tags: ", "\n", "  ", "word", "\t", "…"),
    *("- ", "|", ">", "&a ", "*a", "[", "]", "{", "}", '"', "'", "\\U", "\\", ": ", "? ", "#"),
]


def jumbles(pieces):
    return st.lists(st.sampled_from(pieces), max_size=40).map("".join)


@settings(max_examples=300)
@given(st.binary(max_size=60) | jumbles(PIECES).map(lambda text: f"---\n{text}".encode()))
def test_any_input_loads_or_is_refused_cleanly(data):
    try:
        found = parse(data)
    except BadFile as error:
        assert 1 <= error.line <= data.count(b"\n") + 1
    else:
        assert found.title.isprintable()
        assert not {"\x1b", "\0", "\r"} & set(found.description)


@settings(max_examples=300)
@given(jumbles([p for p in PIECES if p not in ("---\n", "name: ", "description: ", "&a ")]))
def test_no_jumble_below_them_spoils_the_name_or_the_description(jumble):
    found = facts(f"name: brew\ndescription: Brews coffee.\nother: {jumble[:60]}")
    assert (found["title"], found["description"]) == ("brew", "Brews coffee.")


@given(st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), min_size=1))
def test_a_quoted_description_comes_back_exactly(text):
    found = facts(f"description: {json.dumps(text + 'x')}\nbad: [a] [b]")
    assert found["description"] == (text + "x").strip()
