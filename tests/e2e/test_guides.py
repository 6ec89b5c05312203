"""The manual: its guides run as shown, and its links lead somewhere.

In a guide, a block with `title="PATH"` is a file to save. A `console` block has commands after
`$ `, each followed by its output, in which a line of `...` stands for any lines.
"""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from helpers import REPO, import_path, read, run, write

GUIDES = [  # Each goes on from the last.
    "first-task.md",
    "house-skill.md",
    "sharing-skills.md",
    "review-and-roll-back.md",
    "moving-from-roo.md",
    "new-laptop.md",
]
PAGES = [REPO / "README.md", REPO / "CHANGELOG.md", *sorted(REPO.glob("docs/**/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```$', re.M)


def text_of(page):
    return read(page).replace("\r\n", "\n")


class Terminal:
    """A shell that has `roo-commander`, and that remembers `cd`."""

    def __init__(self, template, programs, home):
        program = "from roo_commander_tasks.cli import main\nmain()\n"
        write(programs / "roo-commander", f"#!/usr/bin/env python3\n{program}").chmod(0o755)
        python = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'
        write(programs / "python3", python).chmod(0o755)
        self.home = self.folder = home
        self.env = {
            "PATH": f"{programs}:{os.environ['PATH']}",
            **import_path(template),
        }

    def path(self, name):
        return self.folder / Path(name).expanduser()

    def enter(self, command, ok=True):
        if command.startswith("cd "):
            self.folder = self.path(command.removeprefix("cd ")).resolve(strict=True)
            return ""
        done = run("sh", "-c", f"exec 2>&1; {command}", cwd=self.folder, env=self.env, ok=ok)
        return done.out.replace(str(self.home), "/home/you")


def is_as_shown(output, shown):
    lines = (r"(?:.*\n)*" if s == "..." else f"{re.escape(s)}\n" for s in shown.splitlines())
    commit = r"\b[0-9a-f]{7}\b"
    return re.fullmatch(re.sub(commit, "[0-9a-f]{7}", "".join(lines)), output)


@pytest.mark.posix
def test_the_guides_run_as_shown(template, tmp_path, home):
    (home / ".vscode-mock/global-storage").mkdir(parents=True)  # Roo has run here once.
    terminal = Terminal(template, tmp_path / "programs", home)
    for guide in GUIDES:
        commands = []
        for language, file, text in BLOCK.findall(text_of(REPO / "docs/guides" / guide)):
            if file:
                write(terminal.path(file), text)
                continue
            assert language == "console", f"{guide} has a block that is not run: {text}"
            for step in re.split(r"(?m)^\$ ", text)[1:]:
                command, _, shown = step.partition("\n")
                output = terminal.enter(command, ok=not shown.startswith("1 error"))
                assert is_as_shown(output, shown), f"{guide}: `{command}` printed:\n{output}"
                commands.append(command)
        assert commands


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", text_of(page)))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_links_lead_somewhere_and_the_readme_has_one_to_each_page():
    from_readme = set()
    for page in PAGES:
        for link in re.findall(r"\]\((?!https:)(.+?)\)", text_of(page)):
            name, _, anchor = link.partition("#")
            target = (page.parent / name).resolve() if name else page
            assert target.is_file(), f"{page.name}: {link}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {link}"
            if page == PAGES[0]:
                from_readme.add(target)
    assert from_readme >= set(PAGES[1:])
