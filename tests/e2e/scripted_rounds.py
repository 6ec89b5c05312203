"""Run a command beside a scripted model for Roo, in a network namespace that has only loopback.

    unshare -n python scripted_rounds.py LOG COMMAND...

The model keeps no state. As Commander it delegates three times, and as a subtask it acts by the
slash command that Roo attached. A phase named Deploy makes it ask, and one named Chatter makes it
use no tool. Every request is logged to LOG.
"""

import json
import os
import re
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SCRIPTS = "python3 .roo/commander/skills/session-md-handoff/scripts"
MODEL = {
    **dict.fromkeys(("id", "owned_by", "name", "description"), "scripted"),
    **{"object": "model", "type": "language", "created": 0},
    **{"context_window": 1_000_000, "max_tokens": 8192, "pricing": {"input": "0", "output": "0"}},
}
requests = []


def shell(command):
    return "execute_command", {"command": command}


def steps(request):
    """The tool calls of the task that this request belongs to."""
    first = json.dumps(next(m for m in request["messages"] if m["role"] == "user"))
    if "execute_command" not in [tool["function"]["name"] for tool in request["tools"]]:
        build, wrap = re.findall(r"`(/[\w-]+)`", first)
        briefs = [f"Build. {build} Do not commit.", "Review.", f"Wrap. {wrap} Note the checks."]
        return [("new_task", {"mode": "code", "message": brief}) for brief in briefs]
    if '<command name=\\"wrap-session' in first:
        return [
            shell("git add SESSION.md"),
            shell(f"{SCRIPTS}/scan_secrets.py"),
            shell('git commit -q -m "checkpoint"'),
        ]
    if '<command name=\\"continue-session' not in first:
        return [shell("git diff --stat=120 --stat-count=50 HEAD")]
    committed = subprocess.check_output(["git", "show", "HEAD:SESSION.md"], encoding="utf-8")
    if "Chatter 🔄" in committed:
        return [None] * 20
    if "Deploy 🔄" in committed:
        suggestions = [{"text": "Deploy", "mode": None}, {"text": "Stop here", "mode": None}]
        first_step = "ask_followup_question", {"question": "Deploy now?", "follow_up": suggestions}
        session = committed.replace("🔄", "🚫")
    else:
        first_step = shell(f"{SCRIPTS}/git_summary.py")
        session = committed.replace("🔄", "✅").replace("⏸️", "🔄", 1)
    return [first_step, ("write_to_file", {"path": "SESSION.md", "content": session})]


class Model(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply("application/json", json.dumps({"object": "list", "data": [MODEL]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        requests.append(request)
        turn = sum(message["role"] == "assistant" for message in request["messages"])
        step = [*steps(request), ("attempt_completion", {"result": "done"})][turn]
        delta = {"role": "assistant", "content": "Let me think."}
        if step:
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            call = {"index": 0, "id": f"call{len(requests)}", "type": "function"}
            delta = {"role": "assistant", "tool_calls": [{**call, "function": function}]}
        ends = ((delta, None), ({}, "tool_calls" if step else "stop"))
        chunks = [{"choices": [{"index": 0, "delta": d, "finish_reason": r}]} for d, r in ends]
        events = [*map(json.dumps, chunks), "[DONE]"]
        self.reply("text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def reply(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


# Roo calls home as it starts, so never start it where it could.
assert [name for _, name in socket.if_nameindex()] == ["lo"]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ["ROO_CODE_PROVIDER_URL"] = f"http://127.0.0.1:{server.server_port}"
log, *command = sys.argv[1:]
status = subprocess.run(command).returncode
Path(log).write_text(json.dumps(requests))
sys.exit(status)
