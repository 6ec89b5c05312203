"""The SQLite (FTS5) index of the skills' words, which is kept in the cache folder.

A row is one part of a skill: its name, its description and keywords, or a section of its body.
A search is one transaction, which brings the index up to date and then reads it. If the file is
locked or damaged, the search takes longer and gives the same answer.
"""

from __future__ import annotations

import os
import re
import sqlite3
import sys
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Callable, TypeVar

from ..skill.model import Skill
from ..support import cache
from ..support.errors import BadFile
from ..support.files import read_bytes
from ..support.markdown import scan
from ..support.text import encode
from .tokens import misleading_stems, prepare, split

NAME, ABOUT, BODY = 0, 1, 2  # the parts of a skill; its sections are BODY, BODY + 1 and so on
PART_BITS = 12  # a row's id is the skill's id, then this many bits for the part
PART_MASK = (1 << PART_BITS) - 1

Rows = dict[int, int]  # how many times something occurs, by row

_TOKENIZE = "tokenize='porter unicode61 remove_diacritics 2'"
_SCHEMA = (
    "CREATE TABLE skills(id INTEGER PRIMARY KEY, key, sizes)",
    "CREATE TABLE details(id INTEGER PRIMARY KEY, words, headings)",  # which is seldom read
    f"CREATE VIRTUAL TABLE parts USING fts5(text, columnsize=0, {_TOKENIZE})",
    "CREATE VIRTUAL TABLE occurrences USING fts5vocab(parts, instance)",
    "INSERT INTO parts(parts, rank) VALUES ('hashsize', 16000000)",  # bytes held before a write
)
# The only way to reach SQLite's stemmer is to index some text and look at the result.
_STEMMER = (
    f"CREATE VIRTUAL TABLE temp.to_stem USING fts5(text, content='', {_TOKENIZE})",
    "CREATE VIRTUAL TABLE temp.stemmed USING fts5vocab(to_stem, instance)",
)

LOCK_WAIT_SECONDS = 2.0
IN_MEMORY = ":memory:"

# `_check_write_mark` notices a write that was cut short, so SQLite needs no journal file, and need
# not wait for the disk.
_BEGIN = """
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;
PRAGMA temp_store = MEMORY;
PRAGMA page_size = 16384;
BEGIN;
"""

Answer = TypeVar("Answer")


class WordIndex:
    """Makes `db` hold exactly these skills, and answers questions about their words."""

    def __init__(self, db: sqlite3.Connection, skills: list[Skill]) -> None:
        self._db = db
        self.skills: dict[int, Skill] = {}  # by id
        self.sizes: dict[int, Sequence[int]] = {}  # the length of each part, by skill
        missing = {_key(skill): skill for skill in skills}
        for number, key, sizes in db.execute("SELECT id, key, sizes FROM skills").fetchall():
            if key in missing:
                self._remember(number, missing.pop(key), sizes)
            else:
                self._delete(number)
        for skill in missing.values():
            self._insert(skill)
        self.changed = db.total_changes > 0
        for statement in _STEMMER:
            db.execute(statement)

    def counts(self, word: str) -> Rows:
        """The rows that hold a form of the word."""
        (stems,) = self.stems([word])
        if len(stems) != 1:
            return self.matches(f'"{word}"')
        # Counting here takes half the time that GROUP BY does.
        query = "SELECT coalesce(group_concat(doc, ' '), '') FROM occurrences WHERE term=?"
        times = Counter(self._db.execute(query, stems).fetchone()[0].split())
        rows = dict(zip(map(int, times), times.values()))
        for other in misleading_stems(word):
            if self.stems([other]) == [stems]:
                apart = self._counts_as_spelt(other)
                if re.fullmatch(_forms(other), word):
                    return apart
                rows = {row: n - apart.get(row, 0) for row, n in rows.items()}
        return {row: n for row, n in rows.items() if n > 0}

    def _counts_as_spelt(self, word: str) -> Rows:
        """The rows that hold the word or its plural, and not merely its stem."""
        query = "SELECT rowid, text FROM parts WHERE parts MATCH ? AND text LIKE ?"
        rows = self._db.execute(query, (f'"{word}"', f"%{word.removesuffix('y')}%"))
        pattern = re.compile(rf"{_forms(word)}(?![^\W_])")
        return {row: n for row, text in rows if (n := len(pattern.findall(text.lower())))}

    def matches(self, expression: str) -> Rows:
        """The rows that match an FTS5 expression, each counted once."""
        query = "SELECT rowid, 1 FROM parts WHERE parts MATCH ?"
        return dict(self._db.execute(query, (expression,)))

    def holds(self, word: str) -> bool:
        query = "SELECT 1 FROM parts WHERE parts MATCH ? LIMIT 1"
        return bool(self._db.execute(query, (f'"{word}"',)).fetchall())

    def stems(self, texts: list[str]) -> list[list[str]]:
        """For each prepared text, the stems of its words."""
        self._db.execute("INSERT INTO to_stem(to_stem) VALUES ('delete-all')")
        self._db.executemany("INSERT INTO to_stem(rowid, text) VALUES (?, ?)", enumerate(texts))
        found: list[list[str]] = [[] for _ in texts]
        for position, stem in self._db.execute("SELECT doc, term FROM stemmed"):
            found[position].append(stem)
        return found

    def vocabulary(self) -> list[str]:
        """The words of names, descriptions and keywords, once for each skill that has them."""
        return " ".join(words for (words,) in self._db.execute("SELECT words FROM details")).split()

    def headings(self, number: int) -> list[str]:
        """The heading line of each of a skill's sections."""
        (lines,) = self._db.execute("SELECT headings FROM details WHERE id=?", (number,)).fetchone()
        return str(lines).split("\n")

    def _remember(self, number: int, skill: Skill, sizes: bytes) -> None:
        self.skills[number], self.sizes[number] = skill, memoryview(sizes).cast("I")

    def _delete(self, number: int) -> None:
        first = number << PART_BITS
        self._db.execute(
            "DELETE FROM parts WHERE rowid BETWEEN ? AND ?", (first, first + PART_MASK)
        )
        self._db.execute("DELETE FROM details WHERE id=?", (number,))
        self._db.execute("DELETE FROM skills WHERE id=?", (number,))

    def _insert(self, skill: Skill) -> None:
        body = _body(skill)
        key = b"" if body is None else _key(skill)  # With no key, the next run indexes it again.
        headings, sections = _split_at_headings(body or "")
        name = " ".join(dict.fromkeys(split(f"{skill.name} {skill.title}")))
        about = ", ".join([skill.description, *skill.facts.keywords])
        texts = [name, prepare(about), *map(prepare, sections)]
        sizes = b"".join(len(text).to_bytes(4, sys.byteorder) for text in texts)
        words = " ".join({*name.split(), *split(about)})

        db = self._db
        number = db.execute("INSERT INTO skills VALUES (NULL, ?, ?)", (key, sizes)).lastrowid or 0
        db.execute("INSERT INTO details VALUES (?, ?, ?)", (number, words, "\n".join(headings)))
        rows = enumerate(texts, number << PART_BITS)
        db.executemany("INSERT INTO parts(rowid, text) VALUES (?, ?)", rows)
        self._remember(number, skill, sizes)


def _forms(word: str) -> str:
    """A pattern for a word, its plural and its adverb."""
    return f"{word[:-1]}(?:y|ies)" if word.endswith("y") else f"{word}(?:s|ly)?"


def _body(skill: Skill) -> str | None:
    """None if the file is no longer the one that the skill's facts came from."""
    try:
        data = read_bytes(skill.path)
    except (OSError, BadFile):
        return None
    return skill.without_frontmatter(data) if zlib.crc32(data) == skill.facts.checksum else None


def _split_at_headings(body: str) -> tuple[list[str], list[str]]:
    """Each section's heading line, and its text. The first is what precedes any heading."""
    body = "\n" + body
    # Only these lines matter to `scan`, and they are a small part of the whole.
    lines = list(re.finditer(r"\n([ \t]*(?:#|```|~~~).*)", body))
    scanned = scan("\n".join(line[1] for line in lines))
    headings = [line for line, (_, level, _) in zip(lines, scanned) if level][: PART_MASK - BODY]
    cuts = [0, *(heading.start() for heading in headings), len(body)]
    texts = [body[start:end] for start, end in zip(cuts, cuts[1:])]
    return ["", *(heading[1] for heading in headings)], texts


def _key(skill: Skill) -> bytes:
    return encode(f"{skill.facts.checksum} {skill.path} {skill.name}")


def ask_index(path: str, skills: list[Skill], ask: Callable[[WordIndex], Answer]) -> Answer:
    """What `ask` gives for an index of exactly these skills."""
    for _ in range(0 if path == IN_MEMORY else 2):
        try:
            cache.make_room(path)
            return _transaction(path, skills, ask)
        except (OSError, sqlite3.OperationalError):  # locked, unwritable or full
            break
        except sqlite3.DatabaseError:  # damaged: start a new one
            with suppress(OSError):
                os.remove(path)
    return _transaction(IN_MEMORY, skills, ask)


def _transaction(path: str, skills: list[Skill], ask: Callable[[WordIndex], Answer]) -> Answer:
    with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as db:
        db.executescript(_BEGIN)
        if db.execute("PRAGMA schema_version").fetchone()[0]:
            _check_write_mark(db, path)
        else:
            for statement in _SCHEMA:
                db.execute(statement)
        index = WordIndex(db, skills)
        answer = ask(index)
        if path != IN_MEMORY and index.changed:
            _commit(db, path)
        return answer


def _commit(db: sqlite3.Connection, path: str) -> None:
    """SQLite has no checksums. So we store the file's modification time inside the file.

    Any other write changes that time, and the two then no longer agree.
    """
    moment = int(time.time()) // 2 * 2 - 2  # in the past, and even, as FAT stores no odd seconds
    db.execute(f"PRAGMA user_version={_write_mark(moment)}")
    db.execute("COMMIT")
    db.close()
    os.utime(path, (moment, moment))


def _check_write_mark(db: sqlite3.Connection, path: str) -> None:
    if db.execute("PRAGMA user_version").fetchone()[0] != _write_mark(os.stat(path).st_mtime):
        raise sqlite3.DatabaseError("written by another program or version")


def _write_mark(moment: float) -> int:
    return (int(moment) ^ cache.BUILD) & 0x7FFFFFFF
