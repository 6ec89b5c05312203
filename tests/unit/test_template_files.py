"""What becomes of a rendered file, whatever Copier has left in its place."""

import pytest

from helpers import RULE, read, write
from roo_commander_tasks.files import digest, read_if_exists
from roo_commander_tasks.install import copier_update
from roo_commander_tasks.install.our_files import OurFiles
from roo_commander_tasks.install.report import Event
from roo_commander_tasks.install.state import State

OLD = b"one\ntwo\nthree\nfour\n"
NEW = OLD + b"five\n"
EDITED = b"caf\xe9  \n" + OLD
BACKUP = f".roo/commander/backup/1/{RULE}"


@pytest.fixture
def begin(project):
    """Install OLD, let the user leave `users` in its place, and start a plain `copier update`."""

    def call(users):
        state = State(project)
        state.stored.files[RULE] = digest(OLD)
        state.save()
        if users is not None:
            write(project / RULE, users)
        copier_update.write_journal(state)

    return call


def finish(project, new=NEW, force=False, is_update=True):
    state, rendered = State(project), {RULE: new} if new else {}
    deleted = copier_update.put_back(state) or ()
    files = OurFiles(state, rendered, lambda: {RULE: OLD}, is_update, force, deleted)
    return [note.event for note in files.write_all(set())]


def crlf(data):
    return data.replace(b"\n", b"\r\n")


@pytest.mark.parametrize("is_deleted_by_copier", [False, True], ids=["skipped", "removed"])
@pytest.mark.parametrize(
    ("users", "expected", "events"),
    [
        (OLD, NEW, [Event.RENEWED]),
        (crlf(OLD), crlf(NEW), [Event.RENEWED]),
        (EDITED, EDITED + b"five\n", [Event.MERGED]),
        (crlf(EDITED), crlf(EDITED + b"five\n"), [Event.MERGED]),
        (NEW, NEW, []),
        (None, None, []),
    ],
    ids=["unedited", "CRLF", "edited", "edited with CRLF", "already new", "deleted"],
)
def test_an_update(users, expected, events, is_deleted_by_copier, begin, project):
    begin(users)
    if is_deleted_by_copier:
        (project / RULE).unlink(missing_ok=True)
    assert finish(project) == events
    assert read_if_exists(project / RULE) == expected
    finish(project)  # as after an interruption, before the state was saved
    assert read_if_exists(project / RULE) == expected


@pytest.mark.parametrize("written", [b"", NEW[:6], NEW], ids=["empty", "a part", "whole"])
def test_a_deleted_file_that_copier_wrote_again_stays_deleted(written, begin, project):
    begin(None)
    write(project / RULE, written)
    assert finish(project) == [] and not (project / RULE).exists()


@pytest.mark.parametrize("line_ends", [bytes, crlf])
@pytest.mark.parametrize("top", [b"", b"above\n"], ids=["only there", "and above"])
@pytest.mark.parametrize(
    "added", [b"mine\n", b"\n## Mine\n\nNo final line end"], ids=["a line", "a section"]
)
def test_lines_added_at_the_end_survive_a_new_last_line(added, top, line_ends, begin, project):
    begin(line_ends(top + OLD + added))
    reworded = OLD.replace(b"four", b"4")
    assert finish(project, reworded) == [Event.MERGED]
    assert read_if_exists(project / RULE) == line_ends(top + reworded + added)


def test_changes_to_the_same_lines_conflict(begin, project):
    begin(OLD.replace(b"two", b"mine"))
    for _ in range(2):
        assert finish(project, OLD.replace(b"two", b"2")) == [Event.CONFLICT]
    conflict = "<<<<<<< before updating\nmine\n=======\n2\n>>>>>>> after updating\n"
    assert read(project / RULE) == f"one\n{conflict}three\nfour\n"


@pytest.mark.parametrize(
    ("users", "new", "force"),
    [
        (EDITED, None, False),
        (EDITED, NEW, True),
        (OLD.decode().encode("utf-16"), NEW, False),
        (OLD.replace(b"two", b"| two |"), OLD.replace(b"two", b"2"), False),
    ],
    ids=["dropped", "forced", "binary to git", "a formatter's, in a line that we change"],
)
def test_an_edit_that_cannot_stay_is_backed_up_once(users, new, force, begin, project):
    begin(users)
    for _ in range(2):
        write(project / RULE, users)
        assert finish(project, new, force) == [Event.BACKED_UP]
    assert read_if_exists(project / RULE) == new
    assert (project / BACKUP).read_bytes() == users
    assert not (project / ".roo/commander/backup/2").exists()


def test_an_edit_made_after_an_interruption_is_the_one_that_counts(begin, project):
    begin(EDITED)
    write(project / RULE, b"later\n" + OLD)
    finish(project)
    assert (project / RULE).read_bytes() == b"later\n" + NEW


def test_after_another_install_a_journal_brings_nothing_back(begin, project):
    begin(EDITED)
    (project / RULE).unlink()
    state = State(project)
    state.stored.files[RULE] = digest(NEW)
    assert copier_update.put_back(state) is None
    assert not (project / RULE).exists() and not copier_update.journal(state).exists()


@pytest.mark.parametrize("users", [None, b""], ids=["missing", "empty"])
def test_a_copy_repairs_a_missing_or_empty_file(users, begin, project):
    begin(users)
    finish(project, new=OLD, is_update=False)
    assert (project / RULE).read_bytes() == OLD


def test_a_dangling_link_is_not_written_through(begin, project):
    (project / RULE).parent.mkdir(parents=True)
    (project / RULE).symlink_to("nowhere.md")
    begin(None)
    (project / RULE).unlink()
    assert finish(project) == [Event.NOT_A_FILE]
    assert (project / RULE).is_symlink() and not (project / RULE).exists()


@pytest.mark.parametrize(
    "length",
    [0, 10, 150, -3, -1],
    ids=["empty", "in the heading", "in the middle", "in the last value", "no last newline"],
)
def test_an_answers_file_that_was_cut_short_comes_back(length, installed):
    path = installed / ".copier-answers.yml"
    whole = path.read_bytes()
    copier_update.write_journal(State(installed))
    write(path, whole[:length])
    copier_update.put_back(State(installed))
    assert path.read_bytes() == whole
