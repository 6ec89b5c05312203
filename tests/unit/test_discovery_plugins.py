"""Plugins and switches. The expected names are those that Claude Code 2.1.358 gives."""

import json
import os

import pytest

from helpers import commit, listed, run, skill, write
from roo_commander.discovery import discover, discover_for_team
from roo_commander.project import open_project


def put(path, **content):
    return write(path, json.dumps(content))


def offered(root):
    return {one.name for one in discover(open_project(str(root))).offered}


def enable(folder, *names, **more):
    enabled = {f"{name}@shop": True for name in names}
    put(folder / ".claude/settings.json", enabledPlugins=enabled, **more)


def install(store, name="ops", **more):
    root = store / "cache/shop" / name / "1.0.0"
    installs = {f"{name}@shop": [{"installPath": str(root), **more}]}
    put(store / "installed_plugins.json", plugins=installs)
    return root


@pytest.fixture
def store(home):
    return home / ".claude/plugins"


@pytest.fixture
def shop(store, tmp_path):
    """A marketplace that was added from a folder."""
    known = {"source": {"source": "directory"}, "installLocation": str(tmp_path / "shop")}
    put(store / "known_marketplaces.json", shop=known)
    for folder in ("plugins/ops/skills/one", "plugins/ops/more/two", "skills/a", "skills/b"):
        skill(tmp_path / "shop" / folder)
    return tmp_path / "shop"


@pytest.mark.parametrize(
    ("entry", "manifest", "names"),
    [
        ({}, None, "ops:one"),
        ({"source": "ops"}, None, "ops:one"),
        ({"name": "renamed"}, None, "ops:one"),
        ({"name": "unrelated"}, None, ""),
        ({"skills": ["./more"], "strict": False}, None, "ops:one ops:two"),
        ({"skills": ["./more"], "strict": False}, {"name": "ops"}, ""),
        ({"strict": False}, {"name": "tools", "skills": "./more"}, "tools:one tools:two"),
        ({"source": "./", "skills": ["./skills/a"]}, None, "ops:a"),
        ({"source": "./", "skills": ["./absent"]}, None, "ops:a ops:b"),
        ({"dependencies": ["absent"]}, None, ""),
        ({}, {"dependencies": [{"name": "absent"}]}, ""),
    ],
    ids=[
        "read in place",
        "under pluginRoot",
        "renamed",
        "dropped",
        "entry adds",
        "described twice",
        "manifest names it",
        "shared top",
        "shared top, none there",
        "entry needs another",
        "manifest needs another",
    ],
)
def test_a_marketplace_in_a_folder(entry, manifest, names, shop, store, home, project):
    skill(install(store) / "skills/stale")
    enable(home, "ops")
    renames = {"ops": "renamed"} if entry.get("name") == "renamed" else {}
    put(
        shop / ".claude-plugin/marketplace.json",
        plugins=[{"name": "ops", "source": "./plugins/ops", **entry}],
        metadata={"pluginRoot": "./plugins"},
        renames=renames,
    )
    if manifest:
        put(shop / "plugins/ops/.claude-plugin/plugin.json", **manifest)
    assert offered(project) == set(names.replace("ops", renames.get("ops", "ops")).split())


def test_a_folders_plugin_needs_no_install(shop, home, project):
    put(shop / ".claude-plugin/marketplace.json", plugins=[{"name": "ops", "source": "./"}])
    assert not offered(project)
    enable(home, "ops")
    assert offered(project) == {"ops:a", "ops:b"}


def test_an_installed_copy_has_the_folders_that_its_entry_had_then(store, project):
    root = install(store, entryDeclarations={"skills": ["./then"]})
    entry = {"name": "ops", "source": "./ops", "skills": ["./now"]}
    put(store / "marketplaces/shop/.claude-plugin/marketplace.json", plugins=[entry])
    for folder in ("skills/usual", "then/a", "now/b"):
        skill(root / folder)
    assert offered(project) == {"ops:usual", "ops:a"}


def test_a_plugin_has_the_skills_one_level_down_and_those_it_lists(store, project, cli):
    root = install(store)
    put(root / ".claude-plugin/plugin.json", skills=["./skills/live/listed"])
    for folder in ("", "skills/a", "skills/a/inner", "skills/live/listed", "skills/drafts/b"):
        skill(root / folder)
    assert offered(project) == {"ops:a", "ops:listed"}
    assert "its plugin does not list it" in cli("read", "b").err


def test_a_plugins_skill_answers_to_its_frontmatter_name_too(store, cli):
    write(install(store) / "skills/folder/SKILL.md", "---\nname: titled\ndescription: x\n---\n")
    assert set(listed(cli)) == {"ops:folder"}
    assert cli("read", "ops:titled").status == 0


@pytest.mark.parametrize("where", ["home", "project"])
def test_a_plugin_in_a_skills_folder(where, tmp_path, project):
    kit = tmp_path / where / ".claude/skills/kit"
    put(kit / ".claude-plugin/plugin.json", name="tools")
    for folder in ("", "skills/deploy", "drafts/x", "../kit-other"):
        skill(kit / folder)
    assert offered(project) == {"kit", "tools:deploy", "kit-other"}
    team = discover_for_team(open_project(str(project)))
    assert bool(team.named("tools:deploy")) == (where == "project")
    put(project / ".claude/settings.local.json", enabledPlugins={"tools@skills-dir": False})
    assert offered(project) == {"kit-other"}


def test_a_worktree_has_its_repositorys_plugins_and_switches(store, skills, project, tmp_path):
    skill(install(store, scope="project", projectPath=str(project)) / "skills/a")
    skill(skills / "noisy")
    enable(project, "ops")
    commit(project)
    put(project / ".claude/settings.local.json", skillOverrides={"noisy": "off"})
    run("git", "worktree", "add", "-q", tmp_path / "tree", cwd=project)
    assert offered(tmp_path / "tree") == {"ops:a"}
    (project / "apps/web").mkdir(parents=True)
    assert "noisy" not in offered(project / "apps/web")


def test_a_switch_names_a_folder_and_no_plugins_skill(store, skills, home, project):
    skill(install(store) / "skills/a")
    write(skills / "folder/SKILL.md", "---\nname: titled\ndescription: x\n---\n")
    for name in ("b", "c"):
        skill(skills / name)
    switches = dict.fromkeys(["a", "ops:a", "titled"], "off")
    enable(home, "ops", skillOverrides={**switches, "b": "name-only", "c": "user-invocable-only"})
    assert offered(project) == {"ops:a", "folder", "b"}


@pytest.mark.parametrize("in_settings", [False, True])
def test_the_environment_names_plugins(in_settings, home, project, tmp_path, monkeypatch):
    skill(install(tmp_path / "moved") / "skills/a")
    skill(tmp_path / "one/skills/b")
    skill(tmp_path / "many/folder/skills/c")
    put(tmp_path / "many/folder/.claude-plugin/plugin.json", name="two")
    variables = {
        "CLAUDE_CODE_PLUGIN_CACHE_DIR": str(tmp_path / "moved"),
        "CLAUDE_CODE_PLUGIN_DIRS": f"{tmp_path / 'one'}{os.pathsep}{tmp_path / 'many'}",
    }
    enable(home, "ops", env=variables if in_settings else {})
    for name, value in variables.items() if not in_settings else ():
        monkeypatch.setenv(name, value)
    assert offered(project) == {"ops:a", "one:b", "two:c"}
    assert not discover_for_team(open_project(str(project))).skills


def test_a_seeded_plugin_is_read_in_the_seed(store, project, tmp_path, monkeypatch):
    skill(tmp_path / "seed" / install(store).relative_to(store) / "skills/a")
    monkeypatch.setenv("CLAUDE_CODE_PLUGIN_SEED_DIR", str(tmp_path / "seed"))
    assert offered(project) == {"ops:a"}


@pytest.mark.parametrize("junk", [None, 7, "a\0b", [[]], ["a\0b"], {"name": [], "source": 7}])
def test_junk_in_any_field_stops_nothing(junk, store, home, skills, project):
    skill(skills / "fine")
    root = install(store, projectPath=junk, entryDeclarations=junk)
    fields = dict.fromkeys(["skills", "dependencies", "source", "defaultEnabled", "strict"], junk)
    put(root / ".claude-plugin/plugin.json", name=junk, **fields)
    put(store / "known_marketplaces.json", shop={"source": junk, "installLocation": junk})
    listing = store / "marketplaces/shop/.claude-plugin/marketplace.json"
    put(listing, plugins=[junk, {"name": "ops", **fields}], renames=junk, metadata=junk)
    enable(home, "ops", skillOverrides={"x": junk}, env={"CLAUDE_CODE_PLUGIN_DIRS": junk})
    assert offered(project) == {"fine"}
