"""Skills as real set-ups keep them."""

import json
import os
import shutil
import sys
from types import SimpleNamespace

import pytest

from helpers import ZIPAPP, listed, run, skill, write
from roo_commander.discovery import discover, discover_for_team, disk, locations
from roo_commander.hosts import CARRIERS
from roo_commander.project import open_project
from roo_commander.skill import parse
from roo_commander.support import cache

AGENTS = [".agent", ".claude", ".cursor", ".gemini", ".github", ".new-agent"]


@pytest.fixture
def libraries(home):
    return home / ".roo-commander/libraries/x"


@pytest.fixture(params=["source", "skills folder", "library"])
def repository(request, tmp_path, skills, libraries):
    """A repository called kit, in each of the ways that one is used."""
    above = {"source": tmp_path, "skills folder": skills, "library": libraries}[request.param]
    flags = ["-s", above / "kit"] if request.param == "source" else []
    return SimpleNamespace(top=above / "kit", flags=flags)


def titled(folder, name):
    return write(folder / "SKILL.md", f"---\nname: {name}\ndescription: On {name}.\n---\n{name}!\n")


def body(cli, *args):
    return cli("read", *args).out.split("\n")[3]


def explained(cli, kind, *flags):
    found = json.loads(cli("doctor", "--json", *flags).out)
    return {finding["path"]: finding["message"] for finding in found if finding["kind"] == kind}


def configure(project, *folders):
    write(project / ".roo/commander/settings.json", json.dumps({"skill_dirs": folders}))


def install_plugin(home, manifest=None, entry=None):
    root = home / ".claude/plugins/cache/shop/tools/1.4.0"
    installed = {"plugins": {"tools@shop": [{"installPath": str(root)}]}}
    write(home / ".claude/plugins/installed_plugins.json", json.dumps(installed))
    write(root / ".claude-plugin/plugin.json", json.dumps(manifest or {}))
    listing = home / ".claude/plugins/marketplaces/shop/.claude-plugin/marketplace.json"
    write(listing, json.dumps({"plugins": [{"name": "tools", **(entry or {})}]}))
    return root


@pytest.mark.parametrize(
    "trash", [".trash/1", ".Trash-1000", ".backup/skills", ".claude/old", ".x"]
)
def test_hidden_folders_are_passed_over(trash, skills, cli):
    deleted = [skill(skills / trash / name, body="Deleted.") for name in ("deploy", "gone")]
    skill(skills / "synced/1/deploy", body="Live.")
    assert set(listed(cli)) == {"deploy"}
    assert body(cli, "deploy") == body(cli, "synced/1:deploy") == "Live."
    assert set(explained(cli, "passed-over")) == set(map(str, deleted))
    assert "hidden" in cli("read", "gone").err


def test_a_skill_is_set_aside_by_a_dot(skills, cli):
    skill(skills / ".deploy")
    assert not listed(cli)


def test_copies_for_each_agent_are_one_skill(repository, cli):
    for agent in AGENTS:
        folder = repository.top / agent / "skills/polish"
        skill(folder, "Polish a page.", f"Run {agent}/skills/polish/go.\n")
    shutil.copytree(folder, repository.top / "plugin/skills/polish")
    assert set(listed(cli, *repository.flags)) == {"polish"}
    assert len(json.loads(cli("search", "polish", "--json", *repository.flags).out)) == 1
    assert len(explained(cli, "copy", *repository.flags)) == len(AGENTS)
    assert not explained(cli, "shadowed", *repository.flags)


def test_a_copys_name_reads_the_skill_that_is_listed(skills, cli):
    for agent in AGENTS:
        skill(skills / "kit" / agent / "skills/polish", body=f"For {agent}.")
    assert body(cli, "kit/.cursor/skills:polish") == body(cli, "Polish") == "For .agent."


def test_copies_in_a_projects_own_folders_are_one_skill(project, cli):
    for agent in AGENTS:
        skill(project / agent / "skills/polish", body=f"Run {agent}/skills/polish/go.\n")
    assert [e["path"] for e in listed(cli).values()] == [
        str(project / ".claude/skills/polish/SKILL.md")
    ]


def test_namesakes_that_are_not_copies(skills, cli):
    skill(skills / "one/.claude/skills/review", "Review code.", "Check the types.")
    skill(skills / "one/.cursor/skills/review", "Review a design.", "Look at colour.")
    skill(skills / "two/.claude/skills/review", "Review code.", "Check the tests.")
    assert len(listed(cli)) == 3


def test_a_collection_with_a_skill_at_its_root(repository, cli):
    wanted = [
        "",
        "skills/alpha",
        "skills/docs",
        "beta",
        "more/skills/gamma",
        ".claude/skills/delta",
    ]
    samples = ["templates/x", "template", "test/fixtures/y", "beta/references/z", "examples/w"]
    for folder in wanted + samples:
        skill(repository.top / folder)
    (repository.top / "also-beta").symlink_to("beta")
    assert set(listed(cli, *repository.flags)) == {"kit", "alpha", "docs", "beta", "gamma", "delta"}
    assert cli("read", "also-beta", *repository.flags).status == 0
    assert set(explained(cli, "passed-over", *repository.flags)) == {
        str(repository.top / folder / "SKILL.md") for folder in samples
    }


def test_a_repositorys_blank_form_is_not_a_skill(repository, cli):
    skill(repository.top / "skills/pdf")
    skill(repository.top / "template", "Replace with description of the skill.")
    skill(repository.top / "templates/skeleton", "[TODO: describe it]")
    assert set(listed(cli, *repository.flags)) == {"pdf"}


def test_the_skills_that_carry_our_rules_are_not_found(home, cli):
    for name in CARRIERS:
        skill(home / ".kilo/skills" / name)
    assert not listed(cli) and not explained(cli, "passed-over")


def test_a_category_may_be_called_templates(skills, cli):
    for folder in ("templates/invoice", "docs", "test/unit"):
        skill(skills / folder)
    assert set(listed(cli)) == {"invoice", "docs", "unit"}


def test_a_skill_md_linked_to_the_top_is_not_listed_twice(skills, cli):
    skill(skills / "kit")
    (skills / "kit-review").mkdir()
    (skills / "kit-review/SKILL.md").symlink_to(skill(skills / "kit/review"))
    assert set(listed(cli)) == {"kit", "kit-review"}
    assert cli("read", "review").status == 0


@pytest.mark.parametrize("folder", ["skill", "src", "skills", "1.0.2"])
def test_a_generic_folder_name_gives_way(folder, libraries, cli):
    titled(libraries / "boats" / folder, "Boat Care")
    write(libraries / "kites" / folder / "SKILL.md", "Kites!\n")
    assert set(listed(cli)) == {"boat-care", "kites"}
    assert "shadowed" not in cli("list").out
    assert [body(cli, f"{name}:{folder}") for name in ("boats", "kites")] == [
        "Boat Care!",
        "Kites!",
    ]


def test_a_library_is_searched_whole(libraries, cli):
    for folder in ("skills/a", "library/skills/b", "fetched/c", "skills/docs", "examples/d"):
        skill(libraries / "lib" / folder)
    assert set(listed(cli)) == {"a", "b", "c", "docs"}


@pytest.mark.parametrize(
    ("manifest", "entry", "names"),
    [
        ({}, {}, "usual"),
        ({"skills": "./.claude/skills/"}, {}, "usual dotted"),
        ({"skills": ["./extra/one", "./skills", 7, "../../..", "./absent"]}, {}, "usual one"),
        ({"skills": "./"}, {}, "usual"),
        ({}, {"source": "./plugins/tools", "skills": ["./extra"]}, "usual one two"),
        ({}, {"source": {"source": "github"}, "skills": "./extra/two"}, "usual two"),
        ({}, {"source": "./", "skills": ["./extra/one"]}, "one"),
        ({"defaultEnabled": False}, {}, ""),
        ({}, {"defaultEnabled": False}, ""),
    ],
    ids=[
        "usual",
        "manifest path",
        "manifest list",
        "manifest root",
        "entry adds",
        "entry path",
        "entry at the market's root",
        "off in manifest",
        "off in entry",
    ],
)
def test_plugin_manifests(manifest, entry, names, home, cli):
    root = install_plugin(home, manifest, entry)
    for folder in ("skills/usual", ".claude/skills/dotted", "extra/one", "extra/two"):
        skill(root / folder)
    assert set(listed(cli)) == {f"tools:{name}" for name in names.split()}


def test_a_plugin_that_is_off_until_enabled(home, project, cli):
    skill(install_plugin(home, {"defaultEnabled": False}) / "skills/a")
    assert "tools@shop is not enabled" in cli("doctor").out
    write(project / ".claude/settings.local.json", '{"enabledPlugins": {"tools@shop": true}}')
    assert set(listed(cli)) == {"tools:a"}


@pytest.mark.parametrize("manifest", [{}, {"skills": "./"}], ids=["undeclared", "declared"])
def test_a_plugin_that_is_one_skill_is_not_named_for_its_version(manifest, home, cli):
    root = install_plugin(home, manifest)
    titled(root, "lint")
    assert set(listed(cli)) == {"tools:lint"}
    write(root / "SKILL.md", "No frontmatter.")
    assert set(listed(cli)) == {"tools:tools"}


def test_claudes_switches(home, project, skills, cli):
    for name in "abc":
        skill(project / ".claude/skills" / name)
    write(home / ".claude/settings.json", '{"skillOverrides": {"a": "off", "*": "off"}}')
    write(project / ".claude/settings.json", '{"skillOverrides": {"b": "off", "c": []}}')
    write(project / ".claude/settings.local.json", '{"skillOverrides": {"b": "on"}}')
    catalogue = discover(open_project(str(project)))
    assert [one.name for one in catalogue.offered] == ["b", "c"]
    assert [one.name for one in discover_for_team(catalogue.project).offered] == ["a", "c"]
    assert "skillOverrides.a in ~/.claude/settings.json" in cli("doctor").out
    assert cli("read", "a").status == 0


def test_names_compare_normalised(project, skills, cli):
    composed, decomposed = "データ分析", "テ\u3099ータ分析"
    write(project / ".claude/skills" / decomposed / "SKILL.md", "Text.")
    assert set(listed(cli)) == {composed}
    assert body(cli, composed) == body(cli, decomposed) == "Text."


@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".claude/skills/notes", "../../shared/skills/notes"),
        (".claude/skills/notes", "/home/gone/notes"),
        (".claude/skills", "../shared/skills"),
        (".claude", "shared"),
    ],
)
def test_a_folder_link_checked_out_as_text(link, target, project, cli):
    skill(project / "shared/skills/notes")
    write(project / link, target)
    for name, text in {"README": "See ../notes", ".gitignore": "/tmp", "VERSION": "1"}.items():
        write(project / ".roo/skills" / name, text)
    assert "core.symlinks" in cli("doctor").out
    assert list(explained(cli, "skipped")) == [str(project / link)]


def test_parents_up_to_the_git_root_nearest_first(project, tmp_path, cli, monkeypatch):
    run("git", "init", "-q", cwd=project)
    app = project / "packages/app"
    write(app / ".roo/commander/settings.json", "{}")
    skill(tmp_path / ".claude/skills/beyond")
    skill(project / ".agents/skills/top")
    for folder in (project, project / "packages"):
        skill(folder / ".claude/skills/twice", body=folder.name)
    monkeypatch.chdir(app)
    assert set(listed(cli)) == {"top", "twice", "parent:twice"}
    assert body(cli, "twice") == "packages"
    team = discover_for_team(open_project(str(app))).offered
    assert [one.folder for one in team] == [
        str(project / ".agents/skills/top"),
        str(project / "packages/.claude/skills/twice"),
    ]
    (project / ".git").rename(tmp_path / "gone")
    assert not listed(cli)


@pytest.mark.parametrize(
    "folder",
    [
        *(
            ".kilocode/skills",
            ".agent/skills",
            ".cline/skills",
            ".agents/skills-code",
            ".kilo/skill",
        ),
        *(".config/kilo/skills", ".opencode/skill", ".codeium/windsurf/skills", ".pi/agent/skills"),
    ],
)
def test_other_installers_folders(folder, project, home, cli):
    assert not listed(cli)
    skill(project / folder / "ours")
    skill(home / folder / "mine")
    assert set(listed(cli)) == {"ours", "mine"}


@pytest.mark.parametrize("pattern", ["packages/*/skills", "**/skills", "./pack*/[aw]??/skills/"])
def test_globs(pattern, project, cli):
    configure(project, pattern)
    assert "no folder matches" in cli("doctor").out
    for package in ("api", "web"):
        skill(project / "packages" / package / "skills/testing", f"Test the {package}.")
    skill(project / "packages/node_modules/skills/other")
    offered = discover(open_project(str(project))).offered
    assert {one.name: one.description for one in offered} == {
        "testing": "Test the api.",
        "web:testing": "Test the web.",
    }


def test_a_wide_glob_finds_no_samples_and_has_a_limit(project, cli, monkeypatch):
    configure(project, "notes/**")
    for folder in ("notes/a", "notes/a/templates/blank", "notes/more/b"):
        skill(project / folder)
    assert set(listed(cli)) == {"a", "b"}
    monkeypatch.setattr(locations, "MAX_FOLDERS", 3)
    skill(project / "notes/c")
    assert "over the limit of 3 folders" in cli("list").err


def test_a_leftover_pin_never_hides_its_source(project, libraries, cli):
    pin = "metadata:\n  roo-commander-source: kites\n"
    skill(project / ".agents/skills/kites", body="Pinned.", extra=pin)
    source = skill(libraries / "lib/kites", body="Source.")
    assert body(cli, "kites") == "Source."
    assert [one.path for one in discover(open_project(str(project))).offered] == [str(source)]
    source.unlink()
    (last_copy,) = discover(open_project(str(project))).offered
    assert (last_copy.name, last_copy.own) == ("kites", False)


def test_a_folder_named_like_a_glob_and_a_glob_in_the_home_folder(project, home, cli):
    configure(project, "[team]", "~/notes/*")
    skill(project / "[team]/a")
    skill(home / "notes/work/b")
    assert set(listed(cli)) == {"a", "b"}


def test_only_what_lies_in_the_repository_is_the_teams(project, home, tmp_path):
    folders = {"inside": project / "in", "mine": home / "mine", "beside": tmp_path / "beside"}
    configure(project, str(folders["inside"]), str(folders["mine"]), "../beside")
    for name, folder in folders.items():
        skill(folder / name)
    (project / "in/linked").symlink_to(skill(home / "linked").parent)
    for _ in ("cold", "warm"):
        found = discover(open_project(str(project))).skills
        assert {one.name for one in found if one.place.personal} == {"linked", "mine", "beside"}
    assert [one.name for one in discover_for_team(open_project(str(project))).skills] == ["inside"]


def test_a_junction_is_one_skill(skills, home, cli, monkeypatch):
    """Windows reports a junction as a plain folder, which only realpath sees through."""
    skills.mkdir(parents=True)
    (skills / "pdf").symlink_to(skill(home / ".agents/skills/pdf").parent)
    scandir = os.scandir

    def as_on_windows(folder):
        if folder != str(skills):
            return scandir(folder)
        (entry,) = scandir(folder)
        same = {key: getattr(entry, key) for key in ["name", "path", "inode", "is_dir"]}
        return [SimpleNamespace(**same, is_symlink=lambda: False)]

    monkeypatch.setattr(os, "scandir", as_on_windows)
    assert set(listed(cli)) == {"pdf"}


def test_links_do_not_multiply_the_walk(project, skills, cli, monkeypatch):
    configure(project, "~/.claude/**/absent")
    for level in range(5):
        skill(skills / f"level{level}/s{level}")
        for number in range(8):
            (skills / f"level{level}/self{number}").symlink_to(".")
            (skills / f"level{level}/next{number}").symlink_to(f"../level{(level + 1) % 5}")
            (skills / f"level{level}/s{level}/skills-{number}").symlink_to("..")
    opened = []
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: opened.append(path) or scandir(path))
    assert len(discover(open_project(str(project)), cached=False).skills) == 5
    assert len(opened) < 100


def test_a_skill_is_parsed_once_for_all_projects(project, skills, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "_trusted_stamp", cache.stamp)  # Do not wait for the clock.
    for name in "abc":
        skill(skills / name)
    discover(open_project(str(project)))
    parsed, listed_again = [], []
    real_parse, scandir = parse.parse, os.scandir
    monkeypatch.setattr(parse, "parse", lambda data: parsed.append(data) or real_parse(data))
    monkeypatch.setattr(os, "scandir", lambda path: listed_again.append(path) or scandir(path))
    edited = skill(skills / "b", "Edited since.")
    (tmp_path / "other").mkdir()
    assert discover(open_project(str(tmp_path / "other"))).named("b").description == "Edited since."
    assert parsed == [edited.read_bytes()] and not listed_again


def test_the_zipapp_and_the_package_share_what_was_parsed(installed, skills, monkeypatch):
    skill(skills / "a")
    for _ in range(2):  # The first run may start within a tick of the clock.
        run(sys.executable, ZIPAPP, "list", cwd=installed)
    monkeypatch.setattr(parse, "parse", None)
    assert discover(open_project(str(installed), [str(skills)])).named("a")


def test_a_link_that_now_leads_elsewhere_is_noticed(skills, home, cli, monkeypatch):
    monkeypatch.setattr(disk, "_trusted_stamp", cache.stamp)
    skills.mkdir(parents=True)
    (skills / "notes").symlink_to(home / "current/notes")
    for version in ("one", "two"):
        skill(home / version / "notes", body=version)
    for version in ("one", "two"):
        (home / "current").unlink(missing_ok=True)
        (home / "current").symlink_to(version)
        assert body(cli, "notes") == version


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("XDG_CONFIG_HOME", "opencode/skill"),
        ("CODEX_HOME", "skills"),
        ("KILO_CONFIG_DIR", "skills"),
    ],
)
def test_the_environment_moves_an_agents_folder(variable, folder, tmp_path, cli, monkeypatch):
    skill(tmp_path / "moved" / folder / "mine")
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    assert set(listed(cli)) == {"mine"}


def test_the_folders_that_kilo_and_opencode_are_told_of(project, home, cli):
    text = """{"$schema": "https://example.com/x", // "skills": {"paths": ["old"]}
        "skills": {"paths": ["team", /* "old", */ ]}}"""
    write(project / "opencode.jsonc", text)
    write(home / ".config/kilo/kilo.json", '{"skills": {"paths": ["~/kit"]}}')
    for folder in (project / "team/a", project / "old/b", home / "kit/c"):
        skill(folder)
    assert set(listed(cli)) == {"a", "c"}
    assert [one.name for one in discover_for_team(open_project(str(project))).skills] == ["a"]


def test_the_global_installs_folders_are_searched_in_any_project(project, home):
    skill(home / "kit/knots")
    configure(project)
    with_folders = open_project(str(project))._replace(global_skill_dirs=("~/kit", "absent"))
    catalogue = discover(with_folders)
    assert catalogue.named("knots").place.personal and not catalogue.findings
    assert not discover_for_team(with_folders).skills


@pytest.mark.parametrize(
    ("policy", "manual"),
    [
        ("policy:\r\n  allow_implicit_invocation: false\r\n".encode("utf-16"), True),
        ("policy: {allow_implicit_invocation: False}", True),
        ("policy:\n  # allow_implicit_invocation: false\n  allow_implicit_invocation: true", False),
    ],
    ids=["UTF-16", "flow style", "comment"],
)
def test_codex_keeps_a_skill_for_the_user_to_ask_for(policy, manual, home, cli):
    folder = skill(home / ".codex/skills/wipe").parent
    assert not listed(cli)["wipe"]["manual"]
    write(folder / "agents/openai.yaml", policy)
    assert listed(cli)["wipe"]["manual"] is manual


@pytest.mark.parametrize(
    ("folder", "extra", "modes"),
    [
        (".roo/skills", "", ()),
        (".roo/skills-my-mode", "", ("my-mode",)),
        (".agents/skills-code", "mode: ask\n", ("ask",)),
        (".roo/skills-code", "mode: ask\nmodeSlugs: [debug, architect]\n", ("debug", "architect")),
        (".roo/skills-code", "modeSlugs: []\n", ()),
        (".roo/skills", "mode: true\n", ()),
        (".claude/skills", "mode: strict\n", ()),
        (".claude/skills", "modeSlugs: [ask]\n", ("ask",)),
    ],
)
def test_modes(folder, extra, modes, project):
    skill(project / folder / "a", extra=extra)
    assert discover(open_project(str(project))).named("a").modes == modes


def test_a_skill_for_one_mode_does_not_shadow_one_for_others(project, skills):
    for folder in (project / ".roo/skills-ask", project / ".roo/skills-code", skills):
        skill(folder / "style")
    offered = discover(open_project(str(project))).offered
    assert {one.modes for one in offered} == {("ask",), ("code",), ()}
