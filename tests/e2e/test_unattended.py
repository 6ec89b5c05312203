"""The unattended loop: with a stand-in for Roo, and under `-m hosts` with Roo's command line."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from helpers import REPO, commit, read, run, write

SCRIPT = ".roo/commander/skills/session-md-handoff/scripts/run_phases.py"
STAND_IN = """
import json, os, pathlib, subprocess, sys, time

def emit(**event):
    print(json.dumps(event), flush=True)

def replace(old, new):
    path = pathlib.Path("SESSION.md")
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))

def finish_phase():
    replace("🔄", "✅")
    replace("⏸️", "🔄")

def wrap():
    subprocess.run(["git", "commit", "-q", "--allow-empty", "-am", "checkpoint"], check=True)

def receive():
    with open("received.jsonl", "a") as log:
        print(json.dumps({**json.loads(input()), "options": sys.argv[1:]}), file=log)

receive()
print("A line that is not JSON.")
ROUND
emit(type="result", content="Say LOOP_COMPLETE when it is all done.")
sys.stdin.read()
"""
ASK = "emit(type='assistant', subtype='followup', done=True, content='Deploy?'); receive()"

pytestmark = pytest.mark.posix  # The stand-in needs a shebang.


def session(*names):
    marks = ["🔄"] + ["⏸️"] * len(names)
    phases = [f"## Phase {n}: {name} {marks[n - 1]}\n" for n, name in enumerate(names, 1)]
    return "# Session State\n\n" + "\n- [ ] A task\n\n".join(phases)


@pytest.fixture
def stand_in(installed, tmp_path, monkeypatch):
    """Puts a `roo` on the PATH that runs the given code as its round."""
    write(installed / "SESSION.md", session("One", "Two", "Three"))
    commit(installed)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)

    def make(code):
        text = f"#!{sys.executable}{STAND_IN.replace('ROUND', code)}"
        write(tmp_path / "bin/roo", text).chmod(0o755)

    return make


def loop(*args, status):
    done = run(sys.executable, SCRIPT, *args, ok=None, timeout=60)
    assert done.returncode == status, done.out
    return done.out


def received():
    path = Path("received.jsonl")
    return [json.loads(line) for line in read(path).splitlines()] if path.exists() else []


def test_a_round_for_each_phase_and_then_the_closing_word(stand_in):
    stand_in("finish_phase(); wrap()")
    assert loop("--", "--model", "m", status=0).endswith("\nLOOP_COMPLETE\n")
    assert [message["command"] for message in received()] == ["start"] * 3
    assert received()[0]["options"][-4:] == ["--mode", "roo-commander", "--model", "m"]
    assert "--ephemeral" in received()[0]["options"]
    assert not re.search(r"(?:^|\s)/[\w.-]+(?=\s|$)", received()[0]["prompt"])  # as Roo matches
    assert loop(status=0).endswith("\nLOOP_COMPLETE\n") and len(received()) == 3


def test_with_only_the_install_for_all_projects(stand_in, project, home):
    stand_in("finish_phase(); wrap()")
    shutil.move(project / ".roo/commander", home / ".roo-commander")
    script = home / SCRIPT.replace(".roo/commander", ".roo-commander")
    modes = (project / ".roomodes").rename(home / "modes")
    assert "--modes-file" in run(sys.executable, script, ok=False).out and not received()
    write(home / ".vscode-mock/global-storage/settings/custom_modes.yaml", read(modes))
    assert run(sys.executable, script).out.endswith("\nLOOP_COMPLETE\n")
    assert "--ephemeral" not in received()[0]["options"]  # With it, Roo sees no global mode.


def test_the_command_in_the_ralph_configuration(stand_in):
    stand_in("finish_phase(); wrap()")
    page = read(REPO / "docs/reference/unattended.md")
    config = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    command = [config["cli"]["command"], *config["cli"]["args"]]
    last_lines = [run(*command).out.splitlines()[-1] for _ in range(3)]
    closing_word = config["event_loop"]["completion_promise"]
    assert last_lines == ["2 phase(s) to go.", "1 phase(s) to go.", closing_word]
    longest = config["event_loop"]["max_iterations"] * config["adapters"]["claude"]["timeout"]
    assert config["event_loop"]["max_runtime_seconds"] >= longest


def test_a_round_that_only_ticks_a_task_is_progress(stand_in):
    stand_in("replace('[ ]', '[x]'); wrap()")
    assert loop("--rounds", "1", status=0).endswith("\n3 phase(s) to go.\n")


def test_running_out_of_rounds_is_no_success(stand_in):
    stand_in("finish_phase(); wrap()")
    assert "1 phase(s) to go.\nStopped. All 2 rounds" in loop("--rounds", "2", status=1)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("replace('🔄', '🚫'); wrap()", "Phase 1: One 🚫 is blocked"),
        ("wrap()", "finished no task"),
        ("finish_phase()", "uncommitted changes"),
        (f"{ASK}; finish_phase(); wrap()", "asked a question"),
        ("sys.exit('No API key provided.')", "mid-round.\nNo API key provided."),
        ("emit(type='control', subtype='error', content='401'); input()", "cannot go on: 401"),
        ("emit(type='assistant', subtype='mistake_limit_reached'); input()", "cannot go on"),
    ],
    ids=["blocked", "no progress", "uncommitted", "a question", "a crash", "an error", "stuck"],
)
def test_it_stops_for_a_person(code, reason, stand_in):
    stand_in(code)
    out = loop(status=1)
    assert reason in out and "\nLOOP_COMPLETE\n" not in out
    start, *answers = received()
    assert start["command"] == "start"
    assert ["not a yes" in answer["prompt"] for answer in answers] == [True] * (ASK in code)


def test_a_round_that_takes_too_long(stand_in):
    stand_in("time.sleep(600)")
    assert "Raise --minutes" in loop("--minutes", "0.01", status=1)


def test_ending_the_loop_ends_roo(stand_in):
    stand_in("emit(type='error', content=os.getpid()); time.sleep(600)")
    with subprocess.Popen([sys.executable, SCRIPT], stdout=subprocess.PIPE, text=True) as process:
        roo = next(int(line.split()[-1]) for line in process.stdout if "error:" in line)
        process.send_signal(signal.SIGTERM)
    with pytest.raises(ProcessLookupError):
        os.kill(roo, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_session_file_as_windows_saves_it(encoding, stand_in, project):
    write(project / "SESSION.md", "## Phase 1: One ✅\r\n## ✅ Phase 2\r\n".encode(encoding))
    stand_in("")
    assert "uncommitted changes" in loop(status=1)
    commit(project)
    assert loop(status=0) == "Every phase is complete.\nLOOP_COMPLETE\n"


def test_it_starts_no_round_without_phases_git_or_roo(stand_in, project, monkeypatch):
    stand_in("")
    loop("--rounds", "0", status=2)
    shutil.rmtree(project / ".git")
    assert "not a git repository" in loop(status=1)
    write(project / "SESSION.md", "# Notes\n")
    assert "/plan-project" in loop(status=1)
    monkeypatch.setenv("PATH", "")
    assert "not on the PATH" in loop(status=1)
    assert received() == []


@pytest.mark.hosts
@pytest.mark.skipif(not shutil.which("roo"), reason="needs Roo's command line")
@pytest.mark.parametrize(
    ("second", "ending", "checkpoints"),
    [
        ("Two", "\nLOOP_COMPLETE\n", 3),
        ("Deploy", "Deploy 🚫 is blocked", 2),
        ("Chatter", "Roo cannot go on", 1),
    ],
    ids=["to the end", "a question", "no tool is used"],
)
def test_with_the_real_roo(second, ending, checkpoints, installed, tmp_path):
    write(installed / "SESSION.md", session("One", second, "Three"))
    commit(installed)
    for name in ("user.name", "user.email"):
        run("git", "config", name, "scripted")
    driver, log = Path(__file__).with_name("scripted_rounds.py"), tmp_path / "requests.json"
    isolated = ["unshare", "-n", "env", "-i", *(f"{n}={os.environ[n]}" for n in ("HOME", "PATH"))]
    options = ["--minutes", "3", "--", "--provider", "roo", "--api-key", "x", "--model", "scripted"]
    command = [sys.executable, driver, log, sys.executable, SCRIPT, *options]
    assert ending in run(*isolated, *command, ok=second == "Two").out
    assert run("git", "log", "--format=%s").out.count("checkpoint") == checkpoints

    requests = json.loads(read(log))
    tasks = [json.dumps(r["messages"]) for r in requests if len(r["messages"]) == 2]  # no history
    a_round = ["You are Roo Commander", "Resume the work.", "Review.", "no memory of it"]
    assert all(words in tasks[n] for n, words in enumerate(a_round * checkpoints))
    assert "Resume the work." not in tasks[0]
    assert ("this is not a yes" in read(log)) == (second == "Deploy")
