"""Spellings of Python in cmd.exe, under Wine. Run with `pytest -m windows`."""

import json

import pytest
from wine import windows_path

from helpers import ZIPAPP, edit, write

pytestmark = pytest.mark.windows
SETTINGS = ".roo/commander/settings.json"


@pytest.mark.parametrize("spelling", ["python3", "py -3"])
def test_a_launcher_stands_in_for_the_projects_python(spelling, wine, installed, home, monkeypatch):
    edit(installed / SETTINGS, '"python3"', json.dumps(spelling))
    (home / "bin").mkdir()
    path = f"{wine.env['WINEPATH']};{windows_path(home / 'bin')}"
    monkeypatch.setitem(wine.env, "WINEPATH", path)
    step = "python .roo/commander/add_launcher.py"
    assert f"`{step}`" in wine.shell(f"python {ZIPAPP} doctor", installed).stdout
    assert str(home / "bin").replace("/", "\\") in wine.shell(step, installed).stdout

    reader = f"{spelling} {ZIPAPP}"
    assert "add_launcher" not in wine.shell(f"{reader} doctor", installed).stdout
    assert "planning-in-phases" in wine.shell(f'{reader} search "plan phases"', installed).stdout
    write(installed / "request", '{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n')
    assert json.loads(wine.shell(f"{reader} mcp < request", installed).stdout)["id"] == 7
