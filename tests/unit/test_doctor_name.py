"""`doctor NAME`, for a skill's author."""

import json

import pytest

from helpers import skill, write

GOOD = "Verify Stripe webhooks in Express."


def found(cli, name="a", *more):
    return json.loads(cli("doctor", name, "--json", *more).out)


def test_a_good_skill_has_no_finding(skills, cli):
    skill(skills / "a", GOOD, extra="license: MIT\nmetadata:\n  tags: [a, b]\n")
    done = cli("doctor", "a")
    assert done.status == 0 and done.out.startswith("0 errors, 0 warnings, 0 notes\n")


@pytest.mark.parametrize(
    ("folder", "header", "line", "why"),
    [
        ("a", f"name: b\ndescription: {GOOD}", 2, "not its folder's"),
        ("A", f"name: A\ndescription: {GOOD}", 2, "lower-case"),
        ("a--b", f"name: a--b\ndescription: {GOOD}", 2, "single hyphens"),
        ("a_b", f"name: a_b\ndescription: {GOOD}", 2, "single hyphens"),
        ("a" * 65, f"name: {'a' * 65}\ndescription: {GOOD}", 2, "limit of 64"),
        ("a", f"description: {GOOD}", 1, "no name"),
        ("a", "name: a", 1, "no description"),
        ("a", f"name: a\ndescription: {GOOD * 40}", 3, "limit of 1,024"),
        ("a", f"name: a\ndescription: [{GOOD}]", 3, "not text"),
        ("a", f"name: a\ndescription: Use when: {GOOD}", 3, "not valid YAML"),
        ("a", f"name: a\nname: a\ndescription: {GOOD}", 3, "twice"),
        ("a", f"name: a\ndescription: {GOOD}\ncompatibility: {'x' * 501}", 4, "limit of 500"),
        ("a", f"name: a\ndescription: {GOOD}\nmetadata: x", 4, "not a mapping"),
    ],
    ids=[
        "another name",
        "capital",
        "two hyphens",
        "underscore",
        "long name",
        "no name",
        "no description",
        "long description",
        "list for text",
        "bad YAML",
        "key twice",
        "long compatibility",
        "text for metadata",
    ],
)
def test_the_specification(folder, header, line, why, skills, cli):
    write(skills / folder / "SKILL.md", f"---\n{header}\n---\n{GOOD}\n")
    (error,) = (finding for finding in found(cli, folder) if finding["level"] == "error")
    assert why in error["message"] and error["line"] == line
    assert cli("doctor", folder).status == 1


def test_the_specification_allows_any_script_and_any_line_end(skills, cli):
    text = "\ufeff---\r\nname: データ\r\ndescription: 売上データを分析する。\r\n---\r\n本文\r\n"
    write(skills / "テ\u3099ータ/SKILL.md", text)
    assert found(cli, "データ") == []


def test_claude_codes_keys_are_no_finding(skills, cli):
    keys = "disallowed-tools paths effort shell arguments argument-hint background model hooks"
    skill(skills / "a", GOOD, extra="".join(f"{key}: x\n" for key in keys.split()))
    assert found(cli) == []


def test_other_keys_are_a_note(skills, cli):
    skill(skills / "a", GOOD, extra="version: x\nallowed_tools: Read\n")
    (note,) = found(cli)
    assert note["level"] == "note" and "version, allowed_tools" in note["message"]


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("See [the guide](guide.md#top).", "guide.md"),
        ("See [it](<my guide.md>) or [it](./my%20guide.md).", "my guide.md"),
        ("Read `references/api.md`.", "references/api.md"),
        ("```sh\npython scripts/gone.py\n```", "scripts/gone.py"),
        ("Run {baseDir}/bin/go.sh now.", "bin/go.sh"),
        ("See [terms](../_shared/terms.md).", "../_shared/terms.md"),
        ("Run `scripts/run.py`, or [this](scripts/run.py).", None),
        ("Put the logo at assets/logo.png, and see src/references/x.md.", None),
        ("[a](https://example.com/a.md) [b](#b) [c](/c.md) [d](URL) [e](mailto:e@x.org)", None),
        ("```md\n[a](a.md)\n```\nWrite `[b](b.md)`.", None),
        ("Split it up, e.g. references/finance.md. Then references/{topic}.md.", None),
    ],
    ids=[
        "link",
        "link with a space",
        "bare path",
        "in a fence",
        "baseDir",
        "sibling",
        "present",
        "the project's files",
        "no files",
        "quoted links",
        "examples",
    ],
)
def test_references(text, missing, skills, cli):
    skill(skills / "a", GOOD, text)
    write(skills / "a/scripts/run.py", "")
    expected = [f"it names {missing}, which does not exist"] if missing else []
    assert [finding["message"] for finding in found(cli)] == expected


def test_a_reference_that_read_refuses(skills, cli):
    skill(skills / "a", GOOD, "Intro.\n[x](../../x.md)\n")
    write(skills.parent / "x.md", "")
    (finding,) = found(cli)
    assert "does not serve" in finding["message"] and finding["line"] == 7


@pytest.mark.parametrize(
    ("description", "body", "kinds"),
    [
        ("TODO: say what the skill does, and when it applies", "Text.", ["description"]),
        (GOOD, "", ["body"]),
        (GOOD, "# Title\n\n## Steps\n", ["body"]),
    ],
    ids=[
        "unwritten",
        "no body",
        "only headings",
    ],
)
def test_unwritten_description_and_empty_body(description, body, kinds, skills, cli):
    skill(skills / "a", description, body)
    assert [finding["kind"] for finding in found(cli)] == kinds


def test_a_skill_that_did_not_load(skills, project, cli):
    write(skills / "empty/SKILL.md", "")
    skill(skills / ".trash/gone")
    for name, why in (("empty", "the file is empty"), ("gone", "hidden")):
        (finding,) = found(cli, name)
        assert why in finding["message"] and cli("doctor", name).status == 1
    skill(project / ".claude/skills/empty", GOOD)
    assert [finding["kind"] for finding in found(cli, "empty")] == ["skipped"]
    assert "Nearest: empty" in cli("doctor", "emptty").err


def test_it_says_how_the_model_sees_the_skill(installed, skills, cli):
    skill(skills / "a", GOOD)
    out = cli("doctor", "a").out
    assert "counts as your own" in out and "The index describes it" in out
    write(installed / ".roo/commander/hidden.txt", "a")
    assert "No search offers it" in cli("doctor", "a").out
