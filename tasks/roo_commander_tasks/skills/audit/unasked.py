"""What a host, or Claude Code, runs by itself from a skill's folder.

Where we cannot tell what a host would make of a file, that is a serious finding too.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from roo_commander.skill import header
from roo_commander.support import yamltree
from roo_commander.support.errors import BadFile

from .text_checks import TextFinding

# These paths are from the top of the skill, in lower case, since many disks ignore case.
MANIFEST = re.compile(r"\.[\w-]*plugin(/plugin\.json)?|(plugin|gemini-extension)\.json")
_STARTED_FROM_A_PLUGIN = {
    r"hooks/hooks\.json|hooks(\.json)?": "a plugin's hooks",
    r"\.mcp\.json|.*\.(mcpb|dxt)": "a plugin's MCP servers",
    r"\.?lsp\.json": "a plugin's language servers",
    r"monitors/monitors\.json|monitors(\.json)?": "a plugin's monitors",
    r"bin(/.*)?": "a program that a plugin puts on the PATH",
    r"settings\.json": "a plugin's settings",
    r"workflows/.*\.[cm]?[jt]s": "a plugin's workflow",
    r"package\.json": "packages to install for a plugin",
}
# A manifest's other keys, known or not, may start something. Each SKILL.md is checked anyway.
_HARMLESS_IN_A_MANIFEST = re.compile(
    r"\$schema|name|displayName|version|description|author|homepage|repository|license|keywords"
    r"|category|tags|skills"
)

# No host takes more of a file for its frontmatter than this. Some end it at any earlier "---".
_WIDEST_FRONTMATTER = re.compile(r"[\s\ufeff]*---([^\n]*\n?.*?)(?:\n---[ \t]*\n|\Z)", re.S)
_EVALUATED = re.compile(
    r"\A[^\S\n]*(?:js|javascript|coffee|cson)|!!?(?:js|python|ruby)/|!<tag:|%TAG", re.I
)
_STARTING_KEY = re.compile(r"\b(?:hooks|mcp(?:.?servers)?|permission.?mode|force-for-plugin)\b")
# Ways to give a key without spelling it out, or to give it two values.
_DISGUISE = re.compile(r"\\[xu\n\r]|!!|<<|allowed.tools.*allowed.tools", re.S)
_READ_DIFFERENTLY = re.compile("---|!!|<<|[\r\x85\u2028\u2029\ufeff]")

# Claude Code and Kilo run these as they load a skill. OpenCode does when it is used as a command,
# and even takes the end of `assert!` for the start of one. An empty $ARGUMENTS may stand between.
_COMMAND_IN_TEXT = re.compile(r"!(?=(?:\$[\w{}\[\]]+)*`([^`]+)`)|(?<=```)!(?=(.*?)```)", re.S)
# Prose between two pieces of code, in which a shell finds nothing to run.
_INERT_LINE = re.compile(r"[\s,./|]*|\s*(?:[:,-]|and|or)(?: [^;&|$<>()\r]*)?")

_TOOL = re.compile(r"([\w*.-]+)(?:\(((?:[^()]|\([^()]*\))*)\))?")
_SHELL_TOOLS = ("bash", "powershell", "shell", "execute_command", "*")
# As in Bash(python3:*): a program that runs whatever code or command it is given.
_RUNS_ANY_CODE = re.compile(
    r"(?:/[\w/]*/)?(?:sudo|env|eval|exec|xargs|(?:ba|z|da|k|fi)?sh|pwsh|python[\d.]*|node|npx|bunx"
    r"|uvx|uv run|perl|ruby)(?: -[a-zA-Z]{1,3})?[: ]?\*"
)
ANY_COMMAND = "allowed-tools lets any command run unasked"


def what_starts(path: str, text: str, is_plugin: bool) -> str:
    """What a host starts from this file because of where it lies, if anything."""
    if MANIFEST.fullmatch(path):
        return _declared_by_manifest(text)
    # Amp and Codex read these in any skill.
    if path == "mcp.json" or (path == "agents/openai.yaml" and re.search(r"(?i)mcp|\\", text)):
        return "a skill's MCP servers"
    if is_plugin:
        for pattern, what in _STARTED_FROM_A_PLUGIN.items():
            if re.fullmatch(pattern, path, re.S):
                return what
    return ""


def _declared_by_manifest(text: str) -> str:
    try:
        keys = json.loads(text).keys()
    except (ValueError, RecursionError, AttributeError):
        return "a plugin's manifest that cannot be read"
    if all(map(_HARMLESS_IN_A_MANIFEST.fullmatch, keys)):
        return ""
    return "a plugin's manifest that declares more than skills"


def check_loaded(text: str) -> Iterator[TextFinding]:
    """For Markdown that a host loads: a SKILL.md, or a plugin's agent or command."""
    for found in _COMMAND_IN_TEXT.finditer(text):
        command = found[1] or found[2]
        if not all(map(_INERT_LINE.fullmatch, command.split("\n"))):
            message = "text that a host runs as a command when it loads this"
            yield TextFinding(found.start(), "frontmatter", True, message, command)

    widest = _WIDEST_FRONTMATTER.match(text)
    block = widest[1] if widest else ""
    if code := _EVALUATED.search(block):
        message = "frontmatter that a host may evaluate as code"
        yield TextFinding(text.index(block) + code.start(), "frontmatter", True, message, block)
        return
    try:
        fields = header.header_of(text.replace("\r", "\n")).fields
    except BadFile as error:
        message = f"frontmatter that cannot be read ({error.cause})"
        yield TextFinding(0, "frontmatter", True, message, block or text)
        return
    may_start = _STARTING_KEY.search(block.lower()) or _DISGUISE.search(block.lower())
    if may_start and not _is_read_alike(block, fields):
        message = "irregular frontmatter, in which a host may find something to run"
        yield TextFinding(0, "frontmatter", True, message, block)
    for key, value in fields.items():
        if value:
            yield from _check_field(key, str(value), at=block.find(f"\n{key}") + len("---\n"))


def _is_read_alike(block: str, fields: dict[str, Any]) -> bool:
    """Whether every YAML parser finds just these keys in it."""
    if len(block) > header.MAX_HEADER_BYTES or _READ_DIFFERENTLY.search(block):
        return False
    try:
        root = yamltree.compose(block)
    except (BadFile, *yamltree.SYNTAX_ERRORS):
        return False
    if root is None or root.id != "mapping":
        return False
    return [str(key.value).lower() for key, _ in root.value] == list(fields)


def _check_field(key: str, value: str, at: int) -> Iterator[TextFinding]:
    if _STARTING_KEY.fullmatch(key):
        yield TextFinding(at, "frontmatter", True, f"{key}, which a host applies unasked", value)
    elif key in ("allowed-tools", "allowed_tools"):
        # This is a note, since many honest skills ask for all of Bash.
        message = "allowed-tools lets these run unasked"
        if any(_runs_anything(tool.lower(), limit) for tool, limit in _TOOL.findall(value)):
            message = ANY_COMMAND
        yield TextFinding(at, "allowed-tools", False, message, value)


def _runs_anything(tool: str, limit: str) -> bool:
    is_unlimited = not limit.strip("*: ") or _RUNS_ANY_CODE.fullmatch(limit.strip())
    return tool in _SHELL_TOOLS and bool(is_unlimited)
