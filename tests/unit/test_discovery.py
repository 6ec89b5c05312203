import json
import os

import pytest

from helpers import listed, skill, write
from roo_commander.discovery import walk


def plugins(home, **installs):
    content = {"version": 2, "plugins": {f"{name}@shop": value for name, value in installs.items()}}
    write(home / ".claude/plugins/installed_plugins.json", json.dumps(content))


def test_first_place_wins_and_the_rest_stay_reachable(project, home, cli):
    write(project / ".roo/commander/settings.json", '{"skill_dirs": ["~/more"]}')
    usual = [".roo/skills", ".roo/skills-code", ".agents/skills", ".claude/skills"]
    order = [project / name for name in usual] + [home / "more"] + [home / name for name in usual]
    order += [home / ".roo-commander/libraries/x/repo/skills", project / ".roo/commander/skills"]
    paths = [skill(folder / "same", body=f"Number {i}.") for i, folder in enumerate(order)]
    found = listed(cli)
    bodies = {cli("read", name).out.split("\n")[3] for name in found}
    assert bodies == {f"Number {i}." for i in range(len(order))}
    hits = json.loads(cli("search", "same", "--json").out)
    assert [hit["path"] for hit in hits] == list(map(str, paths[:2]))  # The second is for one mode.
    for number, path in enumerate(paths):
        assert listed(cli)["same"]["path"] == str(path)
        assert f"Number {number}." in cli("read", "same").out
        path.unlink()


def test_walks_six_levels_but_not_everywhere(skills, cli):
    for folder in [
        "a/b/c/d/e/six",
        "a/b/c/d/e/f/seven",
        ".git/x",
        "node_modules/x",
        "top",
        "top/templates/in",
    ]:
        skill(skills / folder)
    skill(skills / ".curated/dotted")
    assert set(listed(cli)) == {"six", "top", "dotted"}


def test_namesakes_in_two_categories_are_both_offered(skills, cli):
    skill(skills / "backend/testing", "Pytest fixtures.")
    skill(skills / "frontend/testing", "Vitest snapshots.")
    assert {n: e["category"] for n, e in listed(cli).items()} == {
        "testing": "Backend",
        "frontend:testing": "Frontend",
    }
    assert cli("search", "vitest").out.startswith("1. frontend:testing")


def test_links_and_pipes_hide_nothing(skills, cli):
    skill(skills / "real")
    skill(skills / "hollow/below")
    write(skills / "hollow/SKILL.md", "")
    (skills / "alias").symlink_to("real")
    (skills / "broken").symlink_to("nowhere")
    (skills / "self").symlink_to("self")
    (skills / "up").symlink_to(".")
    for name in ("pipe", "device"):
        (skills / name).mkdir()
    os.mkfifo(skills / "pipe/SKILL.md")
    (skills / "device/SKILL.md").symlink_to("/dev/zero")
    assert set(listed(cli)) == {"real", "below"}
    assert cli("read", "alias").status == 0
    assert "not a regular file" in cli("read", "pipe").err
    warning = cli("list").err
    assert warning.count("\n") == 1 and "and 4 more" in warning and "doctor" in warning


def test_unreadable_folder_hides_nothing(skills, cli, monkeypatch):
    skill(skills / "locked/one")
    skill(skills / "open/two")
    scandir = os.scandir

    def refuse(path):  # Permissions do not bind root, which CI may be.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert set(listed(cli)) == {"two"}
    assert "locked: cannot be read" in cli("list").err


def test_folder_limit_spares_other_places(skills, project, cli, monkeypatch):
    monkeypatch.setattr(walk, "MAX_FOLDERS", 3)
    for number in range(5):
        (project / f".roo/skills/{number}").mkdir(parents=True)
    skill(skills / "fine")
    assert set(listed(cli)) == {"fine"}
    assert "over the limit of 3 folders" in cli("list").err


def test_claude_config_dir_and_source(skills, tmp_path, cli, monkeypatch):
    skill(skills / "usual")
    skill(tmp_path / "moved/skills/moved")
    skill(tmp_path / "other/other")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    assert set(listed(cli)) == {"moved"}
    assert set(listed(cli, "-s", skills, "--source", tmp_path / "other/other")) == {
        "usual",
        "other",
    }
    assert cli("list", "-s", "nowhere").status == 2


def test_plugins(home, project, tmp_path, cli):
    cache = home / ".claude/plugins/cache"
    for folder in ("new", "old", "off", "mine", "elsewhere", "v1", "uninstalled"):
        skill(cache / folder / "skills/tool", folder, "Run ${CLAUDE_PLUGIN_ROOT}/bin.")

    def at(folder, **more):
        return {"installPath": str(cache / folder), **more}

    plugins(
        home,
        a=[at("new", scope="user")],
        off=[at("off")],
        mine=[at("old", scope="user"), at("mine", scope="project", projectPath=str(project))],
        elsewhere=[at("elsewhere", scope="project", projectPath=str(tmp_path / "proj"))],
        v1=at("v1"),
        unmentioned=at("old"),
        junk=[7, {"installPath": None}],
    )
    enabled = {"off@shop": False, "a@shop": False}
    enabled.update({f"{name}@shop": True for name in ("mine", "elsewhere", "v1", "junk")})
    write(home / ".claude/settings.json", json.dumps({"enabledPlugins": enabled}))
    write(project / ".claude/settings.json", '{"enabledPlugins": {"a@shop": true}}')
    found = {name: entry["description"] for name, entry in listed(cli).items()}
    assert found == {"a:tool": "new", "mine:tool": "mine", "v1:tool": "v1"}
    assert f"Run {cache / 'new'}/bin." in cli("read", "a:tool").out
    assert "a:tool, mine:tool, v1:tool" in cli("read", "tool").err


def test_marketplace_says_whose_skills_are_whose(home, cli):
    for copy in "ab":
        skill(home / copy / "skills/pdf")
        skill(home / copy / "skills/art")
    plugins(home, docs=[{"installPath": str(home / "a")}], fun=[{"installPath": str(home / "b")}])
    entries = [
        {"name": "docs", "skills": ["./skills/pdf"]},
        {"name": "fun", "skills": ["./skills/art"]},
    ]
    listing = home / ".claude/plugins/marketplaces/shop/.claude-plugin/marketplace.json"
    write(listing, json.dumps({"plugins": entries}))
    assert set(listed(cli)) == {"docs:pdf", "fun:art"}
    assert cli("read", "pdf").status == 0


def test_damaged_plugin_list_hides_nothing_else(home, skills, cli):
    skill(skills / "fine")
    write(home / ".claude/plugins/installed_plugins.json", "{\n oops")
    assert set(listed(cli)) == {"fine"}
    assert "installed_plugins.json:2: not valid JSON" in cli("list").err


@pytest.mark.parametrize(
    ("folder", "extra", "category"),
    [
        ("x/thing", "category: Payments\n", "Payments"),
        ("x/thing", "metadata:\n  category: Payments\n", "Payments"),
        ("billing/skills/thing", "", "Billing"),
        ("oauth-flow", "", "Other"),
    ],
)
def test_category(folder, extra, category, skills, cli):
    skill(skills / folder, extra=extra)
    assert [entry["category"] for entry in listed(cli).values()] == [category]


def test_manual_skill_is_listed_and_readable_but_not_offered(skills, project, cli):
    skill(skills / "deploy", extra="disable-model-invocation: true\n")
    assert "deploy (manual only)" in cli("list").out
    assert cli("read", "deploy").status == 0
    assert cli("search", "deploy", "--json").out == "[]\n"
    cli("sync-index", "-o", "index.md")
    assert "deploy" not in (project / "index.md").read_text()


def test_no_skills_says_where_it_looked(skills, cli):
    done = cli("list")
    assert done.status == 0
    assert str(skills) in done.out
