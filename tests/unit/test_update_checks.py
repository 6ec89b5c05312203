"""What is checked before an install or an update writes anything."""

import json

import pytest

from helpers import RULE, ZIPAPP, commit, run, write
from roo_commander.support.errors import Failure
from roo_commander_tasks.install.copier_update import refuse_if_unsafe
from roo_commander_tasks.install.state import FORMAT, State
from roo_commander_tasks.install.template import is_same_commit

STATE = ".roo/commander/state.json"


@pytest.fixture
def app(project):
    for name in ("app/a", "lib/x.c", "lib/café.c", "lib/kept.rej"):
        write(project / name, "Committed.")
    write(project / ".gitignore", ".env*\nbuild/\n")
    commit(project)
    return project / "app"


@pytest.mark.parametrize("name", ["lib/x.c.rej", "lib/café.c.rej", ".env.rej", "app/.env.rej"])
def test_a_rej_file_that_copier_would_take_for_its_own(name, app, project):
    write(project / name, "Mine.")
    with pytest.raises(Failure, match=f"would delete {name} in"):
        refuse_if_unsafe(app)


def test_a_deleted_file_that_copier_would_bring_back(app, project):
    (project / "lib/café.c").unlink()
    with pytest.raises(Failure, match=r"bring back lib/café\.c in"):
        refuse_if_unsafe(app)


def test_a_sparse_checkout_that_copier_would_fill(app, project):
    run("git", "sparse-checkout", "set", "app")
    with pytest.raises(Failure, match="bring back lib/"):
        refuse_if_unsafe(app)


def test_other_uncommitted_work_is_no_risk(app, project):
    for name in ("lib/x.c", "lib/new.c", "build/out.rej"):
        write(project / name, "Uncommitted.")
    run("git", "mv", "lib/café.c", "lib/tea.c")
    assert refuse_if_unsafe(app) is None


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("v10.0.1", "v10.0.1", True),
        ("v10.0.1", "v10.0.10", False),
        ("v10.0.1", "v10.0.1-2-gabc1234", False),
        ("v10.0.1-2-gabc1234", "v10.0.1-2-gabc12345", True),
        ("v10.0.1-2-gabc1234", "abc1234" + "0" * 33, True),
        ("abc1234", "abc1235", False),
        ("abc1234", "", False),
    ],
)
def test_versions_compare_whole(one, other, same):
    assert is_same_commit(one, other) == is_same_commit(other, one) == same


def test_the_first_format_of_the_state_is_migrated(project):
    stored = {"format": 1, "answers_file": "a.yml", "answers": "1", "zipapp": "2"}
    write(project / STATE, json.dumps({**stored, "files": {RULE: "3"}, "displaced": "kept"}))
    State(project).save()
    assert json.loads((project / STATE).read_bytes())["format"] == FORMAT
    state = State(project).stored
    assert state.files == {"a.yml": "1", ZIPAPP: "2", RULE: "3"}
    assert state.displaced == {".roo/rules/01-skills-index.md": "kept"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"format": FORMAT + 1}), "newer Roo Commander"),
        ("<<<<<<< HEAD\n{}\n", "damaged"),
        ("[]", "damaged"),
    ],
    ids=["a newer format", "a conflict", "a list"],
)
def test_a_state_that_cannot_be_used_is_refused(text, cause, project):
    write(project / STATE, text)
    with pytest.raises(Failure, match=cause):
        State(project)
