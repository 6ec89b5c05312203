"""What the slash commands and starter skills tell a model to run, run as they write it."""

import re
import shlex
import sys

import pytest

from helpers import commit, read, run, write

SUMMARY = ".roo/commander/skills/session-md-handoff/scripts/git_summary.py"
PORTABLE = re.compile(r"""(?:[\w./=:~ -]|"[^"'`$%!\\]+")+""")
PLACEHOLDERS = {
    "HASH": "v1",
    "TAG": "v1",
    "PREVIOUS": "v1",
    "VERSION": "2",
    "REMOTE": "origin",
    "BRANCH": "main",
    "FILE": "small.txt",
}


def texts(project):
    paths = [*project.glob(".roo/commands/*.md"), *project.glob(".roo/commander/skills/*/*.md")]
    return [read(path) for path in paths]


def taught(project):
    """Each command line in the texts, in backticks or on a line of a code block."""
    pattern = r"(?m)(?:^|`)((?:git|gh|python3|npm|cargo|search|read) [^`\n]+)"
    return sorted({line for text in texts(project) for line in re.findall(pattern, text)})


def arrives_whole(text):
    return len(text.encode()) <= 10_240 and text.count("\n") < 499


def summary(*args, **options):
    out = run(sys.executable, SUMMARY, *args, **options).out
    assert len(out.encode()) < 8000 and arrives_whole(out)
    return out


@pytest.fixture
def busy(installed, tmp_path):
    """A repository with a long history, a long staged change and many untracked files."""
    run("git", "init", "-q", "-b", "main")
    write(installed / "small.txt", "One.\n")
    commit(installed)
    run("git", "tag", "v1")
    run("git", "init", "-q", "--bare", tmp_path / "remote")
    run("git", "remote", "add", "origin", tmp_path / "remote")
    run("git", "push", "-q", "origin", "main")
    for number in range(120):
        run("git", "commit", "-q", "--allow-empty", "-m", f"Change {number} " + "of a kind " * 9)
    for number in range(600):
        write(installed / f"src/a-folder-with-a-long-name/module-{number}.py", "pass\n" * 50)
        write(installed / f"stray-データ-{number}.log", "")
    write(installed / "small.txt", "Two.\n")
    write(installed / "SESSION.md", "# Session State\n")
    run("git", "add", "src", "SESSION.md")
    return installed


def test_commands_are_spelt_for_sh_cmd_and_powershell(installed):
    lines = taught(installed)
    assert len(lines) > 30
    assert [line for line in lines if not PORTABLE.fullmatch(line)] == []


def test_no_text_holds_a_command_that_roo_would_expand(installed):
    """Models copy these words into briefs, where a bare /name attaches a command."""
    bare = re.compile(r"(?:^|\s)(/[\w.-]+)(?=\s|$)")
    assert [word for text in texts(installed) for word in bare.findall(text)] == []


def test_git_commands_and_scripts_run_and_their_output_arrives_whole(busy):
    only_named = {"git add -A", "git diff", "git log", "git stash", "git tag -a TAG -m TAG"}
    lines = [line for line in taught(busy) if line.startswith("git ") or "/scripts/" in line]
    lines = sorted(set(lines) - only_named, key=lambda line: line.startswith("git commit"))
    assert len(lines) > 15
    for line in lines:
        if line.startswith("git commit"):
            write(busy / "SESSION.md", line)
            run("git", "add", "SESSION.md")
        filled = re.sub("|".join(PLACEHOLDERS), lambda word: PLACEHOLDERS[word[0]], line)
        program, *args = shlex.split(filled)
        assert arrives_whole(run(sys.executable if program == "python3" else program, *args).out)


def test_summary_of_a_busy_repository(busy):
    out = summary("v1")
    for fact in ("Upstream: none", "Remotes: origin", "Last tag: v1", "Commits since v1: 120"):
        assert fact in out
    assert "Uncommitted changes: 602" in out and "Untracked: 600" in out
    assert re.search(r"\n +\d+ in src/\n", out) and "stray-データ-0.log" in out
    assert "Git does not know 3f9c2ab.\n\nLatest commits: 10" in summary("3f9c2ab")

    run("git", "branch", "-q", "--set-upstream-to", "origin/main")
    assert "Branch: main...origin/main [ahead 120]\nRemotes" in summary()
    write(busy / ".git/MERGE_HEAD", run("git", "rev-parse", "v1").out)
    assert "A merge is under way." in summary()


def test_summary_before_git_and_before_the_first_commit(installed):
    assert "not a git repository" in summary(ok=False)
    run("git", "init", "-q", "-b", "main")
    out = summary("none")
    assert "No commits yet on main" in out and "\n.roo/\n" in out
    run("git", "remote", "add", "origin", "https://me:login@example.invalid/me/app")
    assert "Remotes: origin at https://example.invalid/me/app\n" in summary()


def test_our_own_files_raise_no_alarm(installed):
    commit(installed)
    scanner = SUMMARY.replace("git_summary", "scan_secrets")
    assert "No secrets found." in run(sys.executable, scanner, "--tracked").out
