"""MCP's JSON-RPC, with one message on each line."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any, BinaryIO, Callable

from .. import __version__
from ..discovery.catalogue import discover
from ..output.advice import stale_notice
from ..project import SLUG, Project
from ..support.errors import Failure
from ..support.text import encode
from ..sync.freshness import refresh
from .tools import TOOLS, wrong_argument

HANDSHAKE_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
STATELESS_VERSIONS = ["2026-07-28"]  # no handshake: each request names its version
ARGUMENT_ERRORS_ARE_RESULTS = "2025-11-25"  # from this version on, so that a model sees them
MAX_MESSAGE_BYTES = 1_000_000
_META = "io.modelcontextprotocol/"
_SERVER = {"name": SLUG, "version": __version__}
_CAPABILITIES: dict[str, object] = {"capabilities": {"tools": {}}}


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, **more: object) -> None:
        self.error = {"code": code, "message": message, **more}


def serve(stream: BinaryIO, project: Callable[[], Project]) -> Iterator[bytes]:
    """Yield a line for each request. `project` is called for each, to see new settings."""
    session = Session(project)
    while line := stream.readline(MAX_MESSAGE_BYTES):
        reply: object = None
        if len(line) == MAX_MESSAGE_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_MESSAGE_BYTES)
            reply = _failed(None, -32600, f"Over the limit of {MAX_MESSAGE_BYTES:,} bytes.")
        elif line.strip():
            reply = session.reply_to_line(line)
        if reply:
            yield json.dumps(reply).encode() + b"\n"


class Session:
    def __init__(self, project: Callable[[], Project]) -> None:
        self._project = project
        self._version = HANDSHAKE_VERSIONS[0]

    def reply_to_line(self, line: bytes) -> object:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return _failed(None, -32700, "Not valid JSON.")
        if isinstance(message, list) and message:  # a batch, as 2025-03-26 allows
            return list(filter(None, map(self._reply, message)))
        return self._reply(message)

    def _reply(self, message: Any) -> dict[str, object] | None:
        message = message if isinstance(message, dict) else {}
        request_id = message.get("id") if type(message.get("id")) in (str, int) else None
        if "method" not in message and message.keys() & {"result", "error"}:
            return None  # a response, though we ask nothing
        well_formed = message.get("jsonrpc") == "2.0" and isinstance(message.get("method"), str)
        if not well_formed or (request_id is None and "id" in message):
            return _failed(request_id, -32600, "Not a JSON-RPC 2.0 request.")
        if request_id is None:
            return None  # a notification
        try:
            result = self._result(message["method"], _object(message, "params"))
        except ProtocolError as error:
            return {"jsonrpc": "2.0", "id": request_id, "error": error.error}
        except Exception as error:
            return _failed(request_id, -32603, f"{type(error).__name__}: {error}")
        return {"jsonrpc": "2.0", "id": request_id, "result": result}

    def _result(self, method: str, params: dict[str, Any]) -> object:
        if method == "initialize":
            asked = params.get("protocolVersion")
            self._version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return {"protocolVersion": self._version, **_CAPABILITIES, "serverInfo": _SERVER}

        known = HANDSHAKE_VERSIONS + STATELESS_VERSIONS
        asked = _object(params, "_meta").get(_META + "protocolVersion")
        if asked is not None and asked not in known:
            data = {"supported": known, "requested": asked}
            raise ProtocolError(-32022, "Unsupported protocol version.", data=data)
        result: dict[str, object]
        if method == "server/discover":
            result = {"supportedVersions": known, **_CAPABILITIES}
        elif method == "tools/list":
            result = {"tools": [_describe(name) for name in TOOLS]}
        elif method == "tools/call":
            name, given = str(params.get("name")), _object(params, "arguments")
            result = self._call(name, given, asked or self._version)
        elif method == "ping":
            result = {}
        else:
            raise ProtocolError(-32601, f"No method {method}.")
        if asked in STATELESS_VERSIONS:
            result.update(resultType="complete", _meta={_META + "serverInfo": _SERVER})
            if method in ("server/discover", "tools/list"):
                result.update(ttlMs=0, cacheScope="private")
        return result

    def _call(self, name: str, given: dict[str, Any], version: str) -> dict[str, object]:
        if name not in TOOLS:
            raise ProtocolError(-32602, f"No tool {name}. There are: {', '.join(TOOLS)}.")
        tool = TOOLS[name]
        arguments = {key: given[key] for key in tool.arguments if given.get(key) is not None}
        if wrong := wrong_argument(tool, arguments):
            problem = f"{name} needs {wrong}, of type {tool.arguments[wrong]['type']}."
            if version < ARGUMENT_ERRORS_ARE_RESULTS:
                raise ProtocolError(-32602, problem)
            return _content(problem, failed=True)
        try:
            project = self._project()
            catalogue = discover(project)
            due = f"\n{stale_notice(project)}" if refresh(project, catalogue) else ""
            return _content(tool.run(project, catalogue, **arguments) + due, failed=False)
        except (Failure, OSError) as error:
            return _content(str(error), failed=True)


def _content(text: str, failed: bool) -> dict[str, object]:
    return {"content": [{"type": "text", "text": encode(text).decode()}], "isError": failed}


def _failed(request_id: object, code: int, message: str) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def _object(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = {} if parent.get(key) is None else parent[key]
    if not isinstance(value, dict):
        raise ProtocolError(-32602, f"{key} must be an object.")
    return value


def _describe(name: str) -> dict[str, object]:
    tool = TOOLS[name]
    return {
        "name": name,
        "description": tool.description,
        "inputSchema": {"type": "object", "properties": tool.arguments, "required": tool.required},
        "annotations": {"readOnlyHint": True, "openWorldHint": False},
    }
