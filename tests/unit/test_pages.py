import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import many_skills, next_page, skill, write
from roo_commander.output.pages import pages_of, paginate, show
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
    pages = [show(text, 1, limit, "cmd", outlined=True)]
    while next_page(pages[-1]):
        pages.append(show(text, len(pages) + 1, limit, "cmd", outlined=True))
    return pages


@settings(max_examples=150)
@given(MARKDOWN, st.integers(8, 3000), st.integers(1, 500))
def test_pieces_fit_and_join_to_the_whole(text, max_bytes, max_lines):
    pages = paginate(text[: max_bytes * 50], max_bytes, max_lines)
    assert "".join(page.text for page in pages) == text[: max_bytes * 50]
    assert all(0 < len(p.text.encode()) <= max_bytes for p in pages)
    assert all(p.text.count("\n") <= max_lines for p in pages)


@settings(max_examples=60)
@given(MARKDOWN, st.sampled_from([7900, 9700]))
def test_every_shown_page_fits_and_nothing_is_lost(text, limit):
    pages = shown_pages(text, limit)
    assert all(len(page.encode()) <= limit and page.count("\n") <= 488 for page in pages)
    if len(pages) == 1:
        assert pages == [text]
        return
    shares = [page.text for page in pages_of(text, limit, "cmd", outlined=True)]
    assert "".join(shares) == text
    for number, (share, page) in enumerate(zip(shares, pages, strict=True), 1):
        assert share in page
        assert f"\nPage {number} of {len(pages)}" in page


def test_breaks_at_headings_but_not_at_comments_in_code():
    text = "".join(f"## Part {i}\n```sh\n# comment\n{'ls -l' * 500}\n```\n" for i in range(9))
    pages = shown_pages(text, 9700)
    assert len(pages) == 3
    assert all(page.startswith("## Part") for page in pages)


def test_a_cut_fence_is_closed_and_reopened():
    pages = shown_pages("````ts\n" + "let a = 1;\n```\n" * 600 + "````\n", 9700)
    assert len(pages) == 3
    assert all(page.startswith("````ts\n") and "\n````\n\nPage " in page for page in pages)


def test_a_first_page_ends_with_an_outline_that_favours_pitfalls(set_up, skills, cli):
    parts = "".join(f"## Topic number {i}\n\n{'Words. ' * 60}\n\n" for i in range(90))
    skill(skills / "long", body=f"# Long\n\n{parts}### Known `$x` issues\n\nMind this.\n")
    *_, outline, _, footer = cli("read", "long").out.splitlines()
    assert footer.startswith("Page 1 of 5.")
    assert "Page 5: Known x issues." in outline and "More with --toc" in outline
    assert "Topic number 0;" not in outline and "Page 2: Topic number" in outline
    assert "Mind this." in cli("read", "long", "--section", "Known x issues").out
    assert "Still to come" not in cli("read", "long", "--page", "2").out


def test_page_past_the_end():
    with pytest.raises(Failure, match="no page 2: this has 1 page"):
        show("short\n", 2, 9700, "cmd")


@pytest.mark.parametrize(
    ("args", "wanted"),
    [
        (["read", "it's big"], "line {}\n"),
        (["read", "it's big", "--section", "All of it"], "line {}\n"),
        (["read", "it's big", "--toc"], "Part {} ("),
        (["read", "it's big", "a b.md"], "line {}\n"),
        (["list", "-v"], "-{}: "),
        (["search", "--limit", "600", "--", "--x", "knowledge"], "-{}: "),
        (["doctor"], os.path.join("-{}", "SKILL.md")),
    ],
    ids=["a skill", "a section", "the contents", "a file", "list", "search", "doctor"],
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
