"""`mcp`: serve list, search and read as MCP tools, over standard input and output."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from ..commands import common
from ..discovery.catalogue import discover
from ..output.console import out
from ..support import cache
from ..support.errors import Failure
from ..sync.freshness import refresh
from .protocol import serve

EXAMPLE = "%(prog)s"
REFRESH_SECONDS = 1.5


def add_arguments(parser: ArgumentParser) -> None:
    common.add_source(parser)


def run(args: Namespace) -> int:
    stop = threading.Event()
    watcher = threading.Thread(target=_keep_fresh, args=(args, stop))
    watcher.start()
    try:
        for reply in serve(sys.stdin.buffer, lambda: common.project_of(args)):
            out(reply)
    finally:
        stop.set()
        watcher.join()
    return 0


def _keep_fresh(args: Namespace, stop: threading.Event) -> None:
    """Roo reads the index anew for every request, so a new skill appears without a tool call."""
    while True:
        with suppress(Failure, OSError):
            if cache.build() == cache.BUILD:
                project = common.project_of(args)
                refresh(project, discover(project))
            elif os.path.isfile(cache.PROGRAM) and not args.source:
                # The zipapp was replaced. This code may be older, so the new file does the work.
                command = [sys.executable, cache.PROGRAM, "list"]
                subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        if stop.wait(REFRESH_SECONDS):
            return
