"""Stop `init`, `update` or `uninstall` at a write, repeat it, and get an undisturbed run's project.

The default run tries one seeded write for each command and way. `-m sweep` tries every write.
"""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import (
    INDEX,
    RELEASE,
    RULE,
    USER_MODES,
    commit,
    edit,
    package,
    prepend,
    read,
    reader,
    release,
    skill,
    snapshot,
    template_file,
    v9_project,
    write,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process groups")

HOOK = Path(__file__).with_name("interrupt.py")
ANSWERS = ["-d", "roo_mcp=true", "--agent=roo", "--agent=kilo"]
COMMANDS = {
    "init": ["init", *ANSWERS],
    "force": ["init", "--force"],
    "update": ["update", "-d", "roo_mcp=true"],
    "uninstall": ["uninstall"],
}
# In a mount namespace of its own: run the command in a copy of $1 on a small file system.
ON_A_SMALL_DISK = """
project=$1; disk=$(dirname "$1"); shift
mv "$project" "$disk.before" && mount -t tmpfs -o size=8m tmpfs "$disk" || exit 99
cp -a "$disk.before" "$project" && rm -r "$disk.before" && (cd "$project" && "$@")
status=$?
cp -a "$project" "$disk.after" && umount "$disk" && mv "$disk.after" "$project" && exit $status
exit 99
"""


class Scenario:
    """A command, the project that it starts from, and what an undisturbed run makes of that."""

    def __init__(self, command, way, start, source, folder):
        self.args, self.way, self.start, self.source = COMMANDS[command], way, start, source
        self.project, self.log = folder / "disk/project", folder / "writes"
        self.hook = write(folder / "hook/sitecustomize.py", read(HOOK))
        assert self.run_until(0, wrapper=[]).returncode == 0
        self.writes = read(self.log).splitlines()
        self.expected = snapshot(self.project)

    def run_until(self, number, wrapper):
        shutil.rmtree(self.project, ignore_errors=True)
        shutil.copytree(self.start, self.project, symlinks=True)
        self.log.unlink(missing_ok=True)
        plan = {"project": str(self.project), "log": str(self.log), "way": self.way, "at": number}
        return self.run(
            wrapper=wrapper,
            path=[self.hook.parent],
            env={"INTERRUPT": json.dumps(plan)},
            start_new_session=True,
        )

    def run(self, **options):
        return package(*self.args, source=self.source, cwd=self.project, ok=None, **options)

    def fault_at(self, number):
        """What is wrong after a stop at this write and a repeat, if anything."""
        small_disk = ["unshare", "-rm", "sh", "-c", ON_A_SMALL_DISK, "sh", self.project]
        stopped = self.run_until(number, small_disk if self.way == "full" else [])
        assert stopped.returncode != 99 and "Unexpected" not in stopped.out, stopped.out
        assert stopped.returncode or self.way == "full"
        # A full disk need not stop it: removing or overwriting a file makes room.
        said = self.run().out if stopped.returncode else stopped.out
        got = snapshot(self.project)
        wrong = [n for n in sorted({*got, *self.expected}) if got.get(n) != self.expected.get(n)]
        return wrong and f"write {number}, {self.writes[number - 1]}: {wrong}\n{said}"


@pytest.fixture(params=["kill", "full"])
def way(request):
    mount = ["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "."]
    if request.param == "full" and subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs to mount a small file system")
    return request.param


@pytest.fixture
def scenario(command, way, request, template, project, skills, tmp_path):
    skill(skills / "personal")
    if command == "force":
        v9_project(project)
    elif command == "init":
        write(project / ".roomodes", USER_MODES.rstrip())
        write(project / RELEASE, "Mine.")
        write(project / INDEX, "My index.")
        write(project / ".roorules", "Use tabs.")
    else:
        request.getfixturevalue("updatable")
        reader(project, "sync-index")
        prepend(project / RULE, b"Caf\xe9\n")
        edit(project / RELEASE, "description: ", "description: A conflict. ")
        edit(template_file(template, RELEASE), "description: ", "description: Ours. ")
        prepend(project / ".roo/commands/plan-feature.md", "Dropped later.\n")
        (project / ".roo/commands/explore-idea.md").unlink()
        commit(project)
        edit(template / "copier.yml", "plan-feature, ", "")
        write(template / "template/.roo/commands/fresh.md", "A new command.\n")
        write(template / "reader/roo_commander/newer.py", "")
        release(template)
    return Scenario(command, way, project, template, tmp_path)


@pytest.mark.parametrize(
    ("command", "way"),
    [("init", "full"), ("update", "kill"), ("uninstall", "kill")],
    indirect=["way"],
)
def test_one_write(command, scenario):
    assert not scenario.fault_at(random.Random(command).randint(1, len(scenario.writes)))


@pytest.mark.sweep
@pytest.mark.parametrize("command", COMMANDS)
def test_every_write(command, scenario):
    print(f"{command}, {scenario.way}: {len(scenario.writes)} writes")
    faults = [scenario.fault_at(number + 1) for number in range(len(scenario.writes))]
    if any(faults):
        pytest.fail("\n".join(filter(None, faults)))
