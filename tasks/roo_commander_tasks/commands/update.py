"""`update`: upgrade, keeping the user's edits."""

from argparse import ArgumentParser, Namespace

from . import lifecycle


def add_arguments(parser: ArgumentParser) -> None:
    lifecycle.add_arguments(parser)


def run(args: Namespace) -> int:
    lifecycle.update(args)
    return 0
