import pytest

from helpers import (
    PERSONAL_INDEX,
    RULE,
    USER_MODES,
    changes,
    commit,
    edit,
    read,
    run,
    skill,
    snapshot,
    write,
)
from roo_commander.support import files as locking

STATE, SETTINGS = ".roo/commander/state.json", ".roo/commander/settings.json"


@pytest.fixture
def uninstall(installed, rc):
    return lambda status=0: rc("uninstall", status=status)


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
    assert all(name in out for name in left - {*theirs}) and "Left .roo/commander," in out
    assert f"no {STATE}" in uninstall(status=1)


def test_it_trusts_no_record_that_leaves_the_project(uninstall, project):
    outside = write(project.parent / "outside", "x")
    edit(project / STATE, ".copier-answers.yml", "../outside")
    assert "outside the project" in uninstall(status=1)
    assert outside.exists()


def test_with_no_record_it_changes_nothing_and_its_advice_works(uninstall, rc, project):
    (project / STATE).unlink()
    before = snapshot(project)
    assert "Run `roo-commander init`" in uninstall(status=1) and snapshot(project) == before
    rc("init")
    uninstall()
    assert not (project / RULE).exists() and "roo-commander" not in read(project / ".roomodes")


def test_a_linked_file_stays_and_is_not_called_edited(uninstall, project):
    target = (project / RULE).rename(project / "rule.md")
    (project / RULE).symlink_to(target)
    assert f"Left {RULE}.\n" in uninstall()
    assert files(project) == {RULE, "rule.md"}


def test_after_a_teammates_uninstall_it_clears_this_machines_files(installed, rc, skills, tmp_path):
    write(installed / ".roorules", "Use tabs.")
    commit(installed)
    exclude = read(installed / ".git/info/exclude")
    run("git", "clone", "-q", installed, tmp_path / "mate")
    rc("uninstall", tmp_path / "mate")
    commit(tmp_path / "mate")
    skill(skills / "acme-merger")
    rc("list")
    run("git", "pull", "-q", tmp_path / "mate")
    assert (installed / PERSONAL_INDEX).exists() and changes(installed) == ""
    rc("uninstall")
    assert set(snapshot(installed)) == {".roorules"}
    assert read(installed / ".git/info/exclude") == exclude


def test_it_leaves_another_worktrees_personal_files_ignored(
    installed, rc, skills, tmp_path, monkeypatch
):
    skill(skills / "acme-merger")
    commit(installed)
    exclude, other = read(installed / ".git/info/exclude"), tmp_path / "other"
    run("git", "worktree", "add", "-q", other)
    for tree in (other, installed):
        monkeypatch.chdir(tree)
        rc("list")
    (other / ".gitignore").unlink()  # as on a branch from before the install
    rc("uninstall")
    assert "acme-merger" in read(other / PERSONAL_INDEX) and changes(other) == " D .gitignore\n"
    rc("uninstall", other)
    assert read(installed / ".git/info/exclude") == exclude


def test_after_a_conflict_in_roomodes_it_can_be_run_again(uninstall, project):
    ours = read(project / ".roomodes")
    write(project / ".roomodes", f"<<<<<<< HEAD\n{ours}=======\n{USER_MODES}>>>>>>> theirs\n")
    assert ".roomodes:" in uninstall(status=1)
    write(project / ".roomodes", ours)
    uninstall()
    assert snapshot(project) == {}


def test_damaged_settings_do_not_stop_it_and_do_not_stay_in_use(uninstall, project):
    write(project / SETTINGS, "{")
    assert "settings.json" in uninstall()
    backups = project / ".roo/commander/backup"
    assert files(project) == {f".roo/commander/backup/{n}" for n in (".gitignore", f"1/{SETTINGS}")}
    assert read(backups / "1" / SETTINGS) == "{"


@pytest.mark.parametrize("name", ["init", "update", "uninstall"])
def test_one_command_at_a_time_changes_an_install(name, installed, monkeypatch, rc):
    monkeypatch.setattr(locking, "WAIT_SECONDS", 0)
    before = snapshot(installed)
    with locking.alone_with(installed / ".roo/commander"):
        monkeypatch.setattr(locking, "_held", set())  # This process now waits as another one would.
        assert "another command" in rc(name, status=1)
    assert snapshot(installed) == before


def test_it_needs_no_cache_folder(uninstall, project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(write(tmp_path / "file", "")))
    uninstall()
    assert not files(project)


def test_a_personal_list_that_it_leaves_stays_out_of_git(uninstall, project, rc, skills):
    run("git", "init", "-q")
    skill(skills / "acme")
    rc("skills", "star", "acme")
    assert "Left .roo/commander," in uninstall()
    assert changes(project) == ""
    assert read(project / ".git/info/exclude").count("Roo Commander") == 1


@pytest.mark.parametrize("is_tracked", [False, True], ids=["untracked", "tracked"])
def test_a_users_index_with_our_heading_is_given_back(is_tracked, project, rc):
    text = "# Skills index\n\nAsk before a deploy.\n"
    index = write(project / ".roo/rules/01-skills-index.md", text)
    if is_tracked:
        commit(project)
    rc("init")
    assert read(index).startswith("# Skills index: this project")
    rc("uninstall")
    assert read(index) == text
