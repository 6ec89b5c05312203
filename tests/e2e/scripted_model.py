"""Run a real host against a scripted model, inside a network namespace that has only loopback.

    unshare -n python scripted_model.py kilo|cline NODE_MODULES LOG

The model knows no command of its own: it takes the first from the prompt, and each later one from
the page before. Every request is logged to LOG.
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

host, modules, log = sys.argv[1:]
requests = []


def next_command(messages):
    results = [message for message in messages if message["role"] == "tool"]
    if not results:
        found = re.search(r"`([^`]+ read) NAME`", json.dumps(messages))
        return found and f"{found[1]} long-skill"
    found = re.search(r"Next: (.*? --page \d+)", json.dumps(results[-1]))
    return found and found[1]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        requests.append(request)
        command = request.get("tools") and len(requests) < 20 and next_command(request["messages"])
        delta = {"role": "assistant", "content": "Done."}
        if command:
            name, arguments = {
                "kilo": ("bash", {"command": command, "description": "Read a skill"}),
                "cline": ("run_commands", {"commands": [command]}),
            }[host]
            call = {"index": 0, "id": f"call{len(requests)}", "type": "function"}
            call["function"] = {"name": name, "arguments": json.dumps(arguments)}
            delta = {"role": "assistant", "tool_calls": [call]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for part, reason in ((delta, None), ({}, "tool_calls" if command else "stop")):
            choice = {"index": 0, "delta": part, "finish_reason": reason}
            self.wfile.write(f"data: {json.dumps({'id': 'x', 'choices': [choice]})}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")


def run(*command):
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=180)


# Both hosts call home by default, so never start one where it could.
assert [name for _, name in socket.if_nameindex()] == ["lo"]
run("ip", "link", "set", "lo", "up")
server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}/v1"
prompt = "Use the skill long-skill."

if host == "kilo":
    options = {"baseURL": url, "apiKey": "none"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
    config = {"model": "scripted/m", "provider": {"scripted": provider}}
    off = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD SHARE SESSION_INGEST"
    os.environ.update({f"KILO_DISABLE_{name}": "1" for name in off.split()})
    os.environ.update(KILO_TELEMETRY_LEVEL="off", KILO_NO_DAEMON="1")
    os.environ.update(KILO_CONFIG_CONTENT=json.dumps(config))
    run(f"{modules}/@kilocode/cli-linux-x64/bin/kilo", "run", "--auto", prompt)
else:
    os.environ.update(CLINE_NO_AUTO_UPDATE="1", CLINE_TELEMETRY_DISABLED="1")
    os.environ.update(CLINE_SESSION_BACKEND_MODE="local")
    cline = f"{modules}/@cline/cli-linux-x64/bin/cline"
    run(cline, "auth", "-p", "openai-compatible", "-k", "none", "-m", "m", "-b", url)
    run(cline, "--act", "--auto-approve", "true", prompt)
Path(log).write_text(json.dumps(requests))
