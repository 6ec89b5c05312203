"""`skills star`, `unstar`, `hide` and `unhide`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import INDEX, package, read, skill, write
from roo_commander.discovery import discover
from roo_commander.project import open_project
from skill_sources import SKILLS, git, save

BOTH = pytest.mark.parametrize(
    ("action", "name"), [("star", "starred"), ("hide", "hidden")], ids=["star", "hide"]
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_hide_and_unhide_keep_other_lines(encoding, do, project):
    for name in ("alpha", "gamma"):
        skill(project / SKILLS / name)
    theirs = "# Noisy, é\r\n\r\ngamma\r\n".encode(encoding)
    hidden = write(project / ".roo/commander/hidden.txt", theirs)
    assert "hides alpha." in do("hide", "AL*", "gamma").out
    assert hidden.read_bytes() == "# Noisy, é\r\n\r\ngamma\r\nAL*\r\n".encode(encoding)
    assert "alpha" not in read(project / INDEX)
    assert "still covered by AL*" in do("unhide", "alpha", status=1).err
    do("unhide", "al*")
    assert hidden.read_bytes() == theirs and "alpha" in read(project / INDEX)
    do("unhide", "al*", status=1)
    do("hide", "a\nb", status=2)


@BOTH
def test_the_local_list_stays_out_of_git(action, name, do, project):
    write(project / SKILLS / "d1/SKILL.md", "---\nname: Cloud Database\ndescription: A.\n---\nA.")
    do(action, "--team", "other")
    save(project)
    do(action, "--local", "Cloud Database")
    assert read(project / f".roo/commander/{name}.local.txt") == "d1\n"
    assert ".local" not in git(project, "status", "--porcelain")
    do(f"un{action}", "--local", "other", status=1)
    do(f"un{action}", "Cloud Database")


def test_a_local_list_that_git_tracks_is_not_written(do, project):
    tracked = write(project / ".roo/commander/starred.local.txt", "old\n")
    save(project)
    assert "git rm --cached" in do("star", "--local", "merger", status=1).err
    assert read(tracked) == "old\n"


def test_where_git_fails_its_own_words_are_shown(do, project):
    save(project)
    write(project / ".git/config", "[broken")
    assert "bad config line" in do("hide", "--local", "merger", status=1).err


def test_a_local_list_is_ignored_by_a_repository_that_is_made_later(do, project):
    (project / ".roo/commander/settings.json").unlink()
    do("star", "--local", "merger")
    save(project)
    assert "local" not in git(project, "ls-files")


@pytest.mark.parametrize(
    "scope", [["--team"], ["--local"], ["-g"]], ids=["team", "local", "global"]
)
def test_a_star_makes_a_library_skill_the_users_own(scope, do, project, skills):
    skill(skills / "library/deploy")
    write(skills / "library/.git/config", '[remote "origin"]\n')

    def is_own():
        return discover(open_project(str(project))).named("deploy").own

    assert not is_own()
    said = do("star", *scope, "deploy").out
    assert is_own() and "stars deploy." in said
    do("unstar", *scope, "deploy")
    assert not is_own()


@BOTH
def test_the_list_for_all_projects_is_changed_only_with_g(action, name, do, home, skills):
    skill(skills / "deploy")
    do(action, "-g", "deploy")
    assert "with -g" in do(f"un{action}", "deploy", status=1).err
    do(action, "-g", "--local", "other", status=2)
    assert read(home / f".roo-commander/{name}.txt") == "deploy\n"


def test_a_star_does_not_undo_a_hide(do, project):
    skill(project / SKILLS / "deploy")
    do("hide", "dep*")
    assert "stays hidden by dep*" in do("star", "deploy").out


def test_the_home_folder_does_not_become_a_project(do, home, monkeypatch):
    monkeypatch.chdir(home)
    do("hide", "x")
    do("star", "--local", "y")
    assert read(home / ".roo-commander/hidden.txt") == "x\n" and not (home / ".roo").exists()
    older = write(home / ".roo/commander/hidden.txt", "z\n")
    do("unhide", "x", "z")
    assert read(older) == read(home / ".roo-commander/hidden.txt") == ""

    (home / "code").mkdir()
    git(home / "code", "init", "-q")
    monkeypatch.chdir(home / "code")
    do("new", "mine")
    assert (home / "code" / SKILLS / "mine").is_dir()


def test_eight_at_once_lose_nothing(project):
    write(project / ".roo/commander/settings.json", '{"agents": ["roo"]}')
    names = [f"noisy{number}" for number in range(8)]
    for name in names:
        skill(project / SKILLS / name)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: package("skills", "hide", name, cwd=project), names))
    assert sorted(read(project / ".roo/commander/hidden.txt").split()) == names
    assert "noisy" not in read(project / INDEX)


@BOTH
@pytest.mark.parametrize(
    "pattern", ["merger", "merg*", "*", "not-here-yet", "ignored", "home:deploy"]
)
def test_unasked_only_the_teams_skills_reach_the_committed_list(
    action, name, pattern, do, project, skills
):
    for folder in (skills / "merger", skills / "deploy"):
        skill(folder, "A personal one.")
    for folder in ("deploy", "ignored"):
        skill(project / SKILLS / folder)
    write(project / ".gitignore", "ignored/\n")
    save(project)
    said = do(action, pattern, "deploy").out
    assert "git ignores it" in said and "to be committed" in said
    assert read(project / f".roo/commander/{name}.txt") == "deploy\n"
    assert read(project / f".roo/commander/{name}.local.txt") == f"{pattern}\n"
    assert ".local" not in git(project, "status", "--porcelain")


def test_under_only_the_global_install_a_personal_skill_is_hidden_everywhere(
    do, project, home, skills
):
    (project / ".roo/commander/settings.json").unlink()
    write(home / ".roo-commander/settings.json", '{"agents": ["roo"]}')
    skill(skills / "merger")
    assert "with -g" in do("hide", "--local", "merger", status=1).err
    assert "for all projects" in do("hide", "merger").out
    assert read(home / ".roo-commander/hidden.txt") == "merger\n"
    do("unhide", "merger")
    assert not list(project.rglob("hidden*"))


@pytest.mark.posix
def test_a_list_that_is_a_link_into_dotfiles_stays_one(do, home):
    real = write(home / "dotfiles/starred.txt", "old\n")
    (home / ".roo-commander").mkdir()
    (home / ".roo-commander/starred.txt").symlink_to(real)
    do("star", "-g", "new")
    do("unstar", "-g", "old")
    assert read(real) == "new\n"
