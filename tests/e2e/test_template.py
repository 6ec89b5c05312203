"""Copy and update, through real Copier runs."""

import json
import os
import shutil
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from helpers import (
    INDEX,
    PERSONAL_INDEX,
    PROGRAMS,
    REAL_ENV,
    RELEASE,
    REPO,
    RULE,
    USER_MODES,
    ZIPAPP,
    commit,
    committed,
    copy,
    edit,
    prepend,
    read,
    reader,
    release,
    run,
    skill,
    snapshot,
    template_file,
    update,
    write,
)
from roo_commander_tasks.install import zipapp
from roo_commander_tasks.install.state import State


def test_default_project(copier, project, skills, home):
    skill(skills / "edge-sql", "Serverless database.")
    made = copier.copy(project)
    assert made.answers == {
        "roo_agents": ["roo"],
        "roo_mcp": False,
        "roo_own_commands": [],
        "roo_personal_skills": True,
        "roo_python": "python3",
        "roo_skill_dirs": [],
    }
    assert sorted(os.listdir(project)) == [".copier-answers.yml", ".gitignore", ".roo", ".roomodes"]
    assert [mode["groups"] for mode in yaml.safe_load(read(made / ".roomodes"))["customModes"]] == [
        []
    ]
    assert "edge-sql" in read(made / PERSONAL_INDEX) and "edge-sql" not in read(made / INDEX)
    assert made.run(f"./{ZIPAPP} search database").startswith("1. edge-sql")
    assert not any(str(home).encode() in data for data in committed(project).values())
    state = State(project)
    assert RULE in state.stored.files
    assert all(state.is_as_written(n, (project / n).read_bytes()) for n in state.stored.files)


def test_every_answer_reaches_the_project(rc, project, home):
    skill(home / "it's $(here)/private")
    skill(project / "team/shared")
    folders = ["~/it's $(here)", "team"]
    answers = [
        f"roo_skill_dirs={json.dumps(folders)}",
        "roo_personal_skills=false",
        "roo_python=py -3",
    ]
    rc("init", *(f"--data={answer}" for answer in answers))
    settings = json.loads(read(project / ".roo/commander/settings.json"))
    assert settings["skill_dirs"] == folders and not (project / PERSONAL_INDEX).exists()
    assert "shared" in read(project / INDEX) and "private" not in read(project / INDEX)
    assert "private" in reader(project, "list").out
    usage = read(project / ".roo/rules/02-cli-usage.md")
    assert "`py -3 .roo/roo-commander.pyz " in usage and "`python3 .roo" not in usage
    commit(project)
    assert INDEX in run("git", "ls-files").stdout


def test_update_across_two_commits(template, project, skills):
    write(project / ".roomodes", USER_MODES)
    out = copy(os.path.relpath(template), project).out
    assert out.count("Running task") == 1 and "copier update --trust\n" in out
    prepend(project / RULE, "Our way.\n")
    edit(project / ".roomodes", "name: Roo Commander", "name: Boss")
    (project / ".roo/commands/explore-idea.md").unlink()
    dropped = ".roo/commands/plan-feature.md"
    prepend(project / dropped, "Carefully.\n")
    edit(project / RELEASE, "description: ", "description: Mine. ")
    commit(project)

    write(template / "template/.roo/commands/fresh.md.jinja", "{{ roo_skill_dirs | to_json }}")
    edit(template_file(template, RELEASE), "description: ", "description: Ours. ")
    write(template / "template/.roo/{% if roo_personal_skills %}on.md{% endif %}", "On.")
    write(template / "template/.roo/{% if roo_mcp %}off.md{% endif %}", "Off.")
    edit(template / "copier.yml", "plan-feature, ", "")
    edit(template / "reader/roo_commander/__init__.py", '= "', '= "9')
    release(template)
    skill(skills / "added-since")
    out = update(project).out

    assert read(project / RULE).startswith("Our way.") and read(project / RULE).endswith("Newer.\n")
    assert f"resolve the conflict markers in {RELEASE}" in out
    assert all(text in read(project / RELEASE) for text in ("Mine. ", "\n=======\n", "Ours. "))
    assert read(project / ".roo/commands/fresh.md") == "[]"
    assert [path.name for path in project.glob(".roo/*.md")] == ["on.md"]
    assert not (project / ".roo/commands/explore-idea.md").exists()
    assert read(project / ".roo/commander/backup/1" / dropped).startswith("Carefully.")
    modes = read(project / ".roomodes")
    assert modes.startswith(USER_MODES) and "name: Boss" in modes and "Newer." in modes
    assert "roo-commander 9" in reader(project, "--version").out
    assert "added-since" in read(project / PERSONAL_INDEX)
    assert out.count("The index names") == 1


def test_answers_turn_on_and_off_and_a_repo_is_not_stored(plain, rc, installed, skills, tmp_path):
    write(installed / ".roo/mcp.json", '{\n\t"mcpServers": {"mine": {"command": "x"}}\n}')
    before = committed(installed)
    rc("update", "-d", "roo_mcp=true")
    ours = json.loads(read(installed / ".roo/mcp.json"))["mcpServers"]["roo-commander"]
    assert [ours["command"], *ours["args"]] == ["python3", ZIPAPP, "mcp"]
    assert ours["alwaysAllow"] == ["list_skills", "search_skills", "read_skill"]
    assert "search_skills" in read(installed / ".roo/rules/02-cli-usage.md")
    assert "groups: []" in read(installed / ".roomodes")
    commit(installed)
    library = tmp_path / "their skills"
    skill(library / "skills/added")
    commit(library)
    plain.update(installed, "-d", "roo_mcp=false", "-d", f"roo_skills_repo={library}")
    assert committed(installed) == before
    assert "added" in read(installed / PERSONAL_INDEX) and (skills / "added").is_dir()


def test_a_formatters_run_breaks_nothing(npm, rc, template, project, skills):
    prettier = [npm("prettier@3") / "prettier/bin/prettier.cjs", "--write", "."]
    prettier += ["--use-tabs", "--prose-wrap=always", "--print-width=60", "--single-quote"]
    skill(project / ".claude/skills/team", "Ships our *app*, with_care and a long description.")
    skill(skills / "personal")
    hosts = [f"--agent={name}" for name in ("roo", "kilo", "cline")]
    rc("init", *hosts, "-d", "roo_mcp=true", checkout=template)
    run("node", *prettier)
    assert reader(project, "search", "ships").stdout.startswith("1. team")
    assert rc("doctor").startswith("0 errors, 0 warnings")
    formatted = snapshot(project)
    assert "needed no change" in rc("update", checkout=template)
    assert snapshot(project) == formatted

    routing = template_file(template, ".roo/rules-roo-commander/02-skill-routing.md")
    edit(routing, "design", "devise")
    release(template)
    out = rc("update", "-d", "roo_python=python", checkout=template)
    assert "conflict" not in out and "edited" not in out and "Newer." in read(project / RULE)
    run("node", *prettier)
    assert "edited" not in rc("uninstall", checkout=template)
    assert set(committed(project)) == {".claude/skills/team/SKILL.md"}


def link_with_dependencies(name, folder):
    """Link an installed package into `folder`, which is far quicker than installing it."""
    found = metadata.distribution(name)
    for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
        if not (folder / top).exists():
            (folder / top).symlink_to(found.locate_file(top))
    for needed in map(Requirement, found.requires or []):
        if not needed.marker or needed.marker.evaluate({"extra": ""}):
            link_with_dependencies(needed.name, folder)


def test_copier_alone_builds_the_same_bytes(source, default_install, project, tmp_path):
    """With nothing beside Copier, the task fetches what it builds with."""
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv" / PROGRAMS / "python"
    for name in ("copier", "pip"):
        link_with_dependencies(name, next(tmp_path.glob("venv/**/site-packages")))
    command = [python, "-m", "copier", "copy", "--trust", "--defaults", source, project]
    no_packages = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "UV_OFFLINE": "1", "UV_NO_CACHE": "1"}
    out = run(*command, env=no_packages, ok=False).out
    assert "Could not get the packages" in out and "Check the network" in out
    skill(tmp_path / "library/cloned")
    commit(tmp_path / "library")
    library = f"--data=roo_skills_repo={tmp_path / 'library'}"
    run(*command, library, env={"SOURCE_DATE_EPOCH": "1700000000", "PYTHONPATH": ""}, umask=0o077)
    assert "cloned" in read(project / PERSONAL_INDEX)
    assert committed(project) == committed(default_install)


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
    pyenv = Path(REAL_ENV.get("PYENV_ROOT") or Path(REAL_ENV.get("HOME", ""), ".pyenv"))
    candidates = [*pyenv.glob(f"versions/3.{minor}.*/bin/python"), shutil.which(f"python3.{minor}")]
    return next((p for p in candidates if p and not run(p, "-V", ok=None).returncode), None)


@pytest.mark.parametrize("minor", [9, 13], ids=["Python 3.9", "Python 3.13"])
def test_zipapp_on_a_bare_python_from_anywhere(minor, installed, skills, tmp_path):
    python = find_python(minor) or pytest.skip(f"needs Python 3.{minor}")
    skill(skills / "café", "Base de données 汉字.", "Line.\n" * 3000)
    env = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "XDG_CACHE_HOME": os.devnull}

    def call(*args):
        return run(
            python, "-S", "-W", "error", installed / ZIPAPP, *args, cwd=tmp_path, env=env
        ).out

    assert "汉字" in call("list") and "planning-in-phases" in call("list")
    assert call("search", "donnees").startswith("1. café")
    assert f"Next: python3 {installed / ZIPAPP} read café --page 2" in call("read", "café")
    call("generate-index")
    call("sync-index", "--check")
    assert call("doctor").startswith("0 errors")
    assert call("mcp") == ""


@pytest.mark.parametrize(
    "args", [["list"], ["read", "planning-in-phases"], ["search", "plan"]], ids=" ".join
)
def test_warm_start_imports_nothing_heavy(args, installed):
    command = [sys.executable, "-S", "-X", "importtime", ZIPAPP, *args]
    for _ in range(2):
        run(*command)
    imported = {line.split("|")[-1].strip() for line in run(*command).stderr.splitlines()}
    assert "roo_commander.cli" in imported
    assert not imported & {"zipfile", "yaml"}
