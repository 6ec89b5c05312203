"""What holds of discovery on any tree."""

import json
import os
import random
import shutil
import sys

import pytest

from helpers import REPO, run, skill, use_home, write
from roo_commander.checks import discovered as skill_checks
from roo_commander.discovery import disk, lookup
from roo_commander.discovery.catalogue import discover
from roo_commander.project import open_project
from skill_trees import NAMES, PLAIN, grow

TREES = int(os.environ.get("SKILL_TREES", "100"))
# Prints, for each project, the real SKILL.md that each name read.
ASK_FIRST_RELEASE = """
import json, os, sys
from roo_commander.catalogue import Catalogue
from roo_commander.errors import Failure
from roo_commander.project import Project

for home, root in json.load(open(sys.argv[1])):
    os.environ["HOME"] = os.environ["USERPROFILE"] = home
    catalogue, answers = Catalogue(Project(root)), {}
    others = [name for s in catalogue.skills for name in (s.title, s.spot.folder_name)]
    for name in [*catalogue.by_name, *others, *map(str.upper, catalogue.by_name)]:
        try:
            answers[name] = os.path.realpath(catalogue.get(name).spot.path)
        except Failure:
            pass
    print(json.dumps(answers))
"""
ASK_SECOND_RELEASE = """
import json, os, sys
from roo_commander.discovery.catalogue import discover
from roo_commander.discovery.lookup import matches
from roo_commander.project import open_project

for home, root in json.load(open(sys.argv[1])):
    os.environ["HOME"] = os.environ["USERPROFILE"] = home
    catalogue = discover(open_project(root), cached=False)
    skills = (*catalogue.skills, *catalogue.unlisted)
    names = [name for s in skills for name in (s.name, s.name.upper(), s.title, s.folder_name)]
    found = {name: matches(catalogue, name) for name in (*names, *catalogue.aliases)}
    print(json.dumps({n: os.path.realpath(s[0].path) for n, s in found.items() if len(s) == 1}))
"""


def catalogue_of(home, root, monkeypatch, cached=False):
    use_home(monkeypatch, home)
    return discover(open_project(str(root)), cached=cached)


def test_a_skill_md_is_offered_once_or_doctor_says_why_not(tmp_path, monkeypatch):
    for seed in range(TREES):
        root, files = grow(tmp_path / str(seed), seed)
        catalogue = catalogue_of(tmp_path / str(seed), root, monkeypatch)
        offered = [os.path.realpath(one.path) for one in catalogue.offered]
        reasons = ("skipped", "passed-over", "copy", "shadowed", "manual")
        explained = [
            os.path.realpath(finding.path)
            for finding in skill_checks.check(catalogue)
            if finding.kind in reasons
        ]
        assert len(set(offered)) == len(offered), seed
        assert set(map(os.path.realpath, files)) <= {*offered, *explained}, seed
        for one in (*catalogue.skills, *catalogue.unlisted):
            assert lookup.matches(catalogue, one.name) == [one], seed


@pytest.mark.parametrize(
    ("release", "ask"),
    [("ea59299", ASK_FIRST_RELEASE), ("fb63fd7", ASK_SECOND_RELEASE)],
    ids=["first release", "second release"],
)
def test_a_releases_names_read_the_same_skills(release, ask, tmp_path, monkeypatch):
    if run("git", "cat-file", "-e", release, cwd=REPO, ok=None).returncode:
        assert not os.environ.get("CI"), "CI needs the whole history: fetch it."
        pytest.skip("needs the repository's history")
    run("git", "archive", "-o", tmp_path / "old.tar", release, "reader", cwd=REPO)
    shutil.unpack_archive(tmp_path / "old.tar", tmp_path, filter="data")
    homes = [tmp_path / str(seed) for seed in range(TREES)]
    trees = [(str(home), str(grow(home, seed, PLAIN)[0])) for seed, home in enumerate(homes)]
    listing = write(tmp_path / "trees.json", json.dumps(trees))
    old = run(sys.executable, "-c", ask, listing, cwd=tmp_path / "reader")
    answers = list(map(json.loads, old.stdout.splitlines()))
    assert sum(map(len, answers)) > 5 * TREES
    changed = []
    for (home, root), names in zip(trees, answers, strict=True):
        catalogue = catalogue_of(home, root, monkeypatch)
        for name, path in names.items():
            now = [os.path.realpath(one.path) for one in lookup.matches(catalogue, name)]
            if now != [path]:
                changed.append((name, path, now))
    assert not changed


def test_the_cache_misses_no_change(tmp_path, monkeypatch):
    """Each change is seen by a stamp that the scan before it noted."""
    for seed in range(TREES // 4):
        rng = random.Random(seed)
        home = tmp_path / str(seed)
        root, files = grow(home, seed)
        for _ in range(4):
            with monkeypatch.context() as patch:
                # Stamps count at once, and a change within a tick of the clock still shows.
                patch.setattr(disk.Disk, "is_settled", lambda *_: True)
                patch.setattr(disk, "stamp", lambda path, real=disk.stamp: exact(path, real))
                stored = catalogue_of(home, root, patch, cached=True)
                assert stored.scan.version and catalogue_of(home, root, patch, True) == stored
                near = rng.choice(files)
                folder = rng.choice([near.parent, near.parent.parent, near.parent / "skills"])
                if rng.random() < 0.3:
                    near.unlink(missing_ok=True)
                elif not os.path.lexists(new := folder / rng.choice(NAMES)):
                    files.append(skill(new))
                warm = catalogue_of(home, root, patch, cached=True)
            cold = catalogue_of(home, root, monkeypatch)
            assert (warm.skills, warm.aliases) == (cold.skills, cold.aliases), seed


def exact(path, stamp):
    return (stamp(path), *sorted(os.listdir(path))) if os.path.isdir(path) else stamp(path)
