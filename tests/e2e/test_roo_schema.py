"""What we write, checked by Roo's own schemas and the YAML parsers that Roo uses."""

import json

from helpers import USER_MODES, read, run, skill, write
from roo_commander.roo import modes as roomodes
from roo_commander.support.errors import BadFile
from roo_commander_tasks.install.entries import MODE
from roomodes_shapes import OURS, SHAPES

CHECK = r"""
const { customModesSettingsSchema, validateSkillName } = require("@roo-code/types");
const { modes, pins } = require(process.argv[1]);
const accepts = (text) => {
  try {
    const parsed = require("yaml").parse(text.replace(/^\ufeff/, ""));
    return customModesSettingsSchema.safeParse(parsed).success;
  } catch { return false; }
};
const loads = ([folder, text]) => {
  const { name, description } = require("gray-matter")(text).data;
  return name === folder && validateSkillName(name).valid && description.length <= 1024;
};
console.log(JSON.stringify({ modes: modes.map(accepts), pins: Object.entries(pins).map(loads) }));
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
        return bool(roomodes.modes(text))
    except BadFile:
        return False


def test_roo_accepts_our_modes_and_pins(npm, installed, skills, tmp_path, cli):
    modules = npm("@roo-code/types@1.115.0", "yaml@2", "gray-matter@4")
    names = ["Odd_Name", "2048", "汉字", "x" * 90]
    for name in names:
        skill(skills / name, "Use when: 😀 --- \\ " * 200)
    assert cli("pin", *names).status == 0
    pins = {path.parent.name: read(path) for path in installed.glob(".agents/skills/*/SKILL.md")}
    good = [read(installed / ".roomodes")]
    good += [MODE.merge(text or "", OURS, None) for text in SHAPES.values()]
    modes = good + [USER_MODES.replace(*fault) for fault in FAULTS]
    given = write(tmp_path / "given.json", json.dumps({"modes": modes, "pins": pins}))
    verdict = json.loads(run("node", "-e", CHECK, given, cwd=modules.parent).stdout)
    assert verdict["modes"] == [True] * len(good) + [False] * len(FAULTS)
    assert verdict["modes"] == [we_accept(text) for text in modes]
    assert verdict["pins"] == [True] * len(names)
