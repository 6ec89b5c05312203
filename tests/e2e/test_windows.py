"""The reader and the package on Windows Python under Wine.

Run with `pytest -m windows`.
"""

import json
import re
import sys
import zipfile

import pytest
import yaml
from wine import windows_path

from helpers import (
    PERSONAL_INDEX,
    REAL_ENV,
    USER_MODES,
    ZIPAPP,
    edit,
    read,
    run,
    skill,
    snapshot,
    write,
)

pytestmark = pytest.mark.windows
SETTINGS = ".roo/commander/settings.json"
READER = f"python {ZIPAPP}"


@pytest.fixture(scope="module")
def package(wine, source, tmp_path_factory):
    """The command line of our package, installed for Windows."""
    folder = tmp_path_factory.mktemp("package")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    run(*pip, "wheel", "--no-deps", "-w", folder, source, env=REAL_ENV)
    (wheel,) = folder.glob("*.whl")
    version = wine.shell("python -V", folder).stdout.split()[1]
    for_windows = ["--platform=win_amd64", f"--python-version={version}", "--only-binary=:all:"]
    # pip judges a dependency's conditions by this machine, so it would leave these two out.
    wanted = [wheel, "colorama", "pywin32"]
    wanted.append("pydantic<2.7")  # Later ones need a DLL that Wine 8 lacks.
    run(*pip, "install", *for_windows, "--target", folder / "site", *wanted, env=REAL_ENV)
    start = f"import site; site.addsitedir({windows_path(folder / 'site')!r})\n"
    write(folder / "start/sitecustomize.py", start)
    wine.env["PYTHONPATH"] = windows_path(folder / "start")
    write(folder / "main.py", "from roo_commander_tasks.cli import main; main()\n")
    return f'python "{windows_path(folder / "main.py")}"'


@pytest.fixture
def windows(wine, project):
    return lambda line, **options: wine.shell(line, project, **options)


def test_init_work_and_uninstall(windows, package, project, skills, default_install):
    lines = [f"Line {number} of 汉字." for number in range(900)]
    skill(skills / "café", "Base de données.", "\n".join(lines))
    write(skills / "café/references/a.md", "Bundled.")
    write(project / ".roomodes", USER_MODES.replace("\n", "\r\n"))
    write(project / ".roo/commands/release.md", "Mine.\r\n")
    before = snapshot(project)

    windows(f"{package} init --defaults -d roo_mcp=true")
    python = json.loads(read(project / SETTINGS))["python"]
    assert windows(f"{python} {ZIPAPP} doctor").stdout.startswith("0 errors, 0 warnings")
    assert zipfile.is_zipfile(project / ZIPAPP)
    assert (project / ZIPAPP).read_bytes() == (default_install / ZIPAPP).read_bytes()
    assert "café" in read(project / PERSONAL_INDEX)

    seen, line = "", f"{READER} read café"
    while line:
        page = windows(line).stdout
        seen += page
        line = "".join(re.findall("Next: (.*)", page))
    assert set(lines) <= set(seen.splitlines())
    assert windows(f"{READER} read café references\\a.md").stdout == "Bundled."
    assert "Refused" in windows(f"{READER} read café ..\\..\\..\\x", ok=False).stderr
    assert windows(f'{READER} search "donnees"').stdout.startswith("1. café")
    skill(skills / "late")
    windows(f"{READER} list")
    assert "late" in read(project / PERSONAL_INDEX)
    windows(f"{READER} sync-index --check")

    call = {"name": "read_skill", "arguments": {"name": "café"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    write(project.parent / "request", json.dumps(request) + "\r\n")
    reply = json.loads(windows(f"{READER} mcp < ..\\request").stdout)
    assert lines[-1] in reply["result"]["content"][0]["text"]

    windows(f"{package} uninstall")
    assert snapshot(project) == before


def test_the_install_for_all_projects(windows, package, project, home, skills):
    skill(skills / "house-style", "How we word a commit.")
    modes = write(home / "modes.yaml", USER_MODES.replace("\n", "\r\n"))
    before = modes.read_bytes()
    windows(f'{package} init --global --modes-file "{windows_path(modes)}"')
    (ours,) = [m for m in yaml.safe_load(read(modes))["customModes"] if m["slug"] != "docs"]
    assert "How we word a commit." in ours["whenToUse"]

    reader = f'python "{windows_path(home)}/.roo-commander/roo-commander.pyz"'.replace("\\", "/")
    path = re.search("read_file (.*)", windows(f'{reader} search "word a commit"').stdout)[1]
    assert "Body." in windows(f'type "{path}"'.replace("/", "\\")).stdout
    windows(f"{package} uninstall --global")
    assert modes.read_bytes() == before and list(project.iterdir()) == []


def test_a_teams_skills_from_a_plain_folder(windows, package, project, tmp_path):
    skill(tmp_path / "library/forms", "Fill in PDF forms for tax returns.")
    skills = f"{package} skills"
    found = json.loads(windows(f'{skills} find "tax returns" --in ..\\library --json').stdout)
    windows(f"{skills} {found[0]['command'].partition(' skills ')[2]}")
    edit(project / ".claude/skills/forms/SKILL.md", "Body.", "Ours.")
    assert "forms: its files differ" in windows(f"{skills} check", ok=False).stdout
    windows(f"{skills} accept forms")
    windows(f"{skills} star forms")
    write(project / ".roo/commander/skill-tests.yml", "forms:\r\n  - my tax return\r\n")
    windows(f"{skills} check")
    assert json.loads(windows(f"{skills} list --json").stdout)[0]["state"] == "accepted"


def test_a_project_from_linux_prints_commands_that_run_here(windows, installed, skills):
    skill(skills / "long", body="Line.\n" * 3000)
    (line,) = re.findall("Next: (.*)", windows(f"{READER} read long").stdout)
    assert "This is the end." in windows(line).stdout


def test_an_index_that_is_open_elsewhere_is_written_once_it_is_closed(windows, installed, skills):
    skill(skills / "late")
    script = f"""
import glob, subprocess, sys, time
with open({PERSONAL_INDEX!r}) as held:
    child = subprocess.Popen([sys.executable, {ZIPAPP!r}, "sync-index"])
    while child.poll() is None and not glob.glob(".roo/rules/.*.tmp"):
        time.sleep(0.01)
    time.sleep(0.3)
sys.exit(child.wait())
"""
    write(installed.parent / "hold.py", script)
    windows("python ..\\hold.py")
    assert "late" in read(installed / PERSONAL_INDEX)
