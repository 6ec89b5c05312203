"""`mcp`: serve list, search and read as MCP tools, over standard input and output."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ..commands import options
from ..output.console import out
from .protocol import serve


def add_arguments(parser: ArgumentParser) -> None:
    options.add_source(parser)


def run(args: Namespace) -> int:
    for reply in serve(sys.stdin.buffer, lambda: options.project_of(args)):
        out(reply)
    return 0
