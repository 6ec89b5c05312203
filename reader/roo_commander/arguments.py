"""argparse, made to take free text: a query or a heading may well start with a dash."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from .output.console import out
from .support.errors import UsageError
from .support.text import clip, one_line


class Parser(argparse.ArgumentParser):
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
        """Options, each joined to its value, then `--` and the words, so that none is mistaken."""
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
