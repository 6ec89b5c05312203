"""Our parts of the user's files, without Copier."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import USER_MODES, edit, read, write
from roo_commander_tasks.install.entries import AGENTS_BLOCK, IGNORES, MODE, SERVER
from roo_commander_tasks.install.report import Event
from roo_commander_tasks.install.state import State
from roo_commander_tasks.install.user_files import merge_part, remove_part
from roomodes_shapes import OURS, SHAPES, THEIRS, load


def merge(project, part, new):
    return [note.event for note in merge_part(State(project), part, new)]


def remove(project, part):
    return [note.event for note in remove_part(State(project), part)]


def round_trip(project, text):
    path = project / ".roomodes"
    path.unlink(missing_ok=True)
    if text is not None:
        write(path, text)
    assert merge(project, MODE, OURS) == [Event.PART_ADDED]
    merged = read(path)
    before = load(text if text is None or text.endswith("\n") else text + "\n")
    after = load(merged)
    assert after["customModes"][-1] == OURS
    assert after == {**before, "customModes": [*(before.get("customModes") or []), OURS]}
    rest = iter(merged)
    assert all(c in rest for c in (text or "").replace(": []", ":", 1).replace(": ~", ":"))
    if text and "\r\n" in text:
        assert "\n" not in merged.replace("\r\n", "")
    assert merge(project, MODE, OURS) == [] and read(path) == merged

    newer = {**OURS, "name": "Newer: yes", "extra": "Added"}
    del newer["description"]
    merge(project, MODE, newer)
    assert load(read(path))["customModes"][-1] == newer
    assert remove(project, MODE) == [Event.PART_REMOVED]
    assert (read(path) if path.exists() else None) == text


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_merges_upgrades_and_comes_back(shape, project):
    round_trip(project, SHAPES[shape])


WORDS = st.text(st.sampled_from("ab -:#'\"\n\t[]{}é😀|&*"), min_size=1, max_size=20)
MODES = st.lists(st.fixed_dictionaries({"slug": WORDS, "name": WORDS, "text": WORDS}), max_size=3)


@settings(max_examples=120)
@given(MODES, st.data())
def test_any_file_merges(project, modes, data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    content = {"customModes": modes, **pick({}, {"z": [1]})}
    if pick(True, False):
        text = json.dumps(content, indent=pick(None, 1, 4, "\t"), ensure_ascii=pick(True, False))
    else:
        style = {"default_style": pick(None, None, "|", ">", '"'), "indent": pick(2, 4)}
        text = pick("", "# top\n") + yaml.safe_dump(content, allow_unicode=True, **style)
        text += pick("", "# end\n", "\n\n")
    text = pick(text, text.removesuffix("\n")).replace("\n", pick("\n", "\r\n"))
    round_trip(project, pick("", "\ufeff") + text)


def test_their_edits_survive_roos_rewrite_and_an_upgrade(project):
    merge(project, MODE, OURS)
    mine = {**OURS, "name": "Boss", "groups": ["read"], "source": "project"}
    modes = [mine, *THEIRS["customModes"]]
    write(project / ".roomodes", yaml.safe_dump({"customModes": modes}, width=40))
    said = merge(project, MODE, {**OURS, "name": "New", "whenToUse": "Now."})
    assert load(read(project / ".roomodes"))["customModes"] == [
        {**mine, "whenToUse": "Now."},
        modes[1],
    ]
    assert Event.PART_EDITED in said
    assert Event.PART_EDITED in remove(project, MODE)


def test_removal_keeps_what_they_added_since(project):
    merge(project, MODE, OURS)
    theirs = USER_MODES.split("\n", 2)[2]
    write(project / ".roomodes", read(project / ".roomodes") + "    source: project\n" + theirs)
    remove(project, MODE)
    assert read(project / ".roomodes") == "customModes:\n" + theirs


def test_a_comment_in_our_entry_is_an_edit(project):
    merge(project, MODE, OURS)
    edit(project / ".roomodes", "name: Roo Commander", "name: Roo Commander # why")
    merge(project, MODE, {**OURS, "name": "New"})
    assert "name: New # why\n" in read(project / ".roomodes")
    assert Event.PART_EDITED in remove(project, MODE)


@pytest.mark.parametrize(
    ("part", "text", "line"),
    [
        (MODE, USER_MODES + "  bad: [\n", 7),
        (MODE, USER_MODES + "customModes: []\n", 7),
        (MODE, "# c\ncustomModes:\n  slug: a\n", 3),
        (MODE, "- slug: a\n", 1),
        (MODE, USER_MODES + "---\nother: 1\n", 7),
        (MODE, "customModes:\n- slug: roo-commander\n- slug: roo-commander\n", 3),
        (MODE, "all: &m\n- slug: a\ncustomModes: *m\n", 3),
        (MODE, USER_MODES.encode("utf-16"), 1),
        (SERVER, '{\n"mcpServers": {\n"a": {},\n}}', 3),
        (SERVER, '{\n"mcpServers": []}', 2),
        (AGENTS_BLOCK, f"Text\n{AGENTS_BLOCK.begin}\nMine\n", 2),
    ],
    ids=[
        *("a syntax error", "the key twice", "a mapping of modes", "a list at the top"),
        *("two documents", "our slug twice", "an alias", "UTF-16"),
        *("a trailing comma", "a list of servers", "one marker"),
    ],
)
def test_unsafe_file_is_left_alone_with_its_line(part, text, line, project):
    path = write(project / part.file, text)
    before = path.read_bytes()
    (note,) = merge_part(State(project), part, "New\n" if part is AGENTS_BLOCK else OURS)
    assert (note.event, note.subject) == (Event.PART_REFUSED, f"{part.file}:{line}")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("part", "text"),
    [
        (SERVER, None),
        (SERVER, ""),
        (SERVER, '{"mcpServers":{}}'),
        (
            SERVER,
            '{\r\n\t"mcpServers": {\r\n\t\t"a": {"url": "http://x/", "timeout": 5}\r\n\t}\r\n}',
        ),
        (IGNORES, None),
        (IGNORES, "scratch/\r\n*.log"),
        (AGENTS_BLOCK, None),
        (AGENTS_BLOCK, ""),
        (AGENTS_BLOCK, "No newline"),
        (AGENTS_BLOCK, b"\xef\xbb\xbf# Caf\xe9\r\n\r\n"),
    ],
    ids=[
        *("no mcp.json", "an empty mcp.json", "no servers", "tabs and CRLF"),
        *("no .gitignore", "a CRLF .gitignore", "no AGENTS.md", "an empty AGENTS.md"),
        *("no last newline", "a BOM and Latin-1"),
    ],
)
def test_server_and_block_go_in_and_come_out(part, text, project):
    path = project / part.file
    before = None if text is None else write(path, text).read_bytes()
    for new in ({"command": "a"}, {"command": "b"}) if part is SERVER else ("One\n", "Two\n"):
        merge(project, part, new)
        if part is SERVER:
            servers = json.loads(text or "{}").get("mcpServers", {})
            assert json.loads(read(path))["mcpServers"] == {**servers, "roo-commander": new}
        else:
            assert path.read_bytes().startswith(before or b"")
            assert new.strip().encode() in path.read_bytes()
    remove(project, part)
    assert (path.read_bytes() if path.exists() else None) == before
