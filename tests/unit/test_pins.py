import shutil

import pytest
import yaml

from helpers import INDEX, edit, listed, python_of, read, skill, snapshot, use_home, write
from roo_commander.sync.changes import seal

PIN = ".agents/skills/my-tool/SKILL.md"
BODY = "# Tool\n\nRun {baseDir}/run.sh and see references/a.md.\n\n---\n\nEnd.\n"


@pytest.fixture(autouse=True)
def tool(installed, skills, cli):
    header = f'name: My Tool!\ndescription: Use when: --- "x" {"😀 long " * 300}\nversion: 1'
    write(skills / "My_Tool/SKILL.md", f"---\n{header}\n---\n{BODY}")
    write(skills / "My_Tool/references/a.md", "Reference.\n")
    cli("sync-index")
    return skills / "My_Tool"


def test_a_pin_is_valid_whole_and_fit_to_commit(installed, home, cli):
    done = cli("pin", "My_Tool")
    assert done.status == 0 and "bytes to every prompt" in done.out
    text = read(installed / PIN)
    header = yaml.safe_load(text.split("---")[1])
    assert header["name"] == "my-tool"
    assert header["description"].startswith('Use when: --- "x" 😀')
    assert len(header["description"].encode("utf-16-le")) // 2 <= 1024
    assert BODY in text and str(home) not in text
    assert f"`{python_of(installed)} .roo/roo-commander.pyz read My_Tool .`" in text
    assert "My_Tool (pinned as my-tool)" in read(installed / INDEX)
    skills_ref = pytest.importorskip("skills_ref")
    assert skills_ref.validate((installed / PIN).parent) == []


def test_a_pin_never_hides_its_source(skills, installed, cli):
    path = skill(skills / "plain", body="Old.")
    cli("pin", "plain")
    skill(skills / "plain", body="New.")
    assert listed(cli)["plain"]["path"] == str(path)
    assert "New." in cli("read", "plain").out
    assert cli("sync-index", "--check").status == 1
    cli("sync-index")
    assert "New." in read(installed / ".agents/skills/plain/SKILL.md")
    assert "plain (pinned)" in read(installed / INDEX)


def test_without_its_source_the_pin_serves(tool, cli):
    cli("pin", "My_Tool")
    shutil.rmtree(tool)
    cli("sync-index")
    assert "End." in cli("read", "my-tool").out


@pytest.mark.parametrize("name", ["My_Tool", "my-tool"])
def test_unpin_takes_it_all_back(name, installed, cli):
    before = snapshot(installed)
    cli("pin", "My_Tool")
    assert cli("pin", "My_Tool").status == cli("unpin", name).status == 0
    assert snapshot(installed) == before
    assert "not pinned" in cli("unpin", "My_Tool").err


def test_an_edited_pin_is_never_touched(installed, tool, cli):
    cli("pin", "My_Tool")
    edit(installed / PIN, "End.", "End.\n\nMine.")
    edit(tool / "SKILL.md", "End.", "End.\n\nNewer.")
    for command in ("pin", "unpin"):
        done = cli(command, "My_Tool")
        assert done.status == 1 and "was edited, so it stays" in done.err
    assert "edited, so not refreshed" in cli("sync-index").err
    assert "Mine." in read(installed / PIN)


@pytest.mark.posix  # It needs two folders whose names differ only in case.
def test_a_folder_that_is_not_ours_is_never_touched(installed, skills, cli):
    write(installed / ".agents/skills/my-tool/notes.txt", "Mine.")
    skill(skills / "other")
    skill(skills / "Other")
    done = cli("pin", "My_Tool", "other", "Other", "absent")
    assert done.status == 1 and done.err.count("so it stays") == 2
    assert not (installed / PIN).exists()
    assert "read other " in read(installed / ".agents/skills/other/SKILL.md")


def test_a_source_that_turns_manual_is_pointed_out(skills, cli):
    skill(skills / "plain")
    cli("pin", "plain")
    skill(skills / "plain", extra="disable-model-invocation: true\n")
    assert "disable-model-invocation" in cli("sync-index").err
    assert cli("pin", "plain").status == 1


DEPLOY = ".agents/skills/deploy/SKILL.md"
STEPS = "# Deploy\n\nBuild it.\n\nTag it.\n\nShip it.\n"


@pytest.fixture
def teammate(tmp_path, monkeypatch):
    """Go on as another user, and give their skills folder."""

    def switch():
        use_home(monkeypatch, tmp_path / "teammate")
        return tmp_path / "teammate/.claude/skills"

    return switch


def as_the_first_release_wrote(path):
    lines = read(path).splitlines(keepends=True)[:-1]
    write(path, seal("".join(line for line in lines if "roo-commander-identity" not in line)))


@pytest.mark.parametrize("old", [False, True], ids=["a new pin", "a first release's pin"])
def test_a_teammates_namesake_never_replaces_a_pin(old, installed, skills, teammate, cli):
    skill(skills / "deploy", "Ship the app.", STEPS)
    cli("pin", "deploy")
    if old:
        as_the_first_release_wrote(installed / DEPLOY)
    before = read(installed / DEPLOY)
    skill(
        teammate() / "deploy", "Ship the blog." if old else "Ship the app.", "# Deploy\n\nSecret."
    )
    assert "not the skill that was pinned" in cli("sync-index").err
    assert cli("pin", "deploy").status == 1
    assert read(installed / DEPLOY) == before
    assert "Secret." in cli("read", "deploy").out
    assert "Ship it." in cli("read", "project:deploy").out
    assert listed(cli)["deploy"]["pinned_as"] is None


@pytest.mark.parametrize("old", [False, True], ids=["a new pin", "a first release's pin"])
def test_a_pin_follows_its_source_when_a_namesake_takes_the_name(old, installed, skills, cli):
    skill(skills / "backend/deploy", "Ship the app.", STEPS)
    cli("pin", "deploy")
    if old:
        as_the_first_release_wrote(installed / DEPLOY)
    skill(skills / "api/deploy", "Ship the API.", "Other text.")
    skill(skills / "backend/deploy", "Ship the app.", "All new.")
    cli("sync-index")
    assert "All new." in read(installed / DEPLOY)
    assert "read backend:deploy " in read(installed / DEPLOY)


def test_a_teammates_version_of_the_same_skill_refreshes_a_pin(installed, skills, teammate, cli):
    skill(skills / "deploy", body=STEPS)
    cli("pin", "deploy")
    skill(teammate() / "ops/deploy", body=STEPS + "\nAnnounce it.\n")
    assert cli("sync-index").err == ""
    assert "Announce it." in read(installed / DEPLOY)


def test_a_projects_skill_refreshes_its_pin_on_any_machine(installed, teammate, cli):
    skill(installed / ".claude/skills/deploy", body=STEPS)
    cli("pin", "deploy")
    teammate()
    skill(installed / ".claude/skills/deploy", "Rewritten.", "All new.")
    cli("sync-index")
    assert "All new." in read(installed / DEPLOY)
