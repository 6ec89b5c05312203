"""The real Kilo, Cline and OpenCode, with a scripted model. Run with `pytest -m hosts`, as root."""

import json
import os
import sys
from pathlib import Path

import pytest

from helpers import changes, commit, many_skills, package, read, run, skill, write

pytestmark = pytest.mark.hosts

PACKAGES = {
    "kilo": ("@kilocode/cli-linux-x64", "7.7.9"),
    "cline": ("@cline/cli-linux-x64", "3.0.76"),
    "opencode": ("opencode-linux-x64", "1.19.5"),
}
CEILINGS = {"kilo": 100_000, "opencode": 70_000, "cline": 55_000}
BUILT_IN = {"kilo": "kilo-config", "opencode": "customize-opencode", "cline": "run_commands"}
RULE = "Look for a skill on every request"
PRIVATE = "How we reconcile zeppelin invoices."
LINES = [f"{number:04} then carry on with the work, as the ledger says" for number in range(560)]


@pytest.fixture(scope="session", params=PACKAGES)
def host(request):
    return request.param


@pytest.fixture(scope="session")
def program(host, npm):
    name, version = PACKAGES[host]
    return npm(f"{name}@{version}") / name / "bin" / host


@pytest.fixture
def ask(host, program, project, tmp_path):
    """Give the host a task, and get the requests that the model was sent, each as text."""

    def call(prompt, *calls, agent=None):
        job = {"host": host, "program": str(program), "prompt": prompt, "calls": calls}
        path = write(tmp_path / "job.json", json.dumps({**job, "agent": agent}))
        env = [f"HOME={os.environ['HOME']}", f"PATH={os.environ['PATH']}"]
        driver = Path(__file__).with_name("scripted_model.py")
        run("unshare", "-n", "env", "-i", *env, sys.executable, driver, path)
        return [json.dumps(request, ensure_ascii=False) for request in json.loads(read(path))]

    return call


@pytest.fixture
def private(skills):
    return skill(skills / "ledger", PRIVATE, "\n".join(LINES) + "\n")


def install(host, kinds, project):
    commit(project)
    for kind in kinds:
        package("init", "--agent", host, *(["--global"] if kind == "global" else []))
    commit(project)


@pytest.mark.parametrize("kinds", [["project"], ["global"], ["global", "project"]])
def test_a_private_skill_among_600_arrives_whole_during_a_command(
    kinds, host, ask, private, project, skills
):
    names = many_skills(skills, 600)
    write(project / "CLAUDE.md", "The user's own rule.")
    install(host, kinds, project)
    read_it = ["read", {"filePath": str(private)}]
    if host == "cline":
        read_it = ["read_files", {"files": [{"path": str(private)}]}]
    first, second = ask("/wrap-session with a note", read_it)
    assert len(first.encode()) < CEILINGS[host]
    assert first.count(RULE) == first.count(PRIVATE) == 1
    assert all(name in first for name in names) and BUILT_IN[host] in first
    assert "Leave the work so that someone with no memory" in first and "with a note" in first
    assert host == "cline" or "The user's own rule." in first
    assert all(line in second for line in LINES)
    assert changes(project) == ""


def test_every_page_of_read_arrives(host, ask, private, project):
    install(host, ["project"], project)
    last = ask("Read it.", ["command", "python3 .roo/roo-commander.pyz read ledger"])[-1]
    assert all(line in last for line in LINES)


def test_a_fresh_clone_loses_no_skill(host, ask, private, project):
    skill(project / ".claude/skills/team", "The team's way with balloons.")
    install(host, ["project"], project)
    run("git", "clean", "-qfdX")
    (first,) = ask("Say hello.")
    assert RULE in first and "way with balloons" in first
    assert host == "cline" or PRIVATE in first  # Cline never lists that folder itself.


@pytest.mark.parametrize("kind", ["project", "global"])
def test_commanders_subtask_starts_with_the_skill_and_can_write(kind, host, ask, private, project):
    if host == "cline":
        pytest.skip("Cline has no subtasks")
    install(host, [kind], project)
    brief = {"description": "Work", "subagent_type": "general", "prompt": f"Skills:\n@{private}\n"}
    written = {"filePath": str(project / "done.txt"), "content": "Done."}
    commander, subtask, *_ = ask("Go.", ["task", brief], ["write", written], agent="roo-commander")
    assert "You coordinate" in commander and PRIVATE in commander and LINES[0] not in commander
    assert '"name": "bash"' not in commander and '"name": "read"' not in commander
    assert all(line in subtask for line in LINES) and RULE in subtask
    assert read(project / "done.txt") == "Done."
