"""The install for all projects. Each run has Copier render the template, so a test holds several
cases."""

import json
import os
import shutil
import sys
from types import SimpleNamespace

import copier
import pytest
import yaml

from helpers import (
    RELEASE,
    RULE,
    USER_MODES,
    ZIPAPP,
    changes,
    commit,
    edit,
    prepend,
    read,
    release,
    run,
    skill,
    snapshot,
    template_file,
    use_home,
    write,
)
from roo_commander.discovery import discover
from roo_commander.project import open_global_install
from roo_commander.sync import refresh
from roo_commander_tasks import cli
from roo_commander_tasks.install import roo

READER = ".roo-commander/roo-commander.pyz"
ANSWERS = ".roo-commander/answers.yml"
STARTER = ".roo-commander/skills/planning-in-phases/SKILL.md"
ROO = "User/globalStorage/rooveterinaryinc.roo-cline"
ZOO = "User/globalStorage/zoocodeorganization.zoo-code"
SERVER_MODES = f".vscode-server/data/{ROO}/settings/custom_modes.yaml"


@pytest.fixture
def command(rc):
    return lambda *args, **options: rc(*args, "--global", **options)


@pytest.fixture
def modes(home):
    """An editor's modes file."""
    return write(home / SERVER_MODES, USER_MODES)


def entry(path):
    return next(m for m in yaml.safe_load(read(path))["customModes"] if m["name"] != "Docs")


def files(home):
    return {n: data for n, (_, data) in snapshot(home).items() if data and ".cache" not in n}


def test_it_serves_a_bare_project_and_can_be_undone(command, project, tmp_path, monkeypatch):
    home = tmp_path / "O'Neil & Zoë (x)"
    use_home(monkeypatch, home)
    skill(home / ".claude/skills/house", "Use for “commits”: # ours\n</skills-index>")
    skill(project / ".claude/skills/of-the-project")
    modes = write(home / SERVER_MODES, "\ufeff" + USER_MODES.rstrip().replace("\n", "\r\n"))
    extra = write(tmp_path / "elsewhere/custom_modes.yaml", "customModes: []\n")
    write(home / RELEASE, "Mine.")
    write(home / ".roo-commander/skills-lock.json", '{"format": 1, "skills": {}}')
    write(home / ".roo-commander/starred.txt", "house\n")
    before = SimpleNamespace(home=files(home), project=snapshot(project))

    out = command("init", "--modes-file", extra)
    prefix = f'python3 "{(home / READER).as_posix()}"'
    assert (
        f"Added our part to {SERVER_MODES}, {extra}." in out and f"Your own {RELEASE} stays" in out
    )
    assert f" {prefix}\n" in out and "Include files outside workspace" in out
    for_all_modes = entry(modes)["whenToUse"]
    assert "- house: " in for_all_modes and "of-the-project" not in for_all_modes
    assert prefix in for_all_modes and ZIPAPP not in json.dumps(entry(modes))
    assert "new_task" in entry(modes)["customInstructions"] and entry(extra) == entry(modes)
    assert sorted(path.name for path in (home / ".roo").iterdir()) == ["commands"]
    assert "of-the-project" in run(sys.executable, home / READER, "list").out
    assert run(sys.executable, home / READER, "doctor").out.startswith("0 errors, 0 warnings")

    written = modes.stat().st_mtime_ns
    assert "needed no change" in command("update") and modes.stat().st_mtime_ns == written
    assert "Left .roo-commander" in command("uninstall")
    assert files(home) == before.home and snapshot(project) == before.project
    assert read(extra) == "customModes: []\n"


def test_an_update_keeps_edits_made_by_hand_and_in_roos_editor(
    command, modes, template, home, skills
):
    command("init")
    prepend(home / ".roo/commands/github-release.md", "Mine.\n")
    edit(home / RELEASE, "description: ", "description: Mine. ")
    edit(template_file(template, RELEASE), "description: ", "description: Ours. ")
    prepend(home / STARTER, "Mine.\n")
    prepend(home / ANSWERS, "# My note\n")
    (home / ".roo/commands/explore-idea.md").unlink()
    ours = {**entry(modes), "name": "Boss", "source": "global"}
    ours["whenToUse"] = f"Be brief.\n\n{ours['whenToUse']}"
    ours["customInstructions"] += "\n\nSpeak French."
    write(modes, yaml.safe_dump({"customModes": [ours]}, width=60))
    identity = template_file(template, ".roo/rules-roo-commander/00-core-identity.md")
    prepend(identity, "Newest.\n\n")
    release(template)
    skill(skills / "added-since")

    out = command("update", "-d", "roo_python=python", checkout=template)
    assert f"resolve the conflict markers in {RELEASE} " in out
    merged = read(home / ".roo/commands/github-release.md")
    assert merged.startswith("Mine.") and merged.endswith("Newer.\n")
    assert read(home / STARTER).startswith("Mine.\n---") and "# My note\n" in read(home / ANSWERS)
    assert not (home / ".roo/commands/explore-idea.md").exists()
    ours = entry(modes)
    assert ours["name"] == "Boss" and ours["description"].startswith("Newer.")
    assert ours["whenToUse"].startswith("Be brief.") and ours["whenToUse"].endswith("Newer.")
    assert "added-since" in ours["whenToUse"] and 'python3 "' not in ours["whenToUse"]
    assert ours["customInstructions"].startswith("Newest.")
    assert ours["customInstructions"].endswith("Speak French.")

    edited = read(modes)
    out = command("uninstall")
    assert read(home / ".roo-commander/backup/1" / SERVER_MODES) == edited
    assert yaml.safe_load(read(modes)) == {"customModes": []} and STARTER in out


def test_each_editors_file_is_handled_by_itself(command, modes, home):
    write(modes, USER_MODES + "  bad: [\n")
    server = home / ".cursor-server/data"
    old = write(server / ROO / "settings/custom_modes.json", json.dumps(yaml.safe_load(USER_MODES)))
    converted = old.with_suffix(".yaml")
    foreign = write(server / ZOO / "settings/custom_modes.yaml", USER_MODES)
    edit(foreign, "docs", "roo-commander")
    before = {path: read(path) for path in (modes, old, foreign)}

    out = command("init", status=1)
    assert f"left this file alone: {SERVER_MODES}:7" in out
    assert (read(modes), read(old)) == (before[modes], before[old])
    assert read(home / ".roo-commander/backup/1" / foreign.relative_to(home)) == before[foreign]
    slugs = [mode["slug"] for mode in yaml.safe_load(read(converted))["customModes"]]
    assert slugs == ["docs", "roo-commander"]
    listed = read(home / ".roo-commander/modes-files.txt").splitlines()
    assert [home / name for name in listed] == [converted, foreign]

    write(modes, USER_MODES)
    v9_rule = write(home / ".roo/rules-roo-commander/03-workflow-orchestration.md", "v9")
    command("init", "--force")
    assert entry(foreign) == entry(modes) == entry(converted) and not v9_rule.exists()
    command("uninstall")
    assert not converted.exists() and read(old) == before[old]


def test_a_home_folder_that_was_copied(command, modes, home, tmp_path, monkeypatch, rc):
    command("init")
    before, copied = read(modes), tmp_path / "copied"
    shutil.copytree(home, copied, symlinks=True)
    use_home(monkeypatch, copied)
    assert "this machine's reader" in rc("doctor", status=1)
    command("update")
    assert home.as_posix() not in str(entry(copied / SERVER_MODES))
    command("uninstall")
    assert read(copied / SERVER_MODES) == USER_MODES and read(modes) == before


def test_a_search_that_began_before_an_uninstall_puts_nothing_back(command, modes, home, skills):
    before = files(home)
    command("init", "--agent=roo", "--agent=kilo", "--agent=cline")
    skill(skills / "new")
    install = open_global_install()
    catalogue = discover(install)
    command("uninstall")
    refresh(catalogue)
    shutil.rmtree(skills)
    assert files(home) == before and not (home / ".roo-commander").exists()


def test_a_modes_file_in_dotfiles_gets_no_personal_name(command, modes, home, skills):
    skill(skills / "acme-merger")
    tracked = write(home / "dotfiles/custom_modes.yaml", USER_MODES)
    modes.unlink()
    modes.symlink_to(tracked)
    commit(tracked.parent)
    command("init")
    assert "acme-merger" not in read(tracked) and "skills-index.md" in entry(tracked)["whenToUse"]
    assert "acme-merger" in read(home / ".roo-commander/skills-index.md")
    command("uninstall")
    assert modes.is_symlink() and changes(tracked.parent) == ""


def test_its_folders_are_still_searched_in_a_project_with_an_install(
    command, modes, installed, home, rc
):
    skill(home / "kit/knots")
    command("init", "--source", home / "kit")
    assert "Body." in rc("read", "knots")
    assert "knots" in read(installed / ".roo/rules/01-skills-personal.md")


CARRIED = ("answers.yml", "starred.txt", "hidden.txt", "skills-lock.json")


@pytest.fixture(scope="module")
def old_laptop(tmp_path_factory):
    """A home folder with settings, a star, a hidden skill and two locked ones."""
    home, library = tmp_path_factory.mktemp("old-laptop"), tmp_path_factory.mktemp("library")
    for name in ("deploy", "noisy"):
        skill(library / name)
    commit(library)
    skill(home / "notes/knots")
    write(home / SERVER_MODES, USER_MODES)
    write(home / RELEASE, "Mine.")
    with pytest.MonkeyPatch.context() as patch:
        use_home(patch, home)
        patch.chdir(home)
        settings = ["--agent=roo", "--agent=cline", "-s", "notes", "--repo", library.as_uri()]
        assert cli.run(["init", "--global", *settings]) == 0
        assert cli.run(["skills", "star", "-g", "deploy"]) == 0
        assert cli.run(["skills", "hide", "-g", "noisy"]) == 0
    return home


@pytest.mark.parametrize(
    ("carried", "editor"),
    [
        ("copies", "synced"),
        ("links", "new"),
        ("a copy of the folder", "synced"),
        ("a link to the folder", "synced"),
        ("a link to the folder", "none"),
    ],
)
def test_a_new_laptop(carried, editor, old_laptop, command, rc, home, skills):
    ours, dotfiles = home / ".roo-commander", home / "dotfiles"
    shutil.copytree(old_laptop / ".roo-commander", dotfiles / "roo")
    commit(dotfiles)
    assert run("git", "ls-files", cwd=dotfiles / "roo").out.split() == sorted(CARRIED)
    if carried == "a link to the folder":
        ours.symlink_to(dotfiles / "roo")
    elif carried == "a copy of the folder":
        shutil.copytree(dotfiles / "roo", ours)
    else:
        ours.mkdir()
        for name in CARRIED:
            (shutil.copy if carried == "copies" else os.symlink)(
                dotfiles / "roo" / name, ours / name
            )
    skill(home / "notes/knots")
    modes = home / SERVER_MODES
    if editor == "synced":
        write(modes, read(old_laptop / SERVER_MODES))
    elif editor == "new":
        modes.parents[1].mkdir(parents=True)

    out = command("init", status=int(editor == "none"))
    assert "edit" not in out.replace("editor", "") and (home / RELEASE).exists()
    assert sorted(os.listdir(skills)) == ["deploy", "noisy"]
    index = read(home / ".cline/rules/01-skills-personal.md")
    assert "deploy" in index and "knots" in index and "noisy" not in index
    if editor == "none":
        for advice in (out, rc("doctor", status=1)):
            assert "Open Roo Code or Zoo Code once" in advice and "--modes-file PATH" in advice
            assert "init --global" not in advice
        modes.parents[1].mkdir(parents=True)
        command("update")
    assert "knots" in entry(modes)["whenToUse"] and str(old_laptop) not in read(modes)
    assert rc("doctor").startswith("0 errors, 0 warnings") and changes(dotfiles) == ""
    for name in CARRIED:
        assert read(ours / name) == read(old_laptop / ".roo-commander" / name)
        assert str(old_laptop) not in read(ours / name)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        pytest.param(["init", "."], "takes no folder", id="a folder"),
        pytest.param(["init", "--template", "x"], "for one project", id="a project's option"),
        pytest.param(["init", "-d", "roo_mcp=true"], "NAME is one of", id="a project's answer"),
        pytest.param(["init", "--modes-file", "."], "custom_modes.yaml", id="a folder of modes"),
    ],
)
def test_wrong_usage(args, cause, command, home):
    assert cause in command(*args, status=2) and not files(home)


@pytest.mark.parametrize("name", ["pa$$", "O’Neil"], ids=["a dollar sign", "a curly quote"])
def test_a_home_folder_that_the_rules_cannot_spell(name, command, tmp_path, monkeypatch):
    use_home(monkeypatch, tmp_path / name)
    assert "would break the command" in command("init", status=1)
    assert not (tmp_path / name).exists()


def test_the_home_folder_is_no_project(home, default_install, command, rc, source):
    assert "`roo-commander init --global`" in rc("init", home, status=1)
    with pytest.raises(ValueError, match="init --global"):
        copier.run_copy(str(source), home, defaults=True, unsafe=True)
    assert not (home / RULE).exists()
    assert "not installed" in command("update", status=1)
    shutil.copytree(default_install, home, symlinks=True, dirs_exist_ok=True)
    assert "Remove it first" in command("init", status=1)


@pytest.mark.parametrize(
    ("platform", "base"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
    ids=["Linux", "macOS", "Windows"],
)
def test_where_editors_keep_their_modes(platform, base, home, tmp_path, monkeypatch):
    monkeypatch.setattr(roo, "sys", SimpleNamespace(platform=platform))
    monkeypatch.delenv("APPDATA", raising=False)
    moved = tmp_path / "moved"
    found = [home / ".vscode-mock/global-storage", moved, home / base / "Code" / ZOO]
    for folder in (*found, home / base / "Code" / ROO, home / base / "Cursor/User"):
        folder.mkdir(parents=True)
    settings = f"""{{
      "url": "http://x/*", "roo-cline.customStoragePath": {json.dumps(str(moved))}, /* */
      // "zoo-code.customStoragePath": {json.dumps(str(tmp_path))},
    }}"""
    write(home / base / "Code/User/settings.json", "\ufeff" + settings)
    assert roo.modes_files() == [folder / "settings/custom_modes.yaml" for folder in found]
