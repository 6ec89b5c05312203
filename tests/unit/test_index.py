import json
import re

import pytest

from helpers import INDEX, edit, many_skills, read, skill, write

COPY = ".roo/rules/00-project-rules.md"


def answer(project, **settings):
    path = project / ".roo/commander/settings.json"
    write(path, json.dumps({**json.loads(read(path)), **settings}))


def synced(project, cli):
    """The index, and the bytes of all the rules."""
    assert cli("sync-index").status == 0
    rules = (project / ".roo/rules").iterdir()
    return read(project / INDEX), sum(path.stat().st_size for path in rules)


@pytest.mark.parametrize(("number", "budget"), [(0, 4200), (69, 4200), (240, 8000), (1000, 8000)])
def test_names_within_the_budget(number, budget, installed, skills, cli):
    made = many_skills(skills, number)
    skill(installed / ".claude/skills/zz-the-longest-name-of-them-all-by-far", "Ships parcels.")
    index, total = synced(installed, cli)
    assert total <= budget
    assert f"{number + 4:,} skills" in index
    assert "python3 .roo/roo-commander.pyz search" in index
    assert "This project's: zz-the-longest-name-of-them-all-by-far (Ships parcels)" in index
    named = set(re.findall(r"[\w-]+", index)) & set(made)
    if number <= 250:
        assert named == set(made) and "more are not named" not in index
    else:
        assert len(named) > 200 and f"{number - len(named)} more are not named" in index


@pytest.mark.parametrize("name", ["short-{}", "a-name-of-quite-unusual-length-" * 2 + "{}"])
def test_seventy_skills_cost_at_most_4200_bytes(name, installed, skills, cli):
    for number in range(70):
        skill(installed / ".claude/skills" / name.format(number), "Words and words. " * 40)
    assert 3500 < synced(installed, cli)[1] <= 4200


def test_only_names_that_do_not_explain_themselves_get_a_hint(installed, skills, cli):
    skill(skills / "atlas", "Atlas: refunds in our billing system.")
    skill(skills / "postgres-backups", "Take backups of a postgres database.")
    index, _ = synced(installed, cli)
    assert "atlas (refunds in our billing system) " in index
    assert "postgres-backups" in index and "postgres-backups (" not in index


@pytest.mark.parametrize("number", [70, 300])
def test_summaries_within_the_budget(number, installed, skills, cli):
    made = many_skills(skills, number)
    answer(installed, index="summaries")
    index, total = synced(installed, cli)
    assert total <= 11_000 and "comprehensive" not in index
    for name, (purpose, keyword) in made.items():
        line = rf"^- {name}: {purpose} .*\[{keyword}\b" if number == 70 else rf"\b{name}\b"
        assert re.search(line, index, re.M)


def test_keywords_are_declared_or_name_a_thing(skills, project, cli):
    description = "Sign-in flows. You may benefit from having JWT or Clerk. Otherwise not."
    skill(skills / "login", description, extra="tags: [single sign-on, the]\n")
    cli("sync-index")
    assert "- login: Sign-in flows [single sign-on, JWT, Clerk]\n" in read(project / INDEX)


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


def test_legacy_rules_that_global_rules_had_turned_off_stay_off(project, home, cli):
    write(project / ".roorules", "Old.")
    write(home / ".roo/rules/mine.md", "Everywhere.")
    assert cli("sync-index").status == 0
    assert not (project / COPY).exists()


def test_no_index_is_put_into_the_home_folder(home, cli, monkeypatch):
    monkeypatch.chdir(home)
    done = cli("sync-index")
    assert done.status == 1 and "home folder" in done.err
    assert not (home / ".roo").exists()
    assert cli("sync-index", "-o", "index.md").status == 0
