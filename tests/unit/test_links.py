"""The catalogue and the links, by which Roo's own file tools find and read a skill."""

import os
import re
import shutil

import pytest

from helpers import edit, read, skill, snapshot, write
from roo_commander.project import open_project
from roo_commander.sync import links
from roo_commander_tasks.commands.uninstall import remove_generated

pytestmark = pytest.mark.usefixtures("installed")
needs_links = pytest.mark.skipif(not links.CAN_LINK, reason="copies are made here")
CATALOGUE, TOOL = ".roo/commander/catalogue.md", ".roo/commander/links/tool"
HEADER = "---\nname: tool\ndescription: Does a thing.\n---\n"


def test_the_catalogue_has_a_line_and_a_working_path_for_each_skill(installed, skills, cli):
    skill(skills / "tool", "Long words here. " * 90 + "Use when kilns crack.", body="Fire it.")
    skill(skills / "a b", "Line one.\n\n## Line two", body="Spaced.")
    skill(skills / "secret")
    skill(skills / "manual", extra="disable-model-invocation: true\n")
    write(installed / ".roo/commander/hidden.txt", "secret\n")
    cli("list")
    lines = read(installed / CATALOGUE).split("\n")
    assert set(lines[1::2]) == {""} and max(map(len, lines)) <= 500
    entries = dict(re.findall(r"^- \*\*(.+?)\*\*.* `(.+)`$", "\n".join(lines), re.M))
    assert len(entries) == 5 and "Use when kilns crack." in "".join(lines)
    assert "Fire it." in read(installed / entries["tool"])
    assert "Spaced." in read(installed / entries["a b"])
    assert not (installed / ".roo/commander/links/secret").exists()
    assert (installed / ".roo/commander/links/manual/SKILL.md").is_file()

    shutil.rmtree(skills / "tool")
    cli("list")
    assert "**tool**" not in read(installed / CATALOGUE) and not os.path.lexists(installed / TOOL)


@needs_links
@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("SKILL.md", f"{HEADER}First. Last.\n".encode("utf-16")),
        ("skill.md", f"{HEADER}First. Last.\n"),
        ("SKILL.md", f"{HEADER}First. {'word ' * 900}{'x' * 5000} Last.\n"),
        ("SKILL.md", f"{HEADER}First. Run {{baseDir}}/a ${{CLAUDE_PROJECT_DIR}}/b. Last.\n"),
    ],
    ids=["UTF-16", "lower-case name", "long line", "placeholders"],
)
def test_what_read_file_would_garble_is_copied_beside_its_files(name, data, installed, skills, cli):
    write(skills / "tool" / name, data)
    write(skills / "tool/references/a.md", "Bundled.")
    before = snapshot(skills)
    assert f"read_file {TOOL}/SKILL.md" in cli("search", "tool").out
    text = read(installed / TOOL / "SKILL.md")
    assert "First." in text and "Last." in text and "{" not in text
    assert max(map(len, text.split("\n"))) <= 2000
    assert read(installed / TOOL / "references/a.md") == "Bundled."
    assert cli("sync-index", "--check").status == 0
    remove_generated(open_project(str(installed)))
    assert snapshot(skills) == before and not (installed / ".roo/commander/links").exists()


@needs_links
def test_a_skill_that_is_a_repository_brings_no_repository_into_the_project(installed, skills, cli):
    skill(skills / "tool")
    write(skills / "tool/.git/config", "")
    write(skills / "tool/run.sh", "")
    cli("list")
    assert sorted(os.listdir(installed / TOOL)) == ["SKILL.md", "run.sh"]


def test_where_links_cannot_be_made_a_copy_names_the_folder(installed, skills, cli, monkeypatch):
    monkeypatch.setattr(links, "CAN_LINK", False)
    write(skills / "tool/run.sh", "")
    for body in ("Old.", "New."):
        skill(skills / "tool", body=body)
        cli("list")
        assert f"Folder: {skills / 'tool'}\n\n{body}" in read(installed / TOOL / "SKILL.md")
    assert not (installed / TOOL).is_symlink() and cli("sync-index", "--check").status == 0


@pytest.mark.parametrize("refreshed", [True, False], ids=["refreshed first", "at once"])
def test_links_that_a_copy_followed_are_still_ours(
    refreshed, installed, skills, tmp_path, cli, monkeypatch
):
    source = skill(skills / "tool", body="Old.")
    write(skills / "tool/scripts/run.sh", "Run.")
    cli("sync-index")
    copied = shutil.copytree(installed, tmp_path / "copied", symlinks=False)
    monkeypatch.chdir(copied)
    edit(source, "Old.", "New.")
    if refreshed:
        assert cli("sync-index").out.startswith("Updated")
        for path in (".roo/commands/skill.tool.md", f"{TOOL}/SKILL.md"):
            assert "New." in read(copied / path)
    remove_generated(open_project(str(copied)))
    assert not [*copied.glob(".roo/commands/skill.*"), *copied.glob(".roo/commander/links")]
    assert read(skills / "tool/scripts/run.sh") == "Run."


def test_what_the_user_wrote_in_a_links_place_is_set_aside(installed, skills, cli):
    skill(skills / "tool", body="{baseDir}")
    cli("sync-index")
    edit(installed / TOOL / "SKILL.md", "Skill: tool", "Mine.")
    cli("sync-index")
    (kept,) = installed.glob(".roo/commander/links/.set-aside/tool-*/SKILL.md")
    assert "Mine." in read(kept) and "Skill: tool" in read(installed / TOOL / "SKILL.md")
    assert ".set-aside" in cli("doctor", "--all").out


@needs_links
def test_nothing_is_deleted_through_a_link_that_looks_like_a_folder(
    installed, skills, cli, monkeypatch
):
    for name, body in (("tool", "Plain."), ("copied", "{baseDir}")):
        skill(skills / name, body=body)
        write(skills / name / "scripts/run.sh", "Run.")
    cli("sync-index")
    before = snapshot(skills)
    monkeypatch.setattr(os.path, "islink", lambda _: False)
    write(installed / ".roo/commander/hidden.txt", "tool\n")
    cli("sync-index")
    remove_generated(open_project(str(installed)))
    assert snapshot(skills) == before


def test_what_a_killed_run_left_is_removed(installed, skills, cli):
    skill(skills / "tool", body="{baseDir}")
    cli("sync-index")
    before = snapshot(installed)
    write(installed / ".roo/commander/links/..checksums.1234.roo-commander.tmp", "1")
    if links.CAN_LINK:
        (installed / TOOL / "SKILL.md").rename(installed / TOOL / ".SKILL.md.1.roo-commander.tmp")
    cli("sync-index")
    assert snapshot(installed) == before
