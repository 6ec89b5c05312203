"""`skills list` and `skills find`."""

import json
import shlex
import shutil

import pytest

from helpers import skill, write
from skill_sources import SKILLS, git, locked, save


@pytest.fixture
def library(upstream):
    skill(upstream / "skills/forms", "Fill in PDF forms. Use for tax returns.")
    skill(upstream / "skills/merge", "Join and split PDF files.")
    save(upstream)
    return upstream


def names(done):
    return [entry["name"] for entry in json.loads(done.out)]


def test_list_shows_every_state(do, library, project):
    do("add", library, "--all")
    for name in ("beta", "gamma"):
        write(project / SKILLS / name / "SKILL.md", "---\ndescription: Edited.\n---\nOurs.")
    do("accept", "gamma")
    shutil.rmtree(project / SKILLS / "merge")
    mine = skill(project / SKILLS / "mine")
    skill(project / ".roo/skills/native")

    rows = {row["name"]: row for row in json.loads(do("list", "--json").out)}
    assert {name: row["state"] for name, row in rows.items()} == {
        **{"alpha": "clean", "beta": "edited", "forms": "clean", "gamma": "accepted"},
        **{"merge": "missing", "mine": "unlocked", "native": "unlocked"},
    }
    commit = git(library, "rev-parse", "HEAD")
    assert (rows["alpha"]["source"], rows["alpha"]["commit"]) == (
        locked(project)["alpha"]["source"],
        commit,
    )
    assert (rows["mine"]["source"], rows["mine"]["size"]) == (None, mine.stat().st_size)
    table = do("list").out
    assert table.splitlines()[1].split()[4:6] == ["main", commit[:7]] and "unlocked" not in table
    assert "skills restore" in table and "skills accept NAME" in table


def test_list_with_no_install_and_with_g(do, project, skills):
    shutil.rmtree(project / ".roo")
    skill(skills / "personal")
    assert "has no skills" in do("list").out and names(do("list", "--json")) == []
    assert names(do("list", "-g", "--json")) == ["personal"]
    assert list(project.iterdir()) == []


def test_find_prints_a_command_that_adds_the_hit(do, library, project):
    shutil.rmtree(project / ".roo")
    assert "--in" in do("find", "pdf", status=2).err
    first, command, *_ = do("find", "fill in a PDF form", "--in", library).out.splitlines()
    assert first.startswith("1. forms: Fill in PDF forms.") and list(project.iterdir()) == []
    do(*shlex.split(command)[2:])
    assert list(locked(project)) == ["forms"]

    assert names(do("find", "fill in a PDF form", "--json")) == ["merge"]
    assert "you have them: forms" in do("find", "tax returns").out
    assert "No match among 4 skills" in do("find", "zeppelin").out


def test_find_in_two_sources_with_the_same_name(do, library, tmp_path):
    other = tmp_path / "marketplace"
    plugins = [{"name": "office", "source": "./plugins/office"}]
    plugins.append({"name": "far", "source": {"source": "github", "repo": "acme/far"}})
    write(other / ".claude-plugin/marketplace.json", json.dumps({"name": "m", "plugins": plugins}))
    skill(other / "plugins/office/skills/forms", "Make web forms that are accessible.")
    save(other)
    done = do("find", "forms", "--in", library, "--in", other, "--json")
    hits = json.loads(done.out)
    assert {hit["path"] for hit in hits} == {"skills/forms", "plugins/office/skills/forms"}
    do("add", library, "--skill", "forms")
    assert names(do("find", "forms", "--in", library, "--in", other, "--json")) == ["forms"]


def test_find_goes_on_without_a_locked_source_that_is_gone(do, library, tmp_path):
    gone = skill(tmp_path / "gone/solo").parent
    do("add", gone)
    do("add", library, "--skill", "alpha")
    shutil.rmtree(gone)
    done = do("find", "tax returns", "--json")
    assert names(done) == ["forms"] and "solo" in done.err
    do("find", "tax returns", "--in", gone, status=1)
