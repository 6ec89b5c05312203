import shutil

import pytest

from helpers import INDEX, RULE, USER_MODES, edit, read, run, skill, snapshot, write
from roo_commander.cli import main
from roo_commander.support import mutex
from roo_commander_tasks.cli import COMMANDS

STATE = ".roo/commander/state.json"


@pytest.fixture
def uninstall(installed, capsysbinary):
    def call(status=0):
        assert main(["uninstall"], COMMANDS) == status
        return b"".join(capsysbinary.readouterr()).decode()

    return call


def files(project):
    return {name for name, (is_link, data) in snapshot(project).items() if data or is_link}


def test_it_lists_what_it_leaves(uninstall, project):
    theirs = [f".roo/commander/{name}" for name in ("notes.txt", "hidden.txt", "skills-lock.json")]
    for name in (RULE, *theirs):
        write(project / name, "Mine.")
    skill(project / ".claude/skills/added")
    write(project / ".roo/commander/skills/session-md-handoff/scripts/__pycache__/a.pyc", "x")
    write(project / ".copier-answers.yml", "_src_path: another template's\n")
    edit(project / ".roomodes", "name: Roo Commander", "name: Boss")
    out = uninstall()
    left = {RULE, ".roomodes", ".copier-answers.yml", *theirs}
    assert files(project) == {*left, ".claude/skills/added/SKILL.md"}
    assert all(name in out for name in (*left, ".claude/skills/"))
    assert f"no {STATE}" in uninstall(status=1)


def test_it_trusts_no_record_that_leaves_the_project(uninstall, project):
    outside = write(project.parent / "outside", "x")
    edit(project / STATE, ".copier-answers.yml", "../outside")
    assert "outside the project" in uninstall(status=1)
    assert outside.exists()


def test_the_copy_of_legacy_rules_stays_beside_other_rules(uninstall, cli, project):
    write(project / ".roorules", "Use tabs.")
    cli("sync-index")
    write(project / ".roo/rules/mine.md", "Mine.")
    uninstall()
    assert "Use tabs." in read(project / ".roo/rules/00-project-rules.md")
    assert not (project / INDEX).exists() and not (project / ".roo/commander").exists()


def test_after_a_conflict_in_roomodes_it_can_be_run_again(uninstall, project):
    ours = read(project / ".roomodes")
    write(project / ".roomodes", f"<<<<<<< HEAD\n{ours}=======\n{USER_MODES}>>>>>>> theirs\n")
    assert ".roomodes:" in uninstall(status=1)
    write(project / ".roomodes", ours)
    uninstall()
    assert snapshot(project) == {}


def test_damaged_settings_do_not_stop_it(uninstall, project):
    write(project / ".roo/commander/settings.json", "{")
    assert "settings.json" in uninstall()
    assert files(project) == {".roo/commander/settings.json"}


def test_a_pin_that_is_a_skills_last_copy_stays(uninstall, cli, project, skills):
    for name in ("gone", "here"):
        skill(skills / name)
        cli("pin", name)
    shutil.rmtree(skills / "gone")
    assert ".agents/skills/gone" in uninstall()
    assert files(project) == {".agents/skills/gone/SKILL.md"}


@pytest.mark.parametrize("name", ["init", "update", "uninstall"])
def test_one_command_at_a_time_changes_an_install(name, installed, monkeypatch, capsysbinary):
    monkeypatch.setattr(mutex, "WAIT_SECONDS", 0)
    before = snapshot(installed)
    with mutex.alone_with(installed):
        assert main([name], COMMANDS) == 1
    assert b"another command" in capsysbinary.readouterr().err and snapshot(installed) == before


def test_it_needs_no_cache_folder(uninstall, project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(tmp_path / "file", "")))
    uninstall()
    assert not files(project)


@pytest.mark.parametrize(
    "name", [INDEX, ".roo/commands/skill.acme.md", ".roo/commander/starred.local.txt"]
)
def test_a_personal_file_that_it_leaves_stays_out_of_git(name, uninstall, project, cli):
    run("git", "init", "-q")
    write(project / name, "acme")
    cli("list")
    write(project / name, "acme, edited")
    assert f"Left {name}" in uninstall()
    assert run("git", "status", "--porcelain").stdout == ""
    assert read(project / ".git/info/exclude").count("Roo Commander") == 1
