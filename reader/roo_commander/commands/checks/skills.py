"""Why is a skill missing, repaired or not offered?"""

from __future__ import annotations

from collections.abc import Iterator

from ...discovery.catalogue import Catalogue
from ...roo import skills as native
from ...support.errors import Finding
from ...support.shell import quote


def check(catalogue: Catalogue) -> Iterator[Finding]:
    yield from catalogue.findings
    for skill in catalogue.skills:
        yield from skill.encoding_findings()
        for line, cause, fix in skill.facts.repairs:
            yield Finding("warning", "repaired", skill.path, f"loaded, but {cause}", fix, line)
        if winner := skill.shadowed_by and catalogue.named(skill.shadowed_by):
            cause = f"{winner.name} is shadowed by {winner.path}"
            fix = f"Read this one as {quote(skill.name)}, or rename or remove one of the two."
            yield Finding("warning", "shadowed", skill.path, cause, fix, 1)
        if skill.facts.manual:
            cause = "disable-model-invocation keeps it out of the index and of search"
            yield Finding("note", "manual", skill.path, cause, "Remove that key to offer it.")
        elif not skill.pinned_as and (refused := native.refusal(skill)):
            level = "warning" if native.where_roo_looks(skill) else "note"
            cause = f"Roo itself would refuse it: {refused[1]}"
            fix = (
                f"The reader loads it. For Roo's own list, correct that or pin {quote(skill.name)}."
            )
            yield Finding(level, "native", skill.path, cause, fix, refused[0])
