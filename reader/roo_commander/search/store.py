"""The FTS5 index of the skills' words, kept in the cache folder and updated skill by skill.

A row is one part of a skill: its name, its description and keywords, or a section of its body.
The index holds no text and no statistics that ranking uses, so a changed skill's old rows can
stay in it unseen until they outnumber the rest.
"""

from __future__ import annotations

import os
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Iterable

from ..discovery.scan import Progress
from ..skills.model import Skill
from ..support import cache
from ..support.files import temp_name
from ..support.markdown import scan
from ..support.text import clip, encode, one_line
from .tokens import prepare, split

NAME, ABOUT, BODY = 0, 1, 2  # the parts; the sections count on from BODY
PART_BITS = 12  # a row's id is the skill's id, then this many bits for the part
PART_MASK = (1 << PART_BITS) - 1

_TOKENIZE = "tokenize='porter unicode61 remove_diacritics 2'"
_SCHEMA = f"""
CREATE TABLE skills(id INTEGER PRIMARY KEY AUTOINCREMENT, key, sizes);
CREATE TABLE details(id INTEGER PRIMARY KEY, words, titles); -- apart, as seldom read
CREATE TABLE seal(build, moment);
CREATE VIRTUAL TABLE parts USING fts5(text, content='', columnsize=0, {_TOKENIZE});
CREATE VIRTUAL TABLE places USING fts5vocab(parts, instance);
INSERT INTO parts(parts, rank) VALUES ('hashsize', 16000000);
"""
_SCRATCH = f"""
PRAGMA temp_store = MEMORY;
CREATE VIRTUAL TABLE temp.query USING fts5(text, {_TOKENIZE});
CREATE VIRTUAL TABLE temp.stems USING fts5vocab(query, instance);
"""


class FullText:
    def __init__(self, db: sqlite3.Connection, skills: list[Skill]) -> None:
        self.db = db
        wanted = {_key(skill): skill for skill in skills}
        rows = db.execute("SELECT id, key, sizes FROM skills").fetchall()
        self.skills = {number: wanted[key] for number, key, _ in rows if key in wanted}
        # The length of each part, by skill.
        self.sizes = {n: memoryview(s).cast("I") for n, key, s in rows if key in wanted}
        self.complete = len(self.skills) == len(skills)
        self.dead = len(rows) - len(self.skills)

    def counts(self, word: str) -> list[tuple[int, int]]:
        """Each row that holds a form of the word, and how often."""
        self.db.execute("DELETE FROM query")
        self.db.execute("INSERT INTO query VALUES (?)", (word,))
        stems = self.db.execute("SELECT term FROM stems").fetchall()
        if len(stems) != 1:
            return self.matches(f'"{word}"')
        # Counting here takes half the time that GROUP BY does.
        query = "SELECT coalesce(group_concat(doc, ' '), '') FROM places WHERE term=?"
        times = Counter(self.db.execute(query, *stems).fetchone()[0].split())
        return self._live(zip(map(int, times), times.values()))

    def matches(self, expression: str) -> list[tuple[int, int]]:
        rows = self.db.execute("SELECT rowid, 1 FROM parts WHERE parts MATCH ?", (expression,))
        return self._live(rows)

    def _live(self, rows: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
        return [r for r in rows if r[0] >> PART_BITS in self.skills] if self.dead else list(rows)

    def holds(self, word: str) -> bool:
        rows = self.db.execute("SELECT rowid FROM parts WHERE parts MATCH ?", (f'"{word}"',))
        return any(row >> PART_BITS in self.skills for (row,) in rows)

    def vocabulary(self) -> list[str]:
        """The words of names, descriptions and keywords, once for each skill that has them."""
        rows = self.db.execute("SELECT id, words FROM details")
        return " ".join(words for number, words in rows if number in self.skills).split()

    def title(self, row: int) -> str:
        query = "SELECT titles FROM details WHERE id=?"
        (titles,) = self.db.execute(query, (row >> PART_BITS,)).fetchone()
        return str(titles.split("\n")[(row & PART_MASK) - BODY])


def open_index(path: str, skills: list[Skill], progress: Progress | None) -> FullText:
    """An index of just these skills: the one at `path`, brought up to date if need be."""
    old = _open_cached(path, skills)
    if not (old and old.complete):
        temp = temp_name(path)
        try:
            cache.make_room(path)
            fresh = _update(sqlite3.connect(temp), old, skills, progress)
            # The file's time, noted inside it, shows later that nothing else has written to it.
            moment = int(time.time()) // 2 * 2 - 2
            with fresh.db:
                fresh.db.execute("DELETE FROM seal")
                fresh.db.execute("INSERT INTO seal VALUES (?, ?)", (str(cache.BUILD), moment))
            fresh.db.close()
            os.utime(temp, (moment, moment))
            os.replace(temp, path)
        except (OSError, sqlite3.Error):
            pass
        finally:
            if os.path.exists(temp):
                os.remove(temp)
        old = _open_cached(path, skills)
    return old if old and old.complete else uncached(skills, progress)


def uncached(skills: list[Skill], progress: Progress | None) -> FullText:
    index = _update(sqlite3.connect(""), None, skills, progress)
    index.db.executescript(_SCRATCH)
    return index


def _open_cached(path: str, skills: list[Skill]) -> FullText | None:
    address = "".join(f"%{byte:02x}" for byte in os.fsencode(path))
    db = None
    try:
        expected = (str(cache.BUILD), os.stat(path).st_mtime)
        db = sqlite3.connect(f"file:{address}?mode=ro&immutable=1", uri=True)
        if db.execute("SELECT build, moment FROM seal").fetchone() == expected:
            db.executescript(_SCRATCH)
            return FullText(db, skills)
    except (OSError, sqlite3.Error, TypeError):
        pass
    if db:
        db.close()
    return None


def _update(
    db: sqlite3.Connection, old: FullText | None, skills: list[Skill], progress: Progress | None
) -> FullText:
    missing = skills
    try:
        if old and old.dead < len(old.skills):
            old.db.backup(db)
            have = set(old.skills.values())
            missing = [skill for skill in skills if skill not in have]
        else:
            db.executescript(_SCHEMA)
        db.execute("PRAGMA journal_mode = OFF")
        with db:
            for number, skill in enumerate(missing, 1):
                if progress:
                    progress(number)
                _insert(db, skill)
    except BaseException:
        db.close()
        raise
    finally:
        if old:
            old.db.close()
    return FullText(db, skills)


def _insert(db: sqlite3.Connection, skill: Skill) -> None:
    name = " ".join(dict.fromkeys(f"{skill.name} {skill.title}".lower().replace("-", " ").split()))
    about = ", ".join([skill.description, *skill.facts.keywords])
    titles, sections = _sections(skill.body())
    texts = [prepare(text) for text in (name, about, *sections)]
    sizes = b"".join(len(text).to_bytes(4, sys.byteorder) for text in texts)
    words = " ".join(set(split(f"{name} {about}")))
    number = (
        db.execute("INSERT INTO skills VALUES (NULL, ?, ?)", (_key(skill), sizes)).lastrowid or 0
    )
    db.execute("INSERT INTO details VALUES (?, ?, ?)", (number, words, "\n".join(titles)))
    rows = enumerate(texts, number << PART_BITS)
    db.executemany("INSERT INTO parts(rowid, text) VALUES (?, ?)", rows)


def _sections(body: str) -> tuple[list[str], list[str]]:
    """Titles and texts. A heading with nothing of its own under it joins the next section."""
    titles = [""]
    sections: list[list[str]] = [[]]
    for line, level, _ in scan(body):
        if level and len(sections) < PART_MASK - BODY:
            if sum(not old.isspace() for old in sections[-1]) > bool(titles[-1]):
                titles.append("")
                sections.append([])
            titles[-1] = clip(one_line(line.strip()[level:]), 200)
        sections[-1].append(line)
    return titles, ["".join(lines) for lines in sections]


def _key(skill: Skill) -> bytes:
    return encode(f"{skill.facts.checksum} {skill.path} {skill.name}")
