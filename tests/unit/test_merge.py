"""Our parts of the user's files, without Copier."""

import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import USER_MODES, edit, read, write
from roo_commander_tasks.install import user_files
from roo_commander_tasks.install.report import Event
from roo_commander_tasks.install.state import State
from roomodes_shapes import OURS, SHAPES, THEIRS, load

MODE, SERVER, IGNORES, KILO = ".roomodes", ".roo/mcp.json", ".gitignore", ".kilo/kilo.jsonc"
ITEM = ".kilo/roo-commander/*.md"


def merge(project, name, new):
    """What happened, apart from any remark on the user's own modes."""
    notes = user_files.merge_all(State(project), {name: new}, force=False)
    return [note.event for note in notes if note.event is not Event.MODES_REJECTED]


def remove(project, name):
    return [note.event for note in user_files.remove(State(project), name)]


def round_trip(project, text):
    path = project / ".roomodes"
    path.unlink(missing_ok=True)
    if text is not None:
        write(path, text)
    assert merge(project, MODE, OURS) == [Event.ENTRY_ADDED]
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
    assert remove(project, MODE) == [Event.ENTRY_REMOVED]
    assert (read(path) if path.exists() else None) == text


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_merges_upgrades_and_comes_back(shape, project):
    round_trip(project, SHAPES[shape])


WORDS = st.text(st.sampled_from("ab -:#'\"\n\t[]{}é😀|&*"), min_size=1, max_size=20)
MODES = st.lists(st.fixed_dictionaries({"slug": WORDS, "name": WORDS, "text": WORDS}), max_size=3)


@settings(max_examples=60)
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
    assert Event.ENTRY_EDITED in said
    assert Event.ENTRY_EDITED in remove(project, MODE)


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
    assert Event.ENTRY_EDITED in remove(project, MODE)


@pytest.mark.parametrize(
    ("name", "text", "line"),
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
        (IGNORES, "Text\n# roo-commander:begin\nMine\n", 2),
        (KILO, '{\n"instructions": "a.md"}', 2),
        (KILO, '{\n"model": "a"\n"theme": "b"}', 3),
        (KILO, "[]", 1),
    ],
    ids=[
        *("a syntax error", "the key twice", "a mapping of modes", "a list at the top"),
        *("two documents", "our slug twice", "an alias", "UTF-16"),
        *("a trailing comma", "a list of servers", "one marker"),
        *("instructions that are text", "a missing comma", "settings that are a list"),
    ],
)
def test_unsafe_file_is_left_alone_with_its_line(name, text, line, project):
    path = write(project / name, text)
    before = path.read_bytes()
    new = {IGNORES: "New\n", KILO: ITEM}.get(name, OURS)
    (note,) = user_files.merge_all(State(project), {name: new}, force=False)
    assert (note.event, note.subject) == (Event.ENTRY_REFUSED, f"{name}:{line}")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "text"),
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
        (IGNORES, ""),
        (IGNORES, "No newline"),
        (IGNORES, b"\xef\xbb\xbf# Caf\xe9\r\n\r\n"),
    ],
    ids=[
        *("no mcp.json", "an empty mcp.json", "no servers", "tabs and CRLF"),
        *("no .gitignore", "a CRLF .gitignore", "an empty .gitignore"),
        *("no last newline", "a BOM and Latin-1"),
    ],
)
def test_server_and_block_go_in_and_come_out(name, text, project):
    path = project / name
    before = None if text is None else write(path, text).read_bytes()
    for new in ({"command": "a"}, {"command": "b"}) if name == SERVER else ("One\n", "Two\n"):
        merge(project, name, new)
        if name == SERVER:
            servers = json.loads(text or "{}").get("mcpServers", {})
            assert json.loads(read(path))["mcpServers"] == {**servers, "roo-commander": new}
        else:
            assert path.read_bytes().startswith(before or b"")
            assert new.strip().encode() in path.read_bytes()
    remove(project, name)
    assert (path.read_bytes() if path.exists() else None) == before


def test_lines_put_among_ours_stay(project):
    merge(project, IGNORES, "one\n")
    edit(project / IGNORES, "one\n", "one\nmine\n")
    merge(project, IGNORES, "two\n")
    assert read(project / IGNORES).splitlines()[1:-1] == ["two", "mine"]
    remove(project, IGNORES)
    assert read(project / IGNORES) == "mine\n"


COMMENTS = ["", "", " ", '// "instructions": [], }\n', "/* a, ] */", f'// "{ITEM}",\n']
SETTINGS = {
    "$schema": "https://app.kilo.ai/config.json",
    "permission": {"bash": {"*": "ask", "git /*": "allow"}},
    "agent": {"mine": {"instructions": ["inner.md"], "prompt": 'é 😀 # "x" // */ \\'}},
    "snapshot": False,
}


def load_jsonc(text):
    text = re.sub(r'("(?:[^"\\]|\\.)*")|//.*|/\*[\s\S]*?\*/', r"\1", text.lstrip("\ufeff"))
    return json.loads(re.sub(r'(?<=["e\]}])\s*,(?=\s*[]}])', "", text).strip() or "{}")


@st.composite
def settings_files(draw):
    def pick(*options):
        return draw(st.sampled_from(options))

    content = {key: value for key, value in SETTINGS.items() if pick(True, False)}
    content |= pick({}, {}, *({"instructions": items} for items in ([], ["a"], ["a/*", "b"])))
    content = dict(draw(st.permutations(list(content.items()))))
    text = json.dumps(content, indent=pick(None, 2, 4, "\t"), ensure_ascii=pick(True, False))
    if pick(True, False):  # Comments between the tokens, and trailing commas.
        tokens = re.findall(r'\s*(?:"(?:[^"\\]|\\.)*"|\w+|.)', text)
        text = pick(*COMMENTS)
        for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
            text += token
            if following.strip() in ("]", "}") and token.strip() not in ("[", "{"):
                text += pick("", ",")
            if following != ":":
                text += pick(*COMMENTS)
    return pick("", "\ufeff") + (text + pick("", "\n")).replace("\n", pick("\n", "\r\n"))


@settings(max_examples=100)
@given(settings_files())
def test_any_settings_gain_one_instruction_and_come_back(project, text):
    path, before = write(project / KILO, text), load_jsonc(text)
    assert merge(project, KILO, ITEM) == [Event.ENTRY_ADDED]
    merged = read(path)
    assert load_jsonc(merged) == {**before, "instructions": [ITEM, *before.get("instructions", [])]}
    rest = iter(merged)
    assert all(character in rest for character in text)
    assert merge(project, KILO, ITEM) == [] and read(path) == merged
    remove(project, KILO)
    assert read(path) == text

    # The user adds a comment, so that the file is no longer the one that we knew.
    merge(project, KILO, ITEM)
    write(path, merged + "// later")
    remove(project, KILO)
    assert read(path).endswith("// later") and read(path).count("/*") == text.count("/*")
    assert {"instructions": [], **load_jsonc(read(path))} == {"instructions": [], **before}


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("theirs", [{}, {"instructions": ["a.md"]}], ids=["none", "a list"])
def test_settings_that_the_host_has_saved_again(theirs, indent, project):
    path = write(project / KILO, json.dumps({"model": "m", **theirs}))
    merge(project, KILO, ITEM)
    saved = {"$schema": SETTINGS["$schema"], **json.loads(read(path)), "theme": "dark"}
    write(path, json.dumps(saved, indent=indent, sort_keys=True))
    assert merge(project, KILO, ITEM) == []
    remove(project, KILO)
    del saved["instructions"]
    expected = json.dumps({**saved, **theirs}, indent=indent, sort_keys=True)
    assert read(path).replace(" ", "") == expected.replace(" ", "")
    assert indent is None or read(path) == expected


@pytest.mark.parametrize("text", [None, "", "\ufeff", "// Nothing yet", "{}", "{ }\r\n"], ids=ascii)
def test_settings_with_nothing_in_them(text, project):
    if text is not None:
        write(project / KILO, text)
    merge(project, KILO, ITEM)
    assert load_jsonc(read(project / KILO))["instructions"] == [ITEM]
    remove(project, KILO)
    assert (read(project / KILO) if (project / KILO).exists() else None) == text
