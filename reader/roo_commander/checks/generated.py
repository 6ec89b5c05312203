"""Are the generated files up to date, and how does the model come to see a skill?"""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..discovery.catalogue import Catalogue, discover
from ..output.advice import command
from ..project import CATALOGUE, COMMANDS, Project, open_user_install
from ..skill.model import Skill
from ..support.errors import Finding
from ..support.shell import quote
from ..sync import links, plan
from ..sync.changes import Change

_NAMES = {"index": "the index", "modes": "the index in it", "catalogue": "the catalogue"}


def check(project: Project, catalogue: Catalogue) -> tuple[list[Finding], str]:
    """The findings, and one line on how many skills the index describes, names and leaves out."""
    install, planned = _plan(project, catalogue)
    if not planned:
        return [], ""
    return list(_findings(project, install, planned)), planned.summary(project)


def _findings(project: Project, install: Project, planned: plan.Plan) -> Iterator[Finding]:
    yield from planned.findings
    fix = f"Run `{command(project._replace(sources=()), 'sync-index')}`."
    stale = {change.path for change in plan.stale(install, planned.changes)}
    of_links = [change for change in planned.changes if change.kind == "link"]
    for change in (*(c for c in planned.changes if c.kind != "link"), *of_links[:1]):
        level = "warning" if change.path in stale else "note"
        kind = change.kind if change.kind in plan.PRIVATE else "index"
        yield Finding(level, kind, change.path, _what_is_wrong(change), fix)

    spare = [
        s
        for s in planned.attached.values()
        if s.name in planned.skills_index.left_out and not s.own
    ]
    if spare and len(planned.attached) > plan.MAX_ATTACHED:
        cause = f"{len(planned.attached):,} attachments slow Roo's / menu down"
        update = install.update_command
        fix = f"To attach only the skills in the index, run `{update} -d roo_attach_all=false`."
        yield Finding("note", "attachment", install.path(COMMANDS), cause, fix)


def how_seen(project: Project, catalogue: Catalogue, skill: Skill) -> str:
    """A few sentences for `doctor NAME`."""
    if not skill.offered:
        why = "another skill stands in for it"
        why = "it is marked disable-model-invocation" if skill.facts.manual else why
        why = f"it is hidden ({skill.hidden_by})" if skill.hidden_by else why
        return f"The model does not see it in the index or in a search: {why}."
    if skill.own:
        whose = "the project's" if skill.place.in_project else "not part of a downloaded collection"
        why = f"it is starred ({skill.starred_by})" if skill.starred_by else f"it is {whose}"
        lines = [f"It counts as your own, since {why}. A search that it fits puts it first."]
    else:
        # Without an option, the star is in a file of the project's, which git commits.
        option = "" if skill.place.in_project else "-g " if project.user_wide else "--local "
        star = f"roo-commander skills star {option}{quote(skill.name)}"
        lines = [f"It is not your own, but from {skill.collection}. To count it as yours: {star}"]

    lines += [
        f"It stands in for a skill of the same name, which the model does not see: {other.path}"
        for other in catalogue.skills
        if other.overridden and other.shadowed_by == skill.name
    ]

    _, planned = _plan(project, catalogue)
    if not planned:
        return "\n".join(
            [*lines, "No install here tells the model of it. Run `roo-commander init`."]
        )
    if project.user_wide and skill.place.in_project:
        lines.append("The index for all projects names no project's skill. A search finds it.")
    elif line := planned.skills_index.described.get(skill.name):
        lines.append(f"The index describes it, in every request:\n  {line.strip()}")
    elif skill.name in planned.skills_index.named:
        lines.append("The index only names it, since its name says enough or there is no room.")
    else:
        full = skill.name in planned.skills_index.left_out
        why = (
            "there is no room"
            if full
            else "git would commit the index, and a clone lacks this skill"
        )
        lines.append(f"The index leaves it out: {why}. A search finds it, or {CATALOGUE}.")
    if path := links.what_to_read(project, skill):
        lines.append(f"The model reads it at {path}")
    lines += [
        f"/skill.{n} attaches it." for n, s in planned.attached.items() if s.path == skill.path
    ]
    if any(change.kind in ("index", "modes") for change in planned.changes):
        sync = command(project._replace(sources=()), "sync-index")
        lines.append(f"The index is out of date, so this holds only after you run: {sync}")
    return "\n".join(lines)


def _plan(project: Project, catalogue: Catalogue) -> tuple[Project, plan.Plan | None]:
    """The install that serves the project, and what a sync would do. --source is ignored."""
    install = (project.user_wide and open_user_install()) or project._replace(sources=())
    if not install.installed:
        return install, None
    return install, plan.plan(install, catalogue if install == project else discover(install))


def _what_is_wrong(change: Change) -> str:
    what = _NAMES.get(
        change.kind, f"this {change.kind}" if change.kind in plan.PRIVATE else "this copy"
    )
    if not os.path.lexists(change.path):
        return f"{what} is missing"
    if change.kind == "attachment" and change.removes:
        return f"{what} is stale: its skill is gone or not offered, or attachments are off"
    return f"{what} is stale"
