"""What is already there, under copy and again under update, through real Copier runs.

Each run takes seconds, so a test holds several cases. The unit tests have each rule by itself.
"""

import pytest
from copier import run_copy

from helpers import (
    INDEX,
    PERSONAL_INDEX,
    RELEASE,
    RULE,
    USER_MODES,
    ZIPAPP,
    changes,
    commit,
    is_healthy,
    prepend,
    read,
    release,
    run,
    skill,
    snapshot,
    write,
)

LEGACY_COPY = ".roo/rules/00-legacy-rules.md"


def test_own_commands_stay_in_a_project_with_an_awkward_path(plain, rc, template, tmp_path):
    project = tmp_path / 'my [café] "app" it\'s $(here)'
    write(project / RELEASE, "Mine.")
    assert f"Your own {RELEASE} stays" in plain.copy(template, project).out
    write(project / ".roo/commands/later.md", "Mine too.")
    taken_over = write(project / ".roo/commands/load-skill.md", "Mine now.")
    commit(project)
    write(template / "template/.roo/commands/later.md", "Ours.")
    release(template)
    plain.update(project, "-d", "roo_own_commands=[later, load-skill, release]")
    assert read(project / RELEASE) == "Mine."
    assert "Newer." in read(project / ".roo/commands/github-release.md")

    (project / RELEASE).unlink()
    assert "Your own .roo/commands/later.md, .roo/commands/load-skill.md" in rc(
        "update", project, checkout=template
    )
    assert "Newer." in read(project / RELEASE)
    assert read(project / ".roo/commands/later.md") == "Mine too."
    assert read(taken_over) == "Mine now."
    assert is_healthy(project)


def test_another_templates_answers_legacy_rules_and_linked_modes_stay(plain, template, project):
    theirs = "_commit: v1\n_src_path: ../other\nname: app\n"
    write(project / ".copier-answers.yml", theirs)
    write(project / ".clinerules", "Use tabs.")
    modes = write(project / "config/modes", USER_MODES + "customModes: []\n")
    (project / ".roomodes").symlink_to("config/modes")
    out = plain.copy(template, project, "-d", "roo_mcp=true", ok=False).out
    assert "copier update --trust -a .copier-answers.roo-commander.yml\n" in out
    assert "Use tabs." in read(project / LEGACY_COPY)
    assert ".roomodes:7: customModes is given twice. Join" in out

    write(modes, USER_MODES)
    release(template)
    edited = write(project / ".roo/commands/load-skill.md", "Mine.")
    plain.copy(template, project)
    assert read(edited) == "Mine." and "Newer." in read(project / RULE)
    assert (project / ".roo/mcp.json").exists()

    write(project / ".clinerules", "Use spaces.")
    commit(project)
    plain.update(project, "-a", ".copier-answers.roo-commander.yml")
    assert read(project / ".copier-answers.yml") == theirs
    assert "Use spaces." in read(project / LEGACY_COPY)
    assert read(modes).startswith(USER_MODES) and "roo-commander" in read(modes)
    assert (project / ".roomodes").is_symlink()


def test_files_in_the_way_are_named_and_nothing_changes(plain, source, project):
    write(project / RULE, "Mine.")
    before = snapshot(project)
    out = plain.copy(source, project, "--overwrite", ok=False).out
    assert RULE in out and "-d _force=true" in out
    assert snapshot(project) == before
    plain.copy(source, project, "-d", "_force=true")
    assert read(project / ".roo/commander/backup/1" / RULE) == "Mine." != read(project / RULE)


def test_a_copy_that_was_cut_short_is_finished_though_adding_skills_fails(
    plain, source, project, default_install, tmp_path
):
    write(project / RULE, "")
    write(project / RELEASE, (default_install / RELEASE).read_bytes()[:100])
    url = f"file://me:my@hunter2@{tmp_path}/absent $(touch ran)"
    out = plain.copy(source, project, "-d", f"roo_skills_repo={url}").out
    assert "Warning" in out and "absent" in out and "hunter2" not in out
    assert snapshot(project) == snapshot(default_install) and is_healthy(project)


def test_ignored_roo_folder_and_a_teammates_clone(plain, rc, updatable, template, tmp_path):
    project = updatable
    prepend(project / ".gitignore", ".roo/\n")
    commit(project)
    kept = write(project / ".roo/rules/02-cli-usage.md", "My usage.")
    prepend(project / RULE, "My patterns.\n")
    names = set(snapshot(project))
    release(template)
    plain.update(project)
    assert read(kept) == "My usage."
    assert read(project / RULE).startswith("My patterns.")
    assert "Newer." in read(project / RULE) and "Newer." in read(project / RELEASE)
    assert set(snapshot(project)) == names

    commit(project)
    run("git", "clone", "-q", project, tmp_path / "clone")
    rc("update", tmp_path / "clone", checkout=template)
    assert set(snapshot(tmp_path / "clone")) == names
    assert is_healthy(tmp_path / "clone") and changes(tmp_path / "clone") == ""


def test_edits_that_a_git_patch_would_mangle_in_one_folder_of_a_repository(
    plain, updatable, template, tmp_path, monkeypatch
):
    top = tmp_path / "repo"
    write(top / "lib/x.c", "Committed.")
    monkeypatch.chdir(top)
    project = updatable.rename(top / "app")
    odd = b"caf\xe9, then a hard break  \n"
    unchanged = project / ".roo/commands/load-skill.md"
    for path in (unchanged, project / RELEASE):
        prepend(path, odd)
    linked = write(project / "docs/rule.md", "Mine.\n" + read(project / RULE))
    (project / RULE).unlink()
    (project / RULE).symlink_to("../../docs/rule.md")
    (project / ZIPAPP).unlink()
    before = {path: path.read_bytes() for path in (unchanged, project / RELEASE, linked)}
    commit(top)
    run("git", "config", "apply.whitespace", "fix", cwd=top)
    release(template)

    write(top / "lib/x.c", "Uncommitted.")
    write(top / "lib/x.c.rej", "Mine.")
    everything = snapshot(top)
    assert "lib/x.c.rej" in plain.update(project, ok=False).out
    assert snapshot(top) == everything

    (top / "lib/x.c.rej").unlink()
    plain.update(project)
    assert unchanged.read_bytes() == before.pop(unchanged)
    assert all(path.read_bytes() == data + b"\nNewer.\n" for path, data in before.items())
    assert (project / RULE).is_symlink() and (project / ZIPAPP).exists()
    assert read(top / "lib/x.c") == "Uncommitted."


def test_a_crlf_checkout_stays_one(rc, updatable, template, tmp_path):
    prepend(updatable / RULE, "Mine.\n")
    commit(updatable)
    clone = tmp_path / "clone"
    run("git", "clone", "-q", "-c", "core.autocrlf=true", updatable, clone)
    release(template)
    rc("update", clone, checkout=template)
    assert read(clone / RULE).startswith("Mine.\r\n") and read(clone / RULE).endswith("Newer.\r\n")
    changed = [line[3:] for line in changes(clone).splitlines()]
    assert len(changed) == 6 and "UU" not in changes(clone)
    assert all("\n" not in read(clone / name).replace("\r\n", "") for name in changed)
    assert is_healthy(clone)


@pytest.mark.parametrize("line_end", ["lf", "crlf"])
def test_a_clone_has_a_whole_reader_and_nothing_of_this_machine(line_end, installed, tmp_path):
    write(installed / ".gitattributes", f"* text eol={line_end}\n")
    local = [PERSONAL_INDEX, ".roo/commander/hidden.local.txt"]
    local += [LEGACY_COPY, ".roo/commander/starred.local.txt"]
    local += [".roo/commander/backup/1/a.md", ".roo/commander/skills/a/__pycache__/a.pyc"]
    for name in local:
        write(installed / name, "Mine.")
    commit(installed)
    clone = tmp_path / "clone"
    run("git", "clone", "-q", installed, clone)
    assert not any((clone / name).exists() for name in local) and (clone / INDEX).exists()
    assert (clone / ZIPAPP).read_bytes() == (installed / ZIPAPP).read_bytes()


@pytest.mark.parametrize("consent", [True, False], ids=["yes", "no"])
def test_with_no_skills_some_are_offered(consent, copier, project, tmp_path, home, monkeypatch):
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
    run_copy(str(copier.template), project, unsafe=True, skip_tasks=not consent)
    assert "roo_clone_offer" in asked
    assert (home / ".claude/skills/offered").exists() == consent
    assert not consent or "offered" in read(project / PERSONAL_INDEX)
    assert "clone" not in read(project / ".copier-answers.yml")


@pytest.mark.parametrize(
    "folder", [".claude/skills/a", ".agents/skills/group/a"], ids=["Claude's", "nested"]
)
def test_with_skills_none_are_offered(folder, copier, project, home, monkeypatch):
    skill(home / folder)
    asked = []

    def answer(questions, answers):
        asked.extend(question["name"] for question in questions if question["when"](None))
        return answers

    monkeypatch.setattr("copier._main.unsafe_prompt", answer)
    run_copy(str(copier.template), project, skip_tasks=True)
    assert "roo_python" in asked and "roo_clone_offer" not in asked


@pytest.mark.parametrize(
    ("url", "passed"),
    [
        ("https://me:p@ss@host.example:8443/x@skill", "https://host.example:8443/x@skill"),
        ("git+https://token@host.example/x?key=token#v1", "git+https://host.example/x#v1"),
        ("ssh://git:pa/ss@host.example/x", "ssh://git@host.example/x"),
        ("https://host.example:8443/a@b/c", "https://host.example:8443/a@b/c"),
    ],
    ids=["a password", "a token and a query", "a slash in an ssh password", "no secret"],
)
def test_copiers_echo_of_the_task_holds_no_secret(url, passed, source, project, capsys):
    data = {"roo_skills_repo": url}
    run_copy(str(source), project, data, defaults=True, unsafe=True, pretend=True)
    assert f"'--repo={passed}'" in capsys.readouterr().err


def test_another_hosts_folder_that_links_out(rc, source, project, tmp_path):
    (tmp_path / "shared").mkdir()
    (project / ".clinerules").symlink_to(tmp_path / "shared")
    with pytest.raises(ValueError, match=r"\.clinerules is a link that leaves"):
        run_copy(str(source), project, {"roo_agents": ["cline"]}, defaults=True, skip_tasks=True)
    assert set(snapshot(project)) == {".clinerules"}
    run_copy(str(source), project, defaults=True, skip_tasks=True)
    rc("init")
    assert (project / RULE).exists() and not snapshot(tmp_path / "shared")
