"""Two teammates do things in a random order. Nothing of theirs is lost, and nothing private staged.

Each line that a user writes is unique, so it can be looked for afterwards.
"""

import itertools
import random
from pathlib import Path

import pytest

from helpers import read, run, skill, use_home, write
from roo_commander import cli as reader
from roo_commander_tasks.cli import COMMANDS
from skill_sources import SKILLS, git, locked, save

PERSONAL = "acme-merger"
PRIVATE = "hunter2"
AUTHOR = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
STEPS = 24


class Team:
    def __init__(self, seed, skills_are_ignored, upstream, folder, monkeypatch, capture):
        self.random = random.Random(seed)
        self.upstream, self.monkeypatch, self.capture = upstream, monkeypatch, capture
        self.overruled = set()  # skills in which some lines of the source were turned down
        self.numbers = itertools.count()
        first, second = self.clones = [folder / "first", folder / "second"]
        write(first / "README.md", "The commit from before Roo Commander.")
        write(first / ".gitignore", ".env\n" + (".claude/\n" if skills_are_ignored else ""))
        save(first)
        git(first, "branch", "older")
        write(first / ".roo/commander/settings.json", '{"agents": ["roo"]}')
        self.become(first)
        self.skills("add", upstream, "--skill", "alpha", "--skill", "beta")
        assert PERSONAL in read(first / ".roo/rules/01-skills-personal.md")
        save(first)
        git(folder, "clone", "-q", first, second)
        self.written = {first: set(), second: set()}

    def become(self, clone):
        self.clone = clone
        home = clone.with_name(f"{clone.name}-home")
        skill(home / ".claude/skills" / PERSONAL, "Our plans for the merger.")
        use_home(self.monkeypatch, home)
        self.monkeypatch.chdir(clone)

    def skills(self, *args):
        status = reader.main(["skills", *map(str, args)], {**reader.COMMANDS, **COMMANDS})
        said = "".join(self.capture.readouterr())
        assert status in (0, 1) and "Unexpected" not in said, said
        return status

    def name(self):
        return self.random.choice(["alpha", "alpha", "alpha", "beta", "gamma"])

    def put_in(self, path, line):
        lines = read(path).split("\n") if path.exists() else []
        lines.insert(self.random.randint(min(5, len(lines)), len(lines)), line)
        write(path, "\n".join(lines))

    def edit(self):
        folder = self.clone / SKILLS / self.name()
        if (folder / "SKILL.md").exists():
            name = self.random.choice(["SKILL.md", "SKILL.md", "notes/mine.md", ".env"])
            line = f"{PRIVATE if name == '.env' else 'Mine'} {next(self.numbers)}."
            self.put_in(folder / name, line)
            self.written[self.clone].add(line)

    def publish(self):
        name = self.random.choice(["SKILL.md", "notes/mine.md", "more.md"])
        self.put_in(self.upstream / "skills" / self.name() / name, f"Theirs {next(self.numbers)}.")
        save(self.upstream)

    def add(self):
        self.skills("add", f"{self.upstream}@{self.name()}")

    def update(self):
        """The source only adds lines, so all of its lines and the user's must be there after it."""
        before = self.lines_in(self.clone / SKILLS)
        status = self.skills("update")
        assert before <= self.lines_in(self.clone / SKILLS)
        for name in locked(self.clone).keys() - self.overruled if status == 0 else ():
            if here := self.lines_in(self.clone / SKILLS / name):
                assert self.lines_in(self.upstream / "skills" / name) <= here

    def pick_a_side(self):
        name, side = self.name(), self.random.choice(["mine", "theirs"])
        self.skills("update", name, "--prefer", side)
        if side == "mine":
            self.overruled.add(name)

    def pull_an_update(self):
        """The other teammate takes a change of the source's, and then it changes again."""
        me = self.clone
        self.pull()
        self.edit()
        self.become(self.other())
        self.pull()
        self.publish()
        self.skills("update")
        self.become(me)
        self.pull()
        self.publish()
        self.update()

    def other(self):
        return next(clone for clone in self.clones if clone != self.clone)

    def restore(self):
        if self.skills("restore") == 0:
            assert self.skills("restore", "--check") == 0

    def remove(self):
        self.skills("remove", self.name())

    def accept(self):
        self.skills("accept", self.name())

    def pull(self):
        other = self.other()
        self.commit(other)
        self.commit(self.clone)
        pull = ("pull", "-q", "--no-rebase", "--no-edit", other, "main")
        if run("git", *AUTHOR, *pull, cwd=self.clone, ok=None).returncode:
            run("git", "merge", "--abort", cwd=self.clone, ok=None)

    def switch_branch(self):
        """Look at the older branch, stage all that is there, and come back."""
        self.commit(self.clone)
        git(self.clone, "checkout", "-q", "older")
        self.check_what_is_staged(self.clone)
        git(self.clone, "reset", "-q")
        git(self.clone, "checkout", "-q", "main")

    def commit(self, clone):
        self.check_what_is_staged(clone)
        git(clone, "commit", "-q", "--allow-empty", "-m", "Work")

    def check_what_is_staged(self, clone):
        git(clone, "add", "-A")
        staged = git(clone, "diff", "--cached", "--text")
        assert PERSONAL not in staged and PRIVATE not in staged

    def lines_in(self, folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        lines = {line for path in files for line in read(path).split("\n")}
        return {line for line in lines if line.startswith(("Mine", "Theirs", PRIVATE))}

    def check_nothing_is_lost(self):
        """Each line is in a skill, in a backup or in a commit."""
        missing = self.written[self.clone] - self.lines_in(self.clone / SKILLS)
        backups = Path(self.clone, ".roo/commander/backup").rglob("*")
        kept = "\n".join(read(path) for path in backups if path.is_file())
        if missing := {line for line in missing if line not in kept}:
            history = git(self.clone, "log", "--all", "--patch")
            assert not {line for line in missing if line not in history}


ACTIONS = [
    *("edit", "edit", "edit", "publish", "add", "update", "restore", "remove", "accept"),
    *("pick_a_side", "pull", "pull_an_update", "switch_branch"),
]


@pytest.mark.parametrize("seed", [1, 10], ids="seed {}".format)
@pytest.mark.parametrize("ignored", [True, False], ids=["ignored skills", "committed skills"])
def test_any_history_keeps_the_users_bytes(seed, ignored, upstream, tmp_path, monkeypatch, capfd):
    team = Team(seed, ignored, upstream, tmp_path, monkeypatch, capfd)
    for action in team.random.choices(ACTIONS, k=STEPS):
        team.become(team.random.choice(team.clones))
        getattr(team, action)()
        team.check_nothing_is_lost()
