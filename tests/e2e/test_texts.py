"""The texts that a model reads: their sizes, and that they cannot drift from the program."""

import re
import shlex

import pytest
import yaml

from helpers import REPO, read, skill
from roo_commander.hosts import HOSTS
from roo_commander_tasks.install.template import render

COMMANDS = """wrap-session continue-session list-skills load-skill explore-idea plan-project
plan-feature github-release release"""
ONLY_IN_ROO = r"read_file\b|search_files|list_files|new_task|read_command_output|mode: code|Roo\b"


@pytest.fixture(scope="module", params=[False, True], ids=["project", "global"])
def texts(request):
    """Every host's files, with the longest answers that are likely."""
    answers = {"roo_agents": list(HOSTS), "roo_mcp": True, "roo_python": "/usr/local/bin/python3"}
    rendered = render({**answers, "roo_global": request.param})
    return {name: data.decode() for name, data in rendered.items()}


def in_folder(texts, folder):
    return {
        name.rpartition("/")[2].removesuffix(".md"): text
        for name, text in texts.items()
        if name.rpartition("/")[0] == folder
    }


def size(texts):
    return len("".join(texts).encode())


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_each_host_has_the_rules_and_nine_commands_within_their_ceilings(host, texts):
    assert 1000 < size(in_folder(texts, host.rules).values()) <= 2500
    commands = in_folder(texts, host.commands)
    assert sorted(commands) == sorted(COMMANDS.split())
    for name, text in commands.items():
        assert size(text) <= 4000 and "$" not in text and "!`" not in text
        header = yaml.safe_load(text.split("---")[1])
        # Most change files, which some modes cannot. Two leave the user in their mode.
        switches = name not in ("list-skills", "load-skill") and host.name != "cline"
        assert len(header.keys() - {"description", "argument-hint"}) == switches
        assert f"`/{name}`" in "".join(map(read, REPO.glob("docs/**/*.md")))


def test_commander_is_within_its_ceiling(texts):
    assert size(in_folder(texts, ".roo/rules-roo-commander").values()) <= 5500
    for host in ("kilo", "opencode"):
        agent = texts[f".{host}/agent/roo-commander.md"]
        assert (
            size(agent) <= 6000
            and "bash" not in yaml.safe_load(agent.split("---")[1])["permission"]
        )


def test_no_other_host_is_told_of_roos_tools(texts):
    for name, text in texts.items():
        if name.startswith((".kilo", ".opencode", ".clinerules")):
            assert not re.search(ONLY_IN_ROO, text.replace("Roo Commander", "")), name


def test_the_search_has_one_spelling(texts):
    spellings = set(re.findall(r'pyz"? (search .*?)`', "".join(texts.values())))
    assert spellings == {'search "NEED" --also "TECHNIQUE" --also "TOOL"'}


def test_starter_skills_meet_the_specification_and_need_no_paging(installed):
    skills_ref = pytest.importorskip("skills_ref")
    folders = list((installed / ".roo/commander/skills").iterdir())
    assert [skills_ref.validate(folder) for folder in folders] == [[], [], []]
    assert "paged" not in read(installed / ".roo/rules/01-skills-index.md")


def test_every_reader_command_in_a_text_runs(installed, skills, cli):
    skill(skills / "NAME", body="# Title\n\n## HEADING\n\nWords.\n")
    texts = "".join(map(read, installed.glob(".roo/**/*.md")))
    lines = set(re.findall(r"python3 \.roo/roo-commander\.pyz ([^`\n]+)", texts))
    assert len(lines) >= 5
    for line in lines:
        assert re.fullmatch(r'[\w .:/"-]+', line), f"Not for all three shells: {line}"
        line = line.replace("doctor NAME", "doctor writing-findable-skills")  # a valid name
        assert cli(*shlex.split(line)).status == 0, line
