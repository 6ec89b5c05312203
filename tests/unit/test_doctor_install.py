"""What `doctor` finds wrong with an install's own files."""

import json

import pytest

from helpers import RULE, edit, prepend, write
from roo_commander_tasks.install import journal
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
)
def test_mcp_settings_count_only_with_roo_mcp_on(text, cause, line, installed, cli):
    write(installed / ".roo/mcp.json", text)
    assert problems(cli) == []
    edit(installed / ".copier-answers.yml", "roo_mcp: false", "roo_mcp: true")
    (problem,) = problems(cli)
    assert cause in problem[0] and problem[1] == line


def test_the_traces_of_an_interruption(installed, cli):
    journal.begin(State(installed), is_update=True)
    write(installed / RULE, "")
    assert [message for message, _ in problems(cli)] == [
        "empty",
        "an install or an update did not finish",
    ]
