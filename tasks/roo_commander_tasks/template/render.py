"""Have Copier render the template in a temporary folder, to tell our bytes from the user's."""

import tempfile
import warnings
from pathlib import Path

import copier

from .. import SOURCE
from ..stored.answers import USUAL_FILE, Answers


def render(answers: Answers, commit: str = "HEAD") -> dict[str, bytes]:
    """Every file by its name in a project. The answers file has the usual name."""
    data = {key: value for key, value in answers.items() if not key.startswith("_")}
    data["_origin"] = {key: answers[key] for key in ("_src_path", "_commit") if key in answers}
    data["_for_task"] = True
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The run that started this task has shown them.
        copier.run_copy(
            str(SOURCE),
            folder,
            data,
            answers_file=USUAL_FILE,
            vcs_ref=commit,
            defaults=True,
            quiet=True,
            skip_tasks=True,
        )
        paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
