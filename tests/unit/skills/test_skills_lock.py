"""The lock: its format, merging it, and not trusting it."""

import json
import os
import shutil

import pytest

from helpers import REPO, package, read, run, skill, snapshot, write
from skill_sources import LOCK, SKILLS, git, locked, save

# A lock as format 1 was first written, with its source. Every later release must restore it.
FORMAT_1 = """\
{
  "format": 1,
  "skills": {
    "kept": {
      "executable": [
        "go.sh"
      ],
      "hash": "sha256:802e740863a5139772d66d0ee21b2ff335c67f76c71986a428818927a5fa0ef8",
      "license": [
        "LICENSE"
      ],
      "path": "skills/kept",
      "shared": [
        "docs/a b.md",
        "tools/x.py"
      ],
      "source": "./vendor"
    }
  }
}
"""
VENDOR = {
    "LICENSE": b"Terms.\r\n",
    "docs/a b.md": b"Shared.",
    "tools/x.py": b"print()\n",
    "skills/kept/go.sh": b"#!/bin/sh\n",
    "skills/kept/caf\xe9.bin": b"\0\r\n",
    "skills/kept/more/b.md": b"[a](../../../docs/a%20b.md), {baseDir}/../../tools/x.py",
    "skills/kept/SKILL.md": b"---\nname: kept\ndescription: Kept.\n---\n"
    b"./../../tools/, ${CLAUDE_PLUGIN_ROOT}/skills/kept/go.sh, ../absent.md.\n",
}


def test_format_1_still_restores(do, project):
    for name, data in VENDOR.items():
        write(project / "vendor" / name, data)
    write(project / LOCK, FORMAT_1)
    do("restore")
    assert read(project / SKILLS / "kept/SKILL.md").endswith(
        "\n_shared/tools/, ${CLAUDE_SKILL_DIR}/go.sh, ../absent.md.\n"
    )
    assert read(project / LOCK) == FORMAT_1
    write(project / "vendor/tools/unrelated.py", "")
    (project / "vendor/skills/kept/go.sh").chmod(0o755)
    assert "_shared/tools/unrelated.py" not in do("update").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lock_as_windows_saves_it(encoding, do, upstream, project):
    do("add", upstream, "--all")
    write(project / LOCK, read(project / LOCK).replace("\n", "\r\n").encode(encoding))
    do("restore", "--check")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 4}', "newer Roo Commander"),
        ('{\n"format": 1,,', "line 2"),
        ("[]", "no format number"),
        ('{"format": 1, "skills": {"a": 1}}', "skills.a is missing or not allowed"),
        ('{"format": 2, "skills": {}, "follow": [{"source": "ext::x"}]}', "follow.0.source"),
    ],
    ids=["newer format", "not JSON", "no format", "bad entry", "bad followed source"],
)
def test_a_lock_that_cannot_be_read_is_left_alone(text, cause, do, upstream, project):
    write(project / LOCK, text)
    assert cause in do("add", f"{upstream}@beta", status=1).err
    assert read(project / LOCK) == text


HASH = "sha256:" + "0" * 64
NOT_ALLOWED = [
    *(("name", name) for name in ("../x", "/x", "a/b", "a\\b", "C:x", ".git", "", "nul", "x.")),
    *(("source", url) for url in ("ext::touch ran", "--upload-pack=touch ran", "ssh://-oX/a")),
    *(("path", path) for path in ("../..", "/etc", "a/../..", "C:/", 1)),
    *(("ref", ref) for ref in ("--upload-pack=touch ran", "a:b", None)),
    *(("commit", commit) for commit in ("--output=ran", "HEAD", None)),
    *(("accepted", {"hash": HASH, "files": {path: []}}) for path in ("../x", ".git/config")),
    *(("accepted", {"hash": HASH, "files": {"x": bad}}) for bad in ([{}], {"base64": "?"})),
    ("shared", ["../../x"]),
    ("license", ["a/.."]),
    ("executable", "x"),
]


@pytest.mark.parametrize(
    ("key", "value"), NOT_ALLOWED, ids=[f"{k} {v}".replace(HASH, "") for k, v in NOT_ALLOWED]
)
def test_nothing_in_a_lock_is_trusted(key, value, do, project, tmp_path):
    entry = {"source": "./a", "path": ".", "ref": "main", "commit": "0" * 40}
    entry |= {"hash": HASH, key: value}
    write(project / LOCK, json.dumps({"format": 1, "skills": {entry.get("name", "a"): entry}}))
    before = snapshot(project)
    for command in (["restore"], ["update"], ["remove", "a"]):
        assert "restore the lock from git" in do(*command, status=1).err
    assert snapshot(project) == before and sorted(os.listdir(tmp_path)) == ["home", "project"]


@pytest.mark.posix
def test_links_in_a_clone_lead_no_write_outside(do, upstream, project, tmp_path):
    do("add", f"{upstream}@beta")
    outside = tmp_path / "outside"
    (project / SKILLS).rename(outside)
    write(outside / "beta/theirs.md", "Theirs.")
    before = snapshot(outside)
    (project / SKILLS).symlink_to(outside)
    assert "not the project's to write" in do("restore", status=1).err
    (project / SKILLS).unlink()
    (project / ".agents/skills").mkdir(parents=True)
    (project / SKILLS).symlink_to("../.agents/skills")
    (project / SKILLS / "beta").symlink_to(outside / "beta")
    do("restore")
    assert snapshot(outside) == before and not (project / SKILLS / "beta").is_symlink()


@pytest.mark.parametrize("link", ["backup/1", "installed/.gitignore", "installed/originals/one"])
def test_a_link_among_our_own_files_leads_no_write_outside(link, do, project, tmp_path):
    kept = write(tmp_path / "outside/.gitignore", "Theirs.")
    (project / ".roo/commander" / link).parent.mkdir(parents=True)
    (project / ".roo/commander" / link).symlink_to(kept if "ignore" in link else kept.parent)
    do("add", skill(tmp_path / "one").parent, status=0 if "originals" in link else 1)
    assert snapshot(kept.parent) == {".gitignore": (False, b"Theirs.")}


def test_a_sources_own_git_settings_run_nothing(do, upstream, tmp_path):
    write(upstream / ".gitattributes", "* filter=x diff=x")
    save(upstream)
    command = f"touch {(tmp_path / 'ran').as_posix()}"
    for key in ("core.fsmonitor", "filter.x.smudge", "uploadpack.packObjectsHook", "core.pager"):
        git(upstream, "config", key, command)
    do("add", upstream, "--all")
    do("update")
    assert not (tmp_path / "ran").exists()


def merge_branches(project, on_side, on_main):
    save(project)
    git(project, "checkout", "-qb", "side")
    on_side()
    save(project)
    git(project, "checkout", "-q", "main")
    on_main()
    save(project)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    return run("git", *author, "merge", "side", cwd=project, ok=None).returncode


@pytest.mark.parametrize(
    ("first", "conflicts"), [("beta", False), ("alpha", True)], ids=["apart", "side by side"]
)
def test_two_branches_add_skills(first, conflicts, do, upstream, project):
    write(project / ".gitignore", ".roo/rules\n.roo/commands\n")
    one, other = sorted({"alpha", "beta", "gamma"} - {first})
    do("add", f"{upstream}@{first}")
    adds = (lambda: do("add", f"{upstream}@{one}"), lambda: do("add", f"{upstream}@{other}"))
    assert merge_branches(project, *adds) == conflicts
    do("restore", "--check", status=int(conflicts))
    do("restore")
    assert list(locked(project)) == ["alpha", "beta", "gamma"]


def test_two_branches_remove_skills_of_a_followed_source(do, upstream, project):
    do("add", upstream, "--all", "--follow")
    assert merge_branches(project, lambda: do("remove", "alpha"), lambda: do("remove", "beta"))
    do("restore")
    do("update")
    assert list(locked(project)) == ["gamma"]


def test_two_branches_change_one_skill(do, upstream, project):
    def update(words):
        skill(upstream / "skills/beta", words)
        save(upstream)
        do("update")

    do("add", f"{upstream}@beta")
    merge_branches(project, lambda: update("One."), lambda: update("Other."))
    assert "Both sides of the merge changed beta" in do("restore", status=1).err
    git(project, "checkout", "--theirs", LOCK)
    do("restore")
    assert 'description: "One."\n---' in read(project / SKILLS / "beta/SKILL.md")


@pytest.fixture
def second_release(tmp_path):
    """Run a `skills` command of the release that wrote format 1."""
    if run("git", "cat-file", "-e", "fb63fd7", cwd=REPO, ok=None).returncode:
        assert not os.environ.get("CI"), "CI needs the whole history: fetch it."
        pytest.skip("needs the repository's history")
    run("git", "archive", "-o", tmp_path / "old.zip", "fb63fd7", "reader", "tasks", cwd=REPO)
    shutil.unpack_archive(tmp_path / "old.zip", tmp_path / "old")
    return lambda *args, ok=True: package("skills", *args, source=tmp_path / "old", ok=ok).out


def test_a_team_on_two_releases(second_release, do, upstream, project):
    drafts = skill(project / "drafts/draft").parent
    write(drafts / ".env", "KEY=1")
    write(upstream / ".claude-plugin/plugin.json", '{"name": "kit"}')
    save(upstream)
    write(project / ".gitignore", ".env\n")
    git(project, "init", "-q")
    second_release("add", upstream, "--all")
    second_release("add", drafts)
    theirs = read(project / LOCK), snapshot(project / SKILLS)
    do("restore", "--check")
    shutil.rmtree(project / SKILLS)
    do("restore")
    assert (read(project / LOCK), snapshot(project / SKILLS)) == theirs

    do("update")
    assert locked(project)["beta"]["plugin"] == "kit"
    second_release("restore", "--check")

    write(project / SKILLS / "beta/ours.md", "Ours.")
    do("accept", "beta")
    before = snapshot(project)
    for command in (["restore"], ["update"], ["remove", "beta"], ["add", upstream, "--all"]):
        assert "Upgrade" in second_release(*command, ok=False)
    assert snapshot(project) == before


def test_the_users_own_lock_may_be_a_link(do, upstream, home):
    do("add", "-g", f"{upstream}@beta")
    lock = home / ".roo-commander/skills-lock.json"
    kept = write(home / "dotfiles/lock.json", read(lock))
    lock.unlink()
    lock.symlink_to(kept)
    do("add", "-g", f"{upstream}@gamma")
    assert lock.is_symlink() and "gamma" in read(kept)


@pytest.mark.parametrize("command", ["accept", "remove"])
def test_an_update_of_one_skill_merges_with_a_change_to_another(command, do, upstream, project):
    def change_alpha():
        write(project / SKILLS / "alpha/ours.md", "Ours.")
        do(command, "alpha")

    def update_beta():
        skill(upstream / "skills/beta", "Newer.")
        save(upstream)
        do("update")

    write(project / ".gitignore", ".roo/rules\n.roo/commands\n")
    do("add", upstream, "--all")
    merge_branches(project, change_alpha, update_beta)
    do("restore")
    assert "Newer." in read(project / SKILLS / "beta/SKILL.md")
    assert (project / SKILLS / "alpha/ours.md").exists() == (command == "accept")
