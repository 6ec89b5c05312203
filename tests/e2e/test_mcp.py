import asyncio
import io
import json
import os
import subprocess
import sys

import pytest

from helpers import ZIPAPP, read, skill, snapshot, write
from roo_commander.cli import main
from roo_commander.mcp import CAPABILITIES_KEY, VERSION_KEY, Server
from roo_commander.project import Project
from roo_commander_tasks.cli import COMMANDS

STATELESS = {VERSION_KEY: "2026-07-28", CAPABILITIES_KEY: {}}


@pytest.mark.xdist_group("mcp")
@pytest.mark.parametrize(
    ("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28"), ("2026-07-28",) * 2]
)
def test_with_the_official_client(mode, version, installed, skills):
    from mcp import Client, StdioServerParameters  # Here, since it takes a second to import.

    body = "".join(f"Line {number} 汉字.\n" for number in range(12_000))
    env = {"HOME": os.environ["HOME"]}
    server = StdioServerParameters(command=sys.executable, args=[ZIPAPP, "mcp"], env=env)

    async def talk():
        async with Client(server, mode=mode) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            assert client.protocol_version == version
            tools = [tool.name for tool in (await client.list_tools()).tools]
            assert tools == ["list_skills", "search_skills", "read_skill"]
            assert (await client.call_tool("read_skill", {"name": "late"})).is_error
            skill(skills / "late", "About zeppelins.", body)
            write(skills / "late/a.txt", "Bundled.")
            assert "- late: About zeppelins" in await call("list_skills")
            assert (await call("search_skills", query="zeppelin")).startswith("1. late")
            assert body in await call("read_skill", name="late")
            assert await call("read_skill", name="late", file="a.txt") == "Bundled."

    asyncio.run(talk())


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


def replies(*lines):
    return list(Server(lambda: Project(os.getcwd())).serve(io.BytesIO(b"\n".join(lines))))


@pytest.mark.parametrize(
    ("asked", "agreed"), [("2025-03-26",) * 2, ("2025-06-18",) * 2, ("2099-01-01", "2025-11-25")]
)
def test_version_is_agreed(asked, agreed):
    (reply,) = replies(request("initialize", protocolVersion=asked))
    assert reply["result"]["protocolVersion"] == agreed


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{oops", -32700),
        (b"\xff\xff\xff", -32700),
        (b"[" * 100_000, -32700),
        (b"x" * 2_500_000, -32600),
        (b"[]", -32600),
        (b"7", -32600),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "ping"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": 3}', -32602),
        (request("nonsense"), -32601),
        (request("tools/call", name="nonsense"), -32602),
        (request("tools/call", name="read_skill"), -32602),
        (request("tools/call", name="search_skills", arguments={"query": 5}), -32602),
        (request("ping", _meta={"io.modelcontextprotocol/protocolVersion": "1"}), -32022),
    ],
    ids=[
        *("not JSON", "not UTF-8", "too deep", "too long", "empty batch", "a number"),
        *("id is an object", "params is a number", "unknown method", "unknown tool"),
        *("missing argument", "wrong type", "unknown version"),
    ],
)
def test_malformed_input_gets_an_error_and_the_server_lives(line, code):
    error, pong = replies(line, request("ping"))
    assert error["error"]["code"] == code
    assert pong == {"jsonrpc": "2.0", "id": 1, "result": {}}


@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
def test_newer_protocols_get_a_missing_argument_as_a_result(version):
    meta = STATELESS if version > "2026" else {}
    hello = request("initialize", protocolVersion=version)
    _, reply = replies(hello, request("tools/call", name="read_skill", _meta=meta))
    assert reply["result"]["isError"] and "needs name" in reply["result"]["content"][0]["text"]


@pytest.mark.parametrize("method", ["server/discover", "tools/list", "tools/call"])
@pytest.mark.parametrize(
    ("meta", "named"),
    [
        ({VERSION_KEY: "2026-07-28"}, "clientCapabilities"),
        ({**STATELESS, CAPABILITIES_KEY: None}, "clientCapabilities"),
        ({**STATELESS, CAPABILITIES_KEY: []}, "clientCapabilities"),
        ({CAPABILITIES_KEY: {}}, "protocolVersion"),
        ({**STATELESS, VERSION_KEY: 2026}, "protocolVersion"),
    ],
    ids=["no capabilities", "null", "a list", "no version", "a number"],
)
def test_a_stateless_request_needs_its_version_and_capabilities(method, meta, named):
    bad, good = (request(method, name="list_skills", _meta=one) for one in (meta, STATELESS))
    first, answer, later = replies(bad, good, bad)
    assert first == later
    assert first["error"]["code"] == -32602 and named in first["error"]["message"]
    assert answer["result"]["resultType"] == "complete"


def test_a_stateless_client_cannot_leave_out_its_meta_until_it_shakes_hands():
    answers = replies(
        request("server/discover"),
        request("server/discover", _meta=STATELESS),
        request("tools/list"),
        request("initialize", protocolVersion="2025-11-25"),
        request("tools/list", _meta=STATELESS),
        request("tools/list"),
    )
    assert ["error" in answer for answer in answers] == [True, False, True, False, False, False]


@pytest.mark.parametrize(
    "also",
    [["kubernetes", "cluster"], "kubernetes", 5, [5], {"a": "b"}],
    ids=["a list", "text", "a number", "a list of numbers", "a mapping"],
)
def test_search_takes_one_other_phrasing_or_several(also, skills):
    skill(skills / "kubernetes-deploy")
    arguments = {"query": "ship it", "also": also}
    (reply,) = replies(request("tools/call", name="search_skills", arguments=arguments))
    assert ("1. kubernetes-deploy" if "kubernetes" in str(also) else "needs also") in str(reply)


@pytest.fixture
def server(installed):
    command = [sys.executable, ZIPAPP, "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(line):
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())["result"]

        ask(request("ping"))
        yield ask
    assert process.returncode == 0


def test_it_goes_on_answering_when_the_zipapp_is_replaced(server, installed, skills):
    write(installed / ZIPAPP, "Another version.")
    skill(skills / "late", "About zeppelins.")
    result = server(request("tools/call", name="search_skills", arguments={"query": "zepelins"}))
    assert "1. late" in result["content"][0]["text"]


def test_a_call_refreshes_the_index(server, installed, skills):
    skill(skills / "late-comer")
    server(request("tools/call", name="list_skills"))
    assert any("late-comer" in read(path) for path in (installed / ".roo/rules").iterdir())


def test_the_global_install_serves_from_any_folder(home, project, skills, default_install):
    zipapp = write(
        home / ".roo-commander/roo-commander.pyz", (default_install / ZIPAPP).read_bytes()
    )
    editor = ".vscode-server/data/User/globalStorage/rooveterinaryinc.roo-cline"
    write(home / editor / "settings/custom_modes.yaml", "customModes: []\n")
    assert main(["init", "--global"], COMMANDS) == 0
    skill(skills / "personal", "About zeppelins.")
    inside = skill(project / ".claude/skills/of-the-project", "About zeppelins.").parent
    before = snapshot(project)
    line = request("tools/call", name="search_skills", arguments={"query": "zeppelin"})
    for folder in (home.anchor, home, inside):
        command = [sys.executable, zipapp, "mcp"]
        reply = subprocess.run(command, cwd=folder, input=line, capture_output=True).stdout
        text = json.loads(reply)["result"]["content"][0]["text"]
        assert "personal" in text
        assert ("of-the-project" in text) == (folder == inside)
    assert snapshot(project) == before


def test_notifications_and_batches():
    note = b'{"jsonrpc": "2.0", "method": "notifications/initialized"}'
    answers = replies(note, b"", b"[%s, %s]" % (note, request("ping")), b"[%s]" % note)
    assert answers == [[{"jsonrpc": "2.0", "id": 1, "result": {}}]]
