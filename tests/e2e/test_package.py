"""The installed command, from a wheel and from a git URL, run outside the checkout."""

import json
import shutil
import site
import sys

import pytest
import yaml

from helpers import (
    INDEX,
    USER_MODES,
    changes,
    commit,
    edit,
    read,
    run,
    skill,
    snapshot,
    update,
    v9_project,
    write,
)

RULE = ".roo/rules/03-skill-patterns.md"
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "", "UV_OFFLINE": "1"}


def install(folder, requirement):
    """A new environment with the package, borrowing its dependencies from this one."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    write(next(folder.glob("lib/*/site-packages")) / "borrowed.pth", site.getsitepackages()[0])
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    run(folder / "bin/python", "-m", "pip", "install", *options, requirement, env=OFFLINE)
    return folder / "bin"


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
    command("init", "--defaults", "--project", "--source", home / "more")
    first = snapshot(project)
    command("init", project)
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


def test_from_a_git_url_then_plain_copier_update(template, project, tmp_path):
    url = f"git+{template.as_uri()}"
    run(install(tmp_path / "venv", url) / "roo-commander", "init", "--defaults")
    assert answers(project)["_src_path"] == url
    commit(project)
    update(project)
    assert changes(project) == ""
    edit(template / "template" / RULE, "# Using", "# Newly using")
    commit(template)
    update(project)
    assert "Newly" in read(project / RULE)


def test_update_explains_itself_and_finds_its_answers(command, template, project):
    assert "not installed" in command("update", ok=False).out
    write(project / ".copier-answers.yml", "_src_path: other\n")
    command("init", "--defaults", "--template", template)
    assert "not a git repository" in command("update", ok=False).out
    commit(project)
    write(project / "draft.txt", "x")
    assert "uncommitted changes, such as draft.txt" in command("update", ok=False).out
    commit(project)
    edit(template / "template" / RULE, "# Using", "# Newly using")
    commit(template)
    command("update", "-d", "roo_mcp=true")
    assert "Newly" in read(project / RULE) and (project / ".roo/mcp.json").exists()
    assert read(project / ".copier-answers.yml") == "_src_path: other\n"


def test_force_moves_v9_to_a_backup(command, project):
    names = v9_project(project)
    old_modes = read(project / ".roomodes")
    write(project / ".roo/commands/mine.md", "Mine.")
    assert "init --force" in command("init", "--defaults", ok=False).out
    command("init", "--defaults", "--force")
    backup = project / ".roo/commander/backup/1"
    assert all(read(backup / name) == f"v9 {name}" for name in names)
    assert read(backup / ".roomodes") == old_modes
    assert not any((project / n).exists() and read(project / n).startswith("v9") for n in names)
    assert read(project / ".roomodes").startswith(USER_MODES)
    assert yaml.safe_load(read(project / ".roomodes"))["customModes"][1]["groups"] == []
    assert read(project / ".roo/commands/mine.md") == "Mine."

    write(project / RULE, "Edited.")
    command("init", "--defaults", "--force")
    assert read(project / ".roo/commander/backup/2" / RULE) == "Edited."
    assert read(project / RULE).startswith("# Using skills")


@pytest.mark.parametrize("lived_in", [False, True])
def test_install_then_uninstall_gives_back_every_byte(lived_in, command, project, skills, tmp_path):
    if lived_in:
        write(project / ".roomodes", USER_MODES.rstrip().replace("\n", "\r\n"))
        write(project / ".roorules", "Use tabs.")
        write(project / ".roo/commands/release.md", "Mine.")
        write(project / ".roo/mcp.json", '{"mcpServers": {}}')
        write(project / ".copier-answers.yml", "_src_path: other\n")
        write(project / "AGENTS.md", "Ours")
    skill(tmp_path / "library/cloned")
    commit(tmp_path / "library")
    before = snapshot(project)
    options = ["-d", "roo_mcp=true", "-d", "roo_other_agents=[kilo]", "--repo", "../library"]
    command("init", "--defaults", *options)
    command("pin", "cloned")
    assert "cloned (pinned)" in read(project / INDEX)
    command("uninstall")
    assert snapshot(project) == before


def test_uninstall_lists_what_it_leaves(command, installed):
    write(installed / RULE, "Edited.")
    write(installed / ".roo/commander/notes.txt", "Mine.")
    edit(installed / ".roomodes", "name: Roo Commander", "name: Boss")
    out = command("uninstall").out
    left = {name for name, (_, data) in snapshot(installed).items() if data}
    assert left == {RULE, ".roomodes", ".roo/commander/notes.txt"}
    assert all(name in out for name in left)
    assert "no .roo/commander/state.json" in command("uninstall", ok=False).out


def test_uninstall_trusts_no_record_that_leaves_the_project(command, installed):
    outside = write(installed.parent / "outside", "x")
    edit(installed / ".roo/commander/state.json", ".copier-answers.yml", "../outside")
    assert "outside the project" in command("uninstall", ok=False).out
    assert outside.exists()


def test_uninstall_spares_what_is_not_ours(command, project):
    write(project / INDEX, "My index.")
    write(project / ".roorules", "Use tabs.")
    command("init")
    write(project / ".copier-answers.yml", "_src_path: another template's\n")
    write(project / ".roo/rules/mine.md", "Mine.")
    (project / "vendor").mkdir()
    command("uninstall", cwd=project / "vendor", ok=False)
    command("uninstall")
    assert read(project / INDEX) == "My index." and not (project / ".roo/commander").exists()
    assert "another" in read(project / ".copier-answers.yml")
    assert "Use tabs." in read(project / ".roo/rules/00-project-rules.md")


def test_force_is_afresh_and_can_still_be_undone(command, project):
    command("init", "-d", "roo_mcp=true", "-d", "roo_other_agents=kilo")
    before = snapshot(project)
    for name in (".roomodes", ".roo/mcp.json", "AGENTS.md"):
        edit(project / name, "skill", "SKILL")
    command("init", "--force")
    assert read(project / ".roo/commander/backup/1/.gitignore") == "/.roo/mcp.json\n"
    shutil.rmtree(project / ".roo/commander/backup")
    assert snapshot(project) == before
    command("uninstall")
    assert snapshot(project) == {}


def test_init_never_changes_the_version_unasked(command, template, project):
    command("init", "--template", template)
    commit(project)
    edit(template / "template" / RULE, "# Using", "# Newly using")
    commit(template)
    command("update")
    before = snapshot(project)
    assert "Nothing was changed" in command("init").out
    assert snapshot(project) == before


def test_refusals_name_the_cause_and_write_nothing(command, project, tmp_path):
    assert "takes a list" in command("init", "-d", "roo_skill_dirs=[a", ok=False).out
    assert "plain command" in command("init", "-d", "roo_python=a;b", ok=False).out
    (tmp_path / "shared").mkdir()
    (project / ".roo").mkdir()
    (project / ".roo/commands").symlink_to(tmp_path / "shared")
    assert ".roo/commands is a link that leaves the project" in command("init", ok=False).out
    assert set(snapshot(project)) == {".roo", ".roo/commands"}


def test_footer_names_the_program_as_it_was_run(command, programs, skills):
    skill(skills / "long", body="Line.\n" * 900)
    assert f"Next: {programs}/roo-commander read long" in command("read", "long").out
