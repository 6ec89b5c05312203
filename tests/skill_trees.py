"""Seeded home folders and projects, with skills in every kind of place and under few names."""

import json
import os
import random

from helpers import write

NAMES = ["deploy", "Deploy", "pdf", "kit", "skill", "cafe\u0301", "api", "1.2.0"]
FOLDERS = [*NAMES, "skills", "web", ".claude/skills", ".cursor/skills", ".curated"]
FOLDERS += [".trash", "node_modules", "templates", "tests/fixtures", "a/b/c/d"]
PLACES = [
    *("repo/app/.roo/skills", "repo/app/.claude/skills", "repo/app/.kilocode/skills"),
    *("repo/app/more", "repo/.claude/skills", ".claude/skills", ".claude/skills", ".agent/skills"),
    *("plugin/skills", "plugin/extra", ".roo-commander/libraries/x/lib"),
    *(".roo-commander/libraries/y/lib/skills", ".roo-commander/libraries/y/lib/other"),
]


def grow(home, seed):
    """Give the project's root, and every SKILL.md."""
    rng = random.Random(seed)
    root = home / "repo/app"
    write(home / "repo/.git/HEAD", "")
    write(root / ".roo/commander/settings.json", '{"skill_dirs": ["more"]}')
    write(home / "plugin/.claude-plugin/plugin.json", '{"skills": "./extra"}')
    installed = {"plugins": {"kit@shop": [{"installPath": str(home / "plugin")}]}}
    write(home / ".claude/plugins/installed_plugins.json", json.dumps(installed))
    tops = [home / place for place in rng.sample(PLACES, rng.randint(1, 5))]
    files = []
    for number in range(rng.randint(3, 14)):
        above = rng.choice(tops + [path.parent for path in files[-1:]] * 2)
        folder = above.joinpath(*rng.choices(FOLDERS, k=rng.choice([0, 0, 1, 1, 2])))
        folder = folder / rng.choice(NAMES) if rng.random() < 0.9 else folder
        title = rng.choice([folder.name, folder.name, rng.choice(NAMES), f"Title {number}"])
        manual = "disable-model-invocation: true\n" if rng.random() < 0.1 else ""
        text = f"---\nname: {title}\ndescription: About {number}.\n{manual}---\nText{number}\n"
        same = "---\nname: same\ndescription: Same.\n---\nSame.\n"
        if not list(folder.glob("[sS][kK]*.md")):
            name = rng.choice(["SKILL.md"] * 9 + ["skill.md"])
            files.append(write(folder / name, rng.choice([text] * 7 + [same, same, ""])))
    for _ in range(rng.randint(0, 3)):
        link = rng.choice(tops + [path.parent for path in files]) / rng.choice(NAMES)
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(rng.choice([rng.choice(files).parent] * 3 + [*tops, ".", "nowhere"]))
    return root, files
