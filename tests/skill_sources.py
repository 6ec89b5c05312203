"""Sources of skills for tests: local repositories, and a git server on loopback."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from helpers import read, run

LOCK = ".roo/commander/skills-lock.json"
SKILLS = ".claude/skills"
BODY = "# Title\n\n" + "".join(f"Step {number}.\n\n" for number in range(1, 10))
MIT = "MIT License\n\nPermission is hereby granted, free of charge, to any person\n"


def git(folder, *args):
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return run("git", *author, *args, cwd=folder).stdout.strip()


def save(folder, message="Change"):
    """Commit everything, and give the commit."""
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def locked(project):
    return json.loads(read(project / LOCK))["skills"]


def redirect(monkeypatch, hub, *prefixes):
    """Make git take these hosts to mean a local folder."""
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(prefixes)))
    for number, prefix in enumerate(prefixes):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", f"url.{hub.as_uri()}/.insteadOf")
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", prefix)


class GitHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        settings = self.server.settings
        if settings.login and self.headers["Authorization"] != settings.login:
            return self.reply(401, ['WWW-Authenticate: Basic realm="test"'], b"")
        path, _, query = self.path.partition("?")
        env = {
            **os.environ,
            "GIT_PROJECT_ROOT": str(settings.hub),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": "" if settings.is_old else self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.run(
            ["git", "http-backend"], input=request, env=env, capture_output=True
        )
        head, _, body = answer.stdout.partition(b"\r\n\r\n")
        if b"PACK" in body:
            body = settings.on_pack(body)
        self.reply(404 if b"Status: 404" in head else 200, head.decode().split("\r\n"), body)

    do_POST = do_GET

    def reply(self, status, headers, body):
        self.send_response(status)
        for header in headers:
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def serving(hub):
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHandler) as server:
        url = f"http://127.0.0.1:{server.server_port}/team/library"
        settings = SimpleNamespace(hub=hub, url=url, login="", is_old=False, on_pack=lambda b: b)
        server.settings = settings
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield settings
        server.shutdown()
