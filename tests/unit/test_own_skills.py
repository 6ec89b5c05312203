"""Which skills count as the user's own, and what a clone of the project would see."""

import json

import pytest

from helpers import run, skill, write
from roo_commander.discovery import discover, discover_for_team, marks
from roo_commander.project import find_root, open_global_install, open_project

LOCK = ".roo/commander/skills-lock.json"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(marks, "CROWD", 3)
    monkeypatch.setattr(marks, "CROWD_IN_PROJECT", 5)
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)


def own_names(project):
    return {one.name for one in discover(open_project(str(project))).skills if one.own}


def clone(folder, remote=True):
    write(folder / ".git/config", '[remote "origin"]\n' if remote else "[core]\n")
    return folder


def lock(path, **entries):
    write(path, json.dumps({"skills": entries}))


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_own_skills_are_those_not_known_to_be_downloaded(project, home, skills):
    skill(project / ".claude/skills/ours")
    skill(project / ".roo/commander/skills/starter")
    skill(home / ".roo-commander/libraries/x/lib/from-library")
    skill(home / "plugin/skills/tool")
    installed = {"plugins": {"kit@shop": {"installPath": str(home / "plugin")}}}
    write(home / ".claude/plugins/installed_plugins.json", json.dumps(installed))
    skill(clone(skills / "theirs") / "cloned")
    skill(clone(skills / "notes", remote=False) / "versioned")
    skill(home / ".codex/skills/.system/from-codex")
    skill(home / ".hermes/skills/tools/from-hermes")
    write(home / ".hermes/skills/.bundled_manifest", "from-hermes:0123\n")
    for name in ("mine", "added", "by-npm"):
        skill(skills / name)
    lock(home / ".roo-commander/skills-lock.json", added={"source": "a/b"})
    lock(home / ".agents/.skill-lock.json", **{"By Npm": {"source": "c/d"}})
    assert own_names(project) == {"ours", "mine", "versioned"}


def test_a_lock_does_not_claim_another_skill_of_that_name(project, home, skills):
    skill(home / ".roo/skills/deploy", "Mine.")
    skill(skills / "deploy", "Theirs.", "Other words.")
    lock(home / ".roo-commander/skills-lock.json", deploy={"source": "a/b"})
    assert own_names(project) == {"deploy"}


@pytest.mark.parametrize("linked", ["", "pdf", "pdf/SKILL.md"], ids=["all", "folder", "file"])
def test_a_link_into_a_clone_leads_to_a_download(linked, project, home, skills):
    skill(clone(home / "src/kit") / "skills/pdf")
    link(skills / linked, home / "src/kit/skills" / linked)
    (found,) = discover(open_project(str(project))).skills
    assert found.downloaded == "a clone with a remote"


@pytest.mark.parametrize("top", ["", ".claude"], ids=["home", "claude"])
def test_a_repository_around_claudes_folder_is_the_users(top, project, home, skills):
    clone(home / top)
    skill(skills / "mine")
    skill(clone(skills / "kit") / "theirs")
    assert own_names(project) == {"mine"}


@pytest.mark.parametrize(("name", "also"), [("dotfiles", "unrelated"), ("setup", ".gitconfig")])
def test_links_into_a_dotfiles_repository_are_the_users(name, also, project, home, skills):
    link(skills / "mine", skill(clone(home / name) / "claude/mine").parent)
    link(home / also, write(home / name / also, ""))
    assert own_names(project) == {"mine"}


def test_a_growing_crowd_loses_the_mark_one_by_one(project, home, skills):
    skill(home / ".roo/skills/apart")
    skill(skills / "house", "How we deploy.", "Long. " * 50)
    owned = []
    for number, name in enumerate("abcdef"):
        skill(skills / name, 'Use when asked "can we?".', "Word. " * number)
        owned.append(own_names(project) - {"apart"})
    assert owned == [{"house", *"a"}, {"house", *"ab"}, {"house", "a"}, {"house"}, set(), set()]
    write(project / ".roo/commander/starred.txt", "# ours\r\nA\r\n".encode("utf-16"))
    write(project / ".roo/commander/starred.local.txt", "[b]")
    write(home / ".roo-commander/starred.txt", "c*\n")
    assert own_names(project) == {"apart", *"abc"}
    starred_by = discover(open_project(str(project))).named("c").starred_by
    assert starred_by == ("c*", "~/.roo-commander/starred.txt")


def test_a_projects_downloads_are_not_own_unless_starred(project):
    for name in ("written", "added", "added/inner", "starred", "by-npm", "module/theirs"):
        skill(project / ".claude/skills" / name)
    write(project / ".claude/skills/module/.git", "gitdir: elsewhere")
    lock(project / LOCK, added={"source": "a/b"}, starred={"source": "a/b"})
    lock(project / "skills-lock.json", **{"by-npm": {}})
    write(project / ".roo/commander/starred.txt", "starred")
    assert own_names(project) == {"written", "starred"}
    locked = {one.name for one in discover(open_project(str(project))).skills if one.locked}
    assert locked == {"added", "inner", "starred"}


def test_the_projects_beats_a_personal_one_and_an_own_one_a_download(project, home, skills):
    run("git", "init", "-q", cwd=project)
    app = project / "packages/app"
    write(app / ".roo/commander/settings.json", '{"skill_dirs": ["~/kit"]}')
    lock(app / LOCK, plan={"source": "a/b"})
    order = [project / ".claude/skills", app / ".claude/skills", skills, clone(home / "kit")]
    order.append(app / ".roo/commander/skills")
    paths = [skill(folder / "plan", body=str(folder)) for folder in order]
    for path in paths:
        (offered,) = discover(open_project(str(app))).offered
        assert (offered.name, offered.path) == ("plan", str(path))
        path.unlink()


def test_the_team_has_what_a_clone_has(project, home, skills):
    run("git", "init", "-q", cwd=project)
    ours = project / ".claude/skills"
    write(project / ".gitignore", "/.claude/skills/a\n/.claude/skills/added\n/private\n*.json\n")
    for name in ("a/x", "a/y", "b/x", "b/z", "b/v", "b/w", "added"):
        skill(ours / name, name)
    write(ours / "a/empty/SKILL.md", "")
    lock(project / LOCK, added={"source": "a/b"})
    link(ours / "out", skill(home / "elsewhere/out").parent)
    link(ours / "private", skill(project / "private/private").parent)
    link(ours / "inside", skill(project / "shared/inside").parent)
    link(project / ".agents/skills", skill(skills / "personal").parent.parent)
    write(project / ".roo/commander/settings.json", '{"skill_dirs": ["~/absent", "../absent"]}')
    skill(project / ".roo/commander/skills/starter")
    write(project / ".roo/commander/hidden.txt", "w\n")
    write(project / ".roo/commander/hidden.local.txt", "z\n")
    write(home / ".roo-commander/starred.txt", "added\n")
    write(project / ".claude/settings.json", '{"skillOverrides": {"v": "off"}}')
    assert discover(open_project(str(project))).named("b:x")
    team = discover_for_team(open_project(str(project)))
    owned = {**dict.fromkeys(["x", "z", "v", "inside"], True), "added": False, "starter": False}
    assert {one.name: one.own for one in team.offered} == owned
    assert team.named("x").description == "b/x" and not team.findings


def test_the_install_for_all_projects(project, home, skills):
    write(home / ".roo-commander/settings.json", json.dumps({"skill_dirs": [str(home / "more")]}))
    skill(home / ".roo-commander/skills/starter")
    skill(project / ".claude/skills/ours")
    skill(skills / "mine")
    skill(home / "more/other")
    found = discover(open_project(str(project))).skills
    owned = {"ours": True, "mine": True, "other": True, "starter": False}
    assert {one.name: one.own for one in found} == owned
    for place in (open_global_install(), open_project(str(home))):
        found = discover(place).skills
        assert [one.name for one in found] == ["mine", "other", "starter"]
        assert not any(one.place.in_project for one in found)


def test_the_search_for_a_project_stops_at_the_git_root_and_below_home(home, monkeypatch):
    write(home / ".roo/commander/hidden.txt", "x\n")
    write(home / "work/.roo/commander/settings.json", "{}")
    clone(home / "work/repo")
    roots = {"work/repo/src": "work/repo", "work/notes": "work", "loose/deep": "loose/deep"}
    for start, root in roots.items():
        (home / start).mkdir(parents=True)
        monkeypatch.chdir(home / start)
        assert find_root() == str(home / root)
    clone(home)
    assert find_root() == str(home / "loose/deep")


@pytest.mark.parametrize(
    "entry",
    [
        {"source": "acme/kit", "plugin": "powers"},
        {"source": "https://example.com/acme/powers.git"},
    ],
    ids=["recorded", "by its source"],
)
def test_an_added_skill_answers_to_its_plugins_name(entry, project, cli):
    skill(project / ".claude/skills/planning", body="Plan it.")
    lock(project / LOCK, planning=entry)
    assert "Plan it." in cli("read", "powers:planning").out
    assert cli("read", "other:planning").status == 1
