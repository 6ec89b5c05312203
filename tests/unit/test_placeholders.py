"""Each of Claude Code's placeholders is filled, or named as unfilled."""

import pytest

from helpers import skill
from roo_commander.discovery import discover
from roo_commander.project import open_project
from roo_commander.skill.bundle import fill_in


@pytest.fixture
def filled(skills, project):
    def fill(body, root=""):
        skill(skills / "one", body=body)
        (one,) = discover(open_project(str(project))).skills
        return fill_in(one, one.body(), root)

    return fill


def test_folders_are_filled(filled, skills):
    body = "${CLAUDE_PROJECT_DIR}/a ${CLAUDE_SKILL_DIR}/b {baseDir} ${CLAUDE_PLUGIN_ROOT}\n"
    one = skills / "one"
    assert filled(body, root=r"C:\1") == f"C:\\1/a {one}/b {one} {skills.parent}\n"


@pytest.mark.parametrize(
    "placeholder",
    [
        *("${CLAUDE_PROJECT_DIR}", "$CLAUDE_PROJECT_DIR", "${CLAUDE_PLUGIN_DATA}"),
        *("${CLAUDE_SESSION_ID}", "${CLAUDE_EFFORT}", "$ARGUMENTS"),
        "${user_config.api_url}",
    ],
)
def test_the_others_are_named(placeholder, filled):
    note, body = filled(f"Use {placeholder}.\n").split("\n\n")
    assert note.startswith("> Not filled in") and f"{placeholder} (" in note
    assert body == f"Use {placeholder}.\n"


def test_prices_and_shell_variables_are_no_placeholders(filled):
    body = "It costs $1.50, $5 or $20. \\$ARGUMENTS $HOME\n```sh\necho $1\n```\n"
    assert filled(body) == body
