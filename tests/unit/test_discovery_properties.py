"""What holds of discovery on any tree."""

import os
import random

from helpers import skill, use_home, write
from roo_commander.checks import check_skills
from roo_commander.discovery import discover, disk, lookup
from roo_commander.project import open_project
from roo_commander.support import cache
from skill_trees import NAMES, grow

TREES = int(os.environ.get("SKILL_TREES", "100"))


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
            for finding in check_skills(catalogue)
            if finding.kind in reasons
        ]
        assert len(set(offered)) == len(offered), seed
        assert set(map(os.path.realpath, files)) <= {*offered, *explained}, seed
        for one in catalogue.skills:
            assert lookup.matches(catalogue, one.name) == [one], seed


def test_the_cache_misses_no_change(tmp_path, monkeypatch):
    """Each change is seen by a stamp that the walk before it noted."""
    # Stamps count at once, and a change within a tick of the clock still shows.
    monkeypatch.setattr(cache, "stamp", lambda path, real=cache.stamp: exact(path, real))
    monkeypatch.setattr(disk, "_trusted_stamp", cache.stamp)
    for seed in range(TREES // 4):
        rng = random.Random(seed)
        home = tmp_path / str(seed)
        root, files = grow(home, seed)
        for step in range(4):
            stored = catalogue_of(home, root, monkeypatch, cached=True)
            assert catalogue_of(home, root, monkeypatch, cached=True) == stored
            near = rng.choice(files)
            folder = rng.choice([near.parent, near.parent.parent, near.parent / "skills"])
            if (choice := rng.random()) < 0.25:
                near.unlink(missing_ok=True)
            elif choice < 0.5:
                write(near, f"An edit{'!' * step}")
            elif not os.path.lexists(new := folder / rng.choice(NAMES)):
                files.append(skill(new))
            warm = catalogue_of(home, root, monkeypatch, cached=True)
            assert warm == catalogue_of(home, root, monkeypatch), seed


def exact(path, stamp):
    return (stamp(path), *sorted(os.listdir(path))) if os.path.isdir(path) else stamp(path)
