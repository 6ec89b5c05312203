"""The install for all projects. Each run has Copier render the template, so a test holds several
cases."""

import json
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
    edit,
    package,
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
from roo_commander.cli import main
from roo_commander_tasks.cli import COMMANDS
from roo_commander_tasks.install import editors

READER = ".roo-commander/roo-commander.pyz"
STARTER = ".roo-commander/skills/planning-in-phases/SKILL.md"
ROO = "User/globalStorage/rooveterinaryinc.roo-cline"
ZOO = "User/globalStorage/zoocodeorganization.zoo-code"
SERVER_MODES = f".vscode-server/data/{ROO}/settings/custom_modes.yaml"


@pytest.fixture
def command(capsysbinary):
    def call(*args, status=0):
        assert main([*map(str, args), "--global"], COMMANDS) == status, capsysbinary.readouterr()
        return b"".join(capsysbinary.readouterr()).decode()

    return call


@pytest.fixture
def modes(home, default_install):
    """An editor's modes file. The reader is in place already, which saves building it."""
    write(home / READER, (default_install / ZIPAPP).read_bytes())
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
    assert f"Added our part to {modes}, {extra}." in out and "Your own /release stays" in out
    assert f" {prefix}\n" in out and "Include files outside workspace" in out
    for_all_modes = entry(modes)["whenToUse"]
    assert "- house: " in for_all_modes and "of-the-project" not in for_all_modes
    assert prefix in for_all_modes and ZIPAPP not in json.dumps(entry(modes))
    assert "new_task" in entry(modes)["customInstructions"] and entry(extra) == entry(modes)
    assert sorted(path.name for path in (home / ".roo").iterdir()) == ["commands"]
    assert "of-the-project" in run(sys.executable, home / READER, "list").out
    assert run(sys.executable, home / READER, "doctor").out.startswith("0 errors, 0 warnings")

    written = modes.stat().st_mtime_ns
    assert "nothing changed" in command("update") and modes.stat().st_mtime_ns == written
    assert "skills-lock.json" in command("uninstall")
    assert files(home) == before.home and snapshot(project) == before.project
    assert read(extra) == "customModes: []\n"


def test_an_update_keeps_edits_made_by_hand_and_in_roos_editor(modes, template, home, skills):
    package("init", "--global", source=template)
    prepend(home / ".roo/commands/github-release.md", "Mine.\n")
    write(home / RELEASE, read(home / RELEASE) + "\nMine.\n")
    prepend(home / STARTER, "\n")
    (home / ".roo/commands/explore-idea.md").unlink()
    ours = {**entry(modes), "name": "Boss", "source": "global"}
    ours["whenToUse"] = f"Be brief.\n\n{ours['whenToUse']}"
    ours["customInstructions"] += "\n\nSpeak French."
    write(modes, yaml.safe_dump({"customModes": [ours]}, width=60))
    identity = template_file(template, ".roo/rules-roo-commander/00-core-identity.md")
    prepend(identity, "Newest.\n\n")
    release(template)
    skill(skills / "added-since")

    out = package("update", "--global", "-d", "roo_python=python", source=template).out
    assert f"resolve the conflict markers in {RELEASE} " in out and "Set roo_python=python." in out
    merged = read(home / ".roo/commands/github-release.md")
    assert merged.startswith("Mine.") and merged.endswith("Newer.\n")
    assert read(home / STARTER).startswith("\n---")
    assert not (home / ".roo/commands/explore-idea.md").exists()
    ours = entry(modes)
    assert ours["name"] == "Boss" and ours["description"].startswith("Newer.")
    assert ours["whenToUse"].startswith("Be brief.") and ours["whenToUse"].endswith("Newer.")
    assert "added-since" in ours["whenToUse"] and 'python3 "' not in ours["whenToUse"]
    assert ours["customInstructions"].startswith("Newest.")
    assert ours["customInstructions"].endswith("Speak French.")

    edited = read(modes)
    out = package("uninstall", "--global", source=template).out
    assert read(home / ".roo-commander/backup/1/custom_modes.yaml") == edited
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
    assert f"left this file alone: {modes}:7" in out and "this install did not write" in out
    assert {path: read(path) for path in before} == before
    slugs = [mode["slug"] for mode in yaml.safe_load(read(converted))["customModes"]]
    assert slugs == ["docs", "roo-commander"]
    assert (
        read(home / ".roo-commander/modes-files.txt")
        == f"{converted.relative_to(home).as_posix()}\n"
    )

    write(modes, USER_MODES)
    v9_rule = write(home / ".roo/rules-roo-commander/03-workflow-orchestration.md", "v9")
    assert "rules of Roo Commander v9" in command("init", status=1)
    command("init", "--force")
    assert entry(foreign) == entry(modes) == entry(converted) and not v9_rule.exists()
    assert read(home / ".roo-commander/backup/1/custom_modes.yaml") == before[foreign]
    command("uninstall")
    assert not converted.exists() and read(old) == before[old]


def test_a_home_folder_that_was_copied(command, modes, home, tmp_path, monkeypatch, cli):
    assert "skills star -g NAME" in command("init")
    before, copied = read(modes), tmp_path / "copied"
    shutil.copytree(home, copied, symlinks=True)
    use_home(monkeypatch, copied)
    assert "a reader in another home folder" in cli("doctor").out
    command("update")
    assert home.as_posix() not in str(entry(copied / SERVER_MODES))
    command("uninstall")
    assert read(copied / SERVER_MODES) == USER_MODES and read(modes) == before


def test_with_no_editor_it_says_what_to_do(command, modes, home):
    shutil.rmtree(home / ".vscode-server")
    assert "--modes-file PATH" in command("init", status=1)
    assert (home / RELEASE).exists()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        pytest.param(["init", "."], "takes no folder", id="a folder"),
        pytest.param(["init", "--project"], "for one project", id="both scopes"),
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


def test_the_home_folder_is_no_project(home, default_install, command, source):
    assert "`roo-commander init --global`" in package("init", cwd=home, ok=False).out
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
    monkeypatch.setattr(editors, "sys", SimpleNamespace(platform=platform))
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
    assert editors.modes_files() == [folder / "settings/custom_modes.yaml" for folder in found]
