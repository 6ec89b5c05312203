"""No personal skill's name or text reaches git, and no file of the user's is lost to an index."""

import os

import pytest

from helpers import commit, read, run, skill, write
from roo_commander.project import open_project
from roo_commander.sync import plan
from roo_commander_tasks.install.installer import remove_generated
from roo_commander_tasks.install.state import State

SHARED, PERSONAL = ".roo/rules/01-skills-index.md", ".roo/rules/01-skills-personal.md"
MODE = """customModes:
  - {slug: roo-commander, name: R, roleDefinition: R, groups: [],
     whenToUse: "<skills-index>\\n</skills-index>"}
"""


@pytest.fixture(autouse=True)
def personal(set_up, skills):
    skill(skills / "acme-merger")


def staged(folder):
    run("git", "add", "-A", cwd=folder)
    return run("git", "diff", "--cached", cwd=folder).stdout


@pytest.mark.parametrize("below", ["", "apps/we[b] x"], ids=["at the top", "in a subfolder"])
def test_every_hosts_personal_files_are_ignored_with_no_gitignore(
    below, set_up, project, cli, monkeypatch
):
    root = set_up(project / below, agents=["roo", "kilo", "cline", "opencode"])
    monkeypatch.chdir(root)
    cli("sync-index")
    holders = [
        path for path in root.rglob("*.*") if path.is_file() and b"acme" in path.read_bytes()
    ]
    assert len(holders) == 6 and "acme" not in staged(project)


def test_our_lines_stay_until_no_worktree_needs_them(project, tmp_path):
    commit(project)
    exclude = write(project / ".git/info/exclude", "mine\r\n")
    run("git", "worktree", "add", "-q", tmp_path / "other")
    first, second = open_project(str(project)), open_project(str(tmp_path / "other"))
    for install in (first, second, first):
        plan.sync(install)
    remove_generated(State(project), [])
    assert read(exclude).count(PERSONAL) == 1
    remove_generated(State(tmp_path / "other"), [])
    assert read(exclude) == "mine\r\n"


@pytest.mark.parametrize("name", [".roo/rules", PERSONAL])
def test_the_real_path_behind_a_link_is_ignored(name, project, cli):
    cli("sync-index")
    (project / "docs").mkdir()
    os.rename(project / name, project / "docs/real")
    (project / name).symlink_to(project / "docs/real")
    cli("sync-index")
    assert "acme-merger" in read(project / PERSONAL) and "acme" not in staged(project)


@pytest.mark.parametrize("how", ["tracked", "not ignored", "git fails"])
def test_nothing_personal_is_written_unless_git_ignores_it(how, project, cli):
    write(project / PERSONAL, "# Skills index: this user\n")
    if how == "tracked":
        run("git", "add", PERSONAL)
    elif how == "not ignored":
        write(project / ".roo/.gitignore", "!*\n")
    else:
        write(project / ".git/HEAD", "damaged")
    assert "git" in cli("list").err and cli("sync-index").status == 1
    assert "acme" not in read(project / PERSONAL)


def test_the_shared_index_leaves_out_ignored_skills_unless_they_are_locked(project, cli):
    for name in ("acme-secret", "added", "ours"):
        skill(project / ".claude/skills" / name)
    write(project / ".gitignore", ".claude/skills/a*/\n")
    write(project / ".roo/commander/skills-lock.json", '{"skills": {"added": {}}}')
    cli("sync-index")
    assert "added" in read(project / SHARED) and "ours" in read(project / SHARED)
    assert "acme-secret" in read(project / PERSONAL) and "acme" not in staged(project)


def test_a_users_file_in_an_indexs_place_is_not_lost(project, cli):
    write(project / SHARED, "Mine.")
    write(project / PERSONAL, "Mine too.")
    assert cli("sync-index").status == 1
    assert read(project / PERSONAL) == "Mine too."
    assert [read(p) for p in project.glob(".roo/commander/backup/*/*.md")] == ["Mine."]


def test_with_no_install_sync_index_writes_nothing(project, cli):
    (project / ".roo/commander/settings.json").unlink()
    write(project / SHARED, "Mine.")
    assert cli("sync-index").status == 1 and cli("generate-index").status == 1
    assert read(project / SHARED) == "Mine."


@pytest.mark.parametrize("with_source", [False, True])
def test_another_output_gets_personal_skills_only_if_git_ignores_it(
    with_source, project, skills, cli
):
    team = skill(project / ".claude/skills/team").parents[1]
    sources = ["-s", skills, "-s", team] if with_source else []
    write(project / ".gitignore", "private.md\n")
    assert "leaves out 1 personal skill" in cli("sync-index", "-o", "public.md", *sources).err
    cli("sync-index", "-o", "private.md", *sources)
    assert "acme" in read(project / "private.md") and "team" in read(project / "public.md")
    assert "acme" not in staged(project)
    assert cli("sync-index", "-o", "public.md", "--check", *sources).status == 0
    assert cli("sync-index", "-o", ".gitignore").status == 1
    assert read(project / ".gitignore") == "private.md\n"


def test_a_source_never_goes_into_the_projects_index(project, skills, cli):
    assert cli("sync-index", "-s", skills).status == 2 and not (project / SHARED).exists()


@pytest.mark.parametrize("is_tracked", [False, True])
def test_a_modes_file_in_dotfiles_gets_only_the_way_to_the_index(is_tracked, home, cli):
    write(home / ".roo-commander/settings.json", '{"agents": ["roo"]}')
    write(home / ".roo-commander/modes-files.txt", "custom_modes.yaml\n")
    modes = write(home / "dotfiles/custom_modes.yaml", MODE)
    (home / "custom_modes.yaml").symlink_to(modes)
    if is_tracked:
        commit(home / "dotfiles")
    cli("list")
    assert ("acme" in read(modes)) != is_tracked
    assert ("skills-index.md" in read(modes)) == is_tracked
    assert "acme" in read(home / ".roo-commander/skills-index.md")
