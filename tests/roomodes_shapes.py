"""The ways in which people write a .roomodes file."""

import json

import yaml

from helpers import USER_MODES

OURS = {
    "slug": "roo-commander",
    "name": "Roo Commander",
    "description": "Picks skills and delegates",
    "roleDefinition": "You are Roo Commander. You match a request to the project's skills.",
    "groups": [],
    "whenToUse": "Use this mode for work that a skill may cover.\n(In any mode: read `this`.)",
}
THEIRS = yaml.safe_load(USER_MODES)
INDENTLESS = yaml.safe_dump(THEIRS)
SHAPES = {
    "absent": None,
    "empty": "",
    "comment": "# nothing yet",
    "marker": "---\n",
    "object": "{}",
    "list": "customModes: []\n",
    "list and comment": "customModes: [] # none\nother: 1",
    "null": "customModes:\n",
    "tilde": "customModes: ~\n",
    "no key": "other: 1\n",
    "plain": USER_MODES,
    "no newline": USER_MODES.rstrip(),
    "bom and crlf": "\ufeff" + USER_MODES.replace("\n", "\r\n"),
    "indentless": INDENTLESS,
    "bom at key": "\ufeff" + INDENTLESS,
    "key after": USER_MODES + "    # last\n\n# About other\nother: 1\n",
    "document end": "---\n" + USER_MODES + "...\n",
    "alias": USER_MODES.replace("Write.", "&r Write.") + "    whenToUse: *r\n",
    "list alias": "base: &g\n  - read\n" + USER_MODES.replace("[read]", "*g"),
    "kept newlines": USER_MODES + "    whenToUse: |+\n      Always.\n\n\n",
    "scalar at the end": USER_MODES + "    whenToUse: |\n      Always.",
    "dash alone": USER_MODES.replace("  - slug", "  -\n    slug"),
    "flow": "customModes: [{slug: a, name: A, roleDefinition: R, groups: []},]\n",
    "json": json.dumps(THEIRS, indent=2) + "\n",
    "json tabs": json.dumps(THEIRS, indent="\t"),
    "json minified": json.dumps(THEIRS, separators=(",", ":")),
    "json empty": '{\n  "customModes": []\n}\n',
    "json bom": "\ufeff" + json.dumps(THEIRS, indent=4).replace("\n", "\r\n"),
}


def load(text):
    text = (text or "").lstrip("\ufeff")
    return (json.loads(text) if text.startswith("{") else yaml.safe_load(text)) or {}
