"""The command line: a thin door to the functions that do the work."""

from __future__ import annotations

import os
import sys

from . import __version__
from .arguments import Arguments, Command, help_text, parse
from .discovery.catalogue import Catalogue, find
from .output.console import PROGRESS_BYTES, Progress, err, out, out_json, out_page
from .output.listing import as_json, list_text, notice, troubles
from .project import Project, find_root
from .support.errors import Failure, UsageError


def _project(args: Arguments) -> Project:
    return Project(find_root(), args.given.get("source"))


def _list(args: Arguments) -> int:
    project = _project(args)
    with Progress() as progress:
        catalogue = Catalogue(project, progress=progress)
    warning = notice(project, troubles(catalogue))
    if args.get("json"):
        err(warning)
        out_json([as_json(skill) for skill in catalogue.skills])
    else:
        out_page(project, args, list_text(catalogue, args.get("verbose")), warning, PROGRESS_BYTES)
    return 0


def _search(args: Arguments) -> int:
    from .search.query import check, search

    query = " ".join(args.words)
    check(query)
    project = _project(args)
    with Progress() as progress:
        catalogue = Catalogue(project, progress=progress)
        results = search(catalogue, query, args.get("limit", 5))
    warning = notice(project, troubles(catalogue))

    def how(name: str, section: str) -> str:
        return project.command("read", name, *(["--section", section] if section else []))

    if args.get("json"):
        err(warning)
        out_json(results.as_json())
    else:
        text = results.text(catalogue, how, args.get("verbose"))
        # As the next page's command must spell it: on one line, and not like an option.
        args.words = [" " * query.startswith("-") + " ".join(query.split())]
        out_page(project, args, text, warning, PROGRESS_BYTES)
    return 0


def _read(args: Arguments) -> int:
    from .commands.read import raw, read

    if args.get("raw") and args.given.keys() & {"toc", "section", "page"}:
        raise UsageError("--raw gives the whole file. Drop it, or --toc, --section and --page.")
    project = _project(args)
    skill = find(project, args.words[0])
    file = args.words[1] if args.words[1:] else ""
    if args.get("raw"):
        out(raw(skill, file))
    else:
        how = project.command("read", skill.name, "FILE")
        text = read(skill, how, file, args.get("toc"), args.get("section", ""))
        out_page(project, args, text, notice(project, skill.encoding_findings()))
    return 0


def _sync_index(args: Arguments) -> int:
    from .generated.sync import sync

    project = _project(args)
    report = sync(project, args.get("output"), write=not args.get("check"))
    err(notice(project, report.findings))
    if args.get("check") and report.changed:
        raise Failure(f"Out of date: {report.names()}. Run: {project.command('sync-index')}")
    out(report.text())
    return 0


def _doctor(args: Arguments) -> int:
    from .commands.doctor import examine, report

    project = _project(args)
    findings = examine(project)
    if args.get("json"):
        out_json([vars(finding) for finding in findings])
    else:
        out_page(project, args, report(findings), "")
    return int(any(finding.level == "error" for finding in findings))


def _pin(args: Arguments) -> int:
    from .generated.pins import pin, unpin
    from .generated.sync import sync

    project = _project(args)
    message, refusals = (pin if args.command == "pin" else unpin)(project, args.words)
    sync(Project(project.root))
    out(message)
    err("\n".join(refusals))
    return int(bool(refusals))


def _mcp(args: Arguments) -> int:
    from .mcp import serve

    for reply in serve(sys.stdin.buffer, lambda: _project(args)):
        out(reply)
    return 0


COMMANDS = {
    "list": Command(_list, "", "verbose json source page all", "every skill, by category"),
    "search": Command(
        _search,
        "WORDS...",
        "limit verbose json source page all",
        "the best matches for a keyword, a sentence or an error message",
    ),
    "read": Command(
        _read,
        "NAME [FILE]",
        "toc section raw source page all",
        "a skill's instructions, or one of its bundled files",
    ),
    "sync-index": Command(_sync_index, "", "output check source", "rewrite the skills index"),
    "generate-index": Command(_sync_index, "", "output check source", "the same as sync-index"),
    "doctor": Command(_doctor, "", "json source page all", "what is wrong, and each fix"),
    "pin": Command(_pin, "NAME...", "source", "make skills native to the host"),
    "unpin": Command(_pin, "NAME...", "source", "take pins back"),
    "mcp": Command(_mcp, "", "source", "serve list, search and read over stdio"),
}


def main(argv: list[str] | None = None, commands: dict[str, Command] = COMMANDS) -> int:
    try:
        args = parse(sys.argv[1:] if argv is None else argv, commands)
        if args.get("help"):
            out(help_text(os.path.basename(sys.argv[0]), args.command, commands))
        elif args.get("version"):
            out(f"roo-commander {__version__}\n")
        else:
            return commands[args.command].run(args)
    except Failure as failure:
        err(str(failure))
        return failure.status
    except BrokenPipeError:  # as under `| head`; keep the interpreter's last flush quiet too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        err(f"{where}{error.strerror or error}. Put that right, then run the command again.")
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        err(f"Unexpected {type(error).__name__}: {error}\nTry `doctor`, and please report this.")
        return 1
    return 0
