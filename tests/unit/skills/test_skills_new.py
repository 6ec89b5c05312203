"""`skills new`, and the help of every `skills` command."""

import pytest

from helpers import INDEX, listed, read, write
from roo_commander_tasks.skills.commands import COMMANDS
from skill_sources import SKILLS


def test_new(do, project, cli):
    do("new", "2048")
    do("new", "stripe-webhooks")
    assert set(listed(cli)) == {"2048", "stripe-webhooks"}
    assert "stripe-webhooks" in read(project / INDEX)
    do("new", "2048", status=1)
    assert "lower-case" in do("new", "../My Skill", status=2).err
    validate = pytest.importorskip("skills_ref").validate
    assert validate(project / SKILLS / "2048") == []


def test_the_test_that_new_shows_can_be_pasted(do, project):
    _, lines, _ = do("new", "stripe-webhooks").out.split("\n\n")
    write(project / ".roo/commander/skill-tests.yml", lines)
    said = do("check").out
    assert "and 1 request." in said and "still a placeholder" in said


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_of_that_command(name, do):
    example = do(name, "--help").out.partition("example:\n")[2]
    assert f" skills {name}" in example


def test_help_for_the_whole_group_has_an_example(do):
    assert "roo-commander skills add anthropics/skills" in do("--help").out
