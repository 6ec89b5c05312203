import json

import pytest

from helpers import run, write


@pytest.fixture
def set_up(project):
    """Make the project a repository with our settings, which is all that the reader needs."""

    def with_settings(root=project, **settings):
        write(root / ".roo/commander/settings.json", json.dumps({"agents": ["roo"], **settings}))
        return root

    run("git", "init", "-q")
    with_settings()
    return with_settings
