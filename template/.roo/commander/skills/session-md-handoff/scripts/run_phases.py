"""Work through the phases of SESSION.md unattended, with a fresh Roo for each round.

Run it from the project's root. Options after -- go to Roo. For example:
  %(prog)s --rounds 5 -- --provider anthropic --model NAME

Exit status: 0 every phase is complete, and the last line is LOOP_COMPLETE; 1 a person is needed,
or the rounds are used up; 2 wrong usage. With --rounds 1, which is one step of an outer loop such
as Ralph's, a round that made progress also gives 0.
"""

# Updates are merged into this file, so a project's formatter is to leave it alone.
# fmt: off
# flake8: noqa: E203, E501, RUF100

from __future__ import annotations

import argparse
import codecs
import io
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any, NamedTuple

CLOSING_WORD = "LOOP_COMPLETE"
COMPLETE, BLOCKED = "✅", "🚫"

# A plain `roo --print` dies at its second delegation. This form of it does not.
ROO_OPTIONS = ["--print", "--output-format", "stream-json", "--stdin-prompt-stream"]

MODE = "roo-commander"
GLOBAL_MODES = "~/.vscode-mock/global-storage/settings/custom_modes.yaml"  # of Roo's command line

# The backticks matter: Roo would expand a bare command here, and leave Commander for Code.
PROMPT = """\
Finish the active phase of SESSION.md, and no other. This run is unattended: ask nothing, and \
change nothing outside this machine. Delegate these steps to code mode, one subtask each. Where \
a step names a command, write that one command into its brief without the backticks, with a space \
on each side.

1. Build: `/continue-session`. It finds the phase and its skills by itself. It is not to commit.
2. Review, if the build changed code: read the uncommitted changes, compare them with that phase \
in docs/IMPLEMENTATION_PHASES.md, run the tests, and change nothing. If it finds faults, delegate \
one fix, and review again.
3. Wrap, whatever happened before: `/wrap-session`. Pass on the files changed and the checks run. \
If the build was blocked or needed context, or faults remain, have that phase marked blocked and \
not complete, with the reason under Known Issues. This step needs no review.

Then report in a few lines."""

ANSWER = (
    "Nobody is here to answer, so this is not a yes. Stop this work. Have the phase marked blocked"
    " in SESSION.md, with your question under Known Issues, and report blocked."
)

# Roo waits for a person after these, and in this form nothing answers for one.
STUCK = {"api_req_failed", "mistake_limit_reached", "auto_approval_max_req_reached"}


class PersonNeededError(Exception):
    pass


class Progress(NamedTuple):
    unfinished: list[str]  # the headings of phases
    complete: int
    ticked: int


def read_progress() -> Progress:
    """Where the work stands, if it can go on from there without a person."""
    data = Path("SESSION.md").read_bytes() if Path("SESSION.md").is_file() else b""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if utf16 else "utf-8-sig", "replace")
    phases = re.findall(r"(?m)^## +(\W*Phase \d[^\r\n]*)", text)
    if not phases:
        raise PersonNeededError(
            "No SESSION.md with a heading such as '## Phase 1: Name' is in this folder."
            " Run this from the project's root, after `/plan-project`."
        )
    if blocked := [phase for phase in phases if BLOCKED in phase]:
        raise PersonNeededError(f"{blocked[0]} is blocked. See its Known Issues in SESSION.md.")
    require_committed()
    unfinished = [phase for phase in phases if COMPLETE not in phase]
    ticked = re.findall(r"(?m)^[ \t]*[-*] \[[xX]\]", text)
    return Progress(unfinished, len(phases) - len(unfinished), len(ticked))


def require_committed() -> None:
    """A round that was cut short may have marked a phase complete that nobody has reviewed."""
    command = ["git", "status", "--porcelain", "SESSION.md"]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise PersonNeededError(done.stderr.decode(errors="replace").strip())
    if done.stdout:
        raise PersonNeededError(
            "SESSION.md has uncommitted changes. Check the work, and commit it by `/wrap-session`."
        )


def mode_options() -> list[str]:
    """With --ephemeral Roo keeps no history of the round, but it sees only the project's modes."""

    def has_mode(file: Path) -> bool:
        return file.is_file() and MODE.encode() in file.read_bytes()

    if has_mode(Path(".roomodes")):
        return ["--ephemeral", "--mode", MODE]
    if has_mode(Path(GLOBAL_MODES).expanduser()):
        return ["--mode", MODE]
    raise PersonNeededError(
        "Roo's command line has no Commander mode here. Run `roo-commander init` in this project,"
        f' or: roo-commander update --global --modes-file "{Path(GLOBAL_MODES).expanduser()}"'
    )


def send(roo: IO[bytes], command: str, prompt: str = "") -> None:
    roo.write(json.dumps({"command": command, "requestId": command, "prompt": prompt}).encode())
    roo.write(b"\n")
    roo.flush()


def parse_event(line: bytes) -> dict[str, Any]:
    try:
        event = json.loads(line)
    except ValueError:
        return {}  # Roo's libraries may print to the same stream.
    return event if isinstance(event, dict) else {}


def describe_tool(tool: dict[str, Any]) -> str:
    details = tool.get("input", {})
    subject = details.get("command") or details.get("path") or details.get("mode") or ""
    return " ".join(f"{tool['name']} {subject}".split())[:200]


def converse(to_roo: IO[bytes], from_roo: IO[bytes]) -> bool:
    """Give Roo the round's task and follow it. True if it finished without a question."""
    send(to_roo, "start", PROMPT)
    asked = False
    for event in map(parse_event, from_roo):
        kind, subtype, content = event.get("type"), event.get("subtype"), event.get("content")
        if kind == "result":
            print(content)
            return not asked
        if (kind, subtype) == ("control", "error") or subtype in STUCK:
            raise PersonNeededError(f"Roo cannot go on: {content or subtype}")
        if kind == "error":
            print(f"  error: {content}")
        elif kind == "tool_use" and event.get("done"):
            print(f"  {describe_tool(event['tool_use'])}")
        elif subtype == "followup" and event.get("done"):
            print(f"  question: {parse_event(str(content).encode()).get('question', content)}")
            asked = True
            send(to_roo, "message", ANSWER)
    raise EOFError


def run_round(command: list[str], minutes: float) -> bool:
    """True if Roo finished without a question."""
    # Roo logs harmless errors at each delegation, so its stderr is shown only if it ends early.
    with tempfile.TemporaryFile() as log:
        pipe = subprocess.PIPE
        roo = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log)
        assert roo.stdin and roo.stdout

        def time_out() -> None:
            print(f"The round has taken {minutes:g} minutes. Raise --minutes if it needs more.")
            roo.terminate()

        timer = threading.Timer(minutes * 60, time_out)
        timer.start()
        try:
            unaided = converse(roo.stdin, roo.stdout)
            roo.communicate()  # Roo ends when its input does, and removes its temporary files.
            return unaided
        except (EOFError, BrokenPipeError):
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines()
            last_lines = [line[:200] for line in lines[-10:]]
            raise PersonNeededError("\n".join(["Roo ended in mid-round.", *last_lines])) from None
        finally:
            timer.cancel()
            roo.terminate()
            roo.communicate()


def run_rounds(command: list[str], rounds: int, minutes: float) -> Progress:
    progress = read_progress()
    for number in range(1, rounds + 1):
        if not progress.unfinished:
            break
        print(f"Round {number}: {len(progress.unfinished)} phase(s) to go.")
        unaided = run_round(command, minutes)
        before, progress = progress, read_progress()
        if not unaided:
            raise PersonNeededError("Roo asked a question, which is shown above.")
        if (progress.complete, progress.ticked) <= (before.complete, before.ticked):
            raise PersonNeededError("The round finished no task in SESSION.md.")
    return progress


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=20, help="the most rounds to run (20)")
    parser.add_argument("--minutes", type=float, default=60, help="the limit for a round (60)")
    parser.add_argument("roo_options", nargs="*", help="more options for Roo, after --")
    args = parser.parse_args()
    if args.rounds < 1 or not 0 < args.minutes <= 1440:
        parser.error("give at least one round, and up to 1440 minutes")
    assert isinstance(sys.stdout, io.TextIOWrapper)
    sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that Roo is stopped too
    try:
        roo = shutil.which("roo")
        if not roo:
            raise PersonNeededError("Roo's command line, roo, is not on the PATH.")
        command = [roo, *ROO_OPTIONS, *mode_options(), *args.roo_options]
        progress = run_rounds(command, args.rounds, args.minutes)
    except (PersonNeededError, OSError) as error:
        print(f"Stopped. {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    if not progress.unfinished:
        print(f"Every phase is complete.\n{CLOSING_WORD}")
        return 0
    print(f"{len(progress.unfinished)} phase(s) to go.")
    if args.rounds == 1:
        return 0
    print(f"Stopped. All {args.rounds} rounds are used up. Run this again to go on.")
    return 1


if __name__ == "__main__":
    sys.exit(main())
