"""The texts that a model reads: their budgets, and that they cannot drift from the program."""

import re
import shlex

import pytest
import yaml

from helpers import REPO, read, reader, skill, write
from roo_commander.sync.index import OTHER_RULES_BYTES, SEARCH

COMMANDS = """wrap-session continue-session list-skills load-skill explore-idea plan-project
plan-feature github-release release"""


@pytest.mark.parametrize(("mcp", "attach"), [(True, True), (False, False)], ids=["both", "neither"])
def test_budgets_with_the_longest_answers(mcp, attach, plain, source, default_install, project):
    answers = [f"roo_python={'p' * 100}", f"roo_mcp={mcp}", f"roo_attach={attach}"]
    plain.copy(source, project, "--skip-tasks", *(f"--data={answer}" for answer in answers))

    def sizes(folder):
        return [path.stat().st_size for path in (project / ".roo" / folder).iterdir()]

    assert sum(sizes("rules")) <= OTHER_RULES_BYTES + 2 * 100
    assert sum(sizes("rules-roo-commander")) + len(read(default_install / ".roomodes")) <= 6000
    assert max(sizes("commands")) <= 4000


def test_commands(installed):
    paths = sorted(p for p in installed.glob(".roo/commands/*") if not p.name.startswith("skill."))
    assert [path.stem for path in paths] == sorted(COMMANDS.split())
    for path in paths:
        header = yaml.safe_load(read(path).split("---")[1])
        # Most run commands, which Architect and Ask cannot. Two leave the user in their mode.
        stays = path.stem in ("list-skills", "load-skill")
        assert header.pop("mode", None) == (None if stays else "code")
        assert set(header) == {"description", "argument-hint"}
        assert "$" not in read(path)
        assert f"`/{path.stem}`" in "".join(map(read, REPO.glob("docs/**/*.md")))


def test_the_search_has_one_spelling(installed):
    texts = [*installed.glob(".roo/rules*/*"), *installed.glob(".roo/commands/*")]
    texts.append(REPO / "tasks/agents-block.md.jinja")
    assert {line for path in texts for line in re.findall(r"pyz (search .*?)`", read(path))} == {
        SEARCH
    }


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
    paths = installed.glob(".roo/**/*.md")
    texts = [read(path) for path in paths]
    texts.append(re.sub(r"{{.*?}}", "python3", read(REPO / "tasks/agents-block.md.jinja")))
    pattern = r"python3 \.roo/roo-commander\.pyz ([^`\n]+)"
    lines = dict.fromkeys(line for text in texts for line in re.findall(pattern, text))
    assert len(lines) > 8
    for line in lines:
        assert re.fullmatch(r'[\w .:/"-]+', line), f"Not for all three shells: {line}"
        line = line.replace("doctor NAME", "doctor writing-findable-skills")  # a valid name
        reader(installed, *shlex.split(line, comments=True))
