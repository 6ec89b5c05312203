"""Find and read the answers file."""

from pathlib import Path
from typing import Any

import yaml

from roo_commander.support.errors import Failure

from ..files import read_if_exists
from .state import State

Answers = dict[str, Any]

USUAL_FILE = ".copier-answers.yml"
SECOND_FILE = ".copier-answers.roo-commander.yml"  # where another template has the usual name


def find_answers(state: State) -> tuple[str | None, Answers]:
    """The name of our answers file, among any of other templates, and what it holds."""
    names = sorted(path.name for path in state.root.glob(".copier-answers*.y*ml"))
    for name in filter(None, [state.answers_file, *names]):
        answers = read_answers(state.root / name)
        if "roo_python" in answers:
            return name, answers
    return None, {}


def read_answers(path: Path) -> Answers:
    try:
        answers = yaml.safe_load(read_if_exists(path) or b"")
    except yaml.YAMLError:
        raise Failure(
            f"{path} is not valid YAML. Correct it, or resolve its conflict, then run this again."
        ) from None
    return answers if isinstance(answers, dict) else {}
