"""Is the index up to date, and how does each host come to see a skill?"""

from __future__ import annotations

from collections.abc import Iterator

from ..discovery.catalogue import Catalogue, discover
from ..output.advice import command
from ..project import Project, open_global_install
from ..skill.model import Skill
from ..support.errors import Finding
from ..support.files import read_text
from ..support.shell import quote
from ..sync import index, places, plan


def check(install: Project, catalogue: Catalogue) -> Iterator[Finding]:
    fix = f"Run `{command(install, 'sync-index')}`."
    for path in plan.stale_shared_files(install):
        yield plan.out_of_date(path)._replace(fix=fix)
    for path, text in plan.personal_texts(install, catalogue).items():
        if text and (refusal := plan.why_not_written(path)):
            yield refusal
        elif text != read_text(str(path)) and (text or places.is_generated(path)):
            cause = "missing or out of date; the next search also renews it"
            yield Finding("note", "index", str(path), cause, fix)


def summary(install: Project, catalogue: Catalogue) -> str:
    """One sentence on what the index holds."""
    said = _what_the_index_says(install, catalogue)
    described = sum(map(bool, said.values()))
    line = f"The index names {len(said):,} skills, and describes {described:,} of them."
    if left_out := len(catalogue.offered) - len(said):
        line += f" Only a search finds the other {left_out:,}."
    return line


def _what_the_index_says(install: Project, catalogue: Catalogue) -> dict[str, str]:
    """By the path of each skill that it names, the description that it gives."""
    shared = index.descriptions_in(plan.shared_index_on_disk(install), install, catalogue.offered)
    return {**shared, **plan.personal_index(install, catalogue).descriptions}


def how_seen(project: Project, catalogue: Catalogue, skill: Skill) -> str:
    """A few sentences for `doctor NAME`."""
    lines = [_whose(skill) if skill.offered else f"No search offers it, {_why_not(skill)}."]
    install = project if project.installed else open_global_install()
    if not install:
        return f"{lines[0]}\nNo install tells the model of it. Run `roo-commander init`."
    install = install._replace(sources=())
    said = _what_the_index_says(install, catalogue if install == project else discover(install))
    description = said.get(skill.path)
    if description is None:
        if skill.offered:
            lines.append(f"The index leaves it out, {_why_left_out(install, skill)}.")
    elif not skill.offered:
        lines.append("The global index names it all the same: only `skills hide -g` changes that.")
    elif description:
        lines.append(f"The index describes it, in every request: {description}")
    else:
        lines.append("The index gives only its name. `skills star` would get it a description.")
    if not skill.offered and description is None:
        return "\n".join(lines)
    how = f"reads {index.shown_path(install, skill.path)}"
    if index.needs_paging(skill):
        how = f"would misread its file, so it runs: {install.reader} read {quote(skill.name)}"
    for host in install.settings.hosts:
        way = "finds it by a search" if description is None else "sees it in the index"
        lines.append(f"{host.title} {way}, and {how}")
    return "\n".join(lines)


def _whose(skill: Skill) -> str:
    if skill.starred_by:
        return f"It counts as your own, since it is starred ({skill.starred_by})."
    if skill.own:
        return "It counts as your own, since nothing says that it was downloaded."
    why = f"it came from {skill.downloaded}" if skill.downloaded else "it lies among so many"
    star = f"roo-commander skills star {quote(skill.name)}"
    return f"It does not count as your own, since {why}. To change that, run: {star}"


def _why_not(skill: Skill) -> str:
    if skill.hidden_by:
        return f"since it is hidden ({skill.hidden_by})"
    if skill.facts.manual:
        return "since it is marked to be used only when asked for"
    return "since another skill is offered in its place"


def _why_left_out(install: Project, skill: Skill) -> str:
    if install.is_global and skill.place.in_project:
        return "since the global index names no project's skills"
    if not install.settings.personal_skills:
        return "since with roo_personal_skills off it names only what was committed in it"
    return "since there are too many skills to name"
