"""Parse a command line against a table of commands. argparse would add a third to start-up."""

from __future__ import annotations

from .support.errors import UsageError
from .support.text import clip, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# Long name: short name, the value's name ("N" is a number; none for a switch), help.
OPTIONS = {
    "source": ("s", "DIR", "a folder of skills, in place of the search path; repeatable"),
    "verbose": ("v", "", "whole descriptions, and paths"),
    "json": ("", "", "a JSON array, unpaged"),
    "limit": ("", "N", "how many matches (default 5)"),
    "toc": ("", "", "the outline, with sizes"),
    "section": ("", "HEADING", "one section, with its subsections"),
    "raw": ("r", "", "the file's bytes, unpaged"),
    "output": ("o", "FILE", "write only the index, to this file"),
    "check": ("", "", "write nothing; exit 1 if stale"),
    "page": ("", "N", "which page"),
    "all": ("", "", "no paging, for a person"),
    "help": ("h", "", "this text"),
    "version": ("V", "", "the version"),
}


class Command:
    """`words` reads as in a usage line: NAME is required, [NAME] optional, NAME... repeats."""

    def __init__(
        self,
        run: Callable[[Arguments], int],
        words: str,
        options: str,
        about: str,
        own_options: dict[str, tuple[str, str, str]] | None = None,
    ) -> None:
        self.run, self.words, self.about = run, words, about
        self.options = {**{name: OPTIONS[name] for name in options.split()}, **(own_options or {})}


class Arguments:
    def __init__(self) -> None:
        self.command = ""
        self.words: list[str] = []
        self.given: dict[str, list[Any]] = {}

    def get(self, option: str, default: Any = None) -> Any:
        return self.given.get(option, [default])[-1]

    def again(self) -> list[str]:
        """These arguments, less those that the next page's command gets in other ways."""
        words = [self.command, *self.words]
        for name, values in self.given.items():
            if name not in ("page", "source"):
                words += [f"--{name}"] if values[-1] is True else [f"--{name}", str(values[-1])]
        return words


def parse(argv: list[str], commands: dict[str, Command]) -> Arguments:
    args = Arguments()
    known = OPTIONS
    rest = iter(argv)
    for word in rest:
        flag, equals, value = word.partition("=")
        name = next((n for n, o in known.items() if flag in (f"--{n}", f"-{o[0] or '-' + n}")), "")
        if word == "--":
            args.words += rest
        elif name:
            args.given.setdefault(name, []).append(
                _value(flag, known[name][1], value if equals else None, rest)
            )
        elif _looks_like_option(word):
            hint = "Put -- before such words" if args.command == "search" else "See --help"
            raise UsageError(f"Unknown option {_shown(flag)}. {hint}.")
        elif args.command:
            args.words.append(word)
        elif word in commands:
            args.command = word
            known = {
                **{name: OPTIONS[name] for name in ("help", "version")},
                **commands[word].options,
            }
        else:
            raise UsageError(f"Unknown command {_shown(word)}. Use one of: {', '.join(commands)}.")
    if not (args.get("help") or args.get("version")):
        _check(args, commands)
    return args


def _looks_like_option(word: str) -> bool:
    return word.startswith("-") and word.lstrip("-")[:1].isalpha() and " " not in word


def _value(flag: str, kind: str, value: str | None, rest: Any) -> object:
    if not kind:
        if value is not None:
            raise UsageError(f"{flag} takes no value.")
        return True
    value = next(rest, "") if value is None else value
    if not value:
        raise UsageError(f"{flag} needs a value: {flag} {kind}")
    if kind == "N" and not (value.isdecimal() and len(value) < 10 and int(value)):
        raise UsageError(f"{flag} takes a whole number from 1 up, not {_shown(value)}.")
    return int(value) if kind == "N" else value


def _check(args: Arguments, commands: dict[str, Command]) -> None:
    if not args.command:
        raise UsageError(f"Give a command: {', '.join(commands)}. See --help.")
    command = commands[args.command]
    for name in args.given.keys() - command.options:
        raise UsageError(f"{args.command} does not take --{name}. See {args.command} --help.")
    slots = command.words.split()
    too_many = len(args.words) > len(slots) and "..." not in command.words
    if too_many or len(args.words) < sum(slot[0] != "[" for slot in slots):
        hint = "Put quotes around a value with spaces." if too_many and slots else "See --help."
        raise UsageError(f"Usage: {args.command} {command.words}\n{hint}")


def help_text(program: str, name: str, commands: dict[str, Command]) -> str:
    if name:
        command = commands[name]
        top = f"usage: {program} {name} {command.words}".strip() + f"\n\n{command.about}\n"
        rows = {
            f"{short and f'-{short}, '}--{long} {kind}": about
            for long, (short, kind, about) in command.options.items()
        }
    else:
        top = f"usage: {program} COMMAND [--help]\n\nList, search and read Agent Skills.\n"
        rows = {f"{name} {command.words}": command.about for name, command in commands.items()}
    return top + "\n" + "".join(f"  {left:<22}{right}\n" for left, right in rows.items())


def _shown(word: str) -> str:
    return repr(clip(one_line(word), 60))
