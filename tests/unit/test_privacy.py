"""No personal skill's name or text reaches git."""

import os
import shutil

import pytest

from helpers import INDEX, commit, edit, read, run, skill, write
from roo_commander.project import open_project
from roo_commander.sync import links, plan
from roo_commander_tasks.commands.uninstall import remove_generated

needs_links = pytest.mark.skipif(not links.CAN_LINK, reason="needs symbolic links")


@pytest.fixture(autouse=True)
def personal(skills):
    skill(skills / "acme-merger")
    skill(skills / "acme-copied", body="{baseDir}")


def staged(folder):
    run("git", "add", "-A", cwd=folder)
    return run("git", "diff", "--cached", cwd=folder).stdout


@pytest.mark.parametrize("below", ["", "apps/we[b] x"], ids=["at the top", "in a subfolder"])
def test_the_ignoring_outlives_a_checkout(below, default_install, project, cli, monkeypatch):
    commit(project)
    run("git", "branch", "older")
    root = shutil.copytree(default_install, project / below, symlinks=True, dirs_exist_ok=True)
    monkeypatch.chdir(root)
    cli("list")
    commit(project)
    run("git", "checkout", "-q", "older", cwd=project)
    assert "acme-merger" in read(root / INDEX) and not (root / ".roo/.gitignore").exists()
    assert staged(project) == ""


def test_our_lines_are_taken_out_again(installed, cli):
    commit(installed)
    exclude = write(installed / ".git/info/exclude", "mine\r\n/.roo/commander/links\n")
    for _ in range(2):
        cli("sync-index")
    assert read(exclude).count("catalogue.md") == 1
    os.remove(installed / INDEX)
    remove_generated(open_project(str(installed)))
    assert read(exclude) == "mine\r\n/.roo/commander/links\n"


def test_our_lines_stay_while_another_worktree_needs_them(installed, tmp_path, cli):
    commit(installed)
    run("git", "worktree", "add", "-q", tmp_path / "other")
    other = open_project(str(tmp_path / "other"))
    plan.sync(other)
    remove_generated(open_project(str(installed)))
    assert "catalogue.md" in read(installed / ".git/info/exclude")
    remove_generated(other)
    assert "catalogue.md" not in read(installed / ".git/info/exclude")


def test_the_index_loses_its_personal_skills_before_git_sees_it(installed, cli):
    run("git", "init", "-q")
    cli("list")
    edit(installed / ".roo/commander/settings.json", 'skills": true', 'skills": false')
    edit(installed / ".roo/.gitignore", "/rules/01-skills-index.md", "")
    cli("list")
    added = staged(installed)
    assert "# Skills index" in added and "acme" not in added


@needs_links
@pytest.mark.parametrize("name", ["rules", "commander", "rules/01-skills-index.md"])
def test_the_real_path_behind_a_link_is_ignored(name, installed, cli):
    run("git", "init", "-q")
    (installed / "docs").mkdir()
    os.rename(installed / ".roo" / name, installed / "docs/real")
    (installed / ".roo" / name).symlink_to(installed / "docs/real")
    cli("sync-index")
    assert "acme-merger" in read(installed / INDEX) and "acme" not in staged(installed)


@pytest.mark.parametrize("how", ["tracked", "not ignored"])
def test_nothing_personal_is_written_where_git_would_commit_it(how, installed, cli):
    run("git", "init", "-q")
    if how == "tracked":
        run("git", "add", "-f", ".roo")
    else:
        write(installed / ".roo/.gitignore", "!*\n")
    done = cli("sync-index")
    assert done.status == 0 and "git does not ignore it" in done.err
    assert "acme" not in staged(installed)


def test_when_git_cannot_say_its_message_is_shown(installed, cli):
    write(installed / ".git", "gitdir: nowhere\n")
    assert "not a git repository" in cli("sync-index").err
    assert "acme" not in read(installed / INDEX)


def test_a_teams_index_leaves_out_ignored_skills_unless_they_are_locked(installed, cli):
    run("git", "init", "-q")
    cli("sync-index")
    edit(installed / ".roo/commander/settings.json", 'skills": true', 'skills": false')
    for name in ("acme-secret", "added", "ours"):
        skill(installed / ".claude/skills" / name)
    write(installed / ".gitignore", ".claude/skills/a*/\n")
    write(installed / ".roo/commander/skills-lock.json", '{"skills": {"added": {}}}')
    cli("sync-index")
    index = read(installed / INDEX)
    assert "added" in index and "ours" in index and "acme" not in index
    assert INDEX not in read(installed / ".git/info/exclude") and "acme" not in staged(installed)


@pytest.mark.parametrize("listed", ["- acme-merger: Old.", "## Other\nacme-merger, more"])
def test_a_committed_index_keeps_its_personal_skills_and_gains_none(listed, installed, skills, cli):
    skill(skills / "search", "Secret.")
    write(installed / INDEX, f"# Skills index\n\nOnly a search finds them.\n{listed}\n")
    run("git", "init", "-q")
    run("git", "add", "-f", INDEX)
    assert "no personal skill is added" in cli("sync-index").err
    index = read(installed / INDEX)
    assert "acme-merger" in index and "acme-copied" not in index and "Secret" not in index
    assert (installed / ".roo/commands/skill.acme-copied.md").exists()


@pytest.mark.parametrize(
    "listed",
    ["- 'Tax forms': Old.", '- "Tax forms" (pinned): Old.', "one, 'Tax forms', two"],
    ids=["described", "pinned", "named"],
)
def test_a_committed_index_keeps_a_name_that_is_in_quotes(listed, installed, skills, cli):
    skill(skills / "Tax forms")
    write(installed / INDEX, f"# Skills index\n\n{listed}\n")
    run("git", "init", "-q")
    run("git", "add", "-f", INDEX)
    cli("sync-index")
    assert "Tax forms" in read(installed / INDEX)


def test_an_older_install_outside_git_gets_no_file_that_it_does_not_ignore(installed, cli):
    shutil.rmtree(installed / ".roo/commander/links")
    (installed / ".roo/commander/catalogue.md").unlink()
    write(installed / ".roo/.gitignore", "/rules/01-skills-index.md\n/commands/skill.*.md\n")
    cli("sync-index")
    run("git", "init", "-q")
    assert "acme-merger" in read(installed / INDEX) and "acme" not in staged(installed)
