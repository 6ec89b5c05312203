"""The reader as a process: its streams, its Python, and its caches of code and of skills."""

import os
import shutil
import subprocess
import sys
import time

import pytest

from helpers import REPO, ZIPAPP, edit, reader, run, skill

posix_only = pytest.mark.skipif(os.name == "nt", reason="uses sh, or a link")


@posix_only
def test_a_closed_stdout_gets_a_plain_message(installed):
    done = run("sh", "-c", f'"$0" {ZIPAPP} list >&-', sys.executable, ok=False)
    assert done.stderr == "Standard output is closed, so there is nowhere to print the answer.\n"


@posix_only
def test_a_closed_pipe_is_no_error(installed):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, ZIPAPP, "list"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_too_old_a_python_gets_a_plain_message(installed):
    pretend = f"import runpy, sys; sys.version_info = (3, 8, 10); runpy.run_path({ZIPAPP!r})"
    assert "needs Python 3.9 or later" in run(sys.executable, "-c", pretend, ok=False).stderr


@posix_only
@pytest.mark.parametrize("stored", ["py -3", "C:/Program Files/Python/python.exe"])
def test_printed_commands_use_a_python_that_is_here(stored, installed, skills, tmp_path):
    edit(installed / ".roo/commander/settings.json", "python3", stored)
    skill(skills / "long", body="Line.\n" * 900)
    (tmp_path / "bin").mkdir()
    env = {"PATH": str(tmp_path / "bin")}
    assert f"Next: {sys.executable} {ZIPAPP}" in reader(installed, "read", "long", env=env).out
    (tmp_path / "bin/python").symlink_to(sys.executable)
    assert f"Next: python {ZIPAPP}" in reader(installed, "read", "long", env=env).out


@posix_only
def test_a_project_in_an_awkward_folder_prints_a_command_that_runs(installed, skills, tmp_path):
    awkward = shutil.copytree(installed, tmp_path / "$HOME `x`", symlinks=True)
    skill(skills / "long", body="Line.\n" * 900)
    inside = awkward / ".roo/rules"
    line = run(sys.executable, awkward / ZIPAPP, "read", "long", cwd=inside).stdout.split("Next: ")
    assert "This is the end." in run("sh", "-c", line[1], cwd=inside).stdout


def test_run_from_source_it_notices_edits(skills, tmp_path):
    source = shutil.copytree(REPO / "reader", tmp_path / "reader")
    skill(skills / "plain", "Old words.")
    time.sleep(0.05)  # so that the cache trusts the skill's stamp

    def listing():
        start = "from roo_commander.cli import main; main(['list'])"
        return run(sys.executable, "-B", "-c", start, env={"PYTHONPATH": str(source)}).stdout

    assert "plain: Old words" in listing()
    edit(source / "roo_commander/skill/parse.py", "description=description", "description='Edited'")
    assert "plain: Edited" in listing()
