import json
import os

import pytest

from helpers import USER_MODES, skill, write
from roo_commander import __version__


def findings(cli, kind):
    return [found for found in json.loads(cli("doctor", "--json").out) if found["kind"] == kind]


def install_findings(rc, kind):
    """Only the package checks the install."""
    found = json.loads(rc("doctor", "--json", status=1))
    return [finding for finding in found if finding["kind"] == kind]


def test_a_fresh_install_has_no_finding(installed, cli):
    cli("sync-index")
    done = cli("doctor")
    assert done.status == 0 and done.out.startswith("0 errors, 0 warnings, 0 notes")
    assert done.out.split("\n")[2].startswith("The index names")
    assert done.out.endswith(f"Checked by Roo Commander {__version__}.\n")


def test_each_kind_of_trouble_has_its_place_and_fix(project, skills, cli):
    empty = write(skills / "empty/SKILL.md", "")
    repaired = write(skills / "colon/SKILL.md", "---\nname: colon\ndescription: Use when: x\n---\n")
    shadowed, winner = skill(skills / "twin"), skill(project / ".roo/skills/twin")
    assert cli("doctor").status == 1
    found = json.loads(cli("doctor", "--json").out)
    assert all(one["fix"] for one in found)
    assert {(f["kind"], f["path"], f["line"]) for f in found if f["level"] != "note"} == {
        ("skipped", str(empty), 1),
        ("repaired", str(repaired), 3),
        ("shadowed", str(shadowed), 1),
    }
    assert str(winner) in findings(cli, "shadowed")[0]["message"]


@pytest.mark.parametrize(
    ("text", "line", "why"),
    [
        (USER_MODES.replace("[read]", "[workflow]"), 6, "no group workflow"),
        (USER_MODES.replace("Write.", '""'), 5, "no roleDefinition"),
        (USER_MODES.replace("Write.", '"Say “hi”"'), 5, "curly quotes"),
        (USER_MODES + USER_MODES.split("\n", 2)[2], 7, "used twice"),
        (USER_MODES + "customModes: []\n", 7, "given twice"),
        (USER_MODES + "    customInstructions: [a]\n", 7, "not text"),
        (USER_MODES.replace("    name", "  name"), 4, "not valid YAML"),
        ('{\n  // mine\n  "customModes": []\n}', 2, "a // comment"),
        (USER_MODES.encode("utf-16"), 1, "UTF-16"),
    ],
    ids=[
        "unknown group",
        "empty role",
        "curly quotes",
        "slug twice",
        "key twice",
        "list for text",
        "bad indent",
        "JSON comment",
        "UTF-16",
    ],
)
def test_roomodes_that_roo_would_reject(text, line, why, installed, rc):
    write(installed / ".roomodes", text)
    (found,) = install_findings(rc, "roomodes")
    assert (found["level"], found["line"]) == ("error", line)
    assert why in found["message"]


def test_missing_mode(installed, rc):
    write(installed / ".roomodes", USER_MODES)
    assert "is missing" in install_findings(rc, "roomodes")[0]["message"]


def test_repeats_are_grouped_after_what_matters(project, skills, cli):
    for number in range(30):
        write(skills / f"s{number}/SKILL.md", "---\nname: Other\n---\nBody")
    for number in range(6):
        write(skills / f"empty{number}/SKILL.md", "")
    out = cli("doctor").out
    assert out.startswith("6 errors, 30 warnings, 0 notes\n\n6 errors")
    assert out.count(f"{os.sep}empty") == 6
    assert cli("doctor", "--all").out.count("SKILL.md") == 36
    assert len(findings(cli, "repaired")) == 30


def test_damaged_settings_are_a_finding(installed, cli):
    write(installed / ".roo/commander/settings.json", "<<<<<<< ours\n")
    done = cli("doctor", "--json")
    errors = [one["kind"] for one in json.loads(done.out) if one["level"] == "error"]
    assert done.status == 1 and errors == ["settings"]


def test_why_a_skill_is_hidden(project, skills, cli):
    for name in ("azure-vm", "noisy", "Données", "kept"):
        skill(skills / name, "Quokka.")
    write(project / ".roo/commander/hidden.txt", "# ours\r\n AZURE-* \r\n[\r\n".encode("utf-16"))
    write(project / ".roo/commander/hidden.local.txt", "\ufeffnoisy\ndonne\u0301es")
    reasons = [
        "hidden by AZURE-* in .roo/commander/hidden.txt",
        "hidden by donne\u0301es in .roo/commander/hidden.local.txt",
        "hidden by noisy in .roo/commander/hidden.local.txt",
    ]
    assert [one["message"].partition(",")[0] for one in findings(cli, "hidden")] == reasons
    assert all(reason in cli("list").out for reason in reasons)
    assert reasons[2] in cli("doctor", "noisy").out
    assert [hit["name"] for hit in json.loads(cli("search", "quokka", "--json").out)] == ["kept"]
    assert cli("read", "noisy").status == 0
    cli("sync-index", "-o", "index.md")
    index = (project / "index.md").read_text()
    assert "kept" in index and "noisy" not in index and "azure" not in index


def test_broken_links_are_named_in_the_projects_skills_only(project, skills, cli):
    ours = skill(project / ".claude/skills/ours", body="See [the guide](guide.md).")
    skill(skills / "personal", body="See [the guide](guide.md).")
    assert [(one["path"], one["message"]) for one in findings(cli, "reference")] == [
        (str(ours), "it names guide.md, which does not exist"),
    ]


def test_conflict_markers_in_the_global_lock(home, rc):
    lock = write(home / ".roo-commander/skills-lock.json", "{\r\n<<<<<<< HEAD\r\n")
    assert [(one["path"], one["level"]) for one in install_findings(rc, "lock")] == [
        (str(lock), "error")
    ]


def test_skills_in_a_subfolder_get_the_setting_that_finds_them(project, cli):
    settings = write(project / ".roo/commander/settings.json", '{"skill_dirs": ["team"]}')
    nested = skill(project / "apps/web/.claude/skills/storefront")
    for elsewhere in ("node_modules/kit", "tests/fixtures", "other-repository"):
        skill(project / elsewhere / ".claude/skills/theirs")
    write(project / "other-repository/.git/HEAD", "")
    (found,) = findings(cli, "passed-over")
    assert found["path"] == str(nested)
    assert found["fix"].endswith("init --source apps/web/.claude/skills")
    assert found["fix"] in cli("read", "storefront").err
    write(settings, '{"skill_dirs": ["team", "apps/web/.claude/skills"]}')
    assert cli("read", "storefront").status == 0 and not findings(cli, "passed-over")


def test_the_install_for_all_projects_may_name_a_subfolder_that_few_have(project, home, cli):
    write(home / ".roo-commander/settings.json", '{"skill_dirs": ["elsewhere/skills"]}')
    skill(project / "apps/web/.agents/skills/front/storefront")
    assert "init --global" in findings(cli, "passed-over")[0]["fix"]
    assert not findings(cli, "folder")
