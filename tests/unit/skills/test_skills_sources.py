"""Source spellings, and fetching."""

import base64
import shutil

import pytest

from helpers import edit, read, skill, write
from roo_commander.support.errors import UsageError
from roo_commander_tasks.git import without_secrets
from roo_commander_tasks.skills.lock import Store
from roo_commander_tasks.skills.sources.addresses import Source, parse
from skill_sources import LOCK, SKILLS, git, locked, redirect, save

HUB, LAB = "https://github.com/o/r.git", "https://gitlab.com/g/sub/r.git"


AZURE = "https://dev.azure.com/acme/tools/_git/kit"
SPELLINGS = [
    ("o/r", (HUB, "", "", "")),
    (" o/r.git/ ", (HUB, "", "", "")),
    ("o/r@pdf", (HUB, "", "", "pdf")),
    ("o/r/skills/pdf", (HUB, "", "skills/pdf", "")),
    ("o/r/skills@pdf", (HUB, "", "skills", "pdf")),
    ("o/r#v1.2", (HUB, "v1.2", "", "")),
    ("o/r#feature/x@pdf", (HUB, "feature/x", "", "pdf")),
    ("github:o/r", (HUB, "", "", "")),
    ("gh:o/r/a#b@c", (HUB, "b", "a", "c")),
    ("github.com/o/r", (HUB, "", "", "")),
    ("gitlab:g/sub/r#v1@x", (LAB, "v1", "", "x")),
    ("https://github.com/o/r/", (HUB, "", "", "")),
    ("https://github.com/o/r?tab=readme", (HUB, "", "", "")),
    ("https://github.com/o/r?tab=readme-ov-file#install", (HUB, "", "", "")),
    ("https://www.github.com/o/r#readme", (HUB, "", "", "")),
    ("https://github.com/o/r/releases/tag/v1", (HUB, "v1", "", "")),
    ("https://github.com/o/r/commit/abc1234", (HUB, "abc1234", "", "")),
    ("https://gitlab.com/g/sub/r/-/tags/v1", (LAB, "v1", "", "")),
    ("git+https://github.com/o/r.git@pdf", (HUB, "", "", "pdf")),
    ("https://github.com/o/r/tree/main", (HUB, "main", "", "")),
    ("https://github.com/o/r/tree/main/a%20b/tree/c", (HUB, "main", "a b/tree/c", "")),
    ("https://github.com/o/r/blob/v1/a/SKILL.md?plain=1#L3", (HUB, "v1", "a/SKILL.md", "")),
    ("https://gitlab.com/g/sub/r/-/tree/dev/a?ref_type=heads", (LAB, "dev", "a", "")),
    ("https://git.test/g/tree/r/-/tree/dev/a", ("https://git.test/g/tree/r", "dev", "a", "")),
    ("git@git.test:o/r.git#v1@x", ("git@git.test:o/r.git", "v1", "", "x")),
    ("ssh://git@git.test:22/o/r", ("ssh://git@git.test:22/o/r", "", "", "")),
    ("https://me:p@ss@git.test/o/r@x", ("https://me:p@ss@git.test/o/r", "", "", "x")),
    ("o/r#kit@1.2@pdf", (HUB, "kit@1.2", "", "pdf")),
    ("o/r#kit%401.2", (HUB, "kit@1.2", "", "")),
    (
        "https://raw.githubusercontent.com/o/r/refs/heads/v1/a/SKILL.md",
        (HUB, "v1", "a/SKILL.md", ""),
    ),
    ("https://git.test/o/r/src/branch/dev/a", ("https://git.test/o/r", "dev", "a", "")),
    ("https://bitbucket.org/o/r/src/dev/a/", ("https://bitbucket.org/o/r", "dev", "a", "")),
    (
        f"{AZURE}?version=GTkit@1&path=%2Fa%2FSKILL.md&_a=preview",
        (AZURE, "kit@1", "a/SKILL.md", ""),
    ),
]


@pytest.mark.parametrize(("text", "expected"), SPELLINGS, ids=[text for text, _ in SPELLINGS])
def test_spellings(text, expected, project):
    source = parse(text, project)
    assert (source.url, source.ref, source.path, source.skill) == expected


def test_a_folder_wins_and_may_have_any_name(project):
    for name in ("o/r", "C# @work"):
        (project / name).mkdir(parents=True)
        assert parse(name, project) == Source(str(project / name))
    assert parse("o/r#v1@x", project) == Source(str(project / "o/r"), "v1", skill="x")


@pytest.mark.parametrize(
    "text", ["", "word", "ext::sh -c x", "-oX=y:a", "ssh://-oX/a", "o/r#--all", "o/r/../x", "gh:"]
)
def test_what_is_no_source(text, project):
    with pytest.raises(UsageError):
        parse(text, project)


def test_secrets_are_dropped():
    assert without_secrets("https://token@git.test/r?key=1") == "https://git.test/r"
    assert without_secrets("ssh://git:secret@git.test/r") == "ssh://git@git.test/r"


def test_no_home_path_is_stored(home, project, tmp_path):
    def stored(folder, root):
        return Store(root, root, root).address_of(parse(folder.as_uri(), root))

    assert stored(home / "src/skills", project) == "~/src/skills"
    assert stored(home / "src/skills", home) == "~/src/skills"
    assert stored(home / "src/skills", home / "src/app") == "../skills"
    assert stored(project / "vendor", project) == "./vendor"
    assert stored(project, project / "packages/app") == "../.."
    assert stored(tmp_path / "shared", project) == (tmp_path / "shared").as_posix()


@pytest.mark.parametrize(
    ("text", "ref"),
    [
        ("team/library@beta", "main"),
        ("github:team/library/skills/beta#v1", "v1"),
        ("gitlab:team/library#feature/x@beta", "feature/x"),
        ("https://github.com/team/library/tree/feature/x/skills/beta", "feature/x"),
        ("https://gitlab.com/team/library/-/tree/v1/skills/beta", "v1"),
        ("team/library/skills/beta#@acme/kit@1.2", "@acme/kit@1.2"),
        ("team/library#@acme/kit@1.2@beta", "@acme/kit@1.2"),
        ("https://github.com/team/library/tree/@acme/kit@1.2/skills/beta", "@acme/kit@1.2"),
        ("team/library#fix#7@beta", "fix#7"),
        (
            "https://dev.azure.com/acme/_git/team/library.git?path=/skills/beta&version=GBmain",
            "main",
        ),
    ],
)
def test_spellings_are_fetched(text, ref, do, upstream, project, monkeypatch):
    git(upstream, "tag", "-a", "-m", "One", "v1")
    for branch in ("feature/x", "@acme/kit@1.2", "fix#7"):
        git(upstream, "branch", branch)
    commit = git(upstream, "rev-parse", "HEAD")
    upstream.rename(upstream.with_suffix(".git"))
    hosts = "https://github.com/", "https://gitlab.com/", "https://dev.azure.com/acme/_git/"
    redirect(monkeypatch, upstream.parents[1], *hosts)
    do("add", text)
    (entry,) = locked(project).values()
    assert (entry["path"], entry["ref"], entry["commit"]) == ("skills/beta", ref, commit)


def test_a_link_to_a_skill_file_means_that_skill(do, upstream, server, project):
    skill(upstream)
    save(upstream)
    do("add", f"{server.url}/blob/main/SKILL.md")
    assert list(locked(project)) == ["library"]


@pytest.mark.parametrize(("theirs", "ours"), [("sha256", "sha1"), ("sha1", "sha256")])
def test_either_object_format(theirs, ours, do, upstream, server, project, monkeypatch):
    (upstream / ".git").rename(upstream.parent / "old.git")
    git(upstream, "init", "-q", "-b", "main", f"--object-format={theirs}")
    save(upstream)
    monkeypatch.setenv("GIT_DEFAULT_HASH", ours)
    do("add", f"{server.url}@beta")
    write(upstream / "skills/beta/more.md", "More.")
    save(upstream, "Say more")
    shutil.rmtree(project / SKILLS)
    do("restore")
    assert "added more.md" in do("update").out


def test_the_projects_own_skills_outlive_their_branch(do, project):
    save(project)
    git(project, "checkout", "-qb", "feature")
    skill(project / "shared/deploy")
    save(project)
    do("add", "./shared/deploy")
    save(project)
    git(project, "checkout", "-q", "main")
    git(project, "merge", "-q", "--squash", "feature")
    git(project, "branch", "-qD", "feature")
    skill(project / "shared/deploy", "Newer.")
    save(project)
    do("update")
    assert "Newer." in read(project / SKILLS / "deploy/SKILL.md")


@pytest.mark.posix
def test_ssh_is_kept_from_asking_when_nobody_is_there(do, tmp_path, monkeypatch):
    script = '#!/bin/sh\necho "askpass: $SSH_ASKPASS_REQUIRE" >&2\n'
    script += 'true 2>/dev/null </dev/tty || echo "no terminal" >&2\n'
    write(tmp_path / "ssh", script).chmod(0o755)
    monkeypatch.setenv("GIT_SSH_COMMAND", str(tmp_path / "ssh"))
    assert "askpass: never\nno terminal" in do("add", "git@git.test:o/r.git", status=1).err


def test_a_commit_as_the_ref_stays_put(do, upstream, server, project):
    first = git(upstream, "rev-parse", "HEAD")
    edit(upstream / "skills/beta/SKILL.md", "Step 1.", "Newer.")
    save(upstream)
    do("add", f"{server.url}#{first[:8]}@beta")
    assert locked(project)["beta"]["ref"] == first
    do("update", "--check")
    assert "Its branches: main" in do("add", f"{server.url}#nowhere", status=1).err


def test_a_password_is_used_and_never_kept(do, server, project, home):
    server.login = "Basic " + base64.b64encode(b"me:hunter2").decode()
    url = server.url.replace("//", "//me:hunter2@")
    assert "could not read Username" in do("add", f"{server.url}@beta", status=1).err
    said = do("add", f"{url}@beta").all + do("add", f"{url}x", status=1).all
    assert "hunter2" not in said + read(project / LOCK)
    assert not any(b"hunter2" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert (project / SKILLS / "beta/SKILL.md").exists()
