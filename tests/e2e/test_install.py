"""What is already there, under copy and again under update, through real Copier runs."""

import errno
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from helpers import (
    INDEX,
    USER_MODES,
    ZIPAPP,
    changes,
    commit,
    copier_cli,
    copy,
    edit,
    read,
    reader,
    run,
    skill,
    snapshot,
    update,
    v9_project,
    write,
)
from roo_commander.support.files import write_atomic
from roomodes_shapes import SHAPES, load

RULE = ".roo/rules/03-skill-patterns.md"
RELEASE = ".roo/commands/release.md"


def healthy(project):
    return reader(project, "doctor").out.startswith("0 errors, 0 warnings")


def release(template):
    """A new commit that changes a rule, two commands and the mode."""
    for name in (RULE, f"{RELEASE}.jinja", ".roo/commands/github-release.md.jinja"):
        write(template / "template" / name, read(template / "template" / name) + "\nNewer.\n")
    edit(template / "tasks/mode.yml", "Picks", "Newer, picks")
    commit(template)


def test_own_commands_stay_in_a_project_with_an_awkward_path(template, tmp_path):
    project = tmp_path / 'my [café] "app" it\'s $(here)'
    write(project / RELEASE, "Mine.")
    assert "Your own /release command stays" in copy(template, project).out
    write(project / ".roo/commands/later.md", "Mine too.")
    commit(project)
    write(template / "template/.roo/commands/later.md", "Ours.")
    release(template)
    assert "Your own /later command stays" in update(project).out
    assert read(project / RELEASE) == "Mine."
    assert read(project / ".roo/commands/later.md") == "Mine too."
    assert "Newer." in read(project / ".roo/commands/github-release.md")
    assert healthy(project)

    (project / RELEASE).unlink()
    commit(project)
    update(project)
    assert "Prepare a release" in read(project / RELEASE)


def test_a_command_of_ours_can_be_taken_over(installed):
    write(installed / RELEASE, "Mine now.")
    commit(installed)
    update(installed, "-d", "roo_own_commands=[release]")
    commit(installed)
    update(installed)
    assert read(installed / RELEASE) == "Mine now." and changes(installed) == ""


def test_another_templates_answers_and_legacy_rules_stay(template, project):
    theirs = "_commit: v1\n_src_path: ../other\nname: app\n"
    write(project / ".copier-answers.yml", theirs)
    write(project / ".clinerules", "Use tabs.")
    out = copy(template, project, "-d", "roo_mcp=true").out
    assert "copier update --trust -a .copier-answers.roo-commander.yml\n" in out
    assert "yours is copied to .roo/rules/00-project-rules.md" in out
    copy(template, project)
    assert (project / ".roo/mcp.json").exists()
    write(project / ".clinerules", "Use spaces.")
    commit(project)
    release(template)
    update(project, "-a", ".copier-answers.roo-commander.yml")
    assert read(project / ".copier-answers.yml") == theirs
    assert "Newer." in read(project / RULE)
    assert "Use spaces." in read(project / ".roo/rules/00-project-rules.md")


@pytest.mark.parametrize(
    "shape",
    [
        "object",
        "list",
        "empty",
        "indentless",
        "json tabs",
        "json minified",
        "alias",
        "kept newlines",
        "no newline",
        "bom and crlf",
    ],
)
def test_roomodes_shapes_behind_a_link(shape, template, project):
    target = write(project / "config/modes", SHAPES[shape])
    (project / ".roomodes").symlink_to("config/modes")
    copy(template, project)
    commit(project)
    release(template)
    update(project)
    *theirs, ours = load(read(target))["customModes"]
    assert theirs == load(SHAPES[shape]).get("customModes", [])
    assert ours["description"].startswith("Newer") and (project / ".roomodes").is_symlink()


def test_roomodes_that_cannot_be_merged_then_rewritten_by_roo(template, project):
    broken = write(project / ".roomodes", USER_MODES + "customModes: []\n").read_bytes()
    assert ".roomodes:7: customModes is given twice. Join" in copy(template, project).out
    assert (project / ".roomodes").read_bytes() == broken
    write(project / ".roomodes", USER_MODES)
    copy(template, project)
    theirs, ours = yaml.safe_load(read(project / ".roomodes"))["customModes"]
    modes = [{**ours, "source": "project"}, {**theirs, "source": "project"}]
    write(project / ".roomodes", yaml.safe_dump({"customModes": modes}, width=60))
    commit(project)
    release(template)
    update(project)
    modes[0]["description"] = "Newer, picks skills and delegates"
    assert yaml.safe_load(read(project / ".roomodes"))["customModes"] == modes


def test_v9_is_recognised_and_nothing_is_written(source, project):
    v9_project(project)
    before = snapshot(project)
    out = copy(source, project, ok=False).out
    assert "v9" in out and "roo-commander init --force" in out
    assert snapshot(project) == before


def test_their_files_under_our_names_are_not_lost(source, project):
    write(project / RULE, "Mine.")
    write(project / INDEX, "My index.")
    before = snapshot(project)
    assert RULE in copy(source, project, "--overwrite", ok=False).out
    assert snapshot(project) == before
    (project / RULE).unlink()
    copy(source, project)
    assert read(project / ".roo/commander/backup/1" / INDEX) == "My index."


def test_a_second_copy_keeps_edits_and_renews_the_rest(template, project):
    copy(template, project)
    write(project / RULE, "Mine.")
    release(template)
    assert f"{RULE} has your edits" in copy(template, project).out
    assert read(project / RULE) == "Mine." and "Newer." in read(project / RELEASE)


def test_ignored_roo_folder_and_a_teammates_clone(template, project, tmp_path):
    write(project / ".gitignore", ".roo/\n")
    commit(project)
    assert "git ignores" in copy(template, project).out
    commit(project)
    kept = write(project / ".roo/rules/02-cli-usage.md", "My usage.")
    edit(project / RULE, "# Using skills", "# My patterns")
    names = set(snapshot(project))
    release(template)
    assert "Copier cannot keep edits" in update(project).out
    assert read(kept) == "My usage."
    assert "# My patterns" in read(project / RULE)
    assert "Newer." in read(project / RULE) and "Newer." in read(project / RELEASE)
    assert set(snapshot(project)) == names
    assert healthy(project)

    commit(project)
    run("git", "clone", "-q", project, tmp_path / "clone")
    update(tmp_path / "clone")
    assert set(snapshot(tmp_path / "clone")) == names
    assert healthy(tmp_path / "clone") and changes(tmp_path / "clone") == ""


def test_edits_that_a_git_patch_would_mangle(template, project):
    copy(template, project)
    odd = b"caf\xe9, then a hard break  \n"
    unchanged = project / ".roo/commands/load-skill.md"
    for path in (unchanged, project / RELEASE):
        write(path, odd + path.read_bytes())
    write(project / "docs/rule.md", "Mine.\n" + read(project / RULE))
    (project / RULE).unlink()
    (project / RULE).symlink_to("../../docs/rule.md")
    commit(project)
    run("git", "config", "apply.whitespace", "fix", cwd=project)
    release(template)
    update(project)
    assert unchanged.read_bytes().startswith(odd)
    newer = read(template / f"template/{RELEASE}.jinja").replace("{{ roo_python }}", "python3")
    assert (project / RELEASE).read_bytes() == odd + newer.encode()
    assert read(project / "docs/rule.md") == "Mine.\n" + read(template / "template" / RULE)
    assert (project / RULE).is_symlink()


def test_a_crlf_checkout_stays_one(template, project, tmp_path):
    copy(template, project)
    edit(project / RULE, "# Using skills", "# Mine")
    commit(project)
    clone = tmp_path / "clone"
    run("git", "clone", "-q", "-c", "core.autocrlf=true", project, clone)
    before = snapshot(clone)
    update(clone)
    assert snapshot(clone) == before and changes(clone) == ""
    release(template)
    update(clone)
    assert read(clone / RULE).startswith("# Mine\r\n") and read(clone / RULE).endswith("Newer.\r\n")
    assert "UU" not in changes(clone) and healthy(clone)


def test_a_refused_update_brings_no_old_edit_back(installed):
    original = read(installed / RULE)
    write(installed / RULE, "Second thoughts.")
    commit(installed)
    command = [sys.executable, "-m", "copier", "update", "--trust", "-d", "roo_python=a;b"]
    assert subprocess.run(command, capture_output=True).returncode
    write(installed / RULE, original)
    commit(installed)
    assert "unfinished update" in update(installed).out
    assert read(installed / RULE) == original


def test_a_clone_works_at_once_and_a_deleted_zipapp_comes_back(installed, tmp_path):
    commit(installed)
    clone = tmp_path / "clone"
    run("git", "clone", "-q", installed, clone)
    assert healthy(clone)
    (clone / ZIPAPP).unlink()
    commit(clone)
    update(clone)
    assert snapshot(clone) == snapshot(installed)


def test_full_disk_leaves_the_old_file(project, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = write(project / "file", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_atomic(path, b"new")
    assert snapshot(project) == {"file": (False, b"old")}


# Loaded by every Python that Copier starts. It fails the task's Nth write to the project.
FAULT = """
import os, sys
left = int(os.environ["FAIL_AT"])
def fault(event, args):
    global left
    if event == "os.rename" and str(args[0]).endswith(".tmp") and ".cache" not in str(args[1]):
        left -= 1
        if left == 0:
            if os.environ["FAULT"] == "kill":
                os._exit(137)
            open("/dev/full", "wb", 0).write(b"x")
sys.addaudithook(fault)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    ("fault", "write_number"), [*(("kill", n) for n in range(1, 6)), ("full", 3), ("full", 4)]
)
def test_a_task_cut_short_is_finished_by_the_next(fault, write_number, source, project, tmp_path):
    write(tmp_path / "fault/sitecustomize.py", FAULT)
    write(project / ".roomodes", USER_MODES.rstrip())
    whole = shutil.copytree(project, tmp_path / "whole")
    copy(source, whole)
    env = {"PYTHONPATH": str(tmp_path / "fault"), "FAULT": fault, "FAIL_AT": str(write_number)}
    out = copy(source, project, env=env, ok=False).out
    assert fault == "kill" or ("No space left" in out and "To try again" in out)
    assert read(project / ".roomodes") in (USER_MODES.rstrip(), read(whole / ".roomodes"))
    copier_cli("recopy", "--trust", "--defaults", "--vcs-ref=:current:", cwd=project)
    assert snapshot(project) == snapshot(whole)


def test_an_update_cut_short_is_finished_by_the_next(template, project, tmp_path):
    write(tmp_path / "fault/sitecustomize.py", FAULT)
    copy(template, project)
    commit(project)
    release(template)
    whole = shutil.copytree(project, tmp_path / "whole")
    update(whole)
    env = {"PYTHONPATH": str(tmp_path / "fault"), "FAULT": "kill", "FAIL_AT": "2"}
    update(project, env=env, ok=False)
    copier_cli("recopy", "--trust", "--defaults", "--vcs-ref=:current:", cwd=project)
    assert snapshot(project) == snapshot(whole)


def test_clone_on_request_only_and_never_stored(source, project, tmp_path, home):
    library = tmp_path / "their skills"
    skill(library / "skills/cloned")
    skill(library / "templates/skeleton")
    commit(library)
    copy(source, project, "-d", f"roo_skills_repo={library}")
    assert "cloned" in read(project / INDEX) and "skeleton" not in read(project / INDEX)
    assert "repo" not in read(project / ".copier-answers.yml")
    assert not (home / ".claude").exists()
    skill(library / "skills/newer")
    commit(library)
    commit(project)
    update(project)
    assert changes(project) == ""
    update(project, "-d", f"roo_skills_repo={library}")
    assert "newer" in read(project / INDEX)


def test_failed_clone_leaves_a_working_install(source, project, tmp_path):
    out = copy(source, project, "-d", f"roo_skills_repo={tmp_path}/absent $(touch ran)").out
    assert "git clone -- '" in out
    assert healthy(project) and not (project / "ran").exists()


@pytest.mark.parametrize("consent", [True, False])
def test_with_no_skills_a_clone_is_offered(consent, copier, project, tmp_path, home, monkeypatch):
    library = tmp_path / "hub/jezweb/claude-skills.git"
    skill(library / "skills/offered")
    commit(library)
    copier.setenv("GIT_CONFIG_COUNT", "1")
    copier.setenv("GIT_CONFIG_KEY_0", f"url.{tmp_path}/hub/.insteadOf")
    copier.setenv("GIT_CONFIG_VALUE_0", "https://github.com/")
    asked = []

    def answer(questions, answers):
        (question,) = questions
        if question["when"](None):
            asked.append(question["name"])
        return {"roo_clone_offer": True} if consent and "roo_clone_offer" in answers else answers

    monkeypatch.setattr("copier._main.unsafe_prompt", answer)
    sys.modules["copier"].run_copy(str(copier.template), project, unsafe=True)
    assert "roo_clone_offer" in asked
    assert ("offered" in read(project / INDEX)) == (home / ".roo-commander").exists() == consent
    assert "clone" not in read(project / ".copier-answers.yml")
