"""Notices when an open SQLite database is no longer the file at its path.

SQLite goes on writing to a file that was deleted or replaced, and reports success.
"""

import shutil
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

LEAST_FREE_BYTES = 10_000_000


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        # While any connection is open, SQLite keeps the same write-ahead log.
        self._connection = sqlite3.connect(path, check_same_thread=False)
        self._connection.execute("PRAGMA schema_version").close()
        self._opened = self._identity()
        self._rescue_lock = threading.Lock()
        self._rescue_note = ""
        self._known_write = self._last_write()

    def close(self) -> None:
        self._connection.close()

    def replacement_fault(self) -> str | None:
        if self._identity() == self._opened:
            return None
        return (
            f"it was deleted, moved or replaced while in use. {self._rescue()} Stop the server, "
            f"put the file with all the answers at {self._path}, and start it again"
        )

    def overwrite_fault(self) -> str | None:
        """A copy made over the file keeps its identity, so look inside after a foreign write."""
        written = self._last_write()
        if written != self._known_write and not self._is_intact():
            return (
                "it was overwritten or damaged while in use. Stop the server, and restore a backup"
            )
        self._known_write = written
        return None

    def note_own_write(self) -> None:
        self._known_write = self._last_write()

    def room_fault(self) -> str | None:
        free = shutil.disk_usage(self._path).free
        if free >= LEAST_FREE_BYTES:
            return None
        return f"its disk is full, with {free / 1e6:.1f} MB left. Make room"

    def _identity(self) -> list[tuple[int, int] | None]:
        def inode(suffix: str) -> tuple[int, int] | None:
            try:
                status = Path(f"{real_path}{suffix}").stat()
            except OSError:
                return None
            return status.st_dev, status.st_ino

        real_path = self._path.resolve()
        return [inode(suffix) for suffix in ("", "-wal", "-shm")]

    def _last_write(self) -> tuple[int, int]:
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns

    def _is_intact(self) -> bool:
        """By a new connection, which has no pages of the earlier file in its cache."""
        try:
            with closing(sqlite3.connect(self._path)) as connection:
                return bool(connection.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
        except sqlite3.DatabaseError:
            return False

    def _rescue(self) -> str:
        """Save the answers that may now exist only in this process's open file."""
        with self._rescue_lock:
            if not self._rescue_note:
                copy = self._path.with_name(f"rescued-{time.strftime('%Y%m%d-%H%M%S')}.db")
                try:
                    with closing(sqlite3.connect(copy)) as target:
                        self._connection.backup(target)
                except sqlite3.Error as error:
                    return f"Its answers so far could not be saved to {copy} ({error})."
                self._rescue_note = f"Its answers so far are saved in {copy}."
            return self._rescue_note
