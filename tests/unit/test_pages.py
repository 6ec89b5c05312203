import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import many_skills, next_page, skill, write
from roo_commander.output import page_of, paginate
from roo_commander.support.errors import Failure

LINES = ["# Head\n", "### Deep\n", "```\n", "```python\n", "~~~~\n", "  ```\n", "\n", "word ", "x"]
LINES += ["汉字", "😀", "- item\n", "a line of prose\n", "`" * 90, "```" + "i" * 90 + "\n", "\x0c"]
MARKDOWN = st.lists(
    st.tuples(
        st.sampled_from(LINES) | st.text(max_size=9), st.sampled_from([1, 1, 1, 7, 600, 2500])
    ),
    max_size=14,
).map(lambda parts: "".join((text * times)[:12_000] for text, times in parts))


def shown_pages(text, limit):
    pages = [page_of(text, 1, limit, "cmd")]
    while next_page(pages[-1]):
        pages.append(page_of(text, len(pages) + 1, limit, "cmd"))
    return pages


@settings(max_examples=150)
@given(MARKDOWN, st.integers(8, 3000), st.integers(1, 500))
def test_pieces_fit_and_join_to_the_whole(text, max_bytes, max_lines):
    pages = paginate(text[: max_bytes * 50], max_bytes, max_lines)
    assert "".join(pages) == text[: max_bytes * 50]
    assert all(0 < len(p.encode()) <= max_bytes for p in pages)
    assert all(p.count("\n") <= max_lines for p in pages)


@settings(max_examples=60)
@given(MARKDOWN, st.sampled_from([7900, 9700]))
def test_every_shown_page_fits_and_nothing_is_lost(text, limit):
    pages = shown_pages(text, limit)
    assert all(len(page.encode()) <= limit and page.count("\n") <= 488 for page in pages)
    if len(pages) == 1:
        assert pages == [text]
        return
    footer = r"\n\nPage \d+ of \d+, cut within a line.*\n\Z|\nPage \d+ of \d+\..*\n\Z"
    assert "".join(re.sub(footer, "", page) for page in pages) == text


def test_only_a_line_longer_than_a_page_is_cut():
    first, second, third = shown_pages("Short.\n" + "汉" * 4000 + "\nEnd.\n", 9700)
    assert first.startswith("Short.\n\nPage 1 of 3. Next")
    assert "汉\n\nPage 2 of 3, cut within a line. Next" in second
    assert (second + third).count("汉") == 4000


def test_page_past_the_end():
    with pytest.raises(Failure, match="no page 2: this has 1 page"):
        page_of("short\n", 2, 9700, "cmd")


@pytest.mark.parametrize(
    ("args", "wanted"),
    [
        (["read", "it's big"], "line {}\n"),
        (["read", "it's big", "a b.md"], "line {}\n"),
        (["list", "-v"], "-{}: "),
        (["search", "--limit", "600", "--", "--x", "knowledge"], "-{}: "),
        (["doctor"], os.path.join("-{}", "SKILL.md")),
    ],
    ids=["a skill", "a file", "list", "search", "doctor"],
)
def test_following_the_footers_reaches_everything(args, wanted, skills, cli):
    body = "# All of it\n" + "".join(f"## Part {i}\nline {i}\n" for i in range(500))
    skill(skills / "it's big", body=body)
    write(skills / "it's big/a b.md", body)
    write(skills / "empty/SKILL.md", "")
    if args[0] != "read":
        many_skills(skills, 500 if args[0] != "doctor" else 0)
    for number in range(500 if args[0] == "doctor" else 0):
        write(skills / f"e-{number}/SKILL.md", "")
    seen = []
    args = [args[0], "-s", skills, *args[1:]]
    while args:
        done = cli(*args)
        assert len((done.out + done.err).encode()) <= 9700
        assert (done.out + done.err).count("\n") <= 490
        seen.append(done.out)
        args = (next_page(done.out) or [])[1:]
    assert len(seen) > 1
    whole = "".join(seen)
    assert all(wanted.format(number) in whole for number in range(500))


def test_a_terminal_and_a_pipe_get_the_same_pages(skills, cli, monkeypatch):
    skill(skills / "big", body="".join(f"## Part {i}\n{'word ' * 20}\n" for i in range(300)))
    piped = cli("read", "big", "--page", "2").out
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    assert cli("read", "big", "--page", "2").out == piped and "Page 2 of" in piped
