"""Single steps of an upgrade, on odd inputs. test_releases.py runs them on real installs."""

import hashlib
import json
import os
import shutil
import subprocess
import zlib

import pytest

from helpers import INDEX, PERSONAL_INDEX, commit, listed, read, run, skill, snapshot, write
from roo_commander import migrations
from roo_commander.project import open_project
from roo_commander_tasks.skills.lock import project_store

BODY = "# Deploy\n\nBuild.\nTest.\nShip.\nWatch.\n"
COPY = "---\n# A copy, since Roo would misread the original.\ndescription: x\n---\n\nText.\n"
LINKS, BACKUP = ".roo/commander/links", ".roo/commander/backup"
RULES_COPY = ".roo/rules/00-project-rules.md"


def sealed(text):
    return f"{text}<!-- roo-commander {zlib.crc32(text.encode()):08x} -->\n"


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def pin(project, name, source, body=BODY):
    header = f'name: {name}\ndescription: Pinned.\nmetadata:\n  roo-commander-source: "{source}"\n'
    text = f"---\n{header}---\n\n> A pinned copy. Bundled files stay with the source.\n\n{body}"
    return write(project / f".agents/skills/{name}/SKILL.md", sealed(text))


@pytest.fixture(autouse=True)
def install(project):
    write(project / ".roo/commander/settings.json", '{"agents": ["roo"]}')
    return open_project(str(project))


def test_nothing_is_deleted_through_a_link(project, skills, install):
    deploy = skill(skills / "deploy").parent
    write(deploy / "lib/.env", "KEY=1\n")
    write(deploy / "notes.md", sealed(COPY))
    link(deploy / "inner", "notes.md")
    before = snapshot(skills)
    link(project / LINKS / "whole", deploy)
    link(project / LINKS / "gone", skills / "gone")
    link(project / LINKS / "parts/lib", deploy / "lib")
    write(project / LINKS / "parts/SKILL.md", sealed(COPY))
    link(project / LINKS / ".set-aside/x-1/deep/lib", deploy / "lib")
    write(project / LINKS / ".set-aside/x-1/mine.md", "Mine.")
    write(project / LINKS / "edited/SKILL.md", sealed(COPY).replace("Text", "My text"))

    [finding] = migrations.remove_links(install)
    assert snapshot(skills) == before and not (project / LINKS).exists()
    kept = {name for name, what in snapshot(project / BACKUP / "1/links").items() if any(what)}
    assert kept == {".set-aside/x-1/mine.md", "edited/SKILL.md"}
    assert str(project / BACKUP) in finding.message
    assert migrations.remove_links(install) == []


@pytest.mark.parametrize("name", [LINKS, ".roo/commands"])
def test_a_folder_that_is_itself_a_link_is_not_entered(name, project, home, install):
    write(home / "elsewhere/skill.a.md", sealed(COPY))
    link(project / name, home / "elsewhere")
    assert migrations.remove_links(install) == []
    assert (project / name / "skill.a.md").exists()


def test_attachments_go_and_the_users_commands_stay(project, skills, install):
    deploy, commands = skill(skills / "deploy", body=BODY), project / ".roo/commands"
    skill(skills / "lint", body=BODY)
    link(commands / "skill.linked.md", f"{deploy.parent}/./SKILL.md")
    write(commands / "skill.copied.md", sealed(COPY).replace("\n", "\r\n"))
    backed_up = {
        "skill.edited.md": sealed(COPY) + "My line.\n",
        "skill.deploy.md": read(deploy).replace("Ship.", "Ship it."),  # as `sed -i` leaves a link
        "skill.lint.md": "Every line of this one was replaced.\n",
        "skill.gone.md": "A skill that is no longer here.\n",
    }
    write(project / LINKS / ".checksums", f"{zlib.crc32(backed_up['skill.gone.md'].encode())}\n")
    theirs = {"skill.foo.md": "Mine.\n"}
    for name, text in {**backed_up, **theirs}.items():
        write(commands / name, text)
    link(commands / "skill.own-link.md", deploy)

    assert len(migrations.remove_links(install)) == len(backed_up)
    assert set(os.listdir(commands)) == {*theirs, "skill.own-link.md"}
    assert {path.name: read(path) for path in project.glob(f"{BACKUP}/1/*")} == backed_up

    later = write(commands / "skill.lint.md", "A command that the user wrote since.\n")
    assert migrations.remove_links(install) == [] and later.exists()


OLD_INDEX = sealed("# Skills index\n\n1 skill.\n\n- private-plan: Does a thing.\n")


@pytest.mark.parametrize(
    "text",
    [
        OLD_INDEX,
        f"Note.\n{OLD_INDEX}",
        OLD_INDEX.partition("<!--")[0],
        OLD_INDEX.partition("\n")[2],
    ],
    ids=["unedited", "note", "no checksum", "no heading"],
)
def test_a_reader_call_takes_away_an_old_index_that_no_pull_replaced(text, project, skills, cli):
    skill(skills / "private-plan")
    commit(project)
    write(project / INDEX, text)
    cli("list")
    assert not (project / INDEX).exists() and "private-plan" in read(project / PERSONAL_INDEX)
    backups = [read(path) for path in project.glob(f"{BACKUP}/1/*")]
    assert backups == ([] if text == OLD_INDEX else [text])
    assert run("git", "status", "--porcelain", cwd=project).stdout == ""


def test_a_committed_old_index_is_changed_only_on_request(project, skills, cli):
    skill(skills / "private-plan")
    write(project / INDEX, OLD_INDEX)
    commit(project)
    cli("list")
    assert read(project / INDEX) == OLD_INDEX
    cli("sync-index")
    assert "private-plan" not in read(project / INDEX)


def test_the_index_is_no_longer_ignored_though_our_markers_were_taken_out(project, install):
    lines = ["mine/", "/commands/skill.*.md", "/commander/backup/", "/rules/01-skills-index.md"]
    ignores = write(project / ".roo/.gitignore", "".join(f"{line}\r\n" for line in lines))
    write(project / INDEX, OLD_INDEX)
    commit(project)
    migrations.upgrade_project(install)
    assert read(ignores) == "mine/\r\n/commander/backup/\r\n" and not (project / INDEX).exists()


def test_with_nothing_to_clear_nothing_is_run_or_written(project, install, cli, monkeypatch):
    commit(project)
    cli("sync-index")
    before = snapshot(project)
    monkeypatch.delattr(subprocess, "Popen")
    monkeypatch.delattr("roo_commander.discovery.discover")
    assert migrations.remove_links(install) == migrations.upgrade_project(install) == []
    assert snapshot(project) == before


def test_a_pin_goes_only_if_it_is_unedited_and_its_source_is_here(project, skills, install, cli):
    skill(skills / "deploy", body=BODY + "Newer.\n")
    write(skills / "kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    skill(skills / "kit/skills/ship", body=BODY)
    skill(skills / "edited", body="The source.\n")
    skill(skills / "unrelated", body="A teammate's other skill.\n")
    gone = [pin(project, "deploy", "deploy"), pin(project, "kit-ship", "kit:ship")]
    stay = [pin(project, name, name) for name in ("edited", "unrelated", "last")]
    stay.append(pin(project, "home-last", "home:last"))
    write(stay[0], read(stay[0]) + "My line.\n")

    lines = migrations.upgrade_project(install)
    assert len(lines) == len(gone) and not any(path.parent.exists() for path in gone)
    assert all(path.exists() for path in stay)
    assert migrations.upgrade_project(install) == []
    assert "The source." in cli("read", "edited").out
    assert "last" in listed(cli)


@pytest.mark.parametrize(
    "beside", ["", ".DS_Store", "00-legacy-rules.md", "mine.md", "sub/mine.md"]
)
@pytest.mark.parametrize("source", [".roorules", ".clinerules"])
def test_legacy_rules_are_sent_once(source, beside, project, install, cli):
    write(project / source, "Use tabs, everywhere.\n")
    heading = f"<!-- A copy of {source}: edit that file, then run sync-index. -->\n"
    write(project / RULES_COPY, sealed(f"{heading}Use tabs.\n"))
    if beside:
        write(project / ".roo/rules" / beside, "")
    lines = migrations.upgrade_project(install)
    cli("sync-index")
    sent = "".join(map(read, project.glob(".roo/rules/*.md")))
    assert sent.count("Use tabs") == sent.count("everywhere") == 1 and heading not in sent
    assert bool(lines) == (project / RULES_COPY).exists() == ("mine" in beside)
    assert migrations.upgrade_project(install) == []


def test_an_edited_copy_of_legacy_rules_stays(project, install):
    text = sealed("<!-- A copy of .roorules -->\nUse tabs.\n") + "And mine.\n"
    write(project / RULES_COPY, text)
    assert migrations.upgrade_project(install) == [] and read(project / RULES_COPY) == text


def test_folders_of_a_killed_skills_command_come_back(project):
    store, staging = project_store(project), project / ".claude/.roo-commander-staging"
    skill(staging / "old/moved", body="Not yet replaced.")
    skill(staging / "old/replaced", body="My edit.")
    skill(staging / "new/moved", body="Half written.")
    skill(store.skills / "replaced", body="New.")
    migrations.upgrade_skill_records(store.skills, store.our_folder)
    assert "Not yet replaced." in read(store.skills / "moved/SKILL.md")
    assert "New." in read(store.skills / "replaced/SKILL.md") and not staging.exists()
    assert "My edit." in read(store.backups / "1/replaced/SKILL.md")


def test_records_are_completed_from_the_locks_history(project, home, tmp_path, rc):
    for name in ("kept", "dropped"):
        skill(tmp_path / "library" / name)
    commit(tmp_path / "library")
    rc("skills", "add", tmp_path / "library", "--all")
    store = project_store(project)
    entries, lock = store.lock.skills, json.loads(read(store.lock_file))
    shutil.rmtree(store.installed)
    key = hashlib.sha256(os.fsencode(store.skills.resolve())).hexdigest()[:16]
    hashes = {name: entry.hash for name, entry in entries.items()} | {
        "unknown": "sha256:" + "0" * 64
    }
    write(home / ".roo-commander/installed" / key / "hashes.json", json.dumps(hashes))
    for text in (json.dumps(lock), "<<<<<<< A conflict that was committed."):
        write(store.lock_file, text)
        commit(project)
    del lock["skills"]["dropped"]
    write(store.lock_file, json.dumps(lock))

    assert "dropped: no longer in the lock" in rc("skills", "restore", "--check", status=1)
    records = project_store(project).records
    assert {name: records[name].entry for name in entries} == entries
