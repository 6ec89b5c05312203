"""`skills new`, and the help of every `skills` command."""

import pytest

from helpers import INDEX, listed, read
from skill_sources import SKILLS


def test_new(do, project, cli):
    do("new", "2048")
    do("new", "stripe-webhooks")
    assert set(listed(cli)) == {"2048", "stripe-webhooks"}
    assert "stripe-webhooks" in read(project / INDEX)
    do("new", "2048", status=1)
    assert "my-skill" in do("new", "../My Skill", status=2).err
    validate = pytest.importorskip("skills_ref").validate
    assert validate(project / SKILLS / "2048") == []
