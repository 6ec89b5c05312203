"""What we write, checked by Roo's own schemas and the YAML parser that Roo uses."""

import json

from helpers import USER_MODES, read, run, skill, write
from roo_commander.support.errors import BadFile
from roo_commander_tasks.install.entries import Mode
from roo_commander_tasks.install.roo import check_modes
from roomodes_shapes import OURS, SHAPES

CHECK = r"""
const { customModesSettingsSchema } = require("@roo-code/types");
const modes = require(process.argv[1]);
const accepts = (text) => {
  try {
    const parsed = require("yaml").parse(text.replace(/^\ufeff/, ""));
    return customModesSettingsSchema.safeParse(parsed).success;
  } catch { return false; }
};
console.log(JSON.stringify(modes.map(accepts)));
"""
FAULTS = [
    ("[read]", "[workflow]"),
    ("Write.", "''"),
    ("Docs", "12"),
    ("docs ", "a_b "),
    ("[read]", "x"),
]


def we_accept(text):
    try:
        check_modes(text)
    except BadFile:
        return False
    return True


def test_roo_accepts_our_modes(npm, installed, skills, tmp_path, rc):
    modules = npm("@roo-code/types@1.115.0", "yaml@2")
    skill(skills / "汉字", "Use when: 😀 --- \\ “this” " * 20)
    rc("init", "--global", "--modes-file", tmp_path / "modes.yaml")
    good = [read(installed / ".roomodes"), read(tmp_path / "modes.yaml")]
    good += [Mode().merge(text or "", OURS, None) for text in SHAPES.values()]
    modes = good + [USER_MODES.replace(*fault) for fault in FAULTS]
    given = write(tmp_path / "given.json", json.dumps(modes))
    verdicts = json.loads(run("node", "-e", CHECK, given, cwd=modules.parent).stdout)
    assert verdicts == [True] * len(good) + [False] * len(FAULTS)
    assert verdicts == [we_accept(text) for text in modes]
