"""What `doctor` finds wrong with an install's own files."""

import json
import zipfile

import pytest

from helpers import REPO, RULE, USER_MODES, ZIPAPP, edit, prepend, write
from roo_commander import __version__
from roo_commander.checks.installation import SLASH_COMMANDS
from roo_commander_tasks.install import unfinished
from roo_commander_tasks.install.state import State


def problems(cli):
    found = json.loads(cli("doctor", "--json").out)
    return [(f["message"], f["line"]) for f in found if f["kind"] in ("install", "mcp", "python")]


@pytest.mark.parametrize("name", [".roo/commander/state.json", ".copier-answers.yml"])
def test_conflict_markers(name, installed, cli):
    assert problems(cli) == []
    prepend(installed / name, "\r\n<<<<<<< HEAD\r\n")
    ((message, line),) = problems(cli)
    assert "conflict markers" in message and line == 2


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ('{\n// mine\n"mcpServers": {}}', "not valid JSON", 2),
        ('{"mcpServers": {}}', "no server", None),
        ("[]", "no server", None),
        ('{"mcpServers": {"roo-commander": {"command": "C:/Program"}}}', "does not have", None),
    ],
    ids=["a comment", "no server", "a list", "an absent program"],
)
def test_mcp_settings_count_only_with_roo_mcp_on(text, cause, line, installed, cli):
    write(installed / ".roo/mcp.json", text)
    assert problems(cli) == []
    edit(installed / ".copier-answers.yml", "roo_mcp: false", "roo_mcp: true")
    (problem,) = problems(cli)
    assert cause in problem[0] and problem[1] == line


def test_the_traces_of_an_interruption(installed, cli):
    unfinished.begin(State(installed), is_update=True)
    write(installed / RULE, "")
    assert [message for message, _ in problems(cli)] == [
        "an install or an update did not finish",
        "empty",
    ]


def zipapp_of(version, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("site-packages/roo_commander/__init__.py", f'__version__ = "{version}"\n')


@pytest.mark.parametrize(("version", "is_older"), [("9.12.0", True), ("100.0.0", False)])
def test_an_older_reader_is_named(version, is_older, installed, cli):
    zipapp_of(version, installed / ZIPAPP)
    assert (f"is version {version}, older than the {__version__}" in cli("doctor").out) == is_older


def test_doctor_knows_the_templates_commands():
    names = (path.name.partition(".")[0] for path in (REPO / "template/.roo/commands").iterdir())
    assert sorted(names) == sorted(SLASH_COMMANDS)


OUR_MODE = """  - slug: roo-commander
    name: Commander
    roleDefinition: Delegate.
    groups: []
    whenToUse: |-
      <skills-index>
      </skills-index>
"""


@pytest.fixture
def user_install(home):
    write(home / ".roo-commander/settings.json", "{}")
    zipapp_of(__version__, home / ".roo-commander/roo-commander.pyz")
    files = [write(home / name, USER_MODES + OUR_MODE) for name in ("code.yaml", "cursor.yaml")]
    write(home / ".roo-commander/modes-files.txt", "".join(f"{file}\n" for file in files))
    for name in SLASH_COMMANDS:
        write(home / f".roo/commands/{name}.md", "Text.")


def faults_of_the_install(cli):
    found = json.loads(cli("doctor", "--json").out)
    kinds = ("install", "roomodes", "settings", "version", "rules")
    return [(f["path"], f["message"]) for f in found if f["kind"] in kinds]


def test_a_whole_user_install_gives_the_prefix_to_allow(user_install, home, cli):
    assert faults_of_the_install(cli) == []
    out = cli("doctor").out
    assert f'then Save: python3 "{home.as_posix()}/.roo-commander/roo-commander.pyz"\n' in out
    assert "Auto-Approve Enabled" in out and "Allowed Auto-Execute Commands" in out


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        pytest.param("cursor.yaml", USER_MODES, "mode is missing", id="no entry"),
        pytest.param("code.yaml", "customModes: [", "hide every mode", id="bad YAML"),
        pytest.param(
            "code.yaml", USER_MODES + OUR_MODE.replace("</", ""), "has lost", id="no index"
        ),
        pytest.param(".roo-commander/roo-commander.pyz", "x", "damaged", id="bad zipapp"),
        pytest.param(".roo-commander/settings.json", "{", "not valid JSON", id="bad settings"),
        pytest.param(".roo/commands/release.md", "", "empty", id="empty command"),
    ],
)
def test_faults_of_the_user_install(name, text, cause, user_install, home, cli):
    write(home / name, text)
    ((path, message),) = faults_of_the_install(cli)
    assert path == str(home / name) and cause in message


def test_a_user_install_that_no_editor_has(user_install, home, cli):
    write(home / ".roo-commander/modes-files.txt", "")
    assert "--modes-file" in cli("doctor").out and cli("doctor").status == 1


def test_a_stale_user_install_is_named_in_a_project_with_its_own(
    user_install, installed, home, cli
):
    assert f"{home / 'code.yaml'}" in cli("doctor").out
