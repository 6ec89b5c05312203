"""The one task: all that a copy or an update needs beyond rendering. Safe to run again."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from roo_commander.output.console import err, out
from roo_commander.project import INDEX, LEGACY_COPY, ZIPAPP
from roo_commander.roo import modes as roomodes
from roo_commander.support.errors import BadFile, Failure
from roo_commander.support.files import TEMP_SUFFIX, read_text
from roo_commander.support.ownership import is_ours
from roo_commander.support.shell import quote

from . import SOURCE, rendered, v9, zipapp
from .git import ask
from .libraries.clone import clone
from .merge import template_files as edits
from .merge import user_files as shared
from .merge.entries import ATTRIBUTES, BLOCK, IGNORES, MODE, SERVER
from .state import State, digest, read

USUAL_ANSWERS = ".copier-answers.yml"
TOOLS = ["list_skills", "search_skills", "read_skill"]
IGNORED = [
    "/commands/skill.*.md",
    "/commander/hidden.local.txt",
    "/commander/backup/",
    "/commander/**/__pycache__/",
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operation", choices=["copy", "update", "hold"])
    parser.add_argument("--answers", default=USUAL_ANSWERS)
    parser.add_argument("--repo", default="")
    parser.add_argument("--in-the-way", default="")
    args = parser.parse_args()
    if args.in_the_way:
        err(v9.refusal(Path.cwd(), args.in_the_way.split(",")))
        return 1
    which = "" if args.answers == USUAL_ANSWERS else f" -a {quote(args.answers)}"
    try:
        state = State(Path.cwd())
        if args.operation == "hold":
            steps = edits.hold(state, _answers(state))
        else:
            state.answers_file = Path(args.answers).as_posix()
            steps = install(state, args.operation == "update", args.repo.strip(), which)
        for line in steps:
            out(line + "\n")
    except (Failure, OSError) as error:
        again = f"copier recopy --trust --defaults --vcs-ref=:current:{which}"
        err(f"{error}\nTo try again, repeat the copy, or in the project run: {again}")
        return 1
    return 0


def _answers(state: State) -> dict[str, Any]:
    return dict(yaml.safe_load(read(state.root / state.answers_file) or "") or {})


def install(state: State, updating: bool, repo: str, which: str) -> Iterator[str]:
    root = state.root
    answers = _answers(state)
    pattern = f".*{TEMP_SUFFIX}"
    for leftover in [*root.glob(pattern), *(root / ".roo").rglob(pattern)]:
        leftover.unlink()  # of a run that was killed
    index = read_text(str(root / INDEX))
    if index and not state.exists and not is_ours(str(root / INDEX)):
        state.displaced = state.back_up(INDEX, (root / INDEX).read_bytes())
        yield f"Your {INDEX} is kept as {state.displaced}, until you uninstall."
    yield from edits.settle(state, answers, updating)
    yield from _merge_shared(state, answers)
    if repo:
        yield _clone(repo)
    if zipapp.ensure(root / ZIPAPP):
        yield f"Built {ZIPAPP}."
    state.zipapp = digest((root / ZIPAPP).read_bytes())
    state.save()
    yield _sync_index()
    yield from _closing(state, answers, updating, which)


def _clone(repo: str) -> str:
    try:
        library = clone(repo)
    except Failure as failure:
        return f"Warning: {failure}"
    if library.is_new:
        return f"Cloned {library.source} into {library.folder}."
    return f"Brought the skills in {library.folder} up to date."


def _merge_shared(state: State, answers: dict[str, Any]) -> Iterator[str]:
    ignored = [*IGNORED, *([INDEX.removeprefix(".roo")] if answers["roo_personal_skills"] else [])]
    yield from shared.keep(state, IGNORES, "\n".join(ignored) + "\n")
    yield from shared.keep(state, ATTRIBUTES, "/roo-commander.pyz binary\n")
    yield from shared.keep(state, MODE, yaml.safe_load((SOURCE / "tasks/mode.yml").read_bytes()))

    program, *options = answers["roo_python"].split()
    server = {"command": program, "args": [*options, ZIPAPP, "mcp"], "alwaysAllow": TOOLS}
    yield from shared.keep(state, SERVER, server if answers["roo_mcp"] else None)

    block = None
    if answers["roo_other_agents"]:
        block = rendered.render(SOURCE / "tasks/agents-block.md.jinja", answers).decode()
        for name in ("AGENT.md", "CLAUDE.md"):
            if (state.root / name).exists() and not (state.root / BLOCK.file).exists():
                yield f"Warning: some hosts read {name} only while there is no AGENTS.md."
    yield from shared.keep(state, BLOCK, block)


def _sync_index() -> str:
    command = [sys.executable, ZIPAPP, "sync-index"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise Failure(f"The index was not written: {done.stderr.strip()}")
    return (done.stdout + done.stderr).strip()


def _closing(state: State, answers: dict[str, Any], updating: bool, which: str) -> Iterator[str]:
    if (state.root / LEGACY_COPY).exists():
        yield (
            f"Roo ignores .roorules and .clinerules once .roo/rules/ has files, so yours is copied"
            f" to {LEGACY_COPY}. Go on editing the original; sync-index refreshes the copy."
        )
    if ask(SOURCE, "log", "-1", "--format=%s").startswith("Copier automated commit"):
        yield (
            "Warning: the template has uncommitted changes, so the commit recorded for updates"
            " does not exist. Commit them, then copy again."
        )
    usable = False
    try:
        text = shared.read(state, MODE) or ""
        if (entry := MODE.current(text)) and v9.is_entry(entry):
            yield "Warning: .roomodes has v9's mode. `roo-commander init --force` replaces it."
        usable = bool(entry and roomodes.modes(text))
    except BadFile as error:
        yield f"Warning: Roo will show no mode from .roomodes:{error.line}: {error}"

    update = f"copier update --trust{which}"
    yield f"\nRoo Commander is {'up to date' if updating else 'installed'}."
    mode = (
        "pick the Roo Commander mode"
        if usable
        else "once .roomodes is put right, pick Roo Commander"
    )
    yield f"  1. In Roo, {mode} and describe a task, or type /list-skills."
    prefix = f"{answers['roo_python']} {ZIPAPP}"
    yield f"  2. In Roo's auto-approve settings, allow the command prefix: {prefix}"
    yield f"To upgrade, commit and run: {update}"
    if answers["roo_personal_skills"] and ask(state.root, "ls-files", "--", INDEX):
        yield f"Git tracks the index, with personal skills. To stop: git rm --cached {INDEX}"
