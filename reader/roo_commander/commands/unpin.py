"""`unpin`: take pins back."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..generated import pins
from ..generated.sync import sync
from ..output.console import err, out
from ..support.errors import Failure
from ..support.shell import quote, unescape
from ..support.text import clip
from . import options
from .answer import one_skill


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", type=unescape, metavar="NAME")
    options.add_source(parser)


def run(args: Namespace) -> int:
    project = options.project_of(args)
    catalogue = discover(project)
    there = pins.in_project(project, catalogue)
    done, refusals = [], []
    for name in args.names:
        try:
            slug = (
                name if name in there else pins.slug_of(one_skill(project, catalogue, name), there)
            )
            if not slug:
                raise Failure(f"{quote(name)} is not pinned. `list` marks the skills that are.")
            if slug not in done:
                pins.take_back(project, there[slug])
                done.append(slug)
        except Failure as failure:
            refusals.append(str(failure))
    if project.installed:
        sync(project._replace(sources=()))
    if done:
        out(f"Unpinned: {clip(', '.join(done), 3000)}\n")
    err("\n".join(refusals))
    return int(bool(refusals))
