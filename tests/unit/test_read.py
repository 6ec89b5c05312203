import pytest

from helpers import skill, write

BODY = "# D1\n\nIntro.\n\n## Setup ✅\n\nRun it.\n\n### Local\n\nOffline.\n\n## Errors\n\nRetry.\n"


@pytest.fixture
def d1(skills):
    write(skills / "cloudflare-d1/SKILL.md", f"---\nname: Edge SQL\ndescription: SQL.\n---\n{BODY}")
    write(skills / "cloudflare-d1/references/a.md", "Query from {baseDir}.\n".encode("utf-16"))
    return skills / "cloudflare-d1"


@pytest.mark.parametrize("name", ["cloudflare-d1", "Cloudflare-D1", "Edge SQL", "edge sql"])
def test_gives_instructions_folder_and_files(name, d1, cli):
    out = cli("read", name).out
    assert BODY in out and f"Folder: {d1}\n" in out and "- references/a.md\n" in out


def test_bundled_file_and_raw(d1, cli):
    assert cli("read", "cloudflare-d1", "references/a.md").out == f"Query from {d1}.\n"
    assert "- references/a.md" in cli("read", "cloudflare-d1", ".").out
    assert "has no file" in cli("read", "cloudflare-d1", "reference/a.md").err
    data = b"\xef\xbb\xbf" + b"long\r\n" * 9000
    write(d1 / "SKILL.md", data)
    assert cli("read", "cloudflare-d1", "-r").raw == data


def test_binary_file_is_named_not_printed(d1, cli):
    write(d1 / "logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    out = cli("read", "cloudflare-d1", "logo.png").out
    assert out == f"{d1 / 'logo.png'} is a binary file of 16 bytes, not printed.\n"


def test_placeholders_are_filled_and_nothing_is_run(skills, project, cli):
    skill(skills / "a", body="{baseDir}/x ${CLAUDE_SKILL_DIR}/y !`touch ran`\n")
    assert f"{skills / 'a'}/x {skills / 'a'}/y !`touch ran`" in cli("read", "a").out
    assert not list(project.iterdir())


def test_wrong_names(d1, cli):
    for near in ("cloudfare-d1", "d1"):
        assert "Nearest: cloudflare-d1" in cli("read", near).err
    far = cli("read", "kubernetes")
    assert far.status == 1 and "or anything like it" in far.err and "cloudflare" not in far.err


@pytest.mark.parametrize(
    "line",
    [
        "",
        "nonsense",
        "read",
        "read a b c",
        "read a --page 0",
        "read a --page x",
        "read a --page",
        "read a --raw --page 2",
        "list --jsno",
        "--json list",
        "list --json=yes",
        "search",
        "search a --limt 3",
    ],
)
def test_wrong_usage_is_status_2_in_a_line_or_two(line, cli):
    done = cli(*line.split())
    assert (done.status, done.out) == (2, "")
    assert 1 <= done.err.count("\n") <= 2


def test_options_may_be_joined_to_their_values_and_stand_anywhere(d1, skills, cli):
    expected = cli("read", "cloudflare-d1", "-s", skills)
    assert expected.status == 0
    assert cli("read", f"-s{skills}", "cloudflare-d1") == expected


def test_help_and_version(cli):
    assert "sync-index" in cli("--help").out
    assert "--raw" in cli("read", "-h").out
    assert cli("--version").out.startswith("roo-commander 11.")


def test_all_turns_paging_off(skills, cli):
    skill(skills / "a", body="line\n" * 5000)
    assert cli("read", "a", "--all").out.count("line\n") == 5000
    assert cli("read", "a", "--page", "99").status == 1


@pytest.mark.parametrize("content", ["{\n<<<", "[]", '{"agents": "x"}', '{"skill_dirs": [1]}'])
def test_damaged_settings_are_named(content, project, cli):
    write(project / ".roo/commander/settings.json", content)
    done = cli("list")
    assert done.status == 1 and "settings.json:" in done.err
