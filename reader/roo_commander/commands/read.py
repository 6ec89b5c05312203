"""`read`: a skill's instructions, or one of its bundled files."""

import os
from argparse import ArgumentParser, Namespace

from ..discovery import discover
from ..output import command, out, warning
from ..project import Project
from ..skill import Skill, bundle
from ..support.errors import Failure, UsageError
from ..support.files import decode, read_bytes
from ..support.shell import quote
from ..support.text import clip, count, one_line
from ..sync import refresh
from . import add_paging, add_source, one_skill, print_page, project_of

EXAMPLE = "%(prog)s deploy references/rollback.md"
MAX_LISTED = 100  # bundled files, below a skill's text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("file", nargs="?", default="", metavar="FILE")
    parser.add_argument("-r", "--raw", action="store_true", help="the file's bytes, unpaged")
    add_source(parser)
    add_paging(parser)


def run(args: Namespace) -> int:
    if args.raw and args.page:
        raise UsageError("--raw gives the whole file. Drop it, or --page.")
    project = project_of(args)
    catalogue = discover(project)
    findings = refresh(catalogue)
    skill = one_skill(catalogue, args.name)
    if args.raw:
        out(read_bytes(_existing(skill, args.file)))
        return 0

    whole = command(project, "read", quote(skill.name))
    text = read(project, skill, f'{whole} "FILE"', args.file)
    again = f"{whole} {quote(args.file)}" if args.file else whole
    notice = warning(project, [*findings, *skill.encoding_findings()])
    print_page(project, args, text, again, notice)
    return 0


def read(project: Project, skill: Skill, how: str, file: str = "") -> str:
    """The text to show. `how` is the way to ask for a bundled file."""
    path = _existing(skill, file)
    opening = f"Skill: {skill.name}\nFolder: {skill.folder}\n\n"
    if os.path.isdir(path):
        listed = _file_list(bundle.files(skill, path), how).lstrip()
        return opening + (listed or f"{quote(file)} holds no bundled files.\n")
    if path != skill.path:
        text = _bundled(path)
        return bundle.fill_in(skill, text, project.root) if path.lower().endswith(".md") else text
    names = bundle.files(skill, skill.folder)
    listed = _file_list(names[:MAX_LISTED], how)
    if more := names[MAX_LISTED:]:
        listed += f"- and {len(more):,} more: give . as the file for all\n"
    return opening + bundle.fill_in(skill, skill.body(), project.root) + listed


def _existing(skill: Skill, file: str) -> str:
    shown = quote(clip(file, 200))
    path = bundle.locate(skill, file)
    if not path:
        raise Failure(f"Refused: {shown} is outside the skill's folder. Name a bundled file.")
    if not os.path.exists(path):
        raise Failure(f"{quote(skill.name)} has no file {shown}. Use . to list its files.")
    return path


def _bundled(path: str) -> str:
    data = read_bytes(path)
    text = decode(data)
    if "\0" in text or text.count("\ufffd") * 10 > len(text) or text.startswith("%PDF-"):
        return f"{one_line(path)} is a binary file of {count(len(data), 'byte')}, not printed.\n"
    return text


def _file_list(names: list[str], how: str) -> str:
    lines = "".join(f"- {one_line(name)}\n" for name in names)
    return lines and f"\n## Bundled files\n\nRead one with: {how}\n\n{lines}"
