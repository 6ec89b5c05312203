"""The command line: choose a command, parse its arguments, run it, and report what went wrong."""

from __future__ import annotations

import argparse
import os
import sys
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

from . import __version__
from .output import err, out
from .support.errors import Failure, UsageError
from .support.text import clip, one_line


class Command(NamedTuple):
    module: str  # has EXAMPLE, add_arguments(parser) and run(args); imported only if chosen
    about: str


COMMANDS = {
    "list": Command("roo_commander.commands.list_skills", "every skill, by category"),
    "search": Command(
        "roo_commander.commands.search",
        "the best matches for a keyword, a sentence or an error message",
    ),
    "read": Command(
        "roo_commander.commands.read", "a skill's instructions, or one of its bundled files"
    ),
    "sync-index": Command("roo_commander.commands.sync_index", "rewrite the skills index"),
    "generate-index": Command("roo_commander.commands.sync_index", "the same as sync-index"),
    "doctor": Command("roo_commander.commands.doctor", "what is wrong, and each fix"),
    "mcp": Command("roo_commander.mcp", "serve list, search and read over stdio"),
}
_IN_THE_PACKAGE = ("init", "update", "uninstall", "skills")


def main(argv: list[str] | None = None, commands: dict[str, Command] = COMMANDS) -> int:
    try:
        return _run(sys.argv[1:] if argv is None else argv, commands)
    except SystemExit as stop:  # from --help and --version
        return int(stop.code or 0)
    except Failure as failure:
        err(str(failure))
        return failure.status
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        err(f"{where}{error.strerror or error}. Put that right, then run the command again.")
    except RecursionError:
        err("Folders or links here are nested too deeply to follow. Flatten them, or move them.")
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        err(f"Unexpected {type(error).__name__}: {error}\nTry `doctor`, and please report this.")
    return 1


def _run(argv: list[str], commands: dict[str, Command]) -> int:
    program = os.path.basename(sys.argv[0])
    if argv and not argv[0].startswith("-"):
        name, *arguments = argv
        if name in _IN_THE_PACKAGE and name not in commands:
            raise UsageError(f"Install the Roo Commander package, and run: roo-commander {name}")
        if name not in commands:
            raise UsageError(f"Unknown command {name[:60]!r}. Use one of: {', '.join(commands)}.")
        module = import_module(commands[name].module)
        parser = _parser(f"{program} {name}", commands[name].about, module.EXAMPLE)
        module.add_arguments(parser)
        return int(module.run(parser.parse_args(arguments)))

    rows = "".join(f"  {name:<16}{command.about}\n" for name, command in commands.items())
    about = f"Give your Agent Skills to your coding agent.\n\ncommands:\n{rows}"
    example = "%(prog)s init\n" * ("init" in commands) + '%(prog)s search "write a changelog"'
    _parser(program, about, example, "%(prog)s COMMAND [--help]").parse_known_args(argv)
    raise UsageError(f"Start with a command: {', '.join(commands)}. See --help.")


def _parser(program: str, about: str, example: str, usage: str | None = None) -> Parser:
    plain = argparse.RawDescriptionHelpFormatter
    parser = Parser(prog=program, description=about, usage=usage, formatter_class=plain)
    parser.epilog = "example:\n  " + example.replace("\n", "\n  ")
    parser.add_argument("-V", "--version", action="version", version=f"roo-commander {__version__}")
    return parser


class Parser(argparse.ArgumentParser):
    """Takes options and words in any order, and raises a UsageError where argparse would exit."""

    def __init__(self, **settings: Any) -> None:
        self._takes_value: dict[str, bool] = {}  # by option, short and long
        self._has_commands = False
        super().__init__(**{"allow_abbrev": False, **settings})

    def add_argument(self, *names: Any, **settings: Any) -> argparse.Action:
        action = super().add_argument(*names, **settings)
        self._takes_value.update(dict.fromkeys(action.option_strings, action.nargs is None))
        return action

    def add_subparsers(self, **settings: Any) -> Any:
        self._has_commands = True
        return super().add_subparsers(**settings)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        ordered = args if self._has_commands else self._options_first(args)
        return super().parse_known_args(ordered, namespace)

    def _print_message(self, message: str, file: Any = None) -> None:
        out(message)  # help and the version, printed as every answer is

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{clip(one_line(message), 300)}\nSee: {self.prog} --help")

    def _options_first(self, args: list[str]) -> list[str]:
        """Reorder to `--option=value ... -- WORDS`, so that a word or value may start with `-`."""
        options: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for word in rest:
            if word == "--":
                words += rest
            elif self._takes_value.get(word) and (value := next(rest, None)) is not None:
                options.append(f"{word}={value}")
            else:
                (options if self._is_option(word) else words).append(word)
        return [*options, "--", *words] if words else options

    def _is_option(self, word: str) -> bool:
        name = word.partition("=")[0]
        if name in self._takes_value or (self._takes_value.get(word[:2]) and " " not in name):
            return True
        return word.startswith("-") and word.lstrip("-")[:1].isalpha() and " " not in word
