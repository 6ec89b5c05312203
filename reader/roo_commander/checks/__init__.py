"""What `doctor` looks at: why a skill is missing or not offered, and what the index says of it.

`authoring` checks how a skill is written.
"""

from collections.abc import Iterator

from ..discovery import Catalogue, discover
from ..discovery.lookup import passed_over
from ..output import command
from ..project import Project, open_global_install
from ..skill import Skill
from ..support.errors import Finding
from ..support.files import read_text
from ..support.shell import quote
from ..sync import index, places, plan
from . import authoring


def check_skills(catalogue: Catalogue) -> Iterator[Finding]:
    yield from catalogue.findings
    for skill in catalogue.skills:
        yield from _why_not_offered(catalogue, skill)
        yield from skill.encoding_findings()
        for line, cause, fix in skill.facts.repairs:
            yield Finding("warning", "repaired", skill.path, f"loaded, but {cause}", fix, line)
        if skill.place.in_project and not skill.downloaded:
            yield from authoring.broken_references(skill)
    listed = {skill.real_path for skill in catalogue.skills}
    for copy in catalogue.copies:
        if copy.real_path not in listed:  # A link is no news.
            cause = f"a copy of {copy.copy_of}, which is listed in its place"
            yield Finding("note", "copy", copy.path, cause, "None needed.")
    yield from passed_over(catalogue)


def check_skill(catalogue: Catalogue, skill: Skill) -> Iterator[Finding]:
    yield from authoring.header_faults(skill)
    yield from skill.encoding_findings()
    yield from _why_not_offered(catalogue, skill)
    yield from authoring.text_faults(skill)
    yield from authoring.broken_references(skill)


def _why_not_offered(catalogue: Catalogue, skill: Skill) -> Iterator[Finding]:
    if skill.shadowed_by and (winner := catalogue.named(skill.shadowed_by)):
        cause = f"{winner.name} is shadowed by {winner.path}; this one is {quote(skill.name)}"
        fix = "Read it under that name, or rename or remove one of the two."
        yield Finding("warning", "shadowed", skill.path, cause, fix, 1)
    if skill.facts.manual:
        cause = "it is marked as manual only, so it is left out of the index and of search"
        fix = (
            "To offer it, remove disable-model-invocation from its frontmatter, or "
            "allow_implicit_invocation from its agents/openai.yaml."
        )
        yield Finding("note", "manual", skill.path, cause, fix)
    if entry := skill.hidden_by:
        cause = f"hidden by {entry}, so it is left out of the index and of search"
        fix = "To offer it, remove that entry from that file."
        yield Finding("note", "hidden", skill.path, cause, fix)


def check_index(install: Project, catalogue: Catalogue) -> Iterator[Finding]:
    fix = f"Run `{command(install, 'sync-index')}`."
    for path in plan.stale_shared_files(install):
        yield plan.out_of_date(path)._replace(fix=fix)
    for path, text in plan.personal_texts(install, catalogue).items():
        if text and (refusal := plan.why_not_written(path)):
            yield refusal
        elif text != read_text(str(path)) and (text or places.is_generated(path)):
            cause = "missing or out of date; the next search also renews it"
            yield Finding("note", "index", str(path), cause, fix)


def index_summary(install: Project, catalogue: Catalogue) -> str:
    """One sentence on what the index holds."""
    said = _what_the_index_says(install, catalogue)
    described = sum(map(bool, said.values()))
    line = f"The index names {len(said):,} skills, and describes {described:,} of them."
    if left_out := len(catalogue.offered) - len(said):
        line += f" Only a search finds the other {left_out:,}."
    return line


def _what_the_index_says(install: Project, catalogue: Catalogue) -> dict[str, str]:
    """By the path of each skill that it names, the description that it gives."""
    if not (hosts := install.settings.hosts):
        return {}
    shared = plan.shared_text(install, hosts[0])  # Between them, any host's two files say the same.
    said = index.descriptions_in(shared, install, catalogue.offered)
    return said | plan.personal_index(install, catalogue, shared).descriptions


def how_seen(project: Project, catalogue: Catalogue, skill: Skill) -> str:
    """A few sentences for `doctor NAME`."""
    lines = [_whose(skill) if skill.offered else "No search offers it, for the reason below."]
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


def _why_left_out(install: Project, skill: Skill) -> str:
    if install.is_global and skill.place.in_project:
        return "since the global index names no project's skills"
    if not install.settings.personal_skills:
        return "since roo_personal_skills is false, and the committed index lacks it"
    return "since there are too many skills to name"
