"""`skills check`."""

import json
import os
import shutil

import pytest

from helpers import skill, snapshot, write
from skill_sources import LOCK, SKILLS, save

TESTS = ".roo/commander/skill-tests.yml"
DEPLOY = "Deploy the web shop to production. Use when asked to ship or roll back a release."


@pytest.fixture
def check(do, project):
    """Gives the level and kind of each finding, in a project with one sound skill."""
    skill(project / SKILLS / "deploy", DEPLOY)

    def call(*args, status):
        return [
            (f["level"], f["kind"])
            for f in json.loads(do("check", "--json", *args, status=status).out)
        ]

    return call


def test_a_sound_project_with_no_install_passes_and_nothing_is_written(check, do, project, home):
    shutil.rmtree(project / ".roo")
    write(project / TESTS, "deploy:\n  - ship the release\n  - roll back production\n")
    before = snapshot(project), snapshot(home), dict(os.environ)
    assert do("check").out.startswith("0 errors, 0 warnings, 0 notes\n\nChecked 1 skill and 2")
    assert (snapshot(project), snapshot(home), dict(os.environ)) == before


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        pytest.param("---\nname: bad\ndescription: a: b\n---\nA.", "specification", id="bad YAML"),
        pytest.param(
            "---\nname: other\ndescription: A.\n---\nA.", "specification", id="wrong name"
        ),
        pytest.param("", "skipped", id="an empty file"),
        pytest.param(
            "---\nname: bad\ndescription: A.\n---\nSee [it](gone.md).", "reference", id="dead link"
        ),
        pytest.param(
            "---\nname: bad\ndescription: A.\nmetadata:\n  requires: deploy, mine\n---\nA.",
            "requires",
            id="requires a personal skill",
        ),
    ],
)
def test_a_fault_in_the_projects_skill_is_an_error(text, kind, check, project, skills):
    skill(skills / "mine")
    write(project / SKILLS / "bad/SKILL.md", text)
    assert [found for level, found in check(status=1) if level == "error"] == [kind]


def test_a_fault_in_an_added_skill_is_a_warning(check, do, upstream):
    skill(upstream / "skills/beta", "Bake rye bread at home.", "See [it](gone.md).")
    save(upstream)
    do("add", upstream, "--skill", "beta")
    assert check(status=0) == [("warning", "reference")]


def test_the_lock_is_checked_offline(check, do, upstream, project):
    do("add", upstream, "--skill", "beta")
    upstream.rename(upstream.with_name("gone"))
    check(status=0)
    skill(project / SKILLS / "beta", "Bake rye bread at home.")
    assert check(status=1) == [("error", "lock")]
    write(project / LOCK, "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> theirs\n")
    assert check(status=1) == [("error", "lock")]


def test_only_a_committed_index_can_be_stale(check, cli, project):
    assert check(status=0) == []
    write(project / ".roo/commander/settings.json", '{"personal_skills": false}')
    cli("sync-index")
    assert check(status=0) == []
    skill(project / SKILLS / "bread", "Bake rye bread at home.")
    assert check(status=1) == [("error", "index")]


def test_a_request_must_be_in_the_first_three_hits(check, do, project):
    write(project / TESTS, "deploy:\n  - ship it\n  - a release\n")
    check(status=0)
    for subject in ("notes", "tags", "videos"):
        skill(project / SKILLS / f"release-{subject}", f"Make release {subject}.", "A release.")
    said = do("check", status=1).out
    assert "1 error" in said and 'skill-tests.yml:3: "a release" finds release-' in said


def test_the_home_folder_and_the_local_lists_change_nothing(check, project, home, skills):
    write(project / TESTS, "deploy: [a release]\nmine: [bake bread]\n")
    alone = check(status=1)
    (project / ".roo/commander/settings.json").unlink()
    for name in ("mine", "deploy", "release", "release-it", "release-now"):
        skill(skills / name, "Make a release, and bake bread.")
    write(skills / "broken/SKILL.md", "")
    write(home / ".roo-commander/settings.json", "damaged")
    for file in (home / ".roo-commander/hidden.txt", project / ".roo/commander/hidden.local.txt"):
        write(file, "deploy\n")
    assert check(status=1) == alone == [("error", "test")]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("\ufeffdeploy:\r\n  - ship it".encode(), id="a BOM and CRLF"),
        pytest.param("deploy:\n  - ship it\n".encode("utf-16"), id="UTF-16"),
        pytest.param("deploy: ship it\n", id="one request"),
        pytest.param("# None yet.\n", id="only a comment"),
    ],
)
def test_ways_to_save_the_tests(text, check, project):
    write(project / TESTS, text)
    assert check(status=0) == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("deploy:\n  - 'open\n", "not valid YAML", id="bad YAML"),
        pytest.param("- deploy\n", ":1: it does not start with", id="a list"),
        pytest.param("deploy:\n  - error: 502\n", ":2: a request is not text", id="a colon"),
        pytest.param("deploy:\n", ":1: a request is missing", id="no request"),
        pytest.param("deploy: [zeppelin]\ndeploy: [ship]\n", "finds nothing", id="a name twice"),
        pytest.param("deplyo: [ship]\n", "no skill called deplyo", id="an unknown name"),
    ],
)
def test_a_fault_in_the_tests_is_named(text, words, check, do, project):
    write(project / TESTS, text)
    assert words in do("check", status=1).out


def test_a_test_of_a_hidden_skill_fails(check, do, project):
    write(project / TESTS, "deploy: [ship]\n")
    do("hide", "deploy")
    assert "left out of every search" in do("check", status=1).out


def test_two_skills_for_one_job_get_a_warning_but_two_for_different_tools_do_not(check, project):
    for tool in ("Django", "Rails"):
        description = f"Write and run unit tests for {tool} models, views and forms."
        skill(project / SKILLS / f"{tool.lower()}-tests", description)
    assert check(status=0) == []
    skill(project / SKILLS / "shipit", "Ships releases of the shop. Use for production deploys.")
    assert check(status=0) == [("warning", "overlap")]


def test_with_g_it_checks_the_personal_skills(check, skills):
    skill(skills / "bread", "Bake rye bread at home.")
    assert check("-g", status=0) == []
    skill(skills / "mine", DEPLOY, "See [it](gone.md).")
    assert check("-g", status=1) == [("error", "reference")]


def test_a_file_that_only_the_users_git_ignores_is_no_edit(check, do, upstream, project, home):
    write(home / ".config/git/ignore", ".env\n")
    do("add", f"{upstream}@beta")
    save(project)
    write(project / SKILLS / "beta/.env", "KEY=1")
    assert ("error", "lock") not in check(status=0)


def test_a_skill_too_large_to_compare_is_a_finding(check, do, upstream, project):
    do("add", f"{upstream}@beta")
    huge = write(project / SKILLS / "beta/huge.bin", "")
    os.truncate(huge, 201_000_000)
    assert ("error", "lock") in check(status=1)
    huge.unlink()
