"""A locked skill is its source and its path, and never a name or a guess."""

import json
import os
import shutil

import pytest

from helpers import edit, read, skill, snapshot, write
from skill_sources import LOCK, SKILLS, git, locked, redirect, save


def npm_lock(path, **entries):
    return write(path, json.dumps({"version": 1, "skills": entries}))


@pytest.mark.parametrize("kind", ["git", "gitlab", "another"])
def test_an_npm_entry_without_its_host_is_not_guessed(kind, do, upstream, project, monkeypatch):
    upstream.rename(upstream.with_suffix(".git"))
    redirect(monkeypatch, upstream.parents[1], "https://github.com/", "https://gitlab.com/")
    skill(project / ".agents/skills/beta", "The company's.")
    npm_lock(project / "skills-lock.json", beta={"source": "team/library", "sourceType": kind})
    before = snapshot(project)
    assert "which host" in do("add", "skills-lock.json", status=1).err
    assert snapshot(project) == before


def test_npm_names_outside_ascii(do, upstream, project):
    entries = {}
    for name in ("日报", "ab-一", "ab-二"):
        skill(upstream / "skills" / name)
        entries[name] = {"source": str(upstream), "skillPath": f"skills/{name}/SKILL.md"}
    save(upstream)
    for folder, name in {"unnamed-skill": "日报", "ab": "ab-二"}.items():
        shutil.copytree(upstream / "skills" / name, project / ".agents/skills" / folder)
    do("add", npm_lock(project / "skills-lock.json", **entries))
    assert set(locked(project)) == set(entries)
    copies = {path.resolve().parents[1] for path in project.glob(".*/skills/*/SKILL.md")}
    assert copies == {project / SKILLS}


@pytest.mark.parametrize("folder", [".agents", ".local/state/skills"])
def test_npms_global_lock_in_either_place(folder, do, upstream, home):
    copy = skill(home / ".agents/skills/beta", "Old.")
    mine = skill(home / ".roo/skills/other").parent.rename(home / ".roo/skills/beta")
    do("add", "-g", npm_lock(home / folder / ".skill-lock.json", beta={"source": str(upstream)}))
    assert "About beta." in read(copy) and not mine.is_symlink()


def test_a_removed_skill_stays_out(do, upstream, project):
    skill(upstream / "zoo/beta", "Another beta.")
    skill(upstream / "skills/gamma", extra="metadata:\n  requires: alpha\n")
    save(upstream)
    do("add", upstream, "--all", "--follow")
    do("remove", "alpha", "zoo-beta")
    git(upstream, "mv", "skills/alpha", "alpha")
    git(upstream, "rm", "-rq", "skills/beta")  # The other one now goes by the plain name.
    save(upstream)
    do("update")
    assert "Another" not in read(project / SKILLS / "beta/SKILL.md")
    for options in (["--follow"], [], ["--no-follow"]):
        do("add", upstream, "--all", *options)
        assert sorted(os.listdir(project / SKILLS)) == ["beta", "gamma"]
    assert "follow" not in read(project / LOCK)


def test_a_namesake_is_not_taken_for_a_skill_that_moved(do, upstream, project):
    skill(upstream / "zoo/beta", "Another beta.")
    save(upstream)
    do("add", upstream / "skills/beta")
    git(upstream, "rm", "-rq", "skills/beta")
    save(upstream)
    assert "beta is gone" in do("update").out
    assert locked(project)["beta"]["path"] == "skills/beta"


def test_a_followed_source_does_not_shadow_the_users_skill(do, cli, upstream, skills):
    mine = skill(skills / "deploy", body="Mine.").parent
    do("add", upstream, "--all", "--follow")
    skill(upstream / "skills/deploy", body="Theirs.")
    save(upstream)
    assert str(mine) in do("update").out and "Mine." in cli("read", "deploy").out
    assert f"shadows {mine}" in do("add", f"{upstream}@deploy").out


@pytest.mark.parametrize("first", ["tag", "branch"])
def test_a_tag_and_a_branch_of_one_name(first, do, upstream, project):
    git(upstream, first, "stable")
    do("add", f"{upstream}#stable@beta")
    edit(upstream / "skills/beta/SKILL.md", "Step 1.", "Other.")
    save(upstream)
    git(upstream, "branch" if first == "tag" else "tag", "stable")
    do("update")
    assert "Other." not in read(project / SKILLS / "beta/SKILL.md")
    do("add", f"{upstream}#stable@alpha")
    assert locked(project)["alpha"]["ref"] == "refs/tags/stable"


def test_a_deleted_tag_does_not_give_way_to_a_branch(do, upstream):
    git(upstream, "tag", "v1.0")
    do("add", f"{upstream}#v1.0@beta")
    git(upstream, "tag", "-d", "v1.0")
    assert "--to REF" in do("update", status=1).err


def test_a_relative_source_is_the_same_in_every_worktree(do, upstream, home, monkeypatch):
    shutil.copytree(upstream, home / "library")
    write(home / "shop/.gitignore", ".claude/\n")
    save(home / "shop")
    monkeypatch.chdir(home / "shop")
    do("add", "../library@beta")
    save(home / "shop")
    skill(home / "trees/library/skills/beta", "A stranger.")
    save(home / "trees/library")
    git(home / "shop", "worktree", "add", "-q", home / "trees/fix")
    monkeypatch.chdir(home / "trees/fix")
    do("restore")
    do("update", "--check")
    do("add", home / "library", "--skill", "alpha")
    assert {entry["source"] for entry in locked(home / "trees/fix").values()} == {"../library"}


def test_the_page_of_any_file_means_its_skill(do, server, project):
    do("add", f"{server.url}/blob/main/skills/alpha/scripts/run.sh#L2")
    assert list(locked(project)) == ["alpha"]


@pytest.mark.parametrize(
    "place", [".claude-plugin/plugins/kit", ".hidden/kit", "tests/fixtures/kit"]
)
def test_a_source_offers_what_its_marketplace_names(place, do, upstream, project):
    skill(upstream / place / "skills/layout")
    skill(upstream / ".hidden/other/skills/unnamed")
    plugins = [{"name": "kit", "source": f"./{place}"}]
    write(upstream / ".claude-plugin/marketplace.json", json.dumps({"plugins": plugins}))
    save(upstream)
    do("add", upstream, "--all")
    assert list(locked(project)) == ["alpha", "beta", "gamma", "layout"]
    assert locked(project)["layout"]["plugin"] == "kit"


def test_a_plugins_skill_keeps_its_folders_name(do, upstream, project):
    write(upstream / "kit/.claude-plugin/plugin.json", '{"name": "kit", "defaultEnabled": false}')
    write(upstream / "set/.claude-plugin/plugin.json", '{"name": "set"}')
    for path in ("kit/skills/one", "set/skills/two"):
        skill(upstream / path)
    save(upstream)
    do("add", upstream, "--skill", "kit:one", "--skill", "two")
    assert list(locked(project)) == ["one", "two"]


def test_a_requirement_is_met_from_the_skills_own_plugin(do, upstream, project):
    for plugin in ("one", "two"):
        write(upstream / plugin / ".claude-plugin/plugin.json", json.dumps({"name": plugin}))
        skill(upstream / plugin / "skills/helper", f"Of {plugin}.")
    for path in ("two/skills/main", "skills/loose"):
        skill(upstream / path, extra="metadata:\n  requires: helper\n")
    save(upstream)
    assert "has 2 skills so called" in do("add", f"{upstream}@loose").out
    do("add", f"{upstream}@main")
    paths = [entry["path"] for entry in locked(project).values()]
    assert sorted(paths) == ["skills/loose", "two/skills/helper", "two/skills/main"]
