"""The steps that commands share: keep files fresh, find the skill meant, and print one page."""

from __future__ import annotations

from argparse import Namespace

from ..discovery import lookup
from ..discovery.catalogue import Catalogue
from ..generated.freshness import refresh
from ..output import pages
from ..output.console import err, out, progress_bytes
from ..output.listing import names
from ..output.notices import DUE_BYTES, sync_is_due
from ..output.spelling import command
from ..project import Project
from ..roo.commands import spellings
from ..skills.model import Skill
from ..support.errors import Failure
from ..support.shell import quote
from ..support.text import clip, one_line

WARNING_BYTES = 450


def keep_fresh(project: Project, catalogue: Catalogue) -> None:
    if refresh(project, catalogue):
        err(sync_is_due(project))


def one_skill(project: Project, catalogue: Catalogue, name: str) -> Skill:
    found = lookup.matches(catalogue, name) or _attached_as(catalogue, name)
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


def _attached_as(catalogue: Catalogue, name: str) -> list[Skill]:
    """A subtask may know a skill only by the `/skill.NAME` in its brief."""
    wanted = name.removeprefix("/").removeprefix("skill.")
    spelt = spellings(skill.name for skill in catalogue.offered)
    return [skill for skill in catalogue.offered if spelt[skill.name] == wanted]


def print_page(
    project: Project,
    args: Namespace,
    text: str,
    again: str,
    warning: str = "",
    outlined: bool = False,
) -> None:
    """`again` is the command that gave `text`. What goes to stderr counts towards the limit."""
    if not args.all:
        on_stderr = progress_bytes() + DUE_BYTES + (WARNING_BYTES if warning else 0)
        limit = project.settings.page_bytes - on_stderr
        text = pages.show(text, args.page or 1, limit, again, outlined)
    err(warning, WARNING_BYTES)
    out(text)
