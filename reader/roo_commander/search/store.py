"""The store of words: one SQLite (FTS5) file in the cache folder, for all of a user's projects.

Each version of a skill is added once, and is never changed. A search sees only the skills that it
asks about, so nothing else in the file can affect its answer. If the file is locked or damaged,
the search takes longer and gives the same answer.
"""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Callable, TypeVar

from .. import __version__
from ..skill import Skill
from ..support import cache
from ..support.errors import BadFile
from ..support.files import read_bytes
from ..support.text import encode
from .words import as_spelt, fold, is_unspaced, second_spellings, split

PARTS = 4  # A skill's head is its name and description, and its body an opening and the rest.
OPENING_CHARACTERS = 1200  # A body says what it is about at its start.

SPARE_SKILLS = 2000  # The store starts anew past twice the largest search, and this many more.
LOCK_WAIT_SECONDS = 2.0

_TOKENIZER = "tokenize='porter unicode61 remove_diacritics 2'"

# A row of `parts` has the id `PARTS * skill + part`. Only its words are kept, and not its text.
# `among` is how many skills the search that added this one had.
# The only way to reach SQLite's stemmer is to put text in a table and look at the result.
_OPEN = f"""
PRAGMA temp_store = MEMORY;
BEGIN;
CREATE TABLE IF NOT EXISTS skills(id INTEGER PRIMARY KEY, key, head_size, body_size, among);
CREATE VIRTUAL TABLE IF NOT EXISTS parts USING fts5(text, content='', columnsize=0, {_TOKENIZER});
CREATE VIRTUAL TABLE IF NOT EXISTS occurrences USING fts5vocab(parts, instance);
CREATE VIRTUAL TABLE temp.to_stem USING fts5(text, content='', {_TOKENIZER});
CREATE VIRTUAL TABLE temp.stemmed USING fts5vocab(to_stem, instance);
"""

Counts = dict[int, list[int]]  # by skill: how many times something occurs in each of its parts
Answer = TypeVar("Answer")


class Store:
    """Adds what `db` lacks of these skills, and answers questions about their words alone."""

    def __init__(self, db: sqlite3.Connection, skills: list[Skill]) -> None:
        self._db = db
        self.skills: dict[int, Skill] = {}  # by id, as are the sizes
        self.head_sizes: dict[int, int] = {}
        self.body_sizes: dict[int, int] = {}
        self._counts: dict[str, Counts] = {}  # by word
        self._empty_if_overgrown()
        rows = db.execute("SELECT key, id, head_size, body_size FROM skills")
        stored = {row[0]: row[1:] for row in rows}
        for skill in skills:
            number, head_size, body_size = stored.get(_key(skill)) or self._add(skill, len(skills))
            self.skills[number] = skill
            self.head_sizes[number] = head_size
            self.body_sizes[number] = body_size
        self.mean_head_size = sum(self.head_sizes.values()) / len(skills) or 1
        self.mean_body_size = sum(self.body_sizes.values()) / len(skills) or 1

    def count(self, word: str) -> Counts:
        """Where any form of a folded word occurs."""
        if word not in self._counts:
            self._counts[word] = self._count(word)
        return self._counts[word]

    def _count(self, word: str) -> Counts:
        if len(word) == 1 and is_unspaced(word):  # Such scripts are stored as pairs of characters.
            return self.match(f'"{word}"*')
        # Counting here takes half the time that GROUP BY does.
        query = "SELECT coalesce(group_concat(doc, ' '), '') FROM occurrences WHERE term = ?"
        times: Counter[str] = Counter()
        for stem in self._stems(" ".join([word, *second_spellings(word)])):
            (rows,) = self._db.execute(query, [stem]).fetchone()
            times |= Counter(rows.split())
        return self._by_skill(zip(map(int, times), times.values()))

    def match(self, expression: str) -> Counts:
        """The parts that match an FTS5 expression, each counted once."""
        query = "SELECT rowid, 1 FROM parts WHERE parts MATCH ?"
        return self._by_skill(self._db.execute(query, [expression]))

    def _stems(self, folded: str) -> set[str]:
        self._db.execute("INSERT INTO to_stem(to_stem) VALUES ('delete-all')")
        self._db.execute("INSERT INTO to_stem VALUES (?)", [encode(folded)])
        return {stem for (stem,) in self._db.execute("SELECT term FROM stemmed")}

    def _by_skill(self, rows: Iterable[tuple[int, int]]) -> Counts:
        counts: Counts = {}
        for row, times in rows:
            number, part = divmod(row, PARTS)
            if number in self.skills:
                counts.setdefault(number, [0] * PARTS)[part] = times
        return counts

    def _empty_if_overgrown(self) -> None:
        stored, largest = self._db.execute("SELECT count(*), max(among) FROM skills").fetchone()
        if stored and stored > 2 * largest + SPARE_SKILLS:
            self._db.execute("DELETE FROM skills")
            self._db.execute("INSERT INTO parts(parts) VALUES ('delete-all')")

    def _add(self, skill: Skill, among: int) -> tuple[int, int, int]:
        """Returns its id, and the sizes of its head and body."""
        key, body = _key(skill), _body_of(skill)
        if body is None:  # With no key, the next search reads it again.
            key, body = b"", ""
        name, description, body = map(fold, [*head_of(skill), body])
        name = " ".join(dict.fromkeys(split(name)))  # The title mostly repeats it.
        cut = f"{body} ".rfind(" ", 0, OPENING_CHARACTERS) + 1
        head_size = len(name) + len(description)
        insert = "INSERT INTO skills VALUES (NULL, ?, ?, ?, ?)"
        number = self._db.execute(insert, [key, head_size, len(body), among]).lastrowid or 0
        spelt = " ".join(map(as_spelt, split(f"{name} {description}")))
        for part, text in enumerate([name, f"{description} {spelt}", body[:cut], body[cut:]]):
            words = encode(" ".join([text, *second_spellings(text)]))
            row = PARTS * number + part
            self._db.execute("INSERT INTO parts(rowid, text) VALUES (?, ?)", [row, words])
        return number, head_size, len(body)


def head_of(skill: Skill) -> tuple[str, str]:
    """Its names, and its description with its keywords."""
    return f"{skill.name} {skill.title}", ", ".join([skill.description, *skill.facts.keywords])


def _body_of(skill: Skill) -> str | None:
    """None if the file is no longer the one that the skill's facts came from."""
    try:
        data = read_bytes(skill.path)
    except (OSError, BadFile):
        return None
    if zlib.crc32(data) != skill.facts.checksum:
        return None
    return skill.without_frontmatter(data)


def _key(skill: Skill) -> bytes:
    return encode(f"{skill.facts.checksum} {skill.path} {skill.name}")


def ask_store(skills: list[Skill], ask: Callable[[Store], Answer], cached: bool) -> Answer:
    """What `ask` gives for a store of these skills. Unless `cached`, that is only in memory."""
    if cached:
        path = os.path.join(cache.folder(), f"{__version__}.words")
        try:
            cache.make_room(path)
            return _transaction(path, skills, ask)
        except (OSError, sqlite3.OperationalError):  # locked, unwritable or full
            pass
        except Exception:  # Damage can show as any error. One of our own comes again below.
            with suppress(OSError):
                os.remove(path)
    return _transaction(":memory:", skills, ask)


def _transaction(path: str, skills: list[Skill], ask: Callable[[Store], Answer]) -> Answer:
    with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as db:
        db.executescript(_OPEN)
        answer = ask(Store(db, skills))
        db.commit()
        return answer
