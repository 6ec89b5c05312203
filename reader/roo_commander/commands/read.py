"""`read`: a skill's instructions, or one of its bundled files."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from ..discovery.catalogue import discover
from ..output.advice import command, warning
from ..output.console import out
from ..output.reading import raw, read
from ..support.errors import UsageError
from ..support.shell import quote
from ..sync.freshness import refresh
from . import add_paging, add_source, non_empty, one_skill, print_page, project_of

EXAMPLE = '%(prog)s deploy --section "Rolling back"'


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("file", nargs="?", default="", metavar="FILE")
    parser.add_argument("--toc", action="store_true", help="the outline, with sizes")
    parser.add_argument(
        "--section",
        action="append",
        default=[],
        type=non_empty,
        metavar="HEADING",
        help="a section, with its subsections; repeatable",
    )
    parser.add_argument("-r", "--raw", action="store_true", help="the file's bytes, unpaged")
    add_source(parser)
    add_paging(parser)


def run(args: Namespace) -> int:
    if args.raw and (args.toc or args.section or args.page):
        raise UsageError("--raw gives the whole file. Drop it, or --toc, --section and --page.")
    project = project_of(args)
    catalogue = discover(project)
    findings = refresh(project, catalogue)
    skill = one_skill(project, catalogue, args.name)
    if args.raw:
        out(raw(skill, args.file))
        return 0

    whole = command(project, "read", quote(skill.name))
    text = read(project, skill, f'{whole} "FILE"', args.file, args.toc, args.section)
    again = [whole, *([quote(args.file)] if args.file else []), *(["--toc"] if args.toc else [])]
    again += [f"--section {quote(heading)}" for heading in args.section]
    notice = warning(project, [*findings, *skill.encoding_findings()])
    print_page(project, args, text, " ".join(again), notice, outlined=not args.toc)
    return 0
