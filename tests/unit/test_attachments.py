import json
import os
import re
import shutil

import pytest
import yaml

from helpers import INDEX, edit, many_skills, read, skill, write
from roo_commander.project import open_project
from roo_commander.sync import links
from roo_commander_tasks.commands.uninstall import remove_generated

pytestmark = pytest.mark.usefixtures("installed")
needs_links = pytest.mark.skipif(not links.CAN_LINK, reason="copies are made here")
BODY = "# Tool\n\nFirst line.\n\n---\n\nLast line.\n"
HEADER = "name: tool\ndescription: Does a thing.\n"


@pytest.fixture
def tool(installed):
    return installed / ".roo/commands/skill.tool.md"


def attached(project):
    starters = {path.name for path in (project / ".roo/commander/skills").iterdir()}
    return {path.name[6:-3] for path in project.glob(".roo/commands/skill.*.md")} - starters


def findings(cli):
    found = json.loads(cli("doctor", "--json").out)
    return [finding["message"] for finding in found if finding["kind"] == "attachment"]


@needs_links
@pytest.mark.parametrize(
    "data",
    [
        f"---\n{HEADER}---\n{BODY}",
        f"\ufeff---\n{HEADER}---\n{BODY}".replace("\n", "\r\n"),
        f"---\n{HEADER}model: x\nmetadata:\n  mode: nested\ntags:\n- a\n---\n{BODY}",
        BODY,
    ],
    ids=["plain", "BOM and CRLF", "harmless keys", "no header"],
)
def test_a_plain_skill_is_linked(data, tool, skills, cli):
    source = write(skills / "tool/SKILL.md", data)
    cli("sync-index")
    assert tool.is_symlink() and tool.resolve() == source


@pytest.mark.parametrize(
    "data",
    [
        f"---\n{HEADER}---\n{BODY}".encode("utf-16"),
        f"---\n{HEADER}---\n{BODY}".encode() + b"caf\xe9\n",
        f"---\n{HEADER}mode: code\n---\n{BODY}",
        f'---\n{HEADER}"mo\\x64e": code\n---\n{BODY}',
        f"---\n{HEADER}mode : code\n---\n{BODY}",
        f"---\n{HEADER}base: &b\n  mode: code\n<<: *b\n---\n{BODY}",
        f"---\n{{name: tool, description: x, mode: code}}\n---\n{BODY}",
        f"---\n  name: tool\n  description: x\n  mode: code\n---\n{BODY}",
        f"---\n{HEADER}run: !!js/function x\n---\n{BODY}",
        f"---js\n{{mode: process.exit()}}\n---\n{BODY}",
        f"---\nname: tool\ndescription: Use when: x\n---\n{BODY}",
        f"---\n{HEADER}\n{BODY.replace('---', '')}",
        f"---\n{HEADER}---\n{BODY}Run {{baseDir}}/x and ${{CLAUDE_SKILL_DIR}}/y.\n",
    ],
    ids=[
        *("UTF-16", "stray byte", "mode", "escaped mode", "spaced mode", "merged mode"),
        *("flow mapping", "indented", "JavaScript tag", "JavaScript header", "invalid YAML"),
        *("unclosed header", "placeholders"),
    ],
)
def test_what_roo_would_misread_or_act_on_is_copied(data, tool, skills, cli):
    write(skills / "tool/SKILL.md", data)
    cli("sync-index")
    assert not tool.is_symlink()
    nothing, header, rest = read(tool).split("---\n", 2)
    assert nothing == "" and set(yaml.safe_load(header)) == {"description"}
    assert f"Folder: {skills / 'tool'}\n" in rest
    assert "First line." in rest and "Last line." in rest
    assert "{baseDir}" not in rest and "CLAUDE_SKILL_DIR" not in rest


@needs_links
def test_a_link_and_a_copy_take_turns_and_the_skill_is_never_written(tool, skills, cli):
    for extra, is_link in [("", True), ("mode: code\n", False), ("", True)]:
        source = skill(skills / "tool", extra=extra)
        before = read(source)
        cli("list")
        assert tool.is_symlink() == is_link and read(source) == before


def test_where_links_cannot_be_made_a_copy_follows_the_skill(tool, skills, cli, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "symlink", refuse)
    for body in ("Old.", "New."):
        skill(skills / "tool", body=body)
        cli("list")
        assert body in read(tool) and not tool.is_symlink()
    assert cli("sync-index", "--check").status == 0


@needs_links
def test_the_projects_own_links_survive_a_move(installed, tmp_path, cli):
    skill(installed / ".claude/skills/tool", body="Ours.")
    cli("sync-index")
    moved = shutil.copytree(installed, tmp_path / "moved", symlinks=True)
    shutil.rmtree(installed / ".claude")
    assert "Ours." in read(moved / ".roo/commands/skill.tool.md")


def test_only_offered_skills_have_one(installed, skills, cli):
    for name in ("gone", "kept", "team-hidden", "mine-hidden", "twin"):
        skill(skills / name, body="Home.")
    cli("sync-index")
    shutil.rmtree(skills / "gone")
    skill(skills / "manual", extra="disable-model-invocation: true\n")
    skill(installed / ".claude/skills/twin", body="Project.")
    write(installed / ".roo/commander/hidden.txt", "team-*\n")
    write(installed / ".roo/commander/hidden.local.txt", "mine-hidden\n")
    cli("list")
    assert attached(installed) == {"kept", "twin"}
    assert "Project." in read(installed / ".roo/commands/skill.twin.md")


def test_a_teams_index_ignores_the_local_list_but_attachments_do_not(installed, skills, cli):
    edit(installed / ".roo/commander/settings.json", 'skills": true', 'skills": false')
    for folder in (skills / "mine", *(installed / ".claude/skills" / n for n in ("ours", "noisy"))):
        skill(folder)
    write(installed / ".roo/commander/hidden.local.txt", "noisy\n")
    cli("sync-index")
    assert attached(installed) == {"ours"} and "noisy" in read(installed / INDEX)


def test_every_name_has_a_spelling_that_the_index_shows_and_read_takes(installed, skills, cli):
    folders = ["a b", "a-b", "café", "数据", "分析", "c++", "x/testing", "y/testing", "y.testing"]
    for number, folder in enumerate(folders):
        skill(skills / folder, body=f"Number {number}.")
    cli("sync-index")
    spellings = attached(installed)
    assert len(spellings) == len(folders) and {"a-b", "cafe", "y.testing"} < spellings
    for spelling in spellings:
        assert re.fullmatch(r"[A-Za-z0-9_.-]+", spelling)
        assert spelling in read(installed / INDEX)
        text = read(installed / f".roo/commands/skill.{spelling}.md")
        assert re.search(r"Number \d\.", text)[0] in cli("read", f"skill.{spelling}").out


@pytest.mark.parametrize("kind", ["file", "link", "dangling link", "edited copy"])
def test_a_command_that_is_not_ours_is_never_touched(kind, tool, installed, skills, cli):
    source = skill(skills / "tool", body="Old.", extra="mode: code\n")
    if kind == "file":
        write(tool, "Mine.")
    elif kind == "edited copy":
        cli("sync-index")
        edit(tool, "Old.", "Mine.")
    else:
        tool.symlink_to(source if kind == "link" else skills / "nowhere.md")

    def state():
        return os.readlink(tool) if tool.is_symlink() else read(tool)

    before = state()
    skill(skills / "tool", body="New.")
    cli("sync-index")
    assert kind == "link" or "not ours" in findings(cli)[0]
    remove_generated(open_project(str(installed)))
    assert state() == before and not (skills / "nowhere.md").exists()
    assert [path.name for path in installed.glob(".roo/commands/skill.*")] == [tool.name]


def test_nothing_is_written_through_a_linked_folder(installed, tmp_path, skills, cli):
    shutil.rmtree(installed / ".roo/commands")
    (tmp_path / "shared").mkdir()
    (installed / ".roo/commands").symlink_to(tmp_path / "shared")
    assert cli("sync-index").status == 0
    assert not list((tmp_path / "shared").iterdir())
    assert "a link" in findings(cli)[0]


def test_turning_them_off_removes_them(installed, skills, cli):
    skill(skills / "tool")
    skill(skills / "copied", extra="mode: ask\n")
    cli("sync-index")
    edit(installed / ".roo/commander/settings.json", '"attach": true', '"attach": false')
    cli("sync-index")
    assert not list(installed.glob(".roo/commands/skill.*"))
    assert (installed / ".roo/commands/release.md").exists()


def test_doctor_explains_and_writes_nothing(tool, skills, cli):
    skill(skills / "tool", body="Old.", extra="mode: code\n")
    assert findings(cli) == ["this attachment is missing"] and not tool.exists()
    cli("sync-index")
    assert findings(cli) == []
    skill(skills / "tool", body="New.", extra="mode: code\n")
    assert findings(cli) == ["this attachment is stale"] and "Old." in read(tool)


def test_a_large_collection_attaches_own_and_indexed_skills_unless_told(installed, skills, cli):
    made = set(many_skills(skills, 400))
    skill(installed / ".claude/skills/ours")
    cli("sync-index")
    named = set(re.findall(r"[\w-]+", read(installed / INDEX))) & made
    assert attached(installed) == {"ours", *named} and len(named) < 300

    left_out = max(made - named)
    assert (installed / f".roo/commander/links/{left_out}/SKILL.md").is_file()
    write(installed / ".roo/commander/starred.local.txt", left_out)
    cli("list")
    assert left_out in attached(installed)

    edit(installed / ".roo/commander/settings.json", '"attach_all": false', '"attach_all": true')
    cli("list")
    assert attached(installed) == {"ours", *made}
    assert "roo_attach_all=false" in cli("doctor", "--all").out
