"""What users stored with an earlier release opens whole. Each release comes from our history."""

import json
import os
import shutil
import sys
import tarfile
from types import SimpleNamespace

import pytest
import yaml

from helpers import (
    INDEX,
    PERSONAL_INDEX,
    REPO,
    USER_MODES,
    changes,
    commit,
    copy,
    edit,
    package,
    read,
    reader,
    run,
    skill,
    snapshot,
    update,
    use_home,
    v9_project,
    write,
)

RELEASES = {
    "first": "ea5929966f7451b2fc1cc4035c9414e797810d54",
    "second": "fb63fd7b408cd688edf73ac47b99a97d43c80991",
    "last": "e5ab25fb76e94bafc754f3942f41011945f16874",
}
EDITED = [".roo/rules/03-skill-patterns.md", ".roo/commands/github-release.md"]
OWN_LINE = "\nOur own last line.\n"
THEIRS = {
    ".roo/commands/release.md": "My own release.\n",
    ".roo/commands/skill.foo.md": "---\ndescription: My own command.\n---\n\nDo it.\n",
    ".roo/.gitignore": "scratch/\n",
    ".roo/mcp.json": '{"mcpServers": {"mine": {"command": "x"}}}\n',
    ".roorules": "Indent with tabs.\n",
    "CLAUDE.md": "Be brief.\n",
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\n',
    "app/__init__.py": "print('mine')\n",
}
LOCK = ".roo/commander/skills-lock.json"
LAST_COPY = ".agents/skills/orphan/SKILL.md"
MODES = ".vscode-mock/global-storage/settings/custom_modes.yaml"
PRIVATE = "zq-private"  # is in the name of each personal skill, and in each of their files


def releases(*names):
    """Runs a test for each. Tests of one release share a process, and so one install of it."""
    params = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in names]
    return pytest.mark.parametrize("old", params, indirect=True)


def unpack(release, folder):
    if run("git", "cat-file", "-e", release, cwd=REPO, ok=None).returncode:
        assert not os.environ.get("CI"), "CI needs the whole history: fetch it."
        pytest.skip("needs the repository's history")
    shipped = ["copier.yml", "template", "tasks", "reader"]
    run("git", "archive", "-o", folder.with_suffix(".tar"), release, *shipped, cwd=REPO)
    shutil.unpack_archive(folder.with_suffix(".tar"), folder, filter="data")
    commit(folder)


def use_release(old):
    """Install it with its own code, and store all that it could store."""
    project, skills = old.project, old.home / ".claude/skills"
    # The second has a placeholder, so it got a copy, with links beside it, in place of a link.
    for name, body in (("plain", "Body."), ("filled", "Run ${CLAUDE_SKILL_DIR}/go.sh")):
        skill(skills / f"{PRIVATE}-{name}", body=f"{body}\n{PRIVATE}\n")
        write(skills / f"{PRIVATE}-{name}/.env", f"KEY={PRIVATE}\n")
    for name in ("pinned", "orphan", "noisy", "muted"):
        skill(skills / name, body=f"# {name}\n\nOne.\nTwo.\nThree.\nFour.\n")
    skill(old.top / "library/skills/cloned")
    commit(old.top / "library")
    skill(project / "team/shared")
    for name, text in {**THEIRS, ".roomodes": USER_MODES}.items():
        write(project / name, text)
    run("git", "init", "-q", cwd=project)

    answers = ["roo_mcp=true", "roo_other_agents=[kilo]", "roo_skill_dirs=[team]"]
    answers.append(f"roo_skills_repo={old.top / 'library'}")
    copy(old.template, project, *(f"--data={answer}" for answer in answers))
    reader(project, "pin", "pinned", "orphan")
    shutil.rmtree(skills / "orphan")
    edit(skills / "pinned/SKILL.md", "Four.", "Newer than its pin.")
    if old.name != "first":
        use_team_commands(old)
    if old.name == "last":
        write(old.home / MODES, USER_MODES)
        package("init", "--global", "--defaults", source=old.package, cwd=old.top)
        skill(old.top / "folder/carried")
        package("skills", "add", "-g", old.top / "folder", "--all", source=old.package)
        write(old.home / EDITED[1], read(old.home / EDITED[1]) + OWN_LINE)
    for name in EDITED:
        write(project / name, read(project / name) + OWN_LINE)
    edit(project / ".roomodes", "name: Roo Commander", "name: Boss")
    reader(project, "sync-index")
    assert PRIVATE in read(project / INDEX)
    commit(project)
    run("git", "tag", "old", cwd=project)


def use_team_commands(old):
    def skills(*args):
        package("skills", *args, source=old.package, cwd=old.project)

    skill(old.top / "upstream/skills/locked", body="One.\nTwo.\nThree.\nFour.\nFive.\n")
    commit(old.top / "upstream")
    skills("add", old.top / "upstream", "--all", *["--follow"] * (old.name == "last"))
    if old.name == "last":
        edit(old.project / ".claude/skills/locked/SKILL.md", "One.", "Our edit.")
        skills("accept", "locked")
    else:  # A folder has no history, so this release kept a copy to merge from.
        skill(old.top / "folder/loose", body="One.\nTwo.\nThree.\nFour.\nFive.\n")
        skills("add", old.top / "folder", "--all")
    skills("hide", "noisy")
    skills("hide", "muted", "--local")


@pytest.fixture(scope="module")
def used_releases():
    return {}


@pytest.fixture
def old(request, used_releases, source, tmp_path_factory, monkeypatch):
    """A project and home that a release has been used in. Its template has since got our code.

    They hold absolute paths, so each test gets a fresh copy in the same place.
    """
    name = request.param
    folder = used_releases.get(name) or tmp_path_factory.mktemp(name)
    top = folder / "top"
    old = SimpleNamespace(name=name, top=top, project=top / "project", home=top / "home")
    old.template, old.package = folder / "template", folder / "package"
    use_home(monkeypatch, old.home)
    if name in used_releases:
        shutil.rmtree(top)
        shutil.copytree(folder / "saved", top, symlinks=True)
    else:
        unpack(RELEASES[name], old.template)
        shutil.copytree(old.template, old.package)
        use_release(old)
        run("git", "rm", "-rq", ".", cwd=old.template)
        skipped = shutil.ignore_patterns(".git")
        shutil.copytree(source, old.template, ignore=skipped, dirs_exist_ok=True)
        commit(old.template)
        shutil.copytree(top, folder / "saved", symlinks=True)
        used_releases[name] = folder
    monkeypatch.chdir(old.project)
    old.personal_skills = snapshot(old.home / ".claude/skills")
    yield old
    assert snapshot(old.home / ".claude/skills") == old.personal_skills


def files(folder):
    return {name: data for name, (is_link, data) in snapshot(folder).items() if data or is_link}


def team_files(project):
    prefixes = (".claude/", LOCK, ".roo/commander/hidden", "team/", LAST_COPY)
    return {name: data for name, data in files(project).items() if name.startswith(prefixes)}


def personal(project, names):
    """Those that name a personal skill, hold its text, or are links."""
    found = set()
    for name in names:
        path = project / name
        data = path.read_bytes() if path.is_file() else b""
        if path.is_symlink() or PRIVATE in name or PRIVATE.encode() in data:
            found.add(name)
    return found


def personal_for_git(project):
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=project)
    return personal(project, names.stdout.split("\0")[:-1])


def assert_cleared(project):
    kilo = {".kilo/roo-commander/01-skills-personal.md", ".kilo/opencode.json"}
    assert personal(project, snapshot(project)) == {PERSONAL_INDEX, *kilo}
    assert not personal_for_git(project)
    assert [path.name for path in project.glob(".roo/commands/skill.*")] == ["skill.foo.md"]
    assert not (project / ".roo/commander/links").exists()
    exclude = read(project / ".git/info/exclude")
    assert not any(word in exclude for word in ("skill.*", "links", "catalogue", INDEX))


def assert_given_back(project, team):
    left = files(project)
    assert {name: left[name] for name in team} == team
    assert {name: left[name].decode() for name in THEIRS} == THEIRS
    others = {name for name in left if not name.startswith(".roo/commander/")}
    assert others - {*team, *THEIRS} == {*EDITED, ".roomodes"}
    assert not personal(project, left)


@releases(*RELEASES)
@pytest.mark.parametrize("program", ["roo-commander", "copier"])
def test_an_update_keeps_what_is_the_users_and_clears_the_rest(old, program, rc):
    project, team = old.project, team_files(old.project)
    said = update(project).out if program == "copier" else rc("update", checkout=old.template)

    assert_cleared(project)
    assert team_files(project) == team and "orphan" not in said
    assert all(read(project / name) == THEIRS[name] for name in THEIRS if "mcp" not in name)
    assert all(read(project / name).endswith(OWN_LINE) for name in EDITED)
    assert not any(b"<<<<<<< " in data for name, data in files(project).items() if ".md" in name)
    modes = read(project / ".roomodes")
    assert modes.startswith(USER_MODES) and "name: Boss" in modes
    servers = json.loads(read(project / ".roo/mcp.json"))["mcpServers"]
    assert set(servers) == {"mine", "roo-commander"}
    answers = yaml.safe_load(read(project / ".copier-answers.yml"))
    assert answers["roo_agents"] == ["roo", "kilo"] and answers["roo_own_commands"] == ["release"]
    assert not answers.keys() & {"roo_other_agents", "roo_index", "roo_attach"}
    assert (project / ".kilo/command/release.md").exists() and not (project / "AGENTS.md").exists()
    assert "".join(map(read, project.glob(".roo/rules/*"))).count(THEIRS[".roorules"]) == 1

    assert "Newer than its pin." in rc("read", "pinned")
    assert not (project / ".agents/skills/pinned").exists()
    assert {"shared", "cloned", "orphan"} <= {s["name"] for s in json.loads(rc("list", "--json"))}
    is_hidden = old.name != "first"
    assert all((n not in read(project / PERSONAL_INDEX)) == is_hidden for n in ("noisy", "muted"))
    commit(project)
    assert "- shared: " in run("git", "show", f"HEAD:{INDEX}", cwd=project).stdout
    assert rc("sync-index") == "Up to date.\n"
    report = rc("doctor", checkout=old.template)
    if old.name == "last":
        assert report.startswith("0 errors, 1 warning") and "update --global" in report
    else:
        assert report.startswith("0 errors, 0 warnings")
    assert changes(project) == ""

    rc("uninstall", checkout=old.template)
    assert_given_back(project, team)


@releases(*RELEASES)
def test_before_an_update_the_new_package_answers_and_can_uninstall(old, rc):
    before, team = snapshot(old.project), team_files(old.project)
    assert "shared" in rc("list") and "cloned" in rc("search", "cloned")
    assert "Newer than its pin." in rc("read", "pinned")
    assert "roo-commander update" in rc("sync-index", status=1)
    assert "roo-commander update" in rc("doctor", status=None)
    assert snapshot(old.project) == before

    rc("uninstall")
    assert_given_back(old.project, team)
    assert read(old.project / ".git/info/exclude").count("/.roo/") <= 1  # the local hidden list


@releases("second", "last")
def test_a_lock_still_restores_and_updates_with_the_teams_edits(old, rc):
    locked, lock = old.project / ".claude/skills/locked/SKILL.md", read(old.project / LOCK)
    assert json.loads(lock)["format"] == (2 if old.name == "last" else 1)
    rc("skills", "restore", "--check")
    text = read(locked)
    shutil.rmtree(locked.parent)
    rc("skills", "restore")
    assert read(locked) == text and read(old.project / LOCK) == lock

    edit(old.top / "upstream/skills/locked/SKILL.md", "Five.", "Their edit.")
    skill(old.top / "upstream/skills/newcomer")
    commit(old.top / "upstream")
    if old.name == "second":
        locked = old.project / ".claude/skills/loose/SKILL.md"
        edit(locked, "One.", "Our edit.")
        edit(old.top / "folder/loose/SKILL.md", "Five.", "Their edit.")
    rc("skills", "update")
    assert "Our edit." in read(locked) and "Their edit." in read(locked)
    assert (old.project / ".claude/skills/newcomer").exists() == (old.name == "last")
    assert PRIVATE in read(old.project / INDEX)  # The old rules still have their index.


@releases("second", "last")
def test_the_first_reader_call_after_a_pull_or_an_old_branch_clears_up(old, rc, tmp_path):
    project = old.project
    run("git", "clone", "-q", project, tmp_path / "theirs")
    rc("update", tmp_path / "theirs", checkout=old.template)
    commit(tmp_path / "theirs")
    run("git", "pull", "-q", tmp_path / "theirs", cwd=project)
    reader(project, "search", "thing")
    assert_cleared(project)

    run("git", "checkout", "-q", "old", cwd=project)
    reader(project, "sync-index")
    assert (project / f".roo/commands/skill.{PRIVATE}-plain.md").is_symlink()
    assert not personal_for_git(project)
    run("git", "checkout", "-q", "-", cwd=project)
    reader(project, "search", "thing")
    assert_cleared(project)
    assert changes(project) == "?? .roo/commands/skill.foo.md\n"

    before = snapshot(project)
    for command in ("sync-index", "uninstall"):
        said = package(command, source=old.package, cwd=project, ok=None).out
    assert "newer Roo Commander" in said and snapshot(project) == before


@releases("last")
def test_at_no_moment_of_an_update_would_git_take_anything_personal(old, rc, monkeypatch, tmp_path):
    """The project is as `cp -rL` leaves it, with an edited index and ignore block."""
    project = shutil.copytree(old.project, tmp_path / "copied", ignore_dangling_symlinks=True)
    write(project / INDEX, "My note.\n" + read(project / INDEX))
    edit(project / ".roo/.gitignore", "# roo-commander:end", "drafts/\n# roo-commander:end")
    moments = []

    def watched(change):
        def call(path, *args, **options):
            if str(path).startswith(str(project)):
                moments.append(personal_for_git(project))
            return change(path, *args, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, watched(getattr(os, name)))
        rc("update", project, checkout=old.template)
    assert len(moments) > 30 and set().union(*moments, personal_for_git(project)) == set()
    assert read(project / ".roo/.gitignore").split() == ["scratch/", "drafts/"]
    assert f"?? {INDEX}" in changes(project)
    backups = project / ".roo/commander/backup"
    assert read(next(backups.glob("*/01-skills-index.md"))).startswith("My note.")

    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=project)
    with tarfile.open(tmp_path / "app-1.tar.gz") as sdist:
        names = [name.removeprefix("app-1/") for name in sdist.getnames()]
    assert INDEX in names and not personal(project, names)
    rc("uninstall", project, checkout=old.template)
    assert not (project / INDEX).exists() and not personal_for_git(project)


@releases("last")
@pytest.mark.parametrize("is_updated", [True, False])
def test_the_global_install_is_cleared_and_can_be_removed(old, is_updated, rc, monkeypatch):
    home = old.home
    monkeypatch.chdir(old.top)
    assert (home / f".roo/commands/skill.{PRIVATE}-plain.md").is_symlink()
    if is_updated:
        edit(home / MODES, "name: Roo Commander", "name: Boss")
        said = rc("update", "--global", checkout=old.template)
        assert "backup" not in said and read(home / EDITED[1]).endswith(OWN_LINE)
        modes = read(home / MODES)
        assert modes.startswith(USER_MODES) and "name: Boss" in modes and PRIVATE in modes
        rc("skills", "restore", "--global", "--check")
        assert "links" not in modes and "catalogue" not in modes
        assert rc("doctor", checkout=old.template).startswith("0 errors, 0 warnings")

        reader(old.project, "sync-index")  # An older project's reader makes the links again.
        rc("list")
        assert read(home / MODES) == modes
        assert not any(path.is_symlink() for path in home.rglob("*"))
        assert not (home / ".roo-commander/catalogue.md").exists()

    rc("uninstall", "--global")
    assert read(home / MODES) == USER_MODES
    assert list(files(home / ".roo")) == ["commands/github-release.md"]
    assert not any(path.is_symlink() for path in home.rglob("*"))


@pytest.mark.parametrize("scope", [[], ["--global"]], ids=["project", "global"])
def test_version_9_gives_way_to_force(scope, project, home, rc):
    root = home if scope else project
    names = v9_project(root)
    if scope:  # For all projects it wrote only Commander's rules, and its mode.
        (root / ".roomodes").rename(write(home / MODES, ""))
        for folder in ("rules", "commands"):
            shutil.rmtree(root / ".roo" / folder)
        names = [name for name in names if (root / name).exists()]
    before = snapshot(root / ".roo")
    assert "--force" in rc("init", "--defaults", *scope, status=1)
    assert snapshot(root / ".roo") == before

    rc("init", "--defaults", "--force", *scope)
    backups = root / (".roo-commander" if scope else ".roo/commander") / "backup"
    for name in names:
        assert read(next(backups.glob(f"*/{name}"))) == f"v9 {name}"
        assert not (root / name).exists() or "v9 " not in read(root / name)
    modes = read(home / MODES if scope else project / ".roomodes")
    assert modes.startswith(USER_MODES) and "Old." not in modes
