"""One committed spelling of Python, on machines that have it and on those that do not."""

import json
import sys

import pytest

from helpers import ZIPAPP, read, write
from roo_commander.support.shell import find_program, split_command
from roo_commander_tasks.install import template

SETTINGS = ".roo/commander/settings.json"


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
def test_a_path_with_spaces_stays_one_word(answer, typed, words):
    files = template.render({"roo_python": answer})
    assert json.loads(files[SETTINGS])["python"] == typed
    assert f"{typed} {ZIPAPP}" in files[".roo/rules/02-cli-usage.md"].decode()
    assert split_command(typed) == words


def test_the_stub_that_opens_the_windows_store_is_no_python(tmp_path):
    for name in ("WindowsApps/python3.exe", "real/python3.exe"):
        write(tmp_path / name, "").chmod(0o755)
    assert find_program("real/python3.exe", str(tmp_path))
    assert not find_program("WindowsApps/python3.exe", str(tmp_path))


def test_doctor_names_a_python_that_this_machine_lacks_and_its_fix_works(installed, rc):
    rc("init", "-d", "roo_python=python-of-another-machine", "-d", "roo_mcp=true")
    assert "`roo-commander update -d roo_python=NAME`" in rc("doctor")
    rc("update", "-d", f"roo_python={sys.executable}")
    assert rc("doctor").startswith("0 errors, 0 warnings")
    server = json.loads(read(installed / ".roo/mcp.json"))["mcpServers"]["roo-commander"]
    assert server["command"] == sys.executable
