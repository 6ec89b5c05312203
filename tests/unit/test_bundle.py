"""Which files `read NAME FILE` serves, and which it refuses."""

import os
import random
import re

import pytest

from helpers import skill, write


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def bundled(cli, name, folder="."):
    return re.findall(r"^- (.*)", cli("read", name, folder, "--all").out, re.M)


def assert_refused(done):
    assert (done.status, done.out) == (1, "")
    assert done.err.startswith("Refused")


@pytest.mark.parametrize(
    "path",
    [
        *("../../secret", "references/../../../secret", "link", "{}", "..\\..\\secret"),
        *("../.env", "../b/.env", "../.private/key.md", "dot", "../out/secret", "../../absent"),
    ],
)
@pytest.mark.parametrize("flags", [[], ["--raw"]])
def test_path_outside_the_skills_folder_or_to_a_dotfile_is_refused(path, flags, skills, cli):
    skill(skills / "a")
    skill(skills / "b")
    secret = write(skills.parent / "secret", "private")
    for name in (".env", "b/.env", ".private/key.md", "a/references/x.md"):
        write(skills / name, "private")
    link(skills / "a/link", secret)
    link(skills / "a/dot", "../.env")
    link(skills / "out", skills.parent)
    assert_refused(cli("read", "a", path.format(secret), *flags))
    assert bundled(cli, "a") == ["references/x.md"]


@pytest.mark.parametrize("way", ["loop/../out", "ping/../out", "sub/loop/../../out", "0/../out"])
def test_a_link_that_cannot_be_followed_is_no_way_out(way, skills, home, cli):
    folder = skill(skills / "a").parent
    link(folder / "out", write(home / "secret", "private"))
    for name, target in {
        "loop": "loop",
        "ping": "pong",
        "pong": "ping",
        "sub/loop": "loop",
    }.items():
        link(folder / name, target)
    for number in range(1200):  # more than Python's stack holds
        link(folder / str(number), str(number + 1))
    link(folder / "notes.md", way)
    for file in ("notes.md", way):
        assert_refused(cli("read", "a", file))
    assert bundled(cli, "a") == []


def test_suites_share_files(skills, cli):
    skill(skills / "mail-send")
    skill(skills / "mail-shared", body="Sign in first.\n")
    write(skills / "_shared/terms.md", "Terms.\n")
    write(skills / "mail-send/.env.example", "KEY=\n")
    link(skills / "mail-send/common", "../_shared")
    assert "Sign in first." in cli("read", "mail-send", "../mail-shared/SKILL.md").out
    assert cli("read", "mail-send", "../_shared/terms.md").out == "Terms.\n"
    assert bundled(cli, "mail-send", "../_shared") == ["../_shared/terms.md"]
    assert bundled(cli, "mail-send") == [".env.example", "common/terms.md"]
    assert "has no file" in cli("read", "mail-send", "../_shared/absent.md").err


@pytest.mark.parametrize("linked", ["files", "folders", "SKILL.md"])
def test_a_skill_installed_as_links(linked, skills, home, cli):
    real = home / "dotfiles"
    skill(real / "notes")
    files = ["notes/references/style.md", "_shared/terms.md"]
    for name in (*files, "notes/.key", "diary.md"):
        write(real / name, name)
    names = {"files": ["notes/SKILL.md", *files], "folders": ["notes", "_shared"]}
    for name in names.get(linked, ["notes/SKILL.md"]):
        link(skills / name, os.path.relpath(real / name, (skills / name).parent))
    assert "references/style.md" in bundled(cli, "notes")
    assert bundled(cli, "notes", "references") == ["references/style.md"]
    assert cli("read", "notes", "references/style.md").out == files[0]
    if linked != "SKILL.md":
        assert cli("read", "notes", "../_shared/terms.md").out == files[1]
    for beyond in ("../diary.md", real / "diary.md", *([".key"] if linked != "folders" else [])):
        done = cli("read", "notes", beyond)
        assert (done.status, done.out) == (1, "")


def test_a_sibling_that_is_linked_from_elsewhere(skills, home, cli):
    for name, store in (("send", "one"), ("shared", "two")):
        skill(home / store / name, body=f"About {name}.\n")
        link(skills / name, home / store / name)
    assert "About shared." in cli("read", "send", "../shared/SKILL.md").out


@pytest.mark.parametrize("target", ["notes/todo.md", "SKILL.md"])
def test_linking_skill_md_opens_no_other_folder(target, skills, home, cli):
    link(skills / "a/SKILL.md", write(home / target, "# Text\n\nSome.\n"))
    secret = write((home / target).parent / "secret", "private")
    assert_refused(cli("read", "a", secret))
    assert bundled(cli, "a") == []


def test_one_skill_as_the_source_shares_nothing(tmp_path, cli):
    skill(tmp_path / "work/a")
    write(tmp_path / "work/secret", "private")
    assert_refused(cli("read", "a", "../secret", "-s", tmp_path / "work/a"))


@pytest.mark.parametrize("seed", range(10), ids="random links, seed {}".format)
def test_what_is_listed_can_be_read_and_nothing_leaks(seed, skills, home, cli):
    rng = random.Random(seed)
    folder = skill(skills / "a").parent
    for path in (home / "secret", home / "vault/secret", skills / ".dot/secret"):
        write(path, "private")
    for path in (folder / "own.md", folder / "sub/own.md", skills / "shared/open.md"):
        write(path, "public")
    os.mkfifo(folder / "pipe")
    steps = ["..", "..", "..", ".", "secret", "vault", ".dot", "shared", "sub", "own.md", *"wxyz"]

    def path():
        return "/".join(rng.choices(steps, k=rng.randint(1, 4)))

    for name in "wxyz":
        for parent in (folder, folder / "sub", skills / "shared"):
            link(parent / name, rng.choice([path(), path(), home, home / "secret", "../shared"]))
    for name in bundled(cli, "a"):
        assert cli("read", "a", name).status == 0
    for _ in range(25):
        done = cli("read", "a", path())
        assert "private" not in done.out and "secret\n" not in done.out
        assert "Unexpected" not in done.err


@pytest.mark.posix  # Windows cannot have so long a path.
def test_very_deep_folders(skills, cli):
    folder = skill(skills / "a").parent
    write(folder / "top.md", "Top.")
    chain = [f"{folder}/{'d/' * depth}" for depth in range(1, 1050)]
    for path in chain:
        os.mkdir(path)
    try:
        assert bundled(cli, "a") == ["top.md"]
        for command in (["list"], ["doctor"], ["doctor", "a"]):
            assert cli(*command).err == ""
    finally:  # pytest's own clean-up would run out of stack
        for path in reversed(chain):
            os.rmdir(path)
