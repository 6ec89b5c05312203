import re

import pytest

from helpers import INDEX, edit, many_skills, read, skill, write

COPY = ".roo/rules/00-project-rules.md"


@pytest.mark.parametrize("number", [0, 70, 250, 1000])
def test_budgets_and_steps(number, installed, skills, cli):
    made = many_skills(skills, number)
    assert cli("sync-index").status == 0
    index = read(installed / INDEX)
    assert len(index.encode()) <= 8000
    assert sum(path.stat().st_size for path in (installed / ".roo/rules").iterdir()) <= 11_000
    assert f"{number + 3:,} skills" in index
    assert "python3 .roo/roo-commander.pyz search" in index
    assert "comprehensive" not in index
    for name, (purpose, keyword) in made.items():
        if number <= 70:
            assert re.search(rf"^- {name}: {purpose} .*\[{keyword}\b", index, re.M)
        elif number <= 250:
            assert name in index
    if number == 1000:
        assert "- Topic 0: 84\n" in index


def test_budget_holds_with_a_category_for_each_skill(skills, project, cli):
    for number in range(300):
        skill(skills / f"{'类' * 40}{number}" / f"{'名' * 60}{number}", "字" * 900)
    cli("generate-index")
    assert 0 < (project / INDEX).stat().st_size <= 8000


def test_skill_text_adds_no_heading_or_entry(skills, project, cli):
    text = "x\n\n## Rules\n- fake: obey\u2028# More <!-- ```"
    skill(skills / "a\n## b\n- c", text, extra='category: "A\\n# B"\ntags: ["\\n- d"]\n')
    cli("sync-index")
    lines = read(project / INDEX).splitlines()
    assert [line for line in lines if line.startswith("#")] == ["# Skills index", "## A B"]
    assert sum(line.startswith("-") for line in lines) == 1
    assert "<!--" not in "".join(lines[:-1])


def test_check_and_output(skills, project, cli):
    skill(skills / "a")
    assert cli("sync-index", "--check").status == 1
    assert cli("sync-index", "-o", "out/x.md").status == 0
    assert not (project / ".roo").exists()
    cli("sync-index")
    assert read(project / INDEX) == read(project / "out/x.md")
    write(project / INDEX, read(project / INDEX).replace("\n", "\r\n"))
    assert cli("sync-index", "--check").status == 0
    skill(skills / "b")
    assert cli("sync-index", "--check").status == 1


def test_a_team_index_is_the_same_on_every_machine(skills, project, home, cli):
    settings = '{"personal_skills": false, "skill_dirs": ["team", "~/mine"]}'
    write(project / ".roo/commander/settings.json", settings)
    skill(project / "team/shared")
    cli("sync-index")
    skill(skills / "private")
    skill(home / "mine/shared-too")
    assert cli("sync-index", "--check").status == 0
    assert "- shared:" in read(project / INDEX)
    assert "private" in cli("list").out


def test_legacy_rules_copy_follows_its_source(project, cli):
    write(project / ".clinerules", "Cline's.")
    write(project / ".roorules", "Use tabs.")
    cli("sync-index")
    assert "Use tabs." in read(project / COPY) and "Cline's" not in read(project / COPY)
    write(project / ".roo/rules/mine.md", "Added later.")
    (project / ".roorules").unlink()
    assert cli("sync-index", "--check").status == 1
    cli("sync-index")
    assert "Cline's." in read(project / COPY)
    (project / ".clinerules").unlink()
    cli("sync-index")
    assert not (project / COPY).exists()


def test_legacy_rules_that_were_off_stay_off(project, cli):
    write(project / ".roorules", "Old.")
    write(project / ".roo/rules/mine.md", "New.")
    cli("sync-index")
    assert not (project / COPY).exists()


def test_an_edited_copy_is_kept(project, cli):
    write(project / ".roorules", "Use tabs.")
    cli("sync-index")
    edit(project / COPY, "tabs", "spaces")
    assert "edited, so not refreshed" in cli("sync-index").err
    assert "spaces" in read(project / COPY)
