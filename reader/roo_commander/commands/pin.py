"""`pin` and `unpin`: make skills native to the host, or stop doing so."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..output.console import err, out
from ..project import COMMANDS
from ..support.errors import Failure
from ..support.shell import quote
from ..support.text import clip, count
from ..sync import pins
from ..sync.plan import sync
from . import common
from .common import one_skill

EXAMPLE = "%(prog)s deploy"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", metavar="NAME")
    common.add_source(parser)


def run(args: Namespace) -> int:
    return _pin(args) if args.command == "pin" else _unpin(args)


def _pin(args: Namespace) -> int:
    project = common.project_of(args)
    if not project.installed:
        raise Failure("Pins need an installed project. Run `roo-commander init` in it first.")
    catalogue = discover(project)
    there = pins.in_project(project, catalogue)
    costs: dict[str, int] = {}
    done, refusals = set(), []
    for name in args.names:
        try:
            skill = one_skill(project, catalogue, name)
            if skill.name not in done:
                slug = pins.pin(project, skill, there)
                costs[slug] = pins.prompt_bytes(project, skill, slug)
                done.add(skill.name)
        except Failure as failure:
            refusals.append(str(failure))
    sync(project._replace(sources=()))
    if costs:
        out(
            f"Pinned in {pins.FOLDER}/: {clip(', '.join(costs), 3000)}\n"
            f"That adds about {count(sum(costs.values()), 'byte')} to every prompt, on top of the "
            f"{pins.FIRST_BYTES:,} that Roo spends once there is any native skill.\n"
        )
    if taken := [slug for slug in costs if os.path.exists(project.path(f"{COMMANDS}/{slug}.md"))]:
        out(f"A slash command has the same name, so /{taken[0]} may load that instead.\n")
    err("\n".join(refusals))
    return int(bool(refusals))


def _unpin(args: Namespace) -> int:
    project = common.project_of(args)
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
