"""The hosts: the coding agents that we give skills to.

A host is one of these values, a folder of thin files under template/, and its words in
template/_texts/hosts.jinja. The rest of the code loops over HOSTS.
A path starts from the project, or with ~/ from the home folder.
"""

from typing import NamedTuple

SLUG = "roo-commander"  # our name in the hosts' files


class Host(NamedTuple):
    name: str  # as --agent takes it
    title: str
    signs: tuple[str, ...]  # folders which show that it is used on this machine
    rules: str  # the project's folder for the index and the shared rules
    commands: str
    # Where the global install puts what the template renders for a project. The first match counts.
    global_folders: dict[str, str]
    global_index: str
    always_on: tuple[str, ...]  # patterns for the rule files that it sends with every request
    page_bytes: int  # how much of a command's output reaches the model uncut
    steps: tuple[str, ...]  # for the user to take; READER stands for the reader's command
    ignore_file: str = ""  # names the files that it refuses to read
    legacy_rules: tuple[str, ...] = ()  # It reads the first of these only while `rules` is empty.
    spare_folders: dict[str, str] = {}  # noqa: RUF012  # for a project where `rules` is a file
    # Names that it reads settings from, in a project and in the home folder. We take the first
    # that is free, to take the skills of our index off its own list.
    switch_files: tuple[str, ...] = ()


GLOBAL_INDEX = "~/.roo-commander/skills-index.md"

ROO = Host(
    name="roo",
    title="Roo",
    signs=("~/.roo", "~/.vscode-mock"),
    rules=".roo/rules",
    commands=".roo/commands",
    # A file in ~/.roo/rules would turn off every project's .roorules. So the global rules and
    # index ride in our mode instead: see roo_modes.py.
    global_folders={".roo/commands": "~/.roo/commands"},
    global_index=GLOBAL_INDEX,
    always_on=(
        *(".roo/rules/**/*", ".roo/rules-code/**/*", ".roorules", "AGENTS.md"),
        *("~/.roo/rules/**/*", "~/.roo/rules-code/**/*"),
    ),
    page_bytes=9700,
    steps=(
        'In Settings > Auto-Approve, tick "Auto-Approve Enabled", and turn on Read, Subtasks and'
        " Execute.",
        'Put this in "Allowed Auto-Execute Commands", then press Add and Save: READER',
        "Reading a personal skill takes one click, because it lies outside the project. Ticking"
        ' "Include files outside workspace" under Read saves that click, but lets Roo read any file'
        " of yours unasked. The choice is yours.",
    ),
    ignore_file=".rooignore",
    legacy_rules=(".roorules", ".clinerules"),
)

# Kilo is built on OpenCode. In both, a project cannot turn a global rule off, but it can turn off a
# skill, whose description is in every prompt. So the global rules and index ride in two such
# descriptions. Global commands go under ~/.config, where a project's own win over them.
CARRIERS = ("roo-commander-rules", "roo-commander-index")
_ALLOW_THE_READER = (
    "To let it search skills unasked, add this to your own SETTINGS, after any other rules for"
    ' bash: "permission": {"bash": {"READER *": "allow"}}'
)
_ALLOW_READING = (
    "It asks before it reads a skill outside the usual skills folders, such as a plugin's. To allow"
    ' a folder, add "FOLDER/*": "allow" under "external_directory" in that "permission".'
)

KILO = Host(
    name="kilo",
    title="Kilo",
    signs=("~/.local/share/kilo", "~/.kilocode"),
    rules=".kilo/roo-commander",
    commands=".kilo/command",
    global_folders={
        ".kilo/command": "~/.config/kilo/command",
        ".kilo/agent": "~/.config/kilo/agent",
        ".kilo/skills": "~/.kilo/skills",
    },
    global_index="~/.kilo/skills/roo-commander-index/SKILL.md",
    always_on=(".kilo/rules/*", ".kilocode/rules/*", "AGENTS.md", "CLAUDE.md", "~/.kilo/rules/*"),
    page_bytes=40_000,
    steps=(_ALLOW_THE_READER.replace("SETTINGS", "~/.config/kilo/kilo.json"), _ALLOW_READING),
    ignore_file=".kilocodeignore",
    # Kilo saves the user's settings to kilo.json, or kilo.jsonc, before it would use these.
    switch_files=(".kilo/opencode.json", ".kilo/opencode.jsonc"),
)

OPENCODE = Host(
    name="opencode",
    title="OpenCode",
    signs=("~/.local/share/opencode",),
    rules=".opencode/roo-commander",
    commands=".opencode/command",
    global_folders={
        ".opencode/command": "~/.config/opencode/command",
        ".opencode/agent": "~/.config/opencode/agent",
        ".opencode/skills": "~/.opencode/skills",
    },
    global_index="~/.opencode/skills/roo-commander-index/SKILL.md",
    always_on=("AGENTS.md", "CLAUDE.md", "~/.config/opencode/AGENTS.md", "~/.claude/CLAUDE.md"),
    page_bytes=40_000,
    steps=(
        _ALLOW_THE_READER.replace("SETTINGS", "~/.config/opencode/opencode.json"),
        _ALLOW_READING,
    ),
    switch_files=(".opencode/opencode.jsonc", ".opencode/opencode.json"),
)

# A global rule of Cline's replaces a project's of the same name, so nothing is sent twice.
CLINE = Host(
    name="cline",
    title="Cline",
    signs=("~/.cline/data",),
    rules=".clinerules",
    commands=".clinerules/workflows",
    global_folders={
        ".clinerules/workflows": "~/Documents/Cline/Workflows",  # which the editor's menu lists
        ".clinerules": "~/.cline/rules",
    },
    global_index="~/.cline/rules/01-skills-personal.md",
    always_on=(
        *(".clinerules", ".clinerules/*", ".cline/rules/*", "AGENTS.md"),
        *("~/.cline/rules/*", "~/Documents/Cline/Rules/*"),
    ),
    page_bytes=7900,
    steps=(
        "Let it read files without asking, so that it can read skills.",
        "It has no way to allow just one command, so it may ask before each search with: READER",
    ),
    ignore_file=".clineignore",
    spare_folders={".clinerules/workflows": ".cline/workflows", ".clinerules": ".cline/rules"},
)

HOSTS = {host.name: host for host in (ROO, KILO, CLINE, OPENCODE)}
