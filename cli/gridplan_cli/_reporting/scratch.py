"""A temporary database, which holds on disk what would otherwise grow in memory with a run."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from gridplan import GridplanError


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    try:
        # SQLite keeps a database without a name in a file that no other process sees, and that
        # goes when this one ends.
        with closing(sqlite3.connect("")) as database:
            database.execute("PRAGMA journal_mode = OFF")
            yield database
    except sqlite3.OperationalError as error:
        raise GridplanError(
            f"a temporary file cannot be written ({error}); "
            "free some space, or set TMPDIR to a folder that has some"
        ) from None
