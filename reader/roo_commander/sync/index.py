"""The text of the index. It names every skill, and describes those that matter most.

A project's index has two files. The shared one is committed, and has the project's skills. The
personal one has whatever the shared one does not say, or says wrongly for this machine.
"""

import os
import re
from collections import Counter
from typing import NamedTuple

from ..project import Project, shared_root
from ..skill import Skill
from ..support.files import is_inside
from ..support.shell import quote
from ..support.text import clip, count, one_line, shorten, size
from .places import PERSONAL_TITLE, SHARED_TITLE

# All of this is sent with every request, so it has ceilings, in bytes.
RULES_BYTES = 3200  # set aside for the shared rules, and for the index's opening lines
USUAL_BYTES, USUAL_SKILLS = 33_000, 1000  # for rules and index, up to so many skills
MOST_BYTES = 40_000  # the same for any number
DESCRIPTION_BYTES = 10_000
LEAST_DESCRIPTION_BYTES = 2000  # kept free even where names must go
REMARK_BYTES = 2000  # for saying which names have gone
# The shared file cannot know of anyone's personal skills, so it leaves this much for them.
PERSONAL_BYTES, PERSONAL_DESCRIPTION_BYTES = 6000, 4000

FEW_SKILLS = 75  # Up to this many, each has a description.
SHORT, MEDIUM, LONG = 110, 160, 320  # lengths of one description
LINE_BYTES = len("- : \n")
BARE_NAMES = "In the same folder, by name only:"

_HEADING = re.compile(r"## `(?P<folder>.*)`")
_ITEM = re.compile(r'[-*+] +(?P<name>"[^"]*"|\S+?)(?: \((?P<notes>.*?)\))?(?:: (?P<about>.*))?')


class Entry(NamedTuple):
    """What the index can say of one skill."""

    skill: Skill
    folder: str  # which holds the skill's own folder
    name: str  # of the skill's own folder
    notes: str

    @property
    def heading(self) -> str:
        return f"## `{self.folder}`" + (" (the user's own)" if self.skill.own else "")

    @property
    def key(self) -> tuple[str, str]:
        return self.folder, _quoted(self.name)


class Line(NamedTuple):
    """What the shared file says of one skill."""

    path: str  # of its folder
    notes: str
    description: str


class Index(NamedTuple):
    text: str
    descriptions: dict[str, str]  # by the path of each skill that it names; empty for a bare name


def shown_path(project: Project, path: str) -> str:
    """A path as the model is given it: from the project where a clone has it too, else whole."""
    if not project.is_global and is_inside(path, shared_root(project)):
        path = os.path.relpath(path, project.root)
    return path.replace(os.sep, "/")


def needs_paging(skill: Skill) -> bool:
    """Whether a host's file tool would miss or misread the skill, so that `read` must give it."""
    is_found = os.path.basename(skill.path) == "SKILL.md" and skill.path.isprintable()
    return not (is_found and skill.facts.is_plain_file)


def render_shared(project: Project, skills: list[Skill], remark: str = "") -> Index:
    """One sorted line for each skill, and no total, so that branches merge."""
    room, for_descriptions = MOST_BYTES - RULES_BYTES, DESCRIPTION_BYTES
    if project.settings.personal_skills:
        room -= PERSONAL_BYTES
        for_descriptions -= PERSONAL_DESCRIPTION_BYTES
    entries = _entries(project, skills)
    opening = f"{SHARED_TITLE}\n{remark}"
    return _render(opening, entries, len(entries), room, for_descriptions, one_per_line=True)


def render_personal(project: Project, skills: list[Skill], shared_text: str = "") -> Index:
    """The index of those of `skills` that `shared_text`, the shared file as it stands, lacks."""
    shared = _parse(shared_text)
    spent = sum(size(line.description) + LINE_BYTES for line in shared.values())
    entries = []
    for entry in _entries(project, skills):
        line = shared.pop(entry.key, None)
        if not (line and _is_enough(line, entry)):
            entries.append(entry)
    if not entries and not shared:
        return Index("", {})
    opening = f"{PERSONAL_TITLE}\n"
    if shared:
        paths = [line.path for line in shared.values()]
        opening += f"\nDo not use these of the project's index: {clip(' '.join(paths), 2000)}\n"
    room = MOST_BYTES - RULES_BYTES - size(shared_text)
    return _render(opening, entries, len(skills), room, DESCRIPTION_BYTES - spent)


def descriptions_in(shared_text: str, project: Project, skills: list[Skill]) -> dict[str, str]:
    """What the shared file says of those of `skills` that it names, by their paths."""
    shared = _parse(shared_text)
    entries = (entry for entry in _entries(project, skills) if entry.key in shared)
    return {entry.skill.path: shared[entry.key].description for entry in entries}


def says_the_same(one: str, other: str) -> bool:
    """Whether two texts differ by no more than a Markdown formatter would change."""
    return _letters(one) == _letters(other) and _parse(one).keys() == _parse(other).keys()


def _letters(text: str) -> str:
    return re.sub(r"[\s\\*_+-]", "", text)


def _parse(shared_text: str) -> dict[tuple[str, str], Line]:
    """The shared file's lines, by the key of each one's entry."""
    found = {}
    folder = ""
    for line in shared_text.splitlines():
        if heading := _HEADING.match(line):
            folder = heading["folder"]
        elif item := _ITEM.fullmatch(line):
            name = item["name"].replace("\\", "")  # A formatter may have escaped a character.
            found[folder, name] = Line(f"{folder}/{name}", item["notes"] or "", item["about"] or "")
    return found


def _is_enough(line: Line, entry: Entry) -> bool:
    """Whether the shared file's line is still true, and has a description if the user wants one."""
    skill, said = entry.skill, line.description
    if (skill.starred_by and not said) or _letters(line.notes) != _letters(entry.notes):
        return False
    return _letters(one_line(skill.description)).startswith(_letters(said.removesuffix("…")))


def _entries(project: Project, skills: list[Skill]) -> list[Entry]:
    headings: dict[str, str] = {}
    entries = []
    for skill in skills:
        folder, name = os.path.split(skill.folder)
        if folder not in headings:
            headings[folder] = one_line(shown_path(project, folder))
        notes = []
        if needs_paging(skill):
            notes.append(f"paged: read {quote(skill.name)}")
        elif skill.name.rpartition(":")[2] != name:
            notes.append(f"called {quote(skill.name)}")
        if skill.modes:
            notes.append(f"only for mode {' or '.join(skill.modes)}")
        entries.append(Entry(skill, headings[folder], one_line(name), one_line("; ".join(notes))))
    return sorted(entries, key=lambda entry: (not entry.skill.own, entry.folder, entry.name))


def _render(
    opening: str,
    entries: list[Entry],
    total: int,
    room: int,
    for_descriptions: int,
    one_per_line: bool = False,
) -> Index:
    """`total` counts the skills of both files. `room` is for all that follows the opening."""
    room -= size(opening)
    entries, left_out = _names_that_fit(entries, room - LEAST_DESCRIPTION_BYTES, one_per_line)
    room -= size(_sections(entries, {}, one_per_line) + left_out)
    below_usual = room - (MOST_BYTES - USUAL_BYTES)
    if total <= USUAL_SKILLS and below_usual > 0:
        room = below_usual
    skills = [entry.skill for entry in entries]
    descriptions = _share_out(skills, min(room, for_descriptions), total <= FEW_SKILLS)
    return Index(opening + _sections(entries, descriptions, one_per_line) + left_out, descriptions)


def _sections(entries: list[Entry], descriptions: dict[str, str], one_per_line: bool) -> str:
    """A heading for each folder, then a line for each description, then the bare names."""
    lines: dict[str, list[str]] = {}
    names: dict[str, list[str]] = {}
    for entry in entries:
        heading, label = entry.heading, _label(entry)
        lines.setdefault(heading, [])
        if description := descriptions.get(entry.skill.path):
            lines[heading].append(f"- {label}: {description}\n")
        elif one_per_line or entry.notes:
            lines[heading].append(f"- {label}\n")
        else:
            names.setdefault(heading, []).append(label)
    text = ""
    for heading, items in lines.items():
        text += f"\n{heading}\n"
        if items:
            text += "\n" + "".join(items)
        if heading in names:
            text += f"\n{BARE_NAMES} {' '.join(names[heading])}\n"
    return text


def _label(entry: Entry) -> str:
    name = _quoted(entry.name)
    return f"{name} ({entry.notes})" if entry.notes else name


def _quoted(name: str) -> str:
    return f'"{name}"' if " " in name else name


def _names_that_fit(entries: list[Entry], room: int, one_per_line: bool) -> tuple[list[Entry], str]:
    """The entries to keep, and the lines that tell of the others.

    The largest downloaded collections go first. If loose skills alone are too many, some go too.
    """
    if size(_sections(entries, {}, one_per_line)) <= room:
        return entries, ""
    sizes = Counter(map(_collection, entries))

    def first_to_stay(entry: Entry) -> tuple[object, ...]:
        skill, collection = entry.skill, _collection(entry)
        return not _matters(skill), bool(skill.downloaded), sizes[collection], collection

    room -= REMARK_BYTES
    headings: set[str] = set()
    gone: dict[str, str] = {}  # the path of each skill, and its collection
    for entry in sorted(entries, key=first_to_stay):
        room -= size(f"- {_label(entry)}\n" if one_per_line or entry.notes else f" {_label(entry)}")
        if entry.heading not in headings:
            headings.add(entry.heading)
            room -= size(f"\n{entry.heading}\n\n\n{BARE_NAMES}\n")
        if room < 0:
            gone[entry.skill.path] = _collection(entry)
    remarks = ""
    for collection, number in Counter(gone.values()).most_common():
        line = f"\nOnly a search finds {count(number, 'more skill')} in `{collection}`.\n"
        if size(remarks + line) > REMARK_BYTES - 100:
            remarks += "\nThe same goes for some smaller collections.\n"
            break
        remarks += line
    return [entry for entry in entries if entry.skill.path not in gone], remarks


def _collection(entry: Entry) -> str:
    """The skills folder that it lies in, or the outermost folder in that which holds it."""
    categories = max(0, len(entry.skill.parts) - 2)
    return entry.folder.rsplit("/", categories)[0]


def _matters(skill: Skill) -> bool:
    return skill.own or (skill.facts.says_our and not skill.downloaded)


def _share_out(skills: list[Skill], room: int, are_few: bool) -> dict[str, str]:
    """Give out `room` in rounds. Each round describes some skills, or lengthens what they have."""
    descriptions = {skill.path: "" for skill in skills}
    ranked = _by_need(skills)
    first = [skill for skill in ranked if _matters(skill)]
    rest = [skill for skill in ranked if not _matters(skill)]
    rounds = [(first, SHORT), (first, LONG), (rest, MEDIUM if are_few else SHORT)]
    if are_few:
        # Dividing by a fixed number keeps each line as it is when another skill is added.
        rounds.insert(0, (ranked, min(SHORT, room // FEW_SKILLS - LINE_BYTES)))
    for chosen, length in rounds:
        for skill in chosen:
            old, new = descriptions[skill.path], shorten(skill.description, max(length, 30))
            cost = size(new) - size(old) + (0 if old else LINE_BYTES)
            if cost > room:
                break
            if len(new) > len(old):
                descriptions[skill.path] = new
                room -= cost
    return descriptions


def _by_need(skills: list[Skill]) -> list[Skill]:
    """In the order in which they get descriptions."""
    words = {skill.path: _words(skill.description) for skill in skills}
    users = Counter(word for skill in skills for word in {*map(str.lower, words[skill.path])})

    def clear_words(skill: Skill) -> int:
        """A word of a name is clear if the description has it in lower case, or others use it."""
        name = _words(os.path.basename(skill.folder).lower())
        return min(2, sum(word in words[skill.path] or users[word] > 1 for word in name))

    def order(skill: Skill) -> tuple[object, ...]:
        is_written_here = skill.own and skill.place.in_project
        is_chosen = bool(skill.starred_by) or is_written_here
        return not is_chosen, bool(skill.downloaded), not skill.facts.says_our, clear_words(skill)

    return sorted(skills, key=order)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{2,}", text[:1000]))
