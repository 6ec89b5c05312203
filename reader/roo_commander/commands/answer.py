"""The steps that commands share: find the skill that is meant, and print one page."""

from __future__ import annotations

from argparse import Namespace

from ..discovery import lookup
from ..discovery.catalogue import Catalogue
from ..output import pages
from ..output.console import PROGRESS_BYTES, err, out
from ..output.listing import names
from ..output.spelling import command
from ..project import Project
from ..skills.model import Skill
from ..support.errors import Failure
from ..support.shell import quote
from ..support.text import clip, one_line

WARNING_BYTES = 450


def one_skill(project: Project, catalogue: Catalogue, name: str) -> Skill:
    found = lookup.matches(catalogue, name)
    if len(found) == 1:
        return found[0]
    shown = quote(clip(one_line(name), 100))
    if found:
        raise Failure(f"{shown} fits several skills. Use one of: {names(found)}")
    if skipped := lookup.why_skipped(catalogue, name):
        raise Failure(f"Skill skipped: {one_line(str(skipped))}.\n{skipped.fix}")
    if near := lookup.nearest(catalogue, name):
        raise Failure(f"No skill is named {shown}. Nearest: {names(near)}")
    search = command(project, "search", '"WORDS"')
    raise Failure(
        f"The skill {shown} does not exist, and no name is near it. Do not retry it.\n"
        f"Search by topic instead: {search}"
    )


def print_page(project: Project, args: Namespace, text: str, again: str, warning: str = "") -> None:
    """`again` is the command that gave `text`. What goes to stderr counts towards the limit."""
    if not args.all:
        limit = project.settings.page_bytes - PROGRESS_BYTES - (WARNING_BYTES if warning else 0)
        text = pages.show(text, args.page or 1, limit, again)
    err(warning, WARNING_BYTES)
    out(text)
