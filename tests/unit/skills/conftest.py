import io
import sys
from types import SimpleNamespace

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from helpers import skill, write
from roo_commander import cli as reader
from roo_commander_tasks.cli import COMMANDS
from roo_commander_tasks.skills import terminal
from skill_sources import BODY, MIT, save, serving


@pytest.fixture
def upstream(tmp_path):
    folder = tmp_path / "hub/team/library"
    for name in ("alpha", "beta", "gamma"):
        skill(folder / "skills" / name, f"About {name}.", BODY)
    write(folder / "skills/alpha/scripts/run.sh", "#!/bin/sh\necho run\n").chmod(0o755)
    write(folder / "LICENSE", MIT)
    save(folder, "Begin")
    return folder


@pytest.fixture
def do(project, capsysbinary):
    """Run a `skills` command in this process, in a project that has Roo Commander's settings."""
    write(project / ".roo/commander/settings.json", '{"agents": ["roo"]}')

    def call(*args, status=0):
        capsysbinary.readouterr()
        found = reader.main(["skills", *map(str, args)], {**reader.COMMANDS, **COMMANDS})
        out, err = (stream.decode() for stream in capsysbinary.readouterr())
        assert found == status and "Unexpected" not in err, out + err
        return SimpleNamespace(out=out, err=err, all=out + err)

    return call


@pytest.fixture
def server(upstream, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(upstream.parents[1]) as settings:
        yield settings


@pytest.fixture
def typing(monkeypatch):
    """Be a person at a terminal, who answers a question or ticks skills in a list."""
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):

        def type_in(text):
            monkeypatch.setattr(sys, "stdin", io.StringIO(text))
            keys.send_text(text)
            monkeypatch.setattr(terminal, "can_ask", lambda: True)

        yield type_in
