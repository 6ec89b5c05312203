"""Keep the index in the cache folder. Trouble with that file costs time and changes no answer.

A search is one SQLite transaction, which brings the index up to date and then reads it.
"""

from __future__ import annotations

import os
import sqlite3
import time
from contextlib import closing, suppress
from typing import Callable, TypeVar

from ..skill.model import Skill
from ..support import cache
from .index import SCHEMA, Index

LOCK_WAIT_SECONDS = 2.0
IN_MEMORY = ":memory:"

# The seal shows up a write that was cut short, so no journal file or wait for the disk is needed.
_BEGIN = """
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;
PRAGMA temp_store = MEMORY;
PRAGMA page_size = 16384;
BEGIN;
"""

Answer = TypeVar("Answer")


def ask_index(path: str, skills: list[Skill], ask: Callable[[Index], Answer]) -> Answer:
    """What `ask` gives for an index of exactly these skills."""
    for _ in range(2):
        try:
            cache.make_room(path)
            return _transaction(path, skills, ask)
        except (OSError, sqlite3.OperationalError):  # locked, unwritable or full
            break
        except sqlite3.DatabaseError:  # damaged: start a new one
            with suppress(OSError):
                os.remove(path)
    return _transaction(IN_MEMORY, skills, ask)


def _transaction(path: str, skills: list[Skill], ask: Callable[[Index], Answer]) -> Answer:
    with closing(sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as db:
        db.executescript(_BEGIN)
        if db.execute("PRAGMA schema_version").fetchone()[0]:
            _check_seal(db, path)
        else:
            for statement in SCHEMA:
                db.execute(statement)
        index = Index(db, skills)
        answer = ask(index)
        if path != IN_MEMORY and index.changed:
            _commit_and_seal(db, path)
        return answer


def _commit_and_seal(db: sqlite3.Connection, path: str) -> None:
    """SQLite has no checksums. So the file records its own time, which any other write changes."""
    moment = int(time.time()) // 2 * 2 - 2  # already past, and even for FAT's sake
    db.execute(f"PRAGMA user_version={_seal(moment)}")
    db.execute("COMMIT")
    db.close()
    os.utime(path, (moment, moment))


def _check_seal(db: sqlite3.Connection, path: str) -> None:
    if db.execute("PRAGMA user_version").fetchone()[0] != _seal(os.stat(path).st_mtime):
        raise sqlite3.DatabaseError("written by another program or version")


def _seal(moment: float) -> int:
    return (int(moment) ^ cache.BUILD) & 0x7FFFFFFF
