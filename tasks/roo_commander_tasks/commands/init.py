"""`init`: install into a project."""

from argparse import ArgumentParser, Namespace

from . import lifecycle


def add_arguments(parser: ArgumentParser) -> None:
    lifecycle.add_arguments(parser)
    about = "one more folder of skills; repeatable"
    parser.add_argument("-s", "--source", action="append", default=[], metavar="DIR", help=about)
    parser.add_argument("--repo", metavar="URL", help="a repository of skills to clone")
    about = "back up what is in the way, then install afresh"
    parser.add_argument("-f", "--force", action="store_true", help=about)
    parser.add_argument("--template", metavar="URL", help="where updates will come from")
    about = "accepted; a project is the only scope"
    parser.add_argument("--project", action="store_true", help=about)


def run(args: Namespace) -> int:
    lifecycle.init(args)
    return 0
