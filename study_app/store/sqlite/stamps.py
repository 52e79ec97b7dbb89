"""The stamp in a SQLite file's header, which tells one state of a database from any other.

Each write raises a count and draws a random mark, and keeps the mark before it. So the first
stamp in a write-ahead log names the state that the log began from.
"""

import os
import secrets
import sqlite3
import struct
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote

_MARKS = 2**15
_PRAGMAS = ("application_id", "user_version", "schema_version")


class Stamp(NamedTuple):
    marks: int
    """The last two random marks, or 0 if only earlier releases wrote the file."""
    writes: int
    schema_changes: int

    @classmethod
    def of(cls, connection: sqlite3.Connection) -> Self:
        return cls(*(connection.execute(f"PRAGMA {name}").fetchone()[0] for name in _PRAGMAS))

    @classmethod
    def in_file(cls, path: Path) -> Self | None:
        """The stamp in the file, whatever its log holds. None if the file is no database."""
        try:
            with closing(without_log(path)) as connection:
                return cls.of(connection)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                return None
            raise

    @classmethod
    def on_page(cls, first_page: bytes) -> Self:
        return cls(*(struct.unpack_from(">i", first_page, at)[0] for at in (68, 60, 40)))

    def leads_to(self, later: "Stamp") -> bool:
        """Whether one transaction can give the later stamp. VACUUM leaves the marks alone."""
        writes = later.writes - self.writes
        is_marked_next = writes == 1 and later.marks // _MARKS == self.marks % _MARKS
        is_unmarked = writes in (0, 1) and later.marks == self.marks
        return (is_marked_next or is_unmarked) and self.schema_changes <= later.schema_changes


def stamp_write(connection: sqlite3.Connection) -> None:
    stamp = Stamp.of(connection)
    last = new = stamp.marks % _MARKS
    while new in (0, last):
        new = secrets.randbelow(_MARKS)
    connection.execute(f"PRAGMA application_id = {last * _MARKS + new}")
    connection.execute(f"PRAGMA user_version = {stamp.writes + 1}")


def uri_of(path: Path) -> str:
    """SQLite's URI of a file. It refuses that of `Path.as_uri` for a Windows network drive."""
    return f"file:{quote(os.fsencode(path), safe='')}"


def without_log(path: Path) -> sqlite3.Connection:
    """Reads the file alone. Closing a plain `open` would drop this process's locks on it."""
    connection = sqlite3.connect(f"{uri_of(path)}?immutable=1", uri=True)
    # In the middle of a checkpoint, the header counts pages that are not there yet.
    connection.execute("PRAGMA writable_schema=ON")
    return connection
