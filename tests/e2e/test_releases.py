"""A project that an earlier release installed keeps its files, and programs keep their answers."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml

from helpers import (
    INDEX,
    REPO,
    USER_MODES,
    ZIPAPP,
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
    write,
)

RELEASES = {
    "first": "ea5929966f7451b2fc1cc4035c9414e797810d54",
    "second": "fb63fd7b408cd688edf73ac47b99a97d43c80991",
}
EDITED = [
    ".roo/rules/03-skill-patterns.md",
    ".roo/rules-roo-commander/02-skill-routing.md",
    ".roo/commands/github-release.md",
]
OWN_LINE = "\nOur own last line.\n"
PIN = ".agents/skills/edge-sql/SKILL.md"
BODY = "# Edge\n\nIntro.\n\n## Locks\n\nThe vault is locked.\n\n## --force\n\n" + "More.\n" * 600
THEIRS = {
    ".roo/commands/release.md": "My own release.\n",
    ".roo/rules/mine.md": "My rule.\n",
    ".roo/.gitignore": "scratch/\n",
    "src/app.py": "print('mine')\n",
}
TEAM_FILES = [
    ".claude/skills/locked/SKILL.md",
    ".roo/commander/skills-lock.json",
    ".roo/commander/hidden.txt",
    ".roo/commander/hidden.local.txt",
]
SERVERS = '{"mcpServers": {"mine": {"command": "x"}}}\n'

# Each is run before and after the update, and must end with the same status.
COMMAND_LINES = [
    ["--version"],
    ["-V"],
    ["--help"],
    ["read", "-h"],
    ["list"],
    ["list", "-v", "--all"],
    ["list", "--verbose", "--page=1"],
    ["--json", "list"],
    ["-s", "team", "list"],
    ["list", "--source=team", "-s", "team"],
    ["list", "-s", "absent"],
    ["list", "--toc"],
    ["list", "--js"],
    ["search", "vault", "--limit", "1", "locked"],
    ["search", "-v", "-save fails when the vault is locked"],
    ["search", "vault", "--limit=2", "--", "--force"],
    ["search", "-1", "->", "vault"],
    ["search", "nothingatall"],
    ["search", " "],
    ["search", "vault", "--limit", "0"],
    ["read", "edge-sql", "--page", "2"],
    ["read", "edge-sql", "--page", "99"],
    ["read", "EDGE-SQL", "--toc"],
    ["read", "edge-sql", "--section", "--force"],
    ["read", "edge-sql", "--section", "Absent"],
    ["read", "edge-sql", "--all", "notes.md"],
    ["read", "edge-sql", "."],
    ["read", "edge-sql", "-r"],
    ["read", "edge-sql", "--raw", "--toc"],
    ["read", "cloned"],
    ["read", "absent"],
    ["read"],
    ["sync-index", "--check"],
    ["generate-index", "-o", "../index.md"],
    ["sync-index", "--output", "../index.md", "--check"],
    ["doctor"],
    ["pin", "edge-sql"],
    ["unpin", "shared"],
    ["nonsense"],
    [],
]
JSON_LINES = [["list"], ["search", "vault locked"], ["doctor"]]
MCP_CALLS = [
    ("list_skills", {}, "edge-sql"),
    ("search_skills", {"query": "vault locked"}, "edge-sql"),
    ("read_skill", {"name": "edge-sql"}, BODY),
    ("read_skill", {"name": "edge-sql", "section": "Locks"}, "The vault is locked."),
    ("read_skill", {"name": "edge-sql", "file": "notes.md"}, "Notes."),
]


# All command lines in one process, since starting Python for each would take most of the time.
RUN_ALL = f"""
import json, os, sys
sys.path.insert(0, os.path.abspath("{ZIPAPP}/site-packages"))
from roo_commander.cli import main
statuses = [main(args) for args in json.loads(sys.argv[1])]
print("\\n" + json.dumps(statuses))
"""


def answers_of(project):
    """What a program that calls the reader would see."""
    out = run(sys.executable, "-S", "-c", RUN_ALL, json.dumps(COMMAND_LINES), cwd=project).stdout
    statuses = json.loads(out.splitlines()[-1])
    return SimpleNamespace(
        statuses=dict(zip(map(" ".join, COMMAND_LINES), statuses, strict=True)),
        json={a[0]: json.loads(reader(project, *a, "--json").stdout) for a in JSON_LINES},
        stored=yaml.safe_load(read(project / ".copier-answers.yml")),
    )


def repository_at(release, folder):
    """A repository whose newest commit is that release, from our own history."""
    if run("git", "cat-file", "-e", release, cwd=REPO, ok=None).returncode:
        assert not os.environ.get("CI"), "CI needs the whole history: fetch it."
        pytest.skip("needs the repository's history")
    run("git", "archive", "-o", folder.with_suffix(".tar"), release, cwd=REPO)
    shutil.unpack_archive(folder.with_suffix(".tar"), folder, filter="data")
    commit(folder)
    return folder


def use_the_team_commands(template, project, top):
    """The second release's own commands make a lock, both hidden lists, and attachments."""
    skill(top / "upstream/skills/locked")
    commit(top / "upstream")
    for name in ("noisy", "private"):
        skill(top / "home/.claude/skills" / name)
    skill(top / "home/.claude/skills/copied", body="Run ${CLAUDE_SKILL_DIR}/go.sh\n")
    add = ["add", top / "upstream", "--all", "--yes"]
    for args in (add, ["hide", "noisy"], ["hide", "private", "--local"]):
        package("skills", *args, source=template, cwd=project)
    assert (project / ".roo/commands/skill.locked.md").is_symlink()
    assert not (project / ".roo/commands/skill.copied.md").is_symlink()
    return {name: read(project / name) for name in TEAM_FILES}


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in RELEASES],
)
def upgraded(request, source, tmp_path_factory):
    top, is_first = tmp_path_factory.mktemp("upgrade"), request.param == "first"
    template = repository_at(RELEASES[request.param], top / "template")
    project, home = top / "project", top / "home"
    skill(home / ".claude/skills/edge-sql", "Serverless database.", BODY)
    write(home / ".claude/skills/edge-sql/notes.md", "Notes.")
    skill(top / "library/skills/cloned")
    commit(top / "library")
    skill(project / "team/shared")
    write(project / ".roomodes", USER_MODES)
    write(project / ".roo/mcp.json", SERVERS)
    for name, text in THEIRS.items():
        write(project / name, text)

    with pytest.MonkeyPatch.context() as patch:
        use_home(patch, home)
        answers = ["roo_mcp=true", "roo_other_agents=[kilo]", "roo_skill_dirs=[team]"]
        answers.append(f"roo_skills_repo={top / 'library'}")
        copy(template, project, *(f"--data={answer}" for answer in answers))
        reader(project, "pin", "edge-sql")
        team_files = {} if is_first else use_the_team_commands(template, project, top)
        for name in EDITED:
            write(project / name, read(project / name) + OWN_LINE)
        edit(project / ".roomodes", "name: Roo Commander", "name: Boss")
        commit(project)
        before = answers_of(project)

        run("git", "rm", "-rq", ".", cwd=template)
        shutil.copytree(source, template, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True)
        commit(template)
        update(project)
        commit(project)
    return SimpleNamespace(
        project=project, home=home, before=before, is_first=is_first, team_files=team_files
    )


@pytest.fixture
def old(upgraded, project, monkeypatch):
    use_home(monkeypatch, upgraded.home)
    return shutil.copytree(upgraded.project, project, symlinks=True, dirs_exist_ok=True)


def test_nothing_of_the_users_is_lost(old, upgraded):
    assert all(read(old / name).startswith(text) for name, text in THEIRS.items())
    for name in EDITED:
        assert read(old / name).endswith(OWN_LINE) and "<<<<<<<" not in read(old / name)
    modes = read(old / ".roomodes")
    assert modes.startswith(USER_MODES) and "name: Boss" in modes
    assert set(json.loads(read(old / ".roo/mcp.json"))["mcpServers"]) == {"mine", "roo-commander"}
    assert BODY in read(old / PIN)
    assert "- shared: Does a thing" in read(old / INDEX)
    assert (INDEX in run("git", "ls-files", cwd=old).stdout) == upgraded.is_first
    assert json.loads(read(old / ".roo/commander/settings.json"))["attach_all"] is True
    assert reader(old, "doctor").out.startswith("0 errors, 0 warnings")
    if not upgraded.is_first:
        assert {name: read(old / name) for name in TEAM_FILES} == upgraded.team_files
        attached = {path.name.split(".")[1] for path in old.glob(".roo/commands/skill.*.md")}
        assert {"locked", "copied"} <= attached and not {"noisy", "private"} & attached
        package("skills", "restore", "--check", cwd=old)
    assert changes(old) == ""


def test_commands_flags_json_keys_and_answers_still_answer(old, upgraded):
    before, after = upgraded.before, answers_of(old)
    assert after.statuses == before.statuses
    assert set(before.statuses.values()) == {0, 1, 2}
    for command, found in before.json.items():
        assert set(found[0]) <= set(after.json[command][0])
    assert [s["name"] for s in after.json["list"]] == [s["name"] for s in before.json["list"]]
    assert after.json["search"][0]["name"] == before.json["search"][0]["name"] == "edge-sql"
    assert after.json["search"][0]["pinned_as"] == "edge-sql"
    assert all(after.stored[key] == v for key, v in before.stored.items() if key != "_commit")


def test_mcp_tools_still_answer(old):
    calls = [{"name": name, "arguments": arguments} for name, arguments, _ in MCP_CALLS]
    requests = [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": c} for c in calls]
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    out = subprocess.check_output([sys.executable, ZIPAPP, "mcp"], input=lines.encode(), cwd=old)
    for line, (_, _, wanted) in zip(out.splitlines(), MCP_CALLS, strict=True):
        assert wanted in json.loads(line)["result"]["content"][0]["text"]


def test_an_old_pin_still_follows_its_source(old, upgraded, home, monkeypatch):
    shutil.copytree(upgraded.home, home, dirs_exist_ok=True)
    use_home(monkeypatch, home)
    edit(home / ".claude/skills/edge-sql/SKILL.md", "Intro.", "A newer intro.")
    reader(old, "sync-index")
    assert "A newer intro." in read(old / PIN)
    reader(old, "unpin", "edge-sql")
    assert not (old / PIN).exists()


def test_uninstall_gives_the_users_files_back(old, upgraded):
    package("uninstall", cwd=old)
    left = {name: data.decode() for name, (_, data) in snapshot(old).items() if data}
    unchanged = {**THEIRS, **upgraded.team_files, ".roo/mcp.json": SERVERS}
    assert set(left) == {*unchanged, *EDITED, ".roomodes", "team/shared/SKILL.md"}
    assert all(left[name] == text for name, text in unchanged.items())
