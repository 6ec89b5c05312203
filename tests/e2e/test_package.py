"""The installed command, from a wheel and from a git URL, run outside the checkout."""

import json
import re
import shutil
import sys
import sysconfig

import pytest
import yaml

from helpers import (
    INDEX,
    PROGRAMS,
    RULE,
    USER_MODES,
    commit,
    edit,
    prepend,
    read,
    release,
    run,
    skill,
    snapshot,
    update,
    v9_project,
    write,
)
from roo_commander.cli import main
from roo_commander_tasks.cli import COMMANDS

pytestmark = pytest.mark.xdist_group("package")  # One worker, so the wheel is built once.

OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "UV_OFFLINE": "1"}


def install(folder, requirement):
    """A new environment with the package, borrowing its dependencies from this one."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    write(next(folder.rglob("site-packages")) / "borrowed.pth", sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(folder / PROGRAMS / "python", "-m", "pip", "install", *options, requirement, env=OFFLINE)
    return folder / PROGRAMS


@pytest.fixture(scope="session")
def programs(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder, cwd=source)
    shutil.unpack_archive(next(folder.glob("*.tar.gz")), folder, filter="data")
    unpacked = next(folder.glob("*/pyproject.toml")).parent
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=unpacked)
    return install(folder / "venv", next(folder.glob("*.whl")))


@pytest.fixture
def command(programs):
    return lambda *args, **options: run(programs / "roo-commander", *args, env=OFFLINE, **options)


def answers(project):
    return yaml.safe_load(read(project / ".copier-answers.yml"))


def test_init_twice_and_the_readers_commands(
    command, programs, source, default_install, project, home
):
    skill(home / "more/extra")
    out = command("init", "--defaults", "--project", "--source", home / "more").out
    assert len(out.splitlines()) <= 15 and not re.search(r"\x1b|None|run\.py|copier|personal", out)
    assert "Execute and Subtasks" in out and " python3 .roo/roo-commander.pyz\n" in out
    assert "roo-commander update\nNext, in Roo:" in out and "turn on Read" in out
    first = snapshot(project)
    assert "nothing changed" in command("init", project).out
    assert snapshot(project) == first
    assert not list(project.rglob("__pycache__"))  # pip compiles a starter skill's scripts.
    head = run("git", "rev-parse", "HEAD", cwd=source).out
    assert answers(project)["_src_path"] == "gh:jezweb/roo-commander"
    assert head.startswith(str(answers(project)["_commit"]))
    assert answers(project)["roo_skill_dirs"] == ["~/more"]
    assert first[".roo/roo-commander.pyz"] == snapshot(default_install)[".roo/roo-commander.pyz"]
    found = run(programs / "roocommander", "list", "--json", cwd=project / ".roo/rules").stdout
    assert "extra" in [entry["name"] for entry in json.loads(found)]
    imports = run(programs / "roo-commander", "list", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "roo_commander.cli" in imports and "copier" not in imports


def test_force_moves_v9_to_a_backup(command, project):
    names = v9_project(project)
    old_modes = read(project / ".roomodes")
    write(project / ".roo/commands/mine.md", "Mine.")
    before = snapshot(project)
    assert re.search("v9.*\n.*init --force", command("init", "--defaults", ok=False).out)
    assert snapshot(project) == before
    command("init", "--defaults", "--force")
    backup = project / ".roo/commander/backup/1"
    assert all(read(backup / name) == f"v9 {name}" for name in names)
    assert read(backup / ".roomodes") == old_modes
    assert not any((project / n).exists() and read(project / n).startswith("v9") for n in names)
    assert read(project / ".roomodes").startswith(USER_MODES)
    assert yaml.safe_load(read(project / ".roomodes"))["customModes"][1]["groups"] == []
    assert read(project / ".roo/commands/mine.md") == "Mine."
    assert answers(project)["roo_own_commands"] == []


def test_force_is_afresh_and_can_still_be_undone(command, project):
    command("init", "-d", "roo_mcp=true", "-d", "roo_other_agents=kilo")
    before = snapshot(project)
    for name in (RULE, ".roomodes", ".roo/mcp.json", "AGENTS.md"):
        edit(project / name, "skill", "SKILL")
    command("init", "--force")
    assert "SKILL" in read(project / ".roo/commander/backup/1" / RULE)
    assert read(project / ".roo/commander/backup/.gitignore") == "*\n"
    shutil.rmtree(project / ".roo/commander/backup")
    assert snapshot(project) == before
    command("uninstall")
    assert snapshot(project) == {}


def test_footer_names_the_program_as_it_was_run(command, programs, skills):
    skill(skills / "long", body="Line.\n" * 900)
    assert f"Next: {programs}/roo-commander read long" in command("read", "long").out


def test_from_a_git_url_for_a_teammate_and_for_plain_copier(updatable, template, tmp_path):
    project, gone = updatable, str(tmp_path / "the first person's clone")
    edit(project / ".copier-answers.yml", str(template), gone)
    prepend(project / RULE, "Mine.\n")
    commit(project)
    release(template)
    url = f"git+{template.as_uri()}"
    program = install(tmp_path / "venv", url) / "roo-commander"

    assert "only this package's" in run(program, "update", "--keep-version", ok=False).out
    out = run(program, "update").out
    assert "this package served as the template" in out and "Updated Roo Commander from" in out
    assert read(project / RULE).startswith("Mine.") and read(project / RULE).endswith("Newer.\n")
    assert answers(project)["_src_path"] == gone

    fresh = tmp_path / "fresh"
    run(program, "init", fresh)
    assert answers(fresh)["_src_path"] == url
    commit(fresh)
    release(template)
    update(fresh)
    assert read(fresh / RULE).count("Newer.") == 2


def test_update_explains_itself_and_changes_the_version_only_if_asked(command, template, project):
    assert "not installed" in command("update", ok=False).out
    write(project / ".copier-answers.yml", "_src_path: other\n")
    command("init", "--defaults", "--template", template)
    assert "not a git repository" in command("update", ok=False).out
    commit(project)
    write(project / "draft.txt", "x")
    assert "uncommitted changes, such as draft.txt" in command("update", ok=False).out
    commit(project)
    release(template)
    new, old = run("git", "log", "--format=%h", cwd=template).out.split()

    out = command("update", "--keep-version", "-d", "roo_mcp=true").out
    assert out.startswith(f"Roo Commander stays at {old}.\nSet roo_mcp=true.\n")
    assert "Newer." not in read(project / RULE) and (project / ".roo/mcp.json").exists()
    commit(project)
    out = command("update").out
    assert out.startswith(f"Updated Roo Commander from {old} to {new}.\n") and RULE in out
    assert "Newer." in read(project / RULE) and "\x1b" not in out
    assert read(project / ".copier-answers.yml") == "_src_path: other\n"

    before = snapshot(project)
    assert "Nothing was changed" in command("init").out
    assert snapshot(project) == before


def test_install_then_uninstall_gives_back_every_byte(command, project, tmp_path):
    write(project / ".roomodes", USER_MODES.rstrip().replace("\n", "\r\n"))
    write(project / ".roorules", "Use tabs.")
    write(project / ".roo/commands/release.md", "Mine.")
    (project / ".roo/commands/plan-project.md").symlink_to("nowhere.md")
    write(project / ".roo/mcp.json", '{"mcpServers": {}}')
    write(project / ".roo/.gitignore", "scratch/")
    write(project / INDEX, "My index.")
    write(project / ".copier-answers.yml", "_src_path: other\n")
    write(project / "AGENTS.md", "Ours")
    for name in ("one", "two"):
        skill(tmp_path / name / f"from-{name}")
        commit(tmp_path / name)
    before = snapshot(project)
    options = ["-d", "roo_mcp=true", "-d", "roo_other_agents=[kilo]"]
    out = command("init", *options, "--repo", "../one", "--repo", "../two").out
    assert len(out.splitlines()) <= 15 and "Your own /plan-project, /release" in out
    assert not (project / ".roo/commands/nowhere.md").exists()
    assert "from-one" in read(project / INDEX) and "from-two" in read(project / INDEX)
    command("pin", "from-one")
    command("uninstall")
    assert snapshot(project) == before


def test_a_failed_clone_is_an_error_but_leaves_a_working_install(command, project, tmp_path):
    skill(tmp_path / "good/cloned")
    commit(tmp_path / "good")
    repos = ["--repo", f"file://me:secret@{tmp_path}/absent", "--repo", "../good"]
    out = command("init", "-d", "roo_personal_skills=false", *repos, ok=False).out
    assert "absent" in out and "secret" not in out and "not indexed" in out
    assert "cloned" in command("list").out and "cloned" not in read(project / INDEX)


def test_refusals_name_the_cause_and_write_nothing(project, tmp_path, capfd):
    def refusal(*args):
        assert main(["init", *args], COMMANDS)
        return "".join(capfd.readouterr())

    assert "takes a list" in refusal("-d", "roo_skill_dirs=[a")
    assert "plain command" in refusal("-d", "roo_python=a;b")
    out = refusal("--template", "file://me:secret@/template")
    assert "without a password" in out and "secret" not in out
    (tmp_path / "shared").mkdir()
    (project / ".roo").mkdir()
    (project / ".roo/commands").symlink_to(tmp_path / "shared")
    assert ".roo/commands is a link that leaves the project" in refusal()
    assert set(snapshot(project)) == {".roo", ".roo/commands"}
