"""Each host gets its own files and no others, by every way of installing."""

import json
import os
import re

import pytest
from pathspec import GitIgnoreSpec

from helpers import (
    ZIPAPP,
    changes,
    commit,
    committed,
    edit,
    read,
    reader,
    run,
    skill,
    snapshot,
    write,
)

HOSTS = ("roo", "kilo", "cline", "opencode")
CHOICES = [*([host] for host in HOSTS), ["roo", "cline"], list(HOSTS)]
# For each host: a command, the shared rules, the committed index and, if it has one, Commander.
IN_A_PROJECT = {
    "roo": [
        ".roo/commands/release.md",
        ".roo/rules/02-cli-usage.md",
        ".roo/rules/01-skills-index.md",
        ".roo/rules-roo-commander/00-core-identity.md",
        ".roomodes",
    ],
    "cline": [
        ".clinerules/workflows/release.md",
        ".clinerules/02-cli-usage.md",
        ".clinerules/01-skills-index.md",
    ],
}
for name in ("kilo", "opencode"):
    paths = [
        "command/release.md",
        "roo-commander/02-cli-usage.md",
        "roo-commander/01-skills-index.md",
    ]
    IN_A_PROJECT[name] = [
        f".{name}/{path}" for path in (*paths, "agent/roo-commander.md", f"{name}.json")
    ]
IN_THE_HOME = {
    "roo": (".roo/", ".vscode-mock/"),
    "kilo": (".kilo/", ".config/kilo/"),
    "opencode": (".opencode/", ".config/opencode/"),
    "cline": (".cline/", "Documents/Cline/"),
}
CACHES = (".cache/", "Library/Caches/")
FOR_EVERY_HOST = (".roo/commander/", ZIPAPP, ".roo/.gitattributes", ".gitignore", ".copier-answers")


def agents(hosts):
    return [f"--agent={host}" for host in hosts]


def files(folder):
    return {name: data for name, (_, data) in snapshot(folder).items() if data is not False}


def check_project(project, hosts):
    names = {name for name in files(project) if not name.startswith(FOR_EVERY_HOST)}
    expected = {name for host in hosts for name in IN_A_PROJECT[host]}
    assert expected <= names
    assert {name.split("/")[0] for name in names} == {name.split("/")[0] for name in expected}


@pytest.mark.parametrize("hosts", CHOICES)
def test_in_a_project(hosts, rc, project, skills, home):
    skill(skills / "acme-merger")
    rc("init", *agents(hosts))
    check_project(project, hosts)
    personal = list(project.rglob("01-skills-personal.md"))
    assert len(personal) == len(hosts) and all("acme-merger" in read(path) for path in personal)
    assert not any(b"acme-merger" in data for data in committed(project).values())
    assert rc("doctor").startswith("0 errors, 0 warnings")
    assert set(os.listdir(home)) <= {".claude", ".cache", "Library"}
    rc("uninstall")
    assert snapshot(project) == {}


@pytest.mark.parametrize("hosts", CHOICES)
def test_globally(hosts, rc, project, skills, home):
    skill(skills / "acme-merger")
    write(home / ".vscode-mock/global-storage/settings/custom_modes.yaml", "customModes: []\n")
    before = files(home)

    def changed():
        return {
            n: data
            for n, data in files(home).items()
            if data != before.get(n) and not n.startswith(CACHES)
        }

    rc("init", "--global", *agents(hosts))
    for host, folders in IN_THE_HOME.items():
        its = {name: data for name, data in changed().items() if name.startswith(folders)}
        if host in hosts:
            assert any(name.endswith("/release.md") for name in its)
            assert any(b"acme-merger" in data for data in its.values())
        else:
            assert not its
    allowed = (".roo-commander/", *(folder for host in hosts for folder in IN_THE_HOME[host]))
    assert all(name.startswith(allowed) for name in changed()) and snapshot(project) == {}
    assert rc("doctor").startswith("0 errors, 0 warnings")
    rc("uninstall", "--global")
    assert changed() == {}


def test_adding_and_dropping_hosts_globally_with_xdg_config_home(rc, home, tmp_path, monkeypatch):
    config = tmp_path / "config"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(config))
    theirs = write(config / "kilo/kilo.json", '{"model": "m"}')
    rc("init", "--global", "--agent=kilo")
    rc("init", "--global", "--agent=opencode")
    assert all((config / host / "command/release.md").exists() for host in ("kilo", "opencode"))
    assert not (home / ".config").exists()
    rc("update", "--global", "--agent=opencode")
    assert not (home / ".kilo").exists() and set(files(config / "kilo")) == {"kilo.json"}
    rc("uninstall", "--global")
    assert set(files(config)) == {"kilo/kilo.json"} and read(theirs) == '{"model": "m"}'


def test_plain_copier_gives_the_packages_bytes_as_hosts_come_and_go(
    plain, rc, source, project, tmp_path
):
    twin = tmp_path / "twin"
    plain.copy(source, project, "-d", "roo_agents=[kilo, cline]")
    rc("init", twin, "--agent=kilo", "--agent=cline")
    check_project(project, ["kilo", "cline"])
    assert committed(project) == committed(twin)

    for folder in (project, twin):
        edit(folder / ".kilo/command/release.md", "description: ", "description: Mine. ")
        commit(folder)
    plain.update(project, "-d", "roo_agents=[roo, opencode]")
    rc("update", twin, "--agent=roo", "--agent=opencode")
    for folder in (project, twin):
        check_project(folder, ["roo", "opencode"])
        assert "Mine. " in read(folder / ".roo/commander/backup/1/.kilo/command/release.md")
    assert committed(project) == committed(twin)


def test_adding_a_host_and_dropping_it_gives_the_project_back(installed, rc):
    before = snapshot(installed)
    out = rc("init", "--agent=kilo", "--agent=cline")
    assert "In Kilo:" in out and "In Roo:" not in out
    check_project(installed, ["roo", "kilo", "cline"])
    rc("update", "--keep-version", "--agent=roo")
    assert snapshot(installed) == before


def test_init_names_the_other_hosts_of_this_machine_with_a_command_that_works(rc, project, home):
    (home / ".local/share/opencode").mkdir(parents=True)
    command = re.search(r"This machine also has OpenCode.*roo-commander (.*)", rc("init"))[1]
    rc(*command.split())
    check_project(project, ["roo", "opencode"])


def test_clinerules_as_a_file(plain, rc, source, project):
    write(project / ".clinerules", "Use tabs.")
    plain.copy(source, project, "-d", "roo_agents=[cline]")
    for name in ("rules/02-cli-usage.md", "rules/01-skills-index.md", "workflows/release.md"):
        assert (project / ".cline" / name).exists()
    assert "needed no change" in rc("update")
    rc("uninstall")
    assert files(project) == {".clinerules": b"Use tabs."}


@pytest.mark.parametrize("suffix", [".json", ".jsonc"])
def test_the_users_settings_gain_one_instruction_and_no_permission(suffix, rc, project, skills):
    skill(skills / "acme-merger")
    text = '\ufeff{\r\n\t// Mine\r\n\t"permission": {"bash": "ask",},\r\n}'
    theirs = {
        host: write(project / f".{host}/{host}{suffix}", text) for host in ("kilo", "opencode")
    }
    before = snapshot(project)
    rc("init", *agents(theirs))
    for host, path in theirs.items():
        ours = f'\r\n\t"instructions": [".{host}/roo-commander/*.md"],'
        assert read(path) == text.replace("{", "{" + ours, 1)
        assert path.relative_to(project).as_posix() in committed(project)
        (generated,) = set(path.parent.glob("*.json*")) - {path}
        assert list(json.loads(read(generated).partition("\n")[2])["permission"]) == ["skill*"]
    rc("uninstall")
    assert snapshot(project) == before


def test_a_teammate_keeps_nothing_personal_of_a_dropped_host(rc, project, skills, tmp_path):
    skill(skills / "acme-merger")
    rc("init", "--agent=roo", "--agent=kilo")
    commit(project)
    clone = tmp_path / "clone"
    run("git", "clone", "-q", project, clone)
    reader(clone, "list")
    index = ".roo/rules/01-skills-personal.md"
    assert "acme-merger" in read(clone / index)

    rc("update", "--keep-version", "--agent=kilo")
    commit(project)
    run("git", "pull", "-q", cwd=clone)
    packagers_view = GitIgnoreSpec.from_lines(read(clone / ".gitignore").splitlines())
    assert packagers_view.match_file(index)
    reader(clone, "list")
    assert not (clone / index).exists() and changes(clone) == ""


def test_each_hosts_personal_index_makes_up_for_its_own_committed_one(rc, project):
    rc("init", "--agent=roo", "--agent=kilo")
    kilos = project / ".kilo/roo-commander/01-skills-index.md"
    before = read(kilos)
    skill(project / ".claude/skills/merged-in")
    rc("sync-index")
    write(kilos, before)  # as after a merge of the branch that added Kilo
    rc("list")
    assert "merged-in" in read(kilos.with_name("01-skills-personal.md"))
    assert not (project / ".roo/rules/01-skills-personal.md").exists()


def test_the_committed_index_follows_a_small_change_of_name_or_of_mark(rc, project):
    old = skill(project / ".claude/skills/db_migrate")
    rc("init")
    new = old.parent.rename(old.parent.with_name("db-migrate"))
    rc("sync-index")
    assert "- db-migrate:" in read(project / ".roo/rules/01-skills-index.md")
    skill(new, body="Run {baseDir}/up.sh")
    rc("list")
    assert "db-migrate (paged" in read(project / ".roo/rules/01-skills-personal.md")


def test_a_setting_put_into_our_switches_is_kept(rc, project):
    rc("init", "--agent=opencode")
    switches = project / ".opencode/opencode.jsonc"
    skill(project / ".claude/skills/new")
    rc("list")
    assert not (project / ".roo/commander/backup").exists()
    write(switches, read(switches).replace("{\n", '{\n"model": "mine",\n', 1))
    assert "is now kept as" in rc("list")
    assert '"mine"' in read(project / ".roo/commander/backup/1/opencode.jsonc")


def test_the_index_moves_when_clinerules_stops_being_a_file(rc, project, skills):
    skill(skills / "acme-merger")
    rules = write(project / ".clinerules", "Mine.")
    rc("init", "--agent=cline")
    rules.unlink()
    rc("init")
    assert not (project / ".cline").exists()
    assert "acme-merger" in read(rules / "01-skills-personal.md")


def test_a_users_index_comes_back_when_its_host_is_dropped(rc, project):
    index = write(project / ".clinerules/01-skills-index.md", "Mine.")
    rc("init", "--agent=cline")
    rc("update", "--keep-version", "--agent=roo")
    assert read(index) == "Mine."


def test_doctor_names_a_packagers_ignore_file_that_came_later(rc, project):
    rc("init")
    ignores = write(project / ".npmignore", "test\n")
    assert ".npmignore: our part of this file is missing" in rc("doctor", status=1)
    rc("update", "--keep-version")
    assert "01-skills-personal.md" in read(ignores)
