"""Several files change together or not at all, and a backup is a faithful copy."""

import json

import pytest

from helpers import read, snapshot, write
from roo_commander.support.errors import Failure
from roo_commander_tasks import journal
from roo_commander_tasks.files import back_up


@pytest.fixture
def batch(project):
    return journal.Batch(project, project / "own/journal", project / "backup", [project / "s"])


@pytest.fixture
def changes(project, tmp_path):
    write(project / "s/a/secret", b"\xff\0old").chmod(0o600)
    write(project / "s/a/gone/run.sh", "old").chmod(0o755)
    write(tmp_path / "elsewhere/SKILL.md", "Not ours.")
    (project / "s/b").symlink_to(tmp_path / "elsewhere")
    return {
        project / "s/a/secret": (b"new", "executable"),
        project / "s/a/gone/run.sh": None,
        project / "s/b": None,
        project / "s/b/SKILL.md": (b"Ours.", "file"),
        project / "s/a/link": (b"secret", "link"),
    }


def modes(folder):
    return {path: path.lstat().st_mode for path in folder.rglob("*")}


def test_every_kind_of_change_is_made(batch, changes, project, tmp_path):
    batch.change_files(changes)
    assert snapshot(project) == {
        **dict.fromkeys(["s", "s/a", "s/b"], (False, False)),
        "s/a/secret": (False, b"new"),
        "s/a/link": (True, b"new"),
        "s/b/SKILL.md": (False, b"Ours."),
    }
    assert (project / "s/a/secret").stat().st_mode & 0o777 == 0o700
    assert read(tmp_path / "elsewhere/SKILL.md") == "Not ours."


@pytest.mark.parametrize("failing", ["secret", "SKILL.md", "link"])
def test_a_failed_write_undoes_the_others(failing, batch, changes, project, tmp_path, monkeypatch):
    before, real_write = (snapshot(tmp_path), modes(project)), journal._write

    def full_disk(path, *content):
        if path.name == failing:
            monkeypatch.setattr(journal, "_write", real_write)
            raise OSError("No space left")
        real_write(path, *content)

    monkeypatch.setattr(journal, "_write", full_disk)
    with pytest.raises(OSError, match="No space"):
        batch.change_files(changes)
    assert (snapshot(tmp_path), modes(project)) == before


def test_after_a_kill_a_later_edit_is_backed_up(batch, changes, project, monkeypatch):
    before = snapshot(project / "s")
    with monkeypatch.context() as killed:
        killed.setattr(journal, "discard", lambda *_: None)
        batch.change_files(changes)
    write(project / "s/a/secret", "Edited since.")
    assert [read(path) for path in batch.undo_unfinished()] == ["Edited since."]
    assert snapshot(project / "s") == before and not batch.folder.exists()


@pytest.mark.parametrize("name", ["outside", "s/../outside", "s/b/SKILL.md"])
def test_a_journal_from_a_clone_changes_nothing_outside(name, batch, changes, tmp_path):
    record = {"texts": {name: "x"}, "links": {}, "modes": {}, "checksums": {}}
    write(batch.folder / "journal.json", json.dumps(record))
    before = snapshot(tmp_path)
    with pytest.raises(Failure, match="outside the folders"):
        batch.undo_unfinished()
    assert snapshot(tmp_path) == before


def test_a_backup_keeps_permissions_and_links_and_replaces_nothing(changes, project):
    backups = project / "backup"
    assert [back_up(backups, "s", project / "s").parent.name for _ in range(2)] == ["1", "2"]
    assert (backups / "1/s/b").is_symlink()
    assert (backups / "1/s/a/secret").stat().st_mode & 0o777 == 0o600
    places = [back_up(backups, "x", data).parent.name for data in (b"a", b"b", b"a")]
    assert places == ["1", "2", "1"]
