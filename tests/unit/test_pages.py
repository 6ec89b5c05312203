import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import many_skills, next_page, skill, write
from roo_commander.output.pages import paginate, show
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
    pages = [show(text, 1, limit, "cmd")]
    while next_page(pages[-1]):
        pages.append(show(text, len(pages) + 1, limit, "cmd"))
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
    assert all(len(page.encode()) <= limit and page.count("\n") < 490 for page in pages)
    if len(pages) == 1:
        assert pages == [text]
        return
    shares = [page.text for page in paginate(text, limit - 570, 483)]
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
        (["doctor"], "-{}/SKILL.md"),
    ],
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
