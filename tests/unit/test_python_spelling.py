"""One committed spelling of Python, on machines that have it and on those that do not."""

import json
import os
import subprocess
import sys

import copier
import pytest

from helpers import ZIPAPP, edit, read, run, write
from roo_commander.support.shell import find_program, split_command

SETTINGS = ".roo/commander/settings.json"
LAUNCHER = ".roo/commander/add_launcher.py"


@pytest.mark.parametrize(
    ("answer", "typed", "words"),
    [
        ("py -3", "py -3", ["py", "-3"]),
        ("/usr/bin/env python3", "/usr/bin/env python3", ["/usr/bin/env", "python3"]),
        ("/opt/my own tools/python", '/opt/my" "own" "tools/python', ["/opt/my own tools/python"]),
        (
            r"C:\Program Files (x86)\Py\python.exe -X utf8",
            r'C:\Program" "Files" ("x86")"\Py\python.exe -X utf8',
            [r"C:\Program Files (x86)\Py\python.exe", "-X", "utf8"],
        ),
    ],
    ids=["an option", "through env", "spaces", "a Windows path"],
)
def test_a_path_with_spaces_stays_one_word(answer, typed, words, source, project):
    copier.run_copy(str(source), project, {"roo_python": answer}, defaults=True, skip_tasks=True)
    assert json.loads(read(project / SETTINGS))["python"] == typed
    assert f"{typed} {ZIPAPP}" in read(project / ".roo/rules/02-cli-usage.md")
    assert split_command(typed) == words


def test_the_stub_that_opens_the_windows_store_is_no_python(tmp_path):
    for name in ("WindowsApps/python3.exe", "real/python3.exe"):
        write(tmp_path / name, "").chmod(0o755)
    assert find_program("real/python3.exe", str(tmp_path))
    assert not find_program("WindowsApps/python3.exe", str(tmp_path))


@pytest.fixture
def teammate(installed, home, monkeypatch):
    """A project from Windows, on a machine whose only Python is `python`."""
    if os.name == "nt":
        pytest.skip("needs a machine without py")
    edit(installed / SETTINGS, '"python3"', '"py -3"')
    edit(installed / ".copier-answers.yml", "roo_mcp: false", "roo_mcp: true")
    server = {"command": "py", "args": ["-3", ZIPAPP, "mcp"]}
    write(installed / ".roo/mcp.json", json.dumps({"mcpServers": {"roo-commander": server}}))
    folder = home / ".local/bin"
    folder.mkdir(parents=True)
    (folder / "python").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(folder))
    return folder


def findings(cli, *kinds):
    return [found for found in json.loads(cli("doctor", "--json").out) if found["kind"] in kinds]


def test_the_one_step_that_doctor_names_serves_the_rules_and_mcp(teammate, cli):
    found = findings(cli, "python", "mcp")
    assert len(found) == 2
    (step,) = {finding["fix"].split("`")[1] for finding in found}
    for _ in range(2):
        run(*step.split())
    assert findings(cli, "python", "mcp") == []
    assert "planning-in-phases" in run("py", "-3", ZIPAPP, "search", "plan in phases").out
    ping = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    assert json.loads(subprocess.check_output(["py", "-3", ZIPAPP, "mcp"], input=ping))["id"] == 1


def test_the_launcher_replaces_nothing_and_goes_only_on_the_path(teammate, project, tmp_path):
    write(teammate / "py", "Mine.")
    assert "not a launcher of ours" in run("python", LAUNCHER, ok=False).out
    assert read(teammate / "py") == "Mine."
    assert "no folder on your PATH" in run("python", LAUNCHER, tmp_path, ok=False).out
    edit(project / SETTINGS, "py -3", "../ls")
    assert "cannot stand in" in run("python", LAUNCHER, ok=False).out
    assert sorted(os.listdir(teammate)) == ["py", "python"]


def test_the_launcher_of_the_install_for_all_projects(teammate, project, home):
    (project / ".roo/commander").rename(home / ".roo-commander")
    run("python", home / ".roo-commander/add_launcher.py")
    assert run("py", "-3", "-c", "print(6 * 7)").stdout == "42\n"
