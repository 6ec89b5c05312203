"""The real Kilo and Cline. Run with `pytest -m hosts`, as root on Linux x64."""

import json
import os
import sys
from pathlib import Path

import pytest

from helpers import commit, copy, read, reader, run, skill

PACKAGES = {"kilo": "@kilocode/cli@7.7.7", "cline": "cline@3.0.76"}


@pytest.mark.hosts
@pytest.mark.parametrize("host", PACKAGES)
def test_every_line_of_a_long_skill_reaches_the_model(host, npm, source, project, skills, tmp_path):
    lines = [
        f'{number:04} say "a\\b" in 汉字, then carry on with the work' for number in range(560)
    ]
    path = skill(skills / "long-skill", body="```json\n" + "\n".join(lines) + "\n```\n")
    assert path.stat().st_size > 30_000
    skill(skills / "Pinned_One", "About zeppelins.")
    copy(source, project, "-d", f"roo_other_agents=[{host}]")
    reader(project, "pin", "Pinned_One")
    commit(project)
    driver, log = Path(__file__).with_name("scripted_model.py"), tmp_path / "requests.json"
    env = [f"HOME={os.environ['HOME']}", f"PATH={os.environ['PATH']}"]
    run("unshare", "-n", "env", "-i", *env, sys.executable, driver, host, npm(PACKAGES[host]), log)

    requests = [request for request in json.loads(read(log)) if request.get("tools")]
    first = json.dumps(requests[0])
    block = read(project / "AGENTS.md").splitlines()[1:-1]
    assert all(json.dumps(line)[1:-1] in first for line in block)
    assert "pinned-one" in first
    results = [m["content"] for m in requests[-1]["messages"] if m["role"] == "tool"]
    if host == "cline":
        results = [one["result"] for result in results for one in json.loads(result)]
    assert len(results) >= 4
    assert set(lines) <= set("\n".join(results).splitlines())
