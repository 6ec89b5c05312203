import json
import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

from plumbum import local

REPO = Path(__file__).resolve().parents[1]
REAL_ENV = dict(os.environ)  # for package managers, whose settings live in the real home folder
PROGRAMS = "Scripts" if os.name == "nt" else "bin"  # the folder in a virtual environment
INDEX = ".roo/rules/01-skills-index.md"
PERSONAL_INDEX = ".roo/rules/01-skills-personal.md"
ZIPAPP = ".roo/roo-commander.pyz"
RULE = ".roo/rules/03-skill-patterns.md"
RELEASE = ".roo/commands/release.md"
TEXTS = {
    ".roo/rules/": "rules",
    ".roo/rules-roo-commander/": "commander",
    ".roo/commands/": "commands",
}
# Variables that would send a test to a real folder outside its home.
OTHER_HOMES = (
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "COPIER_CACHE_DIR"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "CLINE_DIR", "KILO_CONFIG_DIR", "OPENCODE_CONFIG_DIR"),
    *(f"CLAUDE_CODE_PLUGIN_{name}" for name in ("DIRS", "CACHE_DIR", "SEED_DIR")),
)
USER_MODES = "# Mine\ncustomModes:\n  - slug: docs # keep\n    name: Docs\n    roleDefinition: Write.\n    groups: [read]\n"  # noqa: E501


def use_home(patch, folder):
    """Copier's tasks get their environment from plumbum, not from os.environ."""
    for name in OTHER_HOMES:
        patch.delenv(name, raising=False)
        patch.delitem(local.env, name, raising=False)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA"):
        patch.setenv(name, str(folder))
        patch.setitem(local.env, name, str(folder))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return path.read_bytes().decode()


def edit(path, old, new):
    assert old in read(path)
    write(path, read(path).replace(old, new))


def skill(folder, description="Does a thing.", body="# Title\n\nBody.\n", extra=""):
    header = f"name: {json.dumps(folder.name)}\ndescription: {json.dumps(description)}\n{extra}"
    return write(folder / "SKILL.md", f"---\n{header}---\n\n{body}")


def many_skills(folder, number):
    """Names and descriptions of about the length that public skills have."""
    rng = random.Random(number)

    def word():
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))

    names = {}
    for i in range(number):
        name, keyword = f"{word()}-{word()}-{word()}-{i}", word() + "x"
        purpose = " ".join(word() for _ in range(30))
        description = (
            f"This skill provides comprehensive knowledge of {purpose}. Keywords: {keyword}"
        )
        skill(folder / name, description, extra=f"category: Topic {i % 12}\n")
        names[name] = (purpose.split()[0], keyword)
    return names


def run(*command, cwd=None, ok=True, env=None, **options):
    """Run a program with no terminal. `out` holds stdout and stderr together."""
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        **options,
    )
    done.out = done.stdout + done.stderr
    assert "Traceback" not in done.out, done.out
    assert ok is None or (done.returncode == 0) == ok, done.out
    return done


def reader(project, *args, **options):
    return run(sys.executable, ZIPAPP, *args, cwd=project, **options)


def python_of(project):
    """How an installed project spells Python, which depends on the system."""
    return json.loads(read(project / ".roo/commander/settings.json"))["python"]


def copier_cli(*args, **options):
    return run(sys.executable, "-m", "copier", *args, **options)


def copy(template, project, *args, **options):
    return copier_cli("copy", "--trust", "--defaults", *args, template, project, **options)


def update(project, *args, **options):
    return copier_cli("update", "--trust", *args, cwd=project, **options)


def import_path(source=REPO, first=()):
    """The environment in which Python imports the reader and the package from a checkout."""
    folders = [*first, source / "reader", source / "tasks"]
    return {"PYTHONPATH": os.pathsep.join(map(str, folders)), "PYTHONDONTWRITEBYTECODE": "1"}


def package(*args, source=REPO, wrapper=(), path=(), env=None, **options):
    """The `roo-commander` command, run from a checkout, which is then also its template."""
    program = "from roo_commander_tasks.cli import main; main()"
    env = {**import_path(source, path), **(env or {})}
    return run(*wrapper, sys.executable, "-c", program, *args, env=env, **options)


def template_file(template, name):
    """The source of one of a project's files, with or without .jinja."""
    for folder, texts in TEXTS.items():
        if name.startswith(folder):
            return template / "template/_texts" / texts / name.removeprefix(folder)
    plain = template / "template" / name
    return plain if plain.exists() else plain.with_name(f"{plain.name}.jinja")


def release(template):
    """A new commit that changes the mode, and adds a last line to a rule and to two commands."""
    for name in (RULE, RELEASE, ".roo/commands/github-release.md"):
        path = template_file(template, name)
        write(path, read(path) + "\nNewer.\n")
    edit(template / "template/_entries/roo.yml.jinja", "description: ", "description: Newer. ")
    commit(template)


def prepend(path, data):
    write(path, (data if isinstance(data, bytes) else data.encode()) + path.read_bytes())


def is_healthy(project):
    return reader(project, "doctor").out.startswith("0 errors, 0 warnings")


def commit(folder):
    run("git", "init", "-q", cwd=folder)
    run("git", "add", "-A", cwd=folder)
    run("git", "commit", "-q", "--allow-empty", "-m", "Change", cwd=folder)


def changes(folder):
    return run("git", "status", "--porcelain", cwd=folder).stdout


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): (
            path.is_symlink(),
            path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
        if ".git" not in path.relative_to(folder).parts
    }


def committed(project):
    """The files that a commit would hold."""
    run("git", "init", "-q", cwd=project)
    names = run("git", "ls-files", "-zco", "--exclude-standard", cwd=project).stdout.split("\0")
    return {name: (project / name).read_bytes() for name in names if (project / name).is_file()}


def listed(cli, *args):
    return {entry["name"]: entry for entry in json.loads(cli("list", "--json", *args).out)}


def next_page(text):
    """The words of the command that a page ends with, or None on the last."""
    found = re.search(r"\nPage \d+ of \d+.*?\. Next: (.*)\n\Z", text)
    return found and shlex.split(found[1])


def v9_project(project):
    """The layout that v9 leaves, with stand-in texts."""
    names = [INDEX, ".roo/rules/02-cli-usage.md", ".roo/rules/03-skill-patterns.md"]
    rules = "00-core-identity 01-orchestration 02-skill-routing 03-workflow-orchestration"
    names += [f".roo/rules-roo-commander/{name}.md" for name in rules.split()]
    names += [f".roo/commands/{name}.md" for name in ("release", "wrap-session", "workflow")]
    for name in names:
        write(project / name, f"v9 {name}")
    entry = "  - slug: roo-commander\n    name: Old\n    roleDefinition: Old.\n    groups:\n"
    write(project / ".roomodes", USER_MODES + entry + "      - read\n      - mcp\n")
    return names
