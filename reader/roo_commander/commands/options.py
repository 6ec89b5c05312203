"""The options that several commands have."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from ..project import Project, find_root, open_project
from ..support.shell import unescape


def add_source(parser: ArgumentParser) -> None:
    about = "a folder of skills, in place of the search path; repeatable"
    parser.add_argument(
        "-s", "--source", action="append", default=[], type=text, metavar="DIR", help=about
    )


def add_paging(parser: ArgumentParser) -> None:
    parser.add_argument("--page", type=number, metavar="N", help="which page")
    parser.add_argument("--all", action="store_true", help="no paging, for a person")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="a JSON array, unpaged")


def add_verbose(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="whole descriptions, and paths"
    )


def text(value: str) -> str:
    if not value:
        raise ArgumentTypeError("needs a value")
    return unescape(value)


def number(value: str) -> int:
    if not (value.isdecimal() and len(value) < 10 and int(value)):
        raise ArgumentTypeError(f"takes a whole number from 1 up, not {value!r}")
    return int(value)


def project_of(args: Namespace) -> Project:
    return open_project(find_root(), args.source)
