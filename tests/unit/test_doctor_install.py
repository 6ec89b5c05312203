"""What the package's `doctor` finds wrong with an install, and whether its fixes work."""

import json
import shutil
import zipfile

import pytest

from helpers import RULE, USER_MODES, ZIPAPP, commit, prepend, read, run, skill, write
from roo_commander import __version__
from roo_commander_tasks.install import copier_update
from roo_commander_tasks.install.state import State

STATE = ".roo/commander/state.json"
MODES = ".vscode-mock/global-storage/settings/custom_modes.yaml"


@pytest.fixture
def findings(rc):
    """Those of one kind, or else all the errors and warnings."""

    def call(kind=None):
        found = json.loads(rc("doctor", "--json", status=None))
        return [f for f in found if (f["kind"] == kind if kind else f["level"] != "note")]

    return call


def follow(rc, finding):
    """Run the first command that a fix names."""
    program, *words = finding["fix"].split("`")[1].split()
    assert program == "roo-commander"
    rc(*words)


@pytest.mark.parametrize("name", [RULE, ".copier-answers.yml"])
def test_conflict_markers(name, installed, findings):
    assert findings() == []
    prepend(installed / name, "\r\n<<<<<<< HEAD\r\n")
    (found,) = [one for one in findings() if one["kind"] == "rules"]
    assert "conflict markers" in found["message"] and found["line"] == 2


@pytest.mark.parametrize("name", [STATE, ".roo/commander/skills-lock.json"])
def test_a_record_with_a_conflict(name, installed, findings):
    write(installed / name, "<<<<<<< HEAD\n{}\n")
    (found,) = findings()
    assert name.rpartition("/")[2] in found["message"] and "conflict" in found["fix"]


@pytest.mark.parametrize(
    ("name", "text", "cause", "line"),
    [
        (".roo/mcp.json", '{\n// mine\n"mcpServers": {}}', "not valid", 2),
        (".roomodes", "all: &m\n- slug: a\ncustomModes: *m\n", "cannot be changed safely", 3),
        (".kilo/kilo.json", '{\n"instructions": "a.md"}', "not a list", 2),
    ],
    ids=["mcp.json", ".roomodes", "kilo.json"],
)
def test_a_file_that_init_refused_gets_its_own_fix(
    name, text, cause, line, installed, rc, findings
):
    write(installed / name, text)
    assert f"{name}:{line}" in rc("init", "--agent=kilo", "-d", "roo_mcp=true", status=1)
    (found,) = findings()
    assert cause in found["message"] and found["line"] == line
    assert "roo-commander" not in found["fix"]
    (installed / name).unlink()
    follow(rc, *findings())
    assert findings() == []


def test_an_index_that_no_clone_would_get(installed, findings):
    prepend(installed / ".gitignore", "01-skills-index.md\n")
    commit(installed)
    (found,) = findings()
    assert "git ignores" in found["message"]
    prepend(installed / ".gitignore", ".roo/\n")
    run("git", "rm", "-rq", "--cached", ".roo")  # Then each teammate runs `update`.
    assert findings() == []


def test_mcp_settings_count_only_with_roo_mcp_on(installed, findings):
    write(installed / ".roo/mcp.json", "[")
    assert findings() == []


def test_the_traces_of_an_interruption(installed, findings, rc):
    write(installed / RULE, "")
    copier_update.write_journal(State(installed))
    found = findings()
    assert [f["message"] for f in found] == ["an update did not finish", "missing or empty"]
    for finding in found:
        follow(rc, finding)
    assert findings() == []


@pytest.mark.parametrize(("version", "is_older"), [("9.12.0", True), ("100.0.0", False)])
def test_an_older_reader_is_named_and_a_newer_one_is_kept(version, is_older, installed, rc):
    with zipfile.ZipFile(installed / ZIPAPP, "w") as archive:
        archive.writestr("site-packages/roo_commander/__init__.py", f'__version__ = "{version}"\n')
    assert (f"is version {version}, older than the {__version__}" in rc("doctor")) == is_older
    assert is_older or "this package is older" in rc("update", status=1)


def test_locked_skills_that_a_clone_lacks(installed, rc, findings, tmp_path):
    skill(tmp_path / "library/deploy")
    commit(tmp_path / "library")
    rc("skills", "add", "../library", "--all")
    shutil.rmtree(installed / ".claude")
    (found,) = findings("lock")
    assert "deploy" in found["message"]
    follow(rc, found)
    assert findings() == []


def test_skills_that_a_hosts_ignore_file_blocks(installed, rc, findings):
    for name in ("blocked", "let-through"):
        skill(installed / ".claude/skills" / name)
    write(installed / ".rooignore", "\ufeff.claude/skills/*\r\n!.claude/skills/let-through\r\n")
    assert ".rooignore: it stops Roo from reading blocked." in rc("init")
    assert [found["message"] for found in findings()] == ["it stops Roo from reading blocked"]
    assert ".rooignore" in rc("doctor", "blocked", status=1)
    assert ".rooignore" not in rc("doctor", "let-through")


def test_the_heaviest_rule_files_of_the_user_are_named(installed, home, findings):
    sizes = {home / ".roo/rules/all.md": 9000, installed / "AGENTS.md": 30_000}
    sizes[installed / ".roo/rules/deep/style.md"] = 4000
    for path, size in {**sizes, installed / ".roo/rules/short.md": 300}.items():
        write(path, "x" * size)
    write(installed / "CLAUDE.md", "x" * 50_000)  # Roo does not send it.
    found = [f for f in findings("cost") if "writing-findable-skills" in f["fix"]]
    assert [f["path"] for f in found] == [str(p) for p in sorted(sizes, key=sizes.get)[::-1]]
    assert "30,000 bytes" in found[0]["message"]


@pytest.fixture
def global_install(home, rc):
    write(home / MODES, USER_MODES)
    rc("init", "--global")


def test_a_whole_global_install_gives_the_prefix_to_allow(global_install, home, findings):
    assert findings() == []
    (found,) = findings("approval")
    assert f' "{home.as_posix()}/.roo-commander/roo-commander.pyz" ' in found["fix"]
    assert "Auto-Approve Enabled" in found["fix"] and "Allowed Auto-Execute" in found["fix"]


def test_faults_of_the_global_install_and_their_fixes(global_install, home, findings, rc):
    new_editor = ".cursor-server/data/User/globalStorage/rooveterinaryinc.roo-cline/settings"
    faults = [
        (MODES, USER_MODES, "is missing"),
        (MODES, read(home / MODES).replace(home.as_posix(), "/other"), "this machine's reader"),
        (f"{new_editor}/custom_modes.yaml", USER_MODES, "lacks our mode"),
        (".roo-commander/roo-commander.pyz", "x", "damaged"),
        (".roo/commands/release.md", "", "empty"),
    ]
    for name, text, cause in faults:
        write(home / name, text)
        (found,) = findings()
        assert found["path"] == str(home / name) and cause in found["message"]
        follow(rc, found)
    assert findings() == []


def test_the_global_install_is_checked_in_a_project_with_its_own(
    global_install, installed, home, findings
):
    write(home / MODES, "customModes: [")
    (found,) = findings("roomodes")
    assert found["path"] == str(home / MODES) and "not valid YAML" in found["message"]
    write(home / ".roo-commander/settings.json", "{")
    assert "not valid JSON" in findings("settings")[0]["message"]
