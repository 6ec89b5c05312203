"""The texts that a model reads: their budgets, and that they cannot drift from the program."""

import re
import shlex

import pytest
import yaml

from helpers import REPO, read, reader, skill, write
from roo_commander_tasks import rendered

COMMANDS = """wrap-session continue-session list-skills load-skill explore-idea plan-project
plan-feature github-release release"""
LONGEST = {"roo_python": "p" * 40, "roo_own_commands": [], "roo_other_agents": []}


@pytest.mark.parametrize("mcp", [False, True])
def test_budgets_with_the_longest_answers(mcp, installed):
    answers = {**LONGEST, "roo_mcp": mcp}

    def sizes(folder):
        paths = (path for name, path in rendered.sources().items() if name.startswith(folder))
        return [len(rendered.render(path, answers)) for path in paths]

    assert sum(sizes(".roo/rules/")) <= 11_000 - 8000
    assert sum(sizes(".roo/rules-roo-commander/")) + len(read(installed / ".roomodes")) <= 6000
    assert max(sizes(".roo/commands/")) <= 4000


def test_commands(installed):
    paths = sorted((installed / ".roo/commands").iterdir())
    assert [path.stem for path in paths] == sorted(COMMANDS.split())
    for path in paths:
        header = yaml.safe_load(read(path).split("---")[1])
        assert set(header) == {"description", "argument-hint", "mode"}
        assert header["mode"] == "code"  # Each runs commands, which Architect and Ask cannot.
        assert "$" not in read(path)
        assert f"`/{path.stem}`" in read(REPO / "docs/commands.md")


def test_starter_skills_meet_the_specification_and_fit_a_page(installed):
    skills_ref = pytest.importorskip("skills_ref")
    folders = list((installed / ".roo/commander/skills").iterdir())
    assert [skills_ref.validate(folder) for folder in folders] == [[], [], []]
    assert not any("Next: python" in reader(installed, "read", f.name).out for f in folders)


def test_every_reader_command_in_a_text_runs(installed, skills):
    body = "# Title\n\n## HEADING\n\n## Known Issues\n\n" + "Words.\n" * 900
    for name in ("NAME", "cloudflare-d1"):
        skill(skills / name, body=body)
        write(skills / name / "FILE", "Bundled.")
    paths = [*installed.glob(".roo/**/*.md"), REPO / "README.md", *REPO.glob("docs/*.md")]
    texts = [read(path) for path in paths]
    block = REPO / "tasks/agents-block.md.jinja"
    texts.append(rendered.render(block, {"roo_python": "python3"}).decode())
    pattern = r"python3 \.roo/roo-commander\.pyz ([^`\n]+)"
    lines = dict.fromkeys(line for text in texts for line in re.findall(pattern, text))
    assert len(lines) > 10
    for line in lines:
        reader(installed, *shlex.split(line, comments=True))
