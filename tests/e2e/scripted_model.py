"""Run a real host against a scripted model, inside a network namespace that has only loopback.

    unshare -n python scripted_model.py JOB

JOB is a JSON file with `host`, `program`, `prompt`, `agent` and `calls`. The model makes those tool
calls, one in each reply. It also runs any `Next:` command that a page ends with. The requests that
it was sent replace the file's content.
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

job = json.loads(Path(sys.argv[1]).read_text())
host, program, prompt = job["host"], job["program"], job["prompt"]
requests = []


def next_call(last_message):
    page = re.search(r"Next: (.*? --page \d+)", json.dumps(last_message))
    if page and last_message["role"] == "tool":
        call = ["command", json.loads(f'"{page[1]}"')]
    else:
        call = job["calls"].pop(0) if job["calls"] else None
    if call and call[0] == "command":
        if host == "cline":
            return "run_commands", {"commands": [call[1]]}
        return "bash", {"command": call[1], "description": "Run it"}
    return call


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = None
        if request.get("tools"):  # The others ask for a title.
            requests.append(request)
            call = next_call(request["messages"][-1]) if len(requests) < 20 else None
        delta = {"role": "assistant", "content": "Done."}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            part = {"index": 0, "id": f"c{len(requests)}", "type": "function", "function": function}
            delta = {"role": "assistant", "tool_calls": [part]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for part, reason in ((delta, None), ({}, "tool_calls" if call else "stop")):
            choice = {"index": 0, "delta": part, "finish_reason": reason}
            self.wfile.write(f"data: {json.dumps({'id': 'x', 'choices': [choice]})}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


def run(*command, text=""):
    subprocess.run(command, input=text.encode(), check=True, timeout=400)


# The hosts call home by default, so never start one where it could.
assert [name for _, name in socket.if_nameindex()] == ["lo"]
run("ip", "link", "set", "lo", "up")
server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}/v1"

if host == "cline":
    os.environ.update(CLINE_NO_AUTO_UPDATE="1", CLINE_TELEMETRY_DISABLED="1")
    os.environ.update(CLINE_SESSION_BACKEND_MODE="local")
    run(program, "auth", "-p", "openai-compatible", "-k", "none", "-m", "m", "-b", url)
    run(program, "--act", "--auto-approve", "true", prompt)
else:
    options = {"baseURL": url, "apiKey": "none"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}}
    config = {"model": "scripted/m", "provider": {"scripted": provider}}
    off = "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD SHARE SESSION_INGEST"
    os.environ.update({f"{host.upper()}_DISABLE_{name}": "1" for name in off.split()})
    os.environ[f"{host.upper()}_CONFIG_CONTENT"] = json.dumps(config)
    os.environ.update(KILO_TELEMETRY_LEVEL="off", KILO_NO_DAEMON="1", PWD=os.getcwd())
    # At its start it tries to download a kit for plugins, which must fail at once.
    os.environ.update(npm_config_registry=url, npm_config_fetch_retries="0")
    words = ["--agent", job["agent"]] if job["agent"] else []
    if prompt.startswith("/"):
        name, _, prompt = prompt[1:].partition(" ")
        words += ["--command", name]
    run(program, "run", "--auto", *words, text=prompt)
Path(sys.argv[1]).write_text(json.dumps(requests))
