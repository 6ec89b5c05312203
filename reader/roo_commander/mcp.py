"""`mcp`: serve list, search and read as MCP tools, with one JSON-RPC message on each line."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, Callable, NamedTuple

from . import __version__
from .commands import add_source, keep_fresh, one_skill, project_of
from .commands.list_skills import list_text
from .commands.read import read
from .commands.search import results_text
from .discovery import Catalogue, discover
from .hosts import SLUG
from .output import out
from .project import Project
from .search import search
from .support.errors import Failure
from .support.text import encode

EXAMPLE = "%(prog)s"

HANDSHAKE_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
STATELESS_VERSION = "2026-07-28"  # no handshake: each request has the two keys below in its _meta
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
VERSIONS = [*HANDSHAKE_VERSIONS, STATELESS_VERSION]
ARGUMENT_ERRORS_ARE_RESULTS = "2025-11-25"  # from this version on, so that a model sees them
MAX_MESSAGE_BYTES = 1_000_000

NOT_JSON, BAD_REQUEST, NO_METHOD, BAD_PARAMS, INTERNAL = -32700, -32600, -32601, -32602, -32603
UNSUPPORTED_VERSION = -32022

Json = dict[str, Any]

SERVER = {"name": SLUG, "version": __version__}
CAPABILITIES: Json = {"capabilities": {"tools": {}}}
TEXT = {"type": "string"}
TEXTS = {"type": "array", "items": TEXT}  # a single string is taken too


def _search_skills(catalogue: Catalogue, query: str, also: Sequence[str] = ()) -> str:
    results = search(catalogue.offered, query, [also] if isinstance(also, str) else also)
    return results_text(results, lambda skill: _read_call(skill.name), verbose=False)


def _read_skill(catalogue: Catalogue, name: str, file: str = "") -> str:
    skill = one_skill(catalogue, name)
    return read(catalogue.project, skill, _read_call(skill.name, file="FILE"), file)


def _read_call(name: str, **more: str) -> str:
    """The call that the model should make next."""
    return f"read_skill {json.dumps({'name': name, **more}, ensure_ascii=False)}"


class Tool(NamedTuple):
    run: Callable[..., str]  # takes the catalogue and the arguments
    description: str  # sent with every request to the model, so it is short
    arguments: Json  # each one's JSON Schema
    required: list[str]


TOOLS = {
    "list_skills": Tool(list_text, "Every skill, by category.", {}, []),
    "search_skills": Tool(
        _search_skills,
        "Find skills, one technology a search. query: one sentence or an exact error, never a "
        "whole task. also: the technique's usual name, and the likely tool. Choose a hit, or none.",
        {"query": TEXT, "also": TEXTS},
        ["query"],
    ),
    "read_skill": Tool(
        _read_skill,
        "A skill's whole instructions, or one bundled file.",
        {"name": TEXT, "file": TEXT},
        ["name"],
    ),
}


def add_arguments(parser: ArgumentParser) -> None:
    add_source(parser)


def run(args: Namespace) -> int:
    for reply in Server(lambda: project_of(args)).serve(sys.stdin.buffer):
        out(json.dumps(reply) + "\n")
    return 0


class Refusal(Exception):
    """A JSON-RPC error."""

    def __init__(self, code: int, message: str, **more: object) -> None:
        self.error = {"code": code, "message": message, **more}

    def reply(self, request_id: object = None) -> Json:
        return {"jsonrpc": "2.0", "id": request_id, "error": self.error}


class Server:
    def __init__(self, open_project: Callable[[], Project]) -> None:
        self._open_project = open_project  # called for each tool call, to see new settings
        self._version = ""  # that of the handshake, or else of the first request to name one

    def serve(self, stream: BinaryIO) -> Iterator[object]:
        """Yield the reply to each line that needs one."""
        while line := stream.readline(MAX_MESSAGE_BYTES):
            if len(line) == MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
                while line and not line.endswith(b"\n"):
                    line = stream.readline(MAX_MESSAGE_BYTES)
                yield Refusal(
                    BAD_REQUEST, f"Over the limit of {MAX_MESSAGE_BYTES:,} bytes."
                ).reply()
            elif line.strip() and (reply := self._reply_to_line(line)):
                yield reply

    def _reply_to_line(self, line: bytes) -> object:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return Refusal(NOT_JSON, "Not valid JSON.").reply()
        if isinstance(message, list) and message:  # a batch, as 2025-03-26 allows
            return list(filter(None, map(self._reply, message)))
        return self._reply(message)

    def _reply(self, message: object) -> Json | None:
        if not isinstance(message, dict):
            message = {}
        if "result" in message or "error" in message:
            return None  # a response, though we ask nothing
        request_id, method = message.get("id"), message.get("method")
        if "id" in message and type(request_id) not in (str, int):
            return Refusal(BAD_REQUEST, "id must be a string or a whole number.").reply()
        if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
            return Refusal(BAD_REQUEST, "Not a JSON-RPC 2.0 request.").reply(request_id)
        if request_id is None:
            return None  # a notification
        try:
            result = self._result(method, _object(message, "params"))
        except Refusal as refusal:
            return refusal.reply(request_id)
        except Exception as error:
            return Refusal(INTERNAL, f"{type(error).__name__}: {error}").reply(request_id)
        return {"jsonrpc": "2.0", "id": request_id, "result": result}

    def _result(self, method: str, params: Json) -> Json:
        if method == "initialize":
            asked = params.get("protocolVersion")
            self._version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": self._version, **CAPABILITIES, "serverInfo": SERVER}

        meta = _object(params, "_meta")
        has_a_key = VERSION_KEY in meta or CAPABILITIES_KEY in meta
        version = self._version
        if has_a_key or method == "server/discover" or version == STATELESS_VERSION:
            version = _version_in(meta)
            self._version = self._version or version

        result: Json
        if method == "server/discover":
            result = {"supportedVersions": VERSIONS, **CAPABILITIES}
        elif method == "tools/list":
            result = {"tools": [_describe(name, tool) for name, tool in TOOLS.items()]}
        elif method == "tools/call":
            result = self._call(str(params.get("name")), _object(params, "arguments"), version)
        elif method == "ping" and version != STATELESS_VERSION:
            result = {}
        else:
            raise Refusal(NO_METHOD, f"No method {method}.")
        if version == STATELESS_VERSION:
            result.update(
                resultType="complete", _meta={"io.modelcontextprotocol/serverInfo": SERVER}
            )
            if method in ("server/discover", "tools/list"):
                result.update(ttlMs=0, cacheScope="private")
        return result

    def _call(self, name: str, given: Json, version: str) -> Json:
        if name not in TOOLS:
            raise Refusal(BAD_PARAMS, f"No tool {name}. There are: {', '.join(TOOLS)}.")
        tool = TOOLS[name]
        arguments = {key: given[key] for key in tool.arguments if given.get(key) is not None}
        for key in [*tool.required, *arguments]:
            if not _fits(arguments.get(key), tool.arguments[key]):
                problem = f"{name} needs {key}, of type {tool.arguments[key]['type']}."
                if version < ARGUMENT_ERRORS_ARE_RESULTS:
                    raise Refusal(BAD_PARAMS, problem)
                return _content(problem, failed=True)
        try:
            catalogue = discover(self._open_project())
            notice = keep_fresh(catalogue)
            text = tool.run(catalogue, **arguments)
            return _content(f"{notice}\n\n{text}" if notice else text, failed=False)
        except (Failure, OSError) as error:
            return _content(str(error), failed=True)


def _version_in(meta: Json) -> str:
    """The version of a request that follows no handshake, which must have both keys."""
    version = meta.get(VERSION_KEY)
    if not isinstance(version, str):
        raise Refusal(BAD_PARAMS, f"_meta needs {VERSION_KEY}, a string.")
    if version not in VERSIONS:
        data = {"supported": VERSIONS, "requested": version}
        raise Refusal(UNSUPPORTED_VERSION, "Unsupported protocol version.", data=data)
    if not isinstance(meta.get(CAPABILITIES_KEY), dict):
        raise Refusal(BAD_PARAMS, f"_meta needs {CAPABILITIES_KEY}, an object.")
    return version


def _object(parent: Json, key: str) -> Json:
    value = parent.get(key)
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise Refusal(BAD_PARAMS, f"{key} must be an object.")
    return value


def _fits(value: object, schema: Json) -> bool:
    if schema == TEXTS and isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return isinstance(value, str)


def _content(text: str, failed: bool) -> Json:
    return {"content": [{"type": "text", "text": encode(text).decode()}], "isError": failed}


def _describe(name: str, tool: Tool) -> Json:
    return {
        "name": name,
        "description": tool.description,
        "inputSchema": {"type": "object", "properties": tool.arguments, "required": tool.required},
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }
