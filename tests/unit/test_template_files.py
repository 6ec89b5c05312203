"""What becomes of a rendered file, whatever Copier has left in its place."""

import pytest

from helpers import RULE, commit, read, write
from roo_commander_tasks.files import digest, read_if_exists
from roo_commander_tasks.install import unfinished
from roo_commander_tasks.install.report import Event
from roo_commander_tasks.install.state import State
from roo_commander_tasks.install.template_files import TemplateFiles

OLD = b"one\ntwo\nthree\nfour\n"
NEW = OLD + b"five\n"
EDITED = b"caf\xe9  \n" + OLD
BACKUP = f".roo/commander/backup/1/{RULE}"


@pytest.fixture
def begin(project):
    """Install OLD, let the user leave `users` in its place, and start a run."""

    def call(users, is_update=True):
        state = State(project)
        state.files[RULE] = digest(OLD)
        state.save()
        if users is not None:
            write(project / RULE, users)
        unfinished.begin(state, is_update)

    return call


def finish(project, new=NEW, resuming=False, force=False):
    run, rendered = unfinished.current(project), {RULE: new} if new else {}
    files = TemplateFiles(
        State(project), rendered, lambda: {RULE: OLD}, run.is_update, run, resuming
    )
    return [note.event for note in files.write_all(set(), force)]


def crlf(data):
    return data.replace(b"\n", b"\r\n")


@pytest.mark.parametrize("resuming", [False, True], ids=["first try", "resumed"])
@pytest.mark.parametrize(
    "left_by_copier", [None, b"", NEW[:6], NEW], ids=["nothing", "empty", "a part", "whole"]
)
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
def test_an_update(users, expected, events, left_by_copier, resuming, begin, project):
    begin(users)
    (project / RULE).unlink(missing_ok=True)
    if left_by_copier is not None:
        write(project / RULE, left_by_copier)
    assert finish(project, resuming=resuming) == events
    assert read_if_exists(project / RULE) == expected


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
    begin(OLD + b"mine\n")
    assert finish(project) == [Event.CONFLICT]
    assert read(project / RULE).endswith(
        "<<<<<<< before updating\nmine\n=======\nfive\n>>>>>>> after updating\n"
    )


@pytest.mark.parametrize(
    ("users", "new", "force"),
    [(EDITED, None, False), (EDITED, NEW, True), (OLD.decode().encode("utf-16"), NEW, False)],
    ids=["dropped", "forced", "binary to git"],
)
def test_an_edit_that_cannot_stay_is_backed_up_once(users, new, force, begin, project):
    begin(users)
    for resuming in (False, True):
        assert finish(project, new, resuming, force) == [Event.BACKED_UP]
    assert read_if_exists(project / RULE) == new
    assert (project / BACKUP).read_bytes() == users
    assert not (project / ".roo/commander/backup/2").exists()


def test_what_a_patch_mangled_before_an_interruption_is_no_edit(begin, project):
    begin(EDITED)
    write(project / RULE, b"caf\n" + NEW)
    finish(project, resuming=True)
    assert (project / RULE).read_bytes() == EDITED + b"five\n"


def test_an_edit_made_after_an_interruption_is_the_one_that_counts(begin, project):
    begin(EDITED)
    write(project / RULE, b"later\n" + OLD)
    finish(project, resuming=True)
    assert (project / RULE).read_bytes() == b"later\n" + NEW


def test_once_the_files_are_done_no_old_content_comes_back(begin, project):
    begin(b"Damaged.", is_update=False)
    unfinished.mark_files_done(State(project), unfinished.current(project))
    write(project / RULE, OLD)  # The user has deleted it, and Copier has made it again.
    assert unfinished.recover(project)
    finish(project, new=OLD, resuming=True)
    assert (project / RULE).read_bytes() == OLD


@pytest.mark.parametrize("users", [None, b""], ids=["missing", "empty"])
def test_a_copy_repairs_a_missing_or_empty_file(users, begin, project):
    begin(users, is_update=False)
    finish(project, new=OLD, resuming=True)
    assert (project / RULE).read_bytes() == OLD


def test_a_dangling_link_is_not_written_through(begin, project):
    (project / RULE).parent.mkdir(parents=True)
    (project / RULE).symlink_to("nowhere.md")
    begin(None)
    (project / RULE).unlink()
    write(project / RULE, NEW)
    assert finish(project) == [Event.DANGLING_LINK]
    assert (project / RULE).is_symlink() and not (project / RULE).exists()


def test_after_a_commit_a_journal_only_gives_up_its_edits(begin, project):
    begin(EDITED)
    write(project / RULE, NEW)
    commit(project)
    assert unfinished.current(project) is None
    assert [note.detail for note in unfinished.abandon(State(project))] == [BACKUP]
    assert (project / BACKUP).read_bytes() == EDITED


@pytest.mark.parametrize(
    "length",
    [0, 10, 300, -3, -1],
    ids=["empty", "in the heading", "in the middle", "in the last value", "no last newline"],
)
def test_an_answers_file_that_was_cut_short_comes_back(length, installed):
    path = installed / ".copier-answers.yml"
    whole = path.read_bytes()
    unfinished.begin(State(installed), is_update=True)
    write(path, whole[:length])
    unfinished.recover(installed)
    assert path.read_bytes() == whole


def test_an_empty_answers_file_is_dropped_but_another_templates_is_not(project):
    write(project / ".copier-answers.yml", "# Roo's app\nname: app")
    write(project / ".copier-answers.roo-commander.yml", "")
    unfinished.recover(project)
    assert [path.name for path in project.iterdir()] == [".copier-answers.yml"]
