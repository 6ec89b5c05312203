"""Copy and update, through real Copier runs."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from helpers import (
    INDEX,
    REAL_ENV,
    REPO,
    USER_MODES,
    ZIPAPP,
    changes,
    commit,
    copy,
    edit,
    read,
    reader,
    run,
    skill,
    snapshot,
    update,
    write,
)
from roo_commander_tasks import zipapp
from roo_commander_tasks.state import State

RULE = ".roo/rules/03-skill-patterns.md"


def test_default_project(copier, project, skills, home):
    skill(skills / "edge-sql", "Serverless database.")
    made = copier.copy(project)
    assert made.answers == {
        "roo_attach": True,
        "roo_index": "names",
        "roo_mcp": False,
        "roo_other_agents": [],
        "roo_own_commands": [],
        "roo_personal_skills": True,
        "roo_python": "python3",
        "roo_skill_dirs": [],
    }
    assert sorted(os.listdir(project)) == [".copier-answers.yml", ".roo", ".roomodes"]
    assert [mode["groups"] for mode in yaml.safe_load(read(made / ".roomodes"))["customModes"]] == [
        []
    ]
    assert "edge-sql" in read(made / INDEX)
    assert made.run(f"./{ZIPAPP} search database").startswith("1. edge-sql")
    assert not any(str(home).encode() in (data or b"") for _, data in snapshot(project).values())
    state = State(project)
    assert RULE in state.files and all(map(state.is_pristine, state.files))


def test_every_answer_reaches_the_project(copier, project, home):
    skill(home / "it's $(here)/private")
    skill(project / "team/shared")
    folders = ["~/it's $(here)", "team"]
    copier.copy(project, roo_skill_dirs=folders, roo_personal_skills=False, roo_python="py -3")
    assert json.loads(read(project / ".roo/commander/settings.json"))["skill_dirs"] == folders
    assert "shared" in read(project / INDEX) and "private" not in read(project / INDEX)
    assert "private" in reader(project, "list").out
    usage = read(project / ".roo/rules/02-cli-usage.md")
    assert "`py -3 .roo/roo-commander.pyz list`" in usage and usage.count("python3") == 1


def test_what_it_says_before_and_after(source, project, skills):
    for name in ("a", "a/inside", "group/b"):
        skill(skills / name)
    out = copy(source, project).out
    assert "Found 2 skills." in out and out.count("Running task") == 1
    assert "pick the Roo Commander mode" in out
    assert "prefix: python3 .roo/roo-commander.pyz\n" in out


def test_update_across_two_commits(template, project, skills):
    write(project / ".roomodes", USER_MODES)
    copy(os.path.relpath(template), project)
    edit(project / RULE, "# Using skills", "# Using skills our way")
    edit(project / ".roomodes", "name: Roo Commander", "name: Boss")
    (project / ".roo/commands/explore-idea.md").unlink()
    edit(project / ".roo/commands/release.md", "Prepare", "Carefully prepare")
    commit(project)
    update(project)
    assert changes(project) == ""

    edit(template / "template" / RULE, "`skill` tool.", "`skill` tool. A new rule.")
    write(template / "template/.roo/commands/fresh.md", "New command.")
    (template / "template/.roo/commands/release.md.jinja").unlink()
    edit(template / "tasks/mode.yml", "Picks skills", "Chooses skills")
    edit(template / "reader/roo_commander/__init__.py", '= "10.', '= "11.')
    commit(template)
    skill(skills / "added-since")
    out = update(project).out

    assert "our way" in read(project / RULE) and "A new rule." in read(project / RULE)
    assert read(project / ".roo/commands/fresh.md") == "New command."
    assert not (project / ".roo/commands/explore-idea.md").exists()
    assert "Carefully" in read(project / ".roo/commander/backup/1/.roo/commands/release.md")
    modes = read(project / ".roomodes")
    assert modes.startswith(USER_MODES) and "name: Boss" in modes and "Chooses skills" in modes
    assert "roo-commander 11." in reader(project, "--version").out
    assert "added-since" in read(project / INDEX)
    assert out.count("The index has") == 1
    assert reader(project, "doctor").out.startswith("0 errors, 0 warnings")


def test_conflict_is_pointed_out(template, project):
    copy(template, project)
    edit(project / RULE, "# Using skills", "# Mine")
    commit(project)
    edit(template / "template" / RULE, "# Using skills", "# Ours")
    commit(template)
    assert f"{RULE} has conflict markers" in update(project).out
    assert "# Mine" in read(project / RULE)


def test_mcp_and_other_agents_turn_on_and_off(installed):
    servers = '{\n\t"mcpServers": {"mine": {"command": "x"}}\n}'
    write(installed / ".roo/mcp.json", servers)
    write(installed / "AGENTS.md", "# Ours\r\nText")
    commit(installed)
    before = snapshot(installed)
    update(installed, "-d", "roo_mcp=true", "-d", "roo_other_agents=[cline]")
    ours = json.loads(read(installed / ".roo/mcp.json"))["mcpServers"]["roo-commander"]
    assert [ours["command"], *ours["args"]] == ["python3", ZIPAPP, "mcp"]
    assert ours["alwaysAllow"] == ["list_skills", "search_skills", "read_skill"]
    assert "read_skill" in read(installed / ".roo/rules/02-cli-usage.md")
    assert "All four can load" in read(installed / ".roo/rules-roo-commander/02-skill-routing.md")
    assert "groups: []" in read(installed / ".roomodes")
    assert read(installed / "AGENTS.md").startswith("# Ours\r\nText\r\n\r\n<!--")
    skill(installed / ".roo/skills/long", body="Some words.\n" * 2000 + "x" * 9000)
    assert 6000 < len(reader(installed, "read", "long", "--page", 6).out.encode()) <= 7900
    shutil.rmtree(installed / ".roo/skills")
    commit(installed)
    update(installed, "-d", "roo_mcp=false", "-d", "roo_other_agents=[]")
    assert snapshot(installed) == before


def test_copier_alone_builds_the_same_bytes(source, default_install, project, tmp_path):
    """With nothing beside Copier, the task fetches what it builds with."""
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", "-q", "copier==9.19.1", env=REAL_ENV)
    command = [python, "-m", "copier", "copy", "--trust", "--defaults", source, project]
    no_packages = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "UV_OFFLINE": "1", "UV_NO_CACHE": "1"}
    out = run(*command, env=no_packages, ok=False).out
    assert "Could not get the packages" in out and "To try again" in out
    run(*command, env={"SOURCE_DATE_EPOCH": "1700000000"}, umask=0o077)
    assert snapshot(project) == snapshot(default_install)


def test_zipapp_holds_only_pure_python(default_install):
    with zipfile.ZipFile(default_install / ZIPAPP) as archive:
        names = archive.namelist()
        assert json.loads(archive.read("environment.json"))["shiv_version"] == zipapp.SHIV
    packed = [name.split("/") for name in names if name.startswith("site-packages/")]
    assert {parts[1] for parts in packed} == {"roo_commander", "frontmatter", "yaml"}
    assert all(parts[-1].endswith((".py", "LICENSE")) for parts in packed)
    pins = {"shiv": zipapp.SHIV, **{name: version for name, (version, _) in zipapp.PACKED.items()}}
    assert all(f'"{n}=={v}"' in read(REPO / "pyproject.toml") for n, v in pins.items())


def find_python(minor):
    pyenv = Path(REAL_ENV.get("PYENV_ROOT") or Path(REAL_ENV["HOME"], ".pyenv"))
    candidates = [*pyenv.glob(f"versions/3.{minor}.*/bin/python"), shutil.which(f"python3.{minor}")]
    return next((p for p in candidates if p and not run(p, "-V", ok=None).returncode), None)


@pytest.mark.parametrize("minor", [9, 13])
def test_zipapp_on_a_bare_python_from_anywhere(minor, installed, skills, tmp_path):
    python = find_python(minor) or pytest.skip(f"needs Python 3.{minor}")
    skill(skills / "café", "Base de données 汉字.", "Line.\n" * 900)
    env = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "XDG_CACHE_HOME": os.devnull}

    def call(*args):
        return run(
            python, "-S", "-W", "error", installed / ZIPAPP, *args, cwd=tmp_path, env=env
        ).out

    assert "汉字" in call("list") and "planning-in-phases" in call("list")
    assert call("search", "donnees").startswith("1. café")
    assert f"Next: python3 {installed / ZIPAPP} read café --page 2" in call("read", "café")
    assert "Pinned" in call("pin", "café")
    assert "Up to date" in call("generate-index", "--check")
    assert call("doctor").startswith("0 errors")
    assert call("mcp") == ""


@pytest.mark.parametrize("args", [["list"], ["read", "planning-in-phases"], ["search", "plan"]])
def test_warm_start_imports_nothing_heavy(args, installed):
    command = [sys.executable, "-S", "-X", "importtime", ZIPAPP, *args]
    for _ in range(2):
        run(*command)
    imported = {line.split("|")[-1].strip() for line in run(*command).stderr.splitlines()}
    assert "roo_commander.cli" in imported
    assert not imported & {"pathlib", "dataclasses", "zipfile", "yaml"}
