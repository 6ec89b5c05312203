"""Which skills count as the user's own, and what a clone of the project would see."""

import json

import pytest

from helpers import skill, write
from roo_commander.discovery import own
from roo_commander.discovery.catalogue import discover, for_team
from roo_commander.project import find_root, open_project, open_user_install

LOCK = ".roo/commander/skills-lock.json"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(own, "MAX_OWN", 3)
    monkeypatch.setattr(own, "MAX_WRITTEN_IN_PROJECT", 5)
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


def test_own_skills_are_those_from_no_collection(project, home, skills):
    skill(project / ".claude/skills/ours")
    skill(project / ".roo/commander/skills/starter")
    skill(home / ".roo-commander/libraries/x/lib/from-library")
    skill(home / "plugin/skills/tool")
    installed = {"plugins": {"kit@shop": {"installPath": str(home / "plugin")}}}
    write(home / ".claude/plugins/installed_plugins.json", json.dumps(installed))
    skill(clone(skills / "theirs") / "cloned")
    skill(clone(skills / "notes", remote=False) / "versioned")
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
def test_a_link_into_a_clone_leads_to_a_collection(linked, project, home, skills):
    skill(clone(home / "src/kit") / "skills/pdf")
    link(skills / linked, home / "src/kit/skills" / linked)
    (found,) = discover(open_project(str(project))).skills
    assert found.collection == "a clone with a remote"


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


def test_a_crowded_personal_folder_is_a_collection_until_starred(project, home, skills):
    skill(home / ".roo/skills/apart")
    for name in "abc":
        skill(skills / name)
    assert own_names(project) == {"apart", *"abc"}
    skill(skills / "d")
    assert own_names(project) == {"apart"}
    write(project / ".roo/commander/starred.txt", "# ours\r\nA\r\n".encode("utf-16"))
    write(project / ".roo/commander/starred.local.txt", "[b]")
    write(home / ".roo-commander/starred.txt", "c*\n")
    catalogue = discover(open_project(str(project)))
    assert {one.name for one in catalogue.skills if one.own} == {"apart", *"abc"}
    assert catalogue.named("c").starred_by == "c* in ~/.roo-commander/starred.txt"


def test_a_projects_added_skills_are_own_unless_their_source_gave_many(project):
    for name in "abcdefg":
        skill(project / ".claude/skills" / name)
    lock(project / LOCK, e={"source": "house"}, **{name: {"source": "big"} for name in "abcd"})
    assert own_names(project) == set("efg")
    assert {s.name for s in discover(open_project(str(project))).skills if s.locked} == set("abcde")


def test_a_clone_sees_names_and_owners_without_the_ignored_skills(project, skills):
    skill(skills / "personal")
    secret = [str(skill(project / ".claude/skills/a" / name, "Secret.")) for name in "xy"]
    for name in "xzvw":
        skill(project / ".claude/skills/b" / name)
    write(project / ".roo/commander/hidden.local.txt", "z\n")
    catalogue = discover(open_project(str(project)))
    assert catalogue.named("b:x") and not catalogue.named("z").own
    team = for_team(catalogue, without=secret).offered
    assert {one.name: (one.parts[0], one.own) for one in team} == dict.fromkeys("xzvw", ("b", True))


def test_the_install_for_all_projects(project, home, skills):
    write(home / ".roo-commander/settings.json", json.dumps({"skill_dirs": [str(home / "more")]}))
    skill(home / ".roo-commander/skills/starter")
    skill(project / ".claude/skills/ours")
    skill(skills / "mine")
    skill(home / "more/other")
    found = discover(open_project(str(project))).skills
    owned = {"ours": True, "mine": True, "other": True, "starter": False}
    assert {one.name: one.own for one in found} == owned
    for place in (open_user_install(), open_project(str(home))):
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
    ("entry", "mention"),
    [
        ({"source": "acme/kit", "plugin": "powers"}, ""),
        ({"source": "https://example.com/acme/powers.git"}, ""),
        ({"source": "acme/kit"}, "Then use powers:planning."),
    ],
    ids=["recorded", "by its source", "by a mention"],
)
def test_an_added_skill_answers_to_its_plugins_name(entry, mention, project, cli):
    skill(project / ".claude/skills/planning", body="Plan it.")
    skill(project / ".claude/skills/building", body=f"Build it. {mention}")
    lock(project / LOCK, planning=entry, building=entry)
    assert "Plan it." in cli("read", "powers:planning").out
    assert cli("read", "other:planning").status == 1
