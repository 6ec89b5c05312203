"""The other door: list, search and read as MCP tools, over JSON-RPC with a message a line."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, BinaryIO, Callable

from . import __version__
from .commands.read import read
from .discovery.catalogue import Catalogue, find
from .output.listing import list_text, notice, troubles
from .project import SLUG, Project
from .search.query import search
from .support.errors import Failure
from .support.text import encode

HANDSHAKE_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
STATELESS_VERSIONS = ["2026-07-28"]  # no handshake: each request names its version
MAX_MESSAGE_BYTES = 1_000_000
_META = "io.modelcontextprotocol/"
_SERVER = {"name": SLUG, "version": __version__}


def _list_skills(project: Project) -> str:
    catalogue = Catalogue(project)
    return list_text(catalogue) + notice(project, troubles(catalogue))


def _search_skills(project: Project, query: str) -> str:
    catalogue = Catalogue(project)
    text = search(catalogue, query).text(catalogue, lambda n, s: _call(n, section=s), False)
    return text + notice(project, troubles(catalogue))


def _read_skill(project: Project, name: str, file: str = "", section: str = "") -> str:
    skill = find(project, name)
    return read(skill, _call(skill.name, file="FILE"), file, section=section)


def _call(name: str, **more: str) -> str:
    arguments = {"name": name, **{key: value for key, value in more.items() if value}}
    return f"read_skill {json.dumps(arguments, ensure_ascii=False)}"


# Name: function, description, required arguments, optional arguments. All arguments are text.
TOOLS: dict[str, tuple[Callable[..., str], str, list[str], list[str]]] = {
    "list_skills": (_list_skills, "Every skill, by category.", [], []),
    "search_skills": (
        _search_skills,
        "The best skills for a keyword, a task or an error message.",
        ["query"],
        [],
    ),
    "read_skill": (
        _read_skill,
        "A skill's whole instructions; or one bundled file, or one section by its heading.",
        ["name"],
        ["file", "section"],
    ),
}


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, **more: object) -> None:
        self.error = {"code": code, "message": message, **more}


def serve(stream: BinaryIO, project: Callable[[], Project]) -> Iterator[bytes]:
    """Yield a line for each request. `project` is called anew for each, so nothing goes stale."""
    while line := stream.readline(MAX_MESSAGE_BYTES):
        reply: Any
        if len(line) == MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_MESSAGE_BYTES)
            reply = _failed(None, -32600, f"Over the limit of {MAX_MESSAGE_BYTES:,} bytes.")
        elif not line.strip():
            continue
        else:
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                reply = _failed(None, -32700, "Not valid JSON.")
            else:
                if isinstance(message, list) and message:  # a batch, as 2025-03-26 allows
                    reply = list(filter(None, (_reply(one, project) for one in message)))
                else:
                    reply = _reply(message, project)
        if reply:
            yield json.dumps(reply).encode() + b"\n"


def _failed(number: object, code: int, message: str) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": message}}


def _reply(message: Any, project: Callable[[], Project]) -> dict[str, object] | None:
    message = message if isinstance(message, dict) else {}
    number = message.get("id") if type(message.get("id")) in (str, int) else None
    if "method" not in message and message.keys() & {"result", "error"}:
        return None  # a response, though we ask nothing
    well_formed = message.get("jsonrpc") == "2.0" and isinstance(message.get("method"), str)
    if not well_formed or (number is None and "id" in message):
        return _failed(number, -32600, "Not a JSON-RPC 2.0 request.")
    if number is None:
        return None  # a notification
    try:
        result = _result(message["method"], _object(message, "params"), project)
    except ProtocolError as error:
        return {"jsonrpc": "2.0", "id": number, "error": error.error}
    except Exception as error:
        return _failed(number, -32603, f"{type(error).__name__}: {error}")
    return {"jsonrpc": "2.0", "id": number, "result": result}


def _object(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = {} if parent.get(key) is None else parent[key]
    if not isinstance(value, dict):
        raise ProtocolError(-32602, f"{key} must be an object.")
    return value


def _result(method: str, params: dict[str, Any], project: Callable[[], Project]) -> object:
    capabilities: dict[str, object] = {"capabilities": {"tools": {}}}
    if method == "initialize":
        asked = params.get("protocolVersion")
        version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
        return {"protocolVersion": version, **capabilities, "serverInfo": _SERVER}

    known = HANDSHAKE_VERSIONS + STATELESS_VERSIONS
    asked = _object(params, "_meta").get(_META + "protocolVersion")
    if asked is not None and asked not in known:
        data = {"supported": known, "requested": asked}
        raise ProtocolError(-32022, "Unsupported protocol version.", data=data)
    result: dict[str, object]
    if method == "server/discover":
        result = {"supportedVersions": known, **capabilities}
    elif method == "tools/list":
        result = {"tools": [_describe(name) for name in TOOLS]}
    elif method == "tools/call":
        result = _run(str(params.get("name")), _object(params, "arguments"), project)
    elif method == "ping":
        result = {}
    else:
        raise ProtocolError(-32601, f"No method {method}.")
    if asked in STATELESS_VERSIONS:
        result.update(resultType="complete", _meta={_META + "serverInfo": _SERVER})
        if method in ("server/discover", "tools/list"):
            result.update(ttlMs=0, cacheScope="private")
    return result


def _describe(name: str) -> dict[str, object]:
    _, description, required, optional = TOOLS[name]
    properties = {argument: {"type": "string"} for argument in required + optional}
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": required},
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }


def _run(name: str, given: dict[str, Any], project: Callable[[], Project]) -> dict[str, object]:
    if name not in TOOLS:
        raise ProtocolError(-32602, f"No tool {name}. There are: {', '.join(TOOLS)}.")
    function, _, required, optional = TOOLS[name]
    arguments = {key: given[key] for key in required + optional if given.get(key) is not None}
    for key in [*required, *arguments]:
        if not isinstance(arguments.get(key), str):
            raise ProtocolError(-32602, f"{name} needs {key} as a string.")
    try:
        text, failed = function(project(), **arguments), False
    except (Failure, OSError) as error:
        text, failed = str(error), True
    return {"content": [{"type": "text", "text": encode(text).decode()}], "isError": failed}
