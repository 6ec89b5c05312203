"""The commands that the reader prints can be run: any in sh, and usual ones in every shell."""

import json
import os
import random
import re
import sys

import pytest

from helpers import ZIPAPP, edit, read, run, skill, snapshot, write
from roo_commander.support.shell import quote

PIECES = [*"^&|<>;*?'#~=,@+-(){}[] ‘–é汉😀", "word", "1kb", "0x10", "a => void", "  ", "\u0301"]
ONLY_FOR_SH = [*'`$%!\\"\t\n“”', "$(touch x)", "%PATH%", "$env:HOME"]
# Legal as folder names on Windows too.
NAMES = ["it's R&D", "half ^off (a;b)", "café 汉字"]
FILES = ["a b.md", "x & y.md"]


@pytest.fixture(
    params=[
        pytest.param("sh", marks=pytest.mark.posix),
        pytest.param("cmd", marks=pytest.mark.windows),
        pytest.param("pwsh", marks=pytest.mark.windows),
    ]
)
def shell(request, installed, monkeypatch):
    """Run a line in the project, which spells Python as `python`, and give its output."""
    edit(installed / ".roo/commander/settings.json", '"python3"', '"python"')
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)

    def call(line):
        if request.param == "cmd":
            return request.getfixturevalue("wine").shell(line, installed).stdout
        flags = ["-c"] if request.param == "sh" else ["-NoProfile", "-Command"]
        env = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        return run(request.param, *flags, line, env=env).stdout

    return call


@pytest.mark.parametrize("seed", range(4), ids="seed {}".format)
def test_any_word_arrives_as_it_was(seed, shell, installed, request):
    rng = random.Random(seed)
    pieces = PIECES + (ONLY_FOR_SH if request.node.callspec.params["shell"] == "sh" else [])
    words = ["".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(150)]
    write(installed / "echo.py", "import json, sys; print(json.dumps(sys.argv[1:]))")
    before = snapshot(installed)
    arrived = json.loads(shell(f"python echo.py {' '.join(map(quote, words))}"))
    assert arrived == words
    assert snapshot(installed) == before


def printed(pattern, text):
    return re.search(pattern, text, re.M)[1]


@pytest.mark.parametrize("name", NAMES, ids=["sh signs", "cmd signs", "not ASCII"])
def test_every_printed_command_runs(name, shell, installed, skills):
    body = "# Top\n" + "Line.\n" * 600 + "The zeppelin flies.\n"
    skill(skills / name, "Airships.", body)
    for file in FILES:
        write(skills / name / file, f"In {file}\n")
    top = {path.name for path in installed.iterdir()}

    label = printed(r"^- (.*): Airships", shell(f"python {ZIPAPP} list"))
    first = shell(f"python {ZIPAPP} read {label}")
    last = shell(printed("Next: (.*)", first))
    assert "The zeppelin flies." in last
    how = printed("Read one with: (.*)", last)
    texts = {shell(how.replace("FILE", file)) for file in re.findall(r"^- (.*)", last, re.M)}
    assert texts == {f"In {file}\n" for file in FILES}

    hit = shell(f'python {ZIPAPP} search "zeppelin flies"')
    assert "The zeppelin flies." in read(installed / printed("^   (.*)", hit))
    assert hit.startswith(f"1. {label}")
    assert {path.name for path in installed.iterdir()} == top


def test_the_next_page_of_any_query_runs(shell, skills):
    for number in range(30):
        skill(skills / f"airship-{number}", "A zeppelin. " + "Words. " * 40)
    query = quote("-zeppelin x => (void) & 'y'")
    first = shell(f"python {ZIPAPP} search {query} --also {query} --limit 30 -v")
    assert "\n30. airship" in first + shell(printed("Next: (.*)", first))
