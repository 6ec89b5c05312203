"""What `init` asks on a terminal. The installer is replaced by a record of how it was called."""

from types import SimpleNamespace

import pytest

from helpers import skill
from roo_commander_tasks.install import init, options


@pytest.fixture
def terminal(monkeypatch):
    seen = SimpleNamespace(reply="", prompts=[], repos=None, job=None)

    def install(job, repos, yes):
        seen.job, seen.repos = job, repos
        return 0

    monkeypatch.setattr(init, "can_ask", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: seen.prompts.append(prompt) or seen.reply)
    monkeypatch.setattr(options, "run", install)
    return seen


def test_with_skills_nothing_is_asked(terminal, skills, rc):
    skill(skills / "mine")
    rc("init")
    assert not terminal.prompts


@pytest.mark.parametrize(
    ("reply", "repos"), [("Y", [init.OFFERED_SKILLS]), ("", [])], ids=["yes", "Enter"]
)
def test_with_no_skills_some_are_offered(reply, repos, terminal, rc):
    terminal.reply = reply
    rc("init")
    assert len(terminal.prompts) == 1 and terminal.repos == repos


def test_defaults_turns_the_offer_off(terminal, rc):
    rc("init", "--defaults")
    assert terminal.prompts == terminal.repos == []


@pytest.mark.parametrize("words", [[], ["init"], ["update"], ["uninstall"]], ids=" ".join)
def test_help_has_an_example(words, rc):
    examples = rc(*words, "--help").split("example:")[1]
    assert " ".join(words or ["init"]) in examples
