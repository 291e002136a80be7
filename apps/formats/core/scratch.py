"""Somewhere to remember, sort and join more than should be held in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from apps.base.core.errors import ClinSynthError


@contextmanager
def scratch(schema: str) -> Iterator[sqlite3.Connection]:
    """A private database on disk. SQLite unlinks its file at once, so not even a crash leaves notes behind."""
    # A generator that holds one may be finished by another thread than the one that started it.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.executescript(f"PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; {schema}")
        try:
            yield database
        except sqlite3.OperationalError as error:
            raise ClinSynthError(f"cannot use the temporary folder (TMPDIR): {error}") from error
