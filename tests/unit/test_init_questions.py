"""What `init` asks on a terminal. Copier's run is replaced by a record of how it was called."""

from types import SimpleNamespace

import pytest

from helpers import skill
from roo_commander.cli import main
from roo_commander_tasks.cli import COMMANDS
from roo_commander_tasks.commands import copier_run, init
from roo_commander_tasks.install.report import Event, Note


@pytest.fixture
def terminal(monkeypatch):
    seen = SimpleNamespace(reply="", prompts=[], clones=[], options={})

    def clone(repo):
        seen.clones.append(repo)
        return Note(Event.CLONE_FAILED)

    monkeypatch.setattr("sys.stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr("builtins.input", lambda prompt: seen.prompts.append(prompt) or seen.reply)
    monkeypatch.setattr(init.copier, "run_copy", lambda *_, **options: seen.options.update(options))
    monkeypatch.setattr(copier_run, "clone_library", clone)
    return seen


def test_with_skills_nothing_is_asked(terminal, skills):
    skill(skills / "mine")
    assert main(["init"], COMMANDS) == 0
    assert terminal.options["defaults"] and terminal.prompts == terminal.options["ask"] == []


@pytest.mark.parametrize(
    ("reply", "clones"), [("Y", [init.OFFERED_SKILLS]), ("", [])], ids=["yes", "Enter"]
)
def test_with_no_skills_a_clone_is_offered(reply, clones, terminal):
    terminal.reply = reply
    main(["init"], COMMANDS)
    assert len(terminal.prompts) == 1 and terminal.clones == clones


def test_defaults_turns_the_offer_off(terminal):
    assert main(["init", "--defaults"], COMMANDS) == 0 and terminal.prompts == []


def test_ask_asks_what_was_not_given(terminal):
    assert main(["init", "--ask", "-d", "roo_mcp=true"], COMMANDS) == 0
    assert set(terminal.options["ask"]) == set(init.QUESTIONS) - {"roo_mcp"}


@pytest.mark.parametrize("words", [[], ["init"], ["update"], ["uninstall"]], ids=" ".join)
def test_help_has_an_example(words, capsysbinary):
    assert main([*words, "--help"], COMMANDS) == 0
    examples = capsysbinary.readouterr().out.decode().split("example:")[1]
    assert " ".join(words or ["init"]) in examples
