import warnings
from types import SimpleNamespace

import pytest
from copier._cli import CopierApp
from wine import Wine


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    return Wine(tmp_path_factory.mktemp("wine"))


@pytest.fixture
def plain(capfd):
    """Copier's own command line, run in this process, which saves importing it each time."""

    def call(*args, ok=True):
        capfd.readouterr()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _, status = CopierApp.run(["copier", *map(str, args)], exit=False)
        out = "".join(capfd.readouterr())
        assert "Traceback" not in out and (not status) == ok, out
        return SimpleNamespace(out=out)

    def copy(template, project, *args, ok=True):
        return call("copy", "--trust", "--defaults", *args, template, project, ok=ok)

    def update(project, *args, ok=True):
        return call("update", "--trust", *args, project, ok=ok)

    return SimpleNamespace(copy=copy, update=update)
