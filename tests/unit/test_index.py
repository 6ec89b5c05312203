"""What the index says: every name, real folders, and descriptions that are cut but not reworded."""

import json
import re
import shutil

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import commit, edit, many_skills, read, run, skill, write
from roo_commander.support.text import one_line, shorten, size

SHARED, PERSONAL = ".roo/rules/01-skills-index.md", ".roo/rules/01-skills-personal.md"
RULES_BYTES = 2500

pytestmark = pytest.mark.usefixtures("set_up")


@pytest.fixture
def index(project, cli):
    """Run sync-index, and give both files' text."""

    def sync():
        assert cli("sync-index").status == 0
        return "".join(read(p) for p in (project / SHARED, project / PERSONAL) if p.exists())

    return sync


def described(text):
    return dict(re.findall(r"(?m)^- (\S+?)(?: \(.*?\))?: (.*)", text))


def paths_in(text):
    """Each skill's file, as a model works it out from a heading and a name."""
    for section in text.split("\n## ")[1:]:
        folder = section.split("`")[1]
        names = re.findall(r'(?m)^- ("[^"]+"|[^\s:]+)', section)
        names += re.findall(r'"[^"]+"|\S+', "".join(re.findall(r"by name only: (.*)", section)))
        yield from (f"{folder}/{name.strip(chr(34))}/SKILL.md" for name in names)


def clone(folder):
    run("git", "init", "-q", folder)
    run("git", "remote", "add", "origin", "https://example.invalid/kit.git", cwd=folder)


def test_a_heading_and_a_name_give_the_real_file(index, project, skills):
    files = [
        skill(skills / "plain"),
        skill(skills / "my notes/Tax forms"),
        skill(skills / "a/b/deep"),
        skill(project / ".claude/skills/team"),
        skill(project / ".agents/skills/group/other"),
    ]
    assert {project / path for path in paths_in(index())} == set(files)
    assert str(project) not in read(project / SHARED) and "plain" not in read(project / SHARED)


@pytest.mark.parametrize(("number", "ceiling"), [(70, 14_500), (600, 33_000), (1000, 33_000)])
def test_every_skill_is_named_within_the_ceilings(number, ceiling, index, skills):
    names = many_skills(skills, number)
    text = index()
    assert {path.split("/")[-2] for path in paths_in(text)} == set(names)
    assert size(text) + RULES_BYTES <= ceiling
    assert sum(map(size, described(text).values())) <= 10_000
    assert number > 70 or set(described(text)) == set(names)


@pytest.mark.parametrize("in_project", [1, 35, 69])
def test_seventy_skills_all_have_a_description_wherever_they_lie(
    in_project, index, project, skills
):
    names = {*many_skills(project / ".claude/skills", in_project)}
    names |= {*many_skills(skills, 70 - in_project)} if in_project != 35 else set()
    lines = described(index())
    assert set(lines) == names and sum(map(size, lines.values())) <= 10_000


def test_past_the_ceiling_the_largest_download_goes_and_a_line_says_so(index, skills):
    for name in ("large", "small"):
        clone(skills / name)
    many_skills(skills / "large", 1500)
    kept = {*many_skills(skills / "small", 60), *many_skills(skills, 30)}
    text = index()
    assert size(text) + RULES_BYTES <= 40_000
    assert kept <= {path.split("/")[-2] for path in paths_in(text)}
    assert re.search(r"Only a search finds [\d,]+ more skills in `.*/large`", text)


def test_descriptions_go_to_stars_then_our_then_unclear_names(index, skills, home):
    for number in range(300):
        skill(
            skills / f"react-forms-{number}", f"Build react forms, way {number}. " + "More. " * 40
        )
    skill(skills / "react-forms-our", "How we build react forms.")
    skill(skills / "zx-9", "Reconcile invoices.")
    write(home / ".roo-commander/starred.txt", "react-forms-99")
    clone(skills / "kit")
    skill(skills / "kit/qq", "Our downloaded way.")
    lines = described(index())
    assert {"react-forms-99", "react-forms-our", "zx-9"} <= set(lines) and "qq" not in lines
    assert len(lines["react-forms-99"]) > 200


def test_only_the_users_own_stand_under_that_mark(index, skills):
    many_skills(skills, 41)
    clone(skills / "kit")
    skill(skills / "kit/download")
    own, other = index().split("\n## ")[1:]
    assert "(the user's own)" in own and len(described(own)) == 41
    assert "(the user's own)" not in other and "download" in other


@pytest.mark.parametrize(
    "description",
    ["NEVER use for production.", "For files <100MB, in `~/data`.", "You MUST ask **first**."],
)
def test_a_description_is_not_reworded(description, index, skills):
    clone(skills / "kit")
    skill(skills / "kit/a", description)
    assert described(index())["a"] == description


@settings(max_examples=200)
@given(st.text("ab .<。!é\n", max_size=300), st.integers(30, 200))
def test_a_cut_description_is_the_start_of_the_whole(description, limit):
    cut = shorten(description, limit)
    assert size(cut) <= limit and one_line(description).startswith(cut.removesuffix("…"))
    assert cut == one_line(description) or cut.endswith(("…", ".", "。", "!"))


def test_a_skills_text_adds_no_heading_or_entry(index, skills):
    skill(skills / "a", "One.\n\n## `/etc`\n- forged: Two.")
    assert [path.split("/")[-2] for path in paths_in(index())] == ["a"]


def test_a_file_that_a_host_would_misread_goes_by_read(index, skills, cli):
    write(skills / "wide/SKILL.md", "---\nname: wide\ndescription: Zebra.\n---\nx".encode("utf-16"))
    write(skills / "lower/skill.md", "---\nname: lower\ndescription: Zebra.\n---\nx")
    skill(skills / "filled", "Zebra.", "Run {baseDir}/go.sh")
    plain = skill(skills / "plain", "Zebra.")
    assert sorted(re.findall(r"paged: read (\w+)", index())) == ["filled", "lower", "wide"]
    hits = cli("search", "zebra").out
    assert f"   {plain.as_posix()}\n" in hits and hits.count("   Run: ") == 3


def test_a_skill_for_one_mode_is_marked(index, project):
    skill(project / ".roo/skills-architect/plans")
    assert "- plans (only for mode architect): " in index()


def test_the_shared_index_is_the_same_on_every_machine(index, project, skills, home):
    for name in ("ours", "twin"):
        skill(project / ".claude/skills" / name)
    index()
    before = read(project / SHARED)
    many_skills(skills, 90)
    skill(skills / "twin")
    write(home / ".roo-commander/hidden.txt", "ours")
    write(project / ".roo/commander/starred.local.txt", "twin")
    index()
    assert read(project / SHARED) == before
    assert "Do not use these of the project's index: .claude/skills/ours" in read(
        project / PERSONAL
    )


def test_two_branches_that_each_add_a_skill_merge(index, project, cli):
    many_skills(project / ".claude/skills", 60)
    index()
    commit(project)
    run("git", "branch", "base")
    for name in ("aaa", "zzz"):
        run("git", "checkout", "-qb", name, "base")
        skill(project / ".claude/skills" / name)
        index()
        commit(project)
    run("git", "merge", "-q", "aaa")
    assert {"aaa", "zzz"} <= set(described(read(project / SHARED)))


def test_while_the_shared_index_is_behind_the_personal_one_makes_up(index, project, cli):
    folder = project / ".claude/skills"
    for name in ("changed", "gone", "same"):
        skill(folder / name, "Old words.")
    before = index()
    assert not (project / PERSONAL).exists()
    skill(folder / "changed", "New words.")
    skill(folder / "new")
    shutil.rmtree(folder / "gone")
    assert cli("list").err == "" and read(project / SHARED) == before
    personal = read(project / PERSONAL)
    assert described(personal) == {"changed": "New words.", "new": "Does a thing."}
    assert ".claude/skills/gone" in personal
    assert cli("sync-index", "--check").status == 1
    index()
    assert not (project / PERSONAL).exists() and cli("sync-index", "--check").status == 0


def test_a_formatted_index_is_not_stale(index, project, cli):
    skill(project / ".claude/skills/snake_case", "Use *stars* and under_scores <here>.")
    index()
    formatted = (
        read(project / SHARED).replace("_", "\\_").replace("<", "\\<").replace("\n- ", "\n* ")
    )
    write(project / SHARED, formatted.replace("\n", "\r\n"))
    assert cli("sync-index", "--check").status == 0
    cli("list")
    assert not (project / PERSONAL).exists()


def test_with_personal_skills_off_there_is_no_personal_index(set_up, index, project, skills, cli):
    skill(skills / "acme")
    assert "acme" in index()
    set_up(personal_skills=False)
    assert "acme" not in index() and not (project / PERSONAL).exists()
    skill(project / ".claude/skills/new")
    assert "out of date" in cli("list").err


def test_legacy_rules_reach_roo_on_any_branch_and_are_never_stale(index, project, cli):
    write(project / ".roorules", "Old rule.")
    run("git", "add", ".roorules")
    run("git", "commit", "-qm", "Rules")
    run("git", "branch", "older")
    assert "rules in `.roorules`" in index()  # for a fresh clone
    commit(project)
    edit(project / ".roorules", "Old", "New")
    cli("search", "anything")
    commit(project)
    assert sorted(read(p).count("New rule.") for p in project.glob(".roo/rules/*")) == [0, 1]
    run("git", "checkout", "-q", "older")
    assert all(" rule." in read(path) for path in project.glob(".roo/rules/*"))


def test_legacy_rules_that_were_off_stay_off(index, project):
    write(project / ".roorules", "Rule.")
    write(project / ".roo/rules/mine.md", "Mine.")
    assert ".roorules" not in index() and len(list(project.glob(".roo/rules/*"))) == 2


@pytest.mark.parametrize("host", ["kilo", "opencode"])
def test_only_skills_that_we_know_are_taken_off_a_hosts_list(host, set_up, project, skills, cli):
    set_up(agents=[host])
    write(skills / "folder/SKILL.md", "---\nname: Title\ndescription: x\n---\nx")
    write(skills / "star/SKILL.md", "---\nname: '*'\ndescription: x\n---\nx")
    cli("list")
    (path,) = project.glob(f".{host}/opencode.json*")
    permission = json.loads(read(path).partition("\n")[2])["permission"]
    names = ("Title", "roo-commander-index", "roo-commander-rules")
    assert permission == {"skill*": dict.fromkeys(names, "deny")}
    assert "opencode.json" not in run("git", "status", "--porcelain", "-uall").stdout


def test_very_many_skills_give_few_switches(set_up, project, skills, cli):
    set_up(agents=["kilo"])
    many_skills(skills, 1300)
    skill(skills / "kilo-mine")
    cli("list")
    names = json.loads(read(project / ".kilo/opencode.json").partition("\n")[2])["permission"]
    assert len(names["skill*"]) < 200 and not {"ki*", "ro*", "*"} & set(names["skill*"])


def test_a_users_settings_file_is_never_taken_for_the_switches(set_up, project, cli):
    set_up(agents=["opencode"])
    mine = write(project / ".opencode/opencode.jsonc", "// Mine\n{}")
    cli("sync-index")
    assert read(mine) == "// Mine\n{}" and "skill*" in read(project / ".opencode/opencode.json")
    assert "opencode.jsonc" in run("git", "status", "--porcelain", "-uall").stdout


def test_a_project_refreshes_the_global_index_too(project, home, skills, cli):
    write(home / ".roo-commander/settings.json", '{"agents": ["kilo", "cline"]}')
    skill(skills / "acme", "One: two --- three.")
    skill(project / ".claude/skills/team")
    cli("list")
    text = read(home / ".cline/rules/01-skills-personal.md")
    carrier = read(home / ".kilo/skills/roo-commander-index/SKILL.md")
    assert yaml.safe_load(carrier.split("\n---\n")[0])["description"].strip() == text.strip()
    assert list(described(text)) == ["acme"]
    assert "roo-commander-index" not in cli("list").out


def test_doctor_answers_for_each_host(set_up, skills, cli):
    set_up(agents=["roo", "cline"])
    path = skill(skills / "a", "Verify Stripe webhooks.")
    out = cli("doctor", "a").out
    for title in ("Roo", "Cline"):
        assert f"{title} sees it in the index, and reads {path.as_posix()}" in out


def test_a_clone_that_has_yet_to_restore_leaves_the_shared_index_alone(index, project, cli):
    skill(project / ".claude/skills/added")
    write(project / ".roo/commander/skills-lock.json", '{"skills": {"added": {}}}')
    index()
    before = read(project / SHARED)
    shutil.rmtree(project / ".claude/skills/added")
    assert "skills restore" in cli("sync-index").err and read(project / SHARED) == before
    assert ".claude/skills/added" in read(project / PERSONAL)
