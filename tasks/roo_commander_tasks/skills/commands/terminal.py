"""What the `skills` commands print and ask."""

import difflib
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from roo_commander.output.advice import command
from roo_commander.output.console import out
from roo_commander.project import Project
from roo_commander.support.errors import Failure
from roo_commander.support.shell import quote
from roo_commander.support.text import clip, count

from ..audit.review import AuditFinding
from ..contents import File
from ..lock.lockfile import LockEntry
from ..lock.store import Store
from ..lock.versions import Update
from ..sources.gather import SHARED, Bundle

CAVEAT = "The audit is a reading aid and no guarantee. It runs nothing."
MAX_LISTED = 20

_WHY_NOT_COPIED = {
    "outside link": "a link that leaves the source",
    "broken link": "a broken or circular link",
    "submodule": "a git submodule",
    "lfs": "kept in Git LFS, so only its pointer is here",
    "ignored": "git ignores it in the source",
    "outside": "referred to, but outside the source",
    "other skill": "referred to, and part of another skill, which you can add too",
    "from code": "referred to from code, which is not rewritten",
    "large folder": "referred to, but a large folder",
    "unclear": "named, but perhaps as a file of your own project",
}


def skills_command(args: Namespace, action: str, *words: str) -> str:
    """A `skills` command that works on the same skills as this one."""
    scope = ["-g"] if getattr(args, "is_global", False) else []
    spelt = [word if word.startswith("--") else quote(word) for word in words]
    return command(Project(""), "skills", action, *scope, *spelt)


def shown(path: Path) -> str:
    """The path from the current folder, if it lies in that."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def visible(text: str) -> str:
    """Escape what does not print, so that a source's text cannot move the cursor or hide words."""
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def say(*lines: str) -> None:
    out("".join(f"{line if line.isprintable() else visible(line)}\n" for line in lines))


def can_ask() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def ask(question: str) -> str:
    out(question)
    return sys.stdin.readline().strip()


def first_lines(lines: list[str], indent: str, most: int = MAX_LISTED) -> list[str]:
    """The first lines, indented, and how many more there are."""
    more = [f"and {len(lines) - most:,} more"] if len(lines) > most else []
    return [indent + line for line in lines[:most] + more]


def finding_line(finding: AuditFinding) -> str:
    evidence = f": {clip(finding.evidence, 200)}" if finding.evidence else ""
    level = "SERIOUS" if finding.is_serious else "note"
    return f"{level:<8}{finding.path}:{finding.line}: {finding.message}{evidence}"


def finding_lines(findings: list[AuditFinding]) -> Iterator[str]:
    """The serious findings one by one, and the others in brief."""
    yield from first_lines([finding_line(f) for f in findings if f.is_serious], "  ", 100)
    alike: dict[str, list[AuditFinding]] = {}
    for finding in findings:
        if not finding.is_serious:
            alike.setdefault(finding.message, []).append(finding)
    for first, *rest in alike.values():
        yield f"  {finding_line(first)}" + (f" (and {len(rest):,} more like it)" if rest else "")


def bundle_lines(bundle: Bundle) -> list[str]:
    copied = [f"copied {path} to {SHARED}/{path}" for path in bundle.extras.shared]
    left = [f"left {path}: {_WHY_NOT_COPIED[cause]}" for path, cause in bundle.left.items()]
    return first_lines(copied, "  ") + first_lines(left, "  ")


def short_commit(entry: LockEntry) -> str:
    return entry.commit[:7] or "a folder"


def update_lines(update: Update) -> Iterator[str]:
    old, new = update.old, update.new.entry
    move = f"{short_commit(old)} -> {short_commit(new)}" if old.commit or new.commit else "changed"
    if (old.hash, old.executable) == (new.hash, new.executable):
        move = "as locked"
    yield f"{update.name}: {move}, in {new.source}"
    if old.path != new.path:
        yield f"  moved from {old.path or '.'} to {new.path or '.'}"
    if update.commits is None and old.commit:
        before, after = short_commit(old), short_commit(new)
        yield f"  No commits can be listed: {before} is not in the recent history of {after}."
    yield from first_lines([f"commit {clip(line, 120)}" for line in update.commits or []], "  ")
    yield from first_lines([f"{how} {path}" for path, how in update.files.items()], "  ", 100)
    yield from bundle_lines(update.new.bundle)
    yield from finding_lines(update.findings)
    if update.conflicts:
        unknown = "" if update.has_base else " (the version that you edited is no longer to be had)"
        yield f"  Your edits conflict with this in: {', '.join(update.conflicts)}{unknown}"
    elif update.is_edited:
        yield "  Your edits merge with this cleanly."


def diff_lines(update: Update) -> Iterator[str]:
    for path in update.files:
        old, new = (files.get(path, File(b"")) for files in (update.base, update.new.bundle.files))
        names = f"a/{update.name}/{path}", f"b/{update.name}/{path}"
        if old.kind != new.kind:
            yield f"{names[1]} is {'now' if new.kind == 'executable' else 'not'} executable"
        if old.is_text and new.is_text:
            before, after = (f.normal.decode("utf-8", "replace").split("\n") for f in (old, new))
            yield from difflib.unified_diff(before, after, names[0], names[1], lineterm="")
        else:
            yield f"Binary files {names[0]} and {names[1]} differ"


def conflict_advice(args: Namespace, name: str) -> str:
    update = skills_command(args, "update", name)
    return (
        f"{name} is as it was. To see the source's side: {update} --diff"
        "\nThen undo your edits to those lines, or choose whose lines win there:\n"
        f"  {update} --prefer mine\n"
        f"  {update} --prefer theirs"
    )


def confirm(args: Namespace, findings: list[AuditFinding]) -> None:
    """Return only if nothing is serious, or the user has agreed to it."""
    if not (serious := sum(finding.is_serious for finding in findings)):
        return
    say(CAVEAT)
    found = count(serious, "serious finding")
    if args.yes or (can_ask() and ask(f"Go on, with {found}? [y/N] ").lower() in ("y", "yes")):
        return
    raise Failure(f"Nothing was installed, because of {found}.\nTo accept that, add --yes.")


def say_backups(backups: dict[str, Path]) -> None:
    lines = [f"Your version of {name} is kept in {shown(path)}." for name, path in backups.items()]
    say(*first_lines(lines, ""))


def say_what_git_ignores(args: Namespace, store: Store, names: list[str]) -> None:
    """The project's own patterns, such as `lib/`, can keep part of a skill out of every clone."""
    try:
        paths = [] if args.is_global else store.left_out_of_git(names)
    except Failure as failure:
        say("Git could not tell whether it ignores any of these files:", *str(failure).split("\n"))
        return
    if paths:
        words = " ".join(quote(Path(shown(path)).as_posix()) for path in paths)
        say(
            f"Warning: git ignores {count(len(paths), 'file')} of these, which a clone would lack.",
            f"To commit them, run: git add --force -- {words}",
        )
