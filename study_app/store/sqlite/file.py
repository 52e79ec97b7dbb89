"""Notices when an open SQLite database is no longer the file at its path.

SQLite goes on writing to a file that was deleted or replaced, and reports success.
"""

import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from osf.errors import UserError, writing_to
from study_app.files.private import keep_private, replace_privately
from study_app.store.sqlite.stale_log import COPIED_OVER, is_log_stale
from study_app.store.sqlite.stamps import Stamp, stamp_write, uri_of, without_log
from study_app.store.sqlite.write_ahead_log import log_of, read_log

LEAST_FREE_BYTES = 10_000_000
_WIPE_WAIT_SECONDS = 2  # Answers wait meanwhile.


def as_one_file(copy: sqlite3.Connection) -> bytes:
    """The checked bytes of a database in memory."""
    stamp_write(copy)  # So that the original's log does not pass for its own.
    copy.execute("VACUUM")  # Free space can hold what was deleted.
    [verdict] = copy.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise UserError(f"The database could not be copied: {verdict}.")
    return copy.serialize()


@contextmanager
def keeping_log(path: Path) -> Iterator[None]:
    """A context in which to close a database, so that its log is not written into its file.

    The last connection to close moves the log into the file, unless it is read-only.
    """
    with ExitStack() as opened:
        with suppress(OSError, sqlite3.Error):
            if log_of(path).stat().st_size:
                reader = sqlite3.connect(f"{uri_of(path)}?mode=ro", uri=True)
                opened.enter_context(closing(reader)).execute("PRAGMA schema_version").close()
        yield


def stored_bytes(path: Path) -> bytes:
    """All that a database's file and its log hold, with their free space."""
    if not log_of(path).exists():  # Then no process has it open.
        return path.read_bytes() if path.is_file() else b""
    with closing(without_log(path)) as connection:
        return connection.serialize() + read_log(path)


def save_copy(content: bytes, target: Path) -> None:
    with writing_to(target):
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A backup must not be what fills the disk and stops the study.
        if shutil.disk_usage(target.parent).free < len(content) + 2 * LEAST_FREE_BYTES:
            raise UserError(f"The disk of {target.parent} has too little room. Make room.")
        replace_privately(target, content)


def create_privately(path: Path) -> None:
    """Make the file its owner's alone. SQLite gives its log the same permissions."""
    # Opening a file that exists would, once it is closed, drop this process's locks on it.
    with suppress(OSError):  # It exists, or else SQLite will name the cause.
        path.touch(0o600, exist_ok=False)
    keep_private(path, Path(f"{path}-wal"), Path(f"{path}-shm"))


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        # While any connection is open, SQLite keeps the same write-ahead log.
        self._connection = sqlite3.connect(
            path, timeout=_WIPE_WAIT_SECONDS, check_same_thread=False
        )
        self._connection.execute("PRAGMA schema_version").close()
        self._opened = self._identity()
        self._rescue_lock = threading.Lock()
        self._rescue_note = ""
        self._known_write, self._known_count = self._last_write(), self._count_in_file()

    def close(self) -> None:
        self._connection.close()

    def is_overwritten(self) -> bool:
        return self._identity() == self._opened and bool(self.overwrite_fault())

    def is_marked(self) -> bool:
        stamp = Stamp.in_file(self._path)
        return bool(stamp and stamp.marks)

    def empty_log(self) -> bool:
        """Move the log into the file. False if a reader holds that up."""
        [is_blocked, *_] = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_blocked

    def wipe_deleted(self) -> str | None:
        """Rewrite the file and empty its log, as both keep deleted rows' bytes. Gives any fault."""
        try:
            self._connection.execute("VACUUM")
            return None if self.empty_log() else "another program is reading it"
        except sqlite3.Error as error:
            return str(error)

    def replacement_fault(self) -> str | None:
        if self._identity() == self._opened:
            self._rescue_note = ""  # More answers will come, so another fault needs a new copy.
            return None
        return (
            f"it was deleted, moved or replaced while in use. {self._rescue()} Stop the server, "
            f"put the file with all the answers at {self._path}, and start it again"
        )

    def overwrite_fault(self, own_write: bool = False) -> str | None:
        """Notice a copy that was made over the file. It keeps the inode, so this looks inside."""
        written = self._last_write()
        if written == self._known_write:
            return None
        count = self._count_in_file()
        if count < self._known_count or not (own_write or self._is_intact()):
            return COPIED_OVER
        self._known_write, self._known_count = written, count
        return None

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

    def _count_in_file(self) -> int:
        """The count of writes in the file alone, since the log would hide an older file."""
        stamp = Stamp.in_file(self._path)
        return stamp.writes if stamp else 0

    def _is_intact(self) -> bool:
        """Check the file by a new connection, which has no pages of an earlier one in its cache."""
        try:
            if is_log_stale(self._path, by_stamps_only=True):
                return False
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
                    create_privately(copy)
                    with closing(sqlite3.connect(copy)) as target:
                        self._connection.backup(target)
                except sqlite3.Error as error:
                    return f"Its answers so far could not be saved to {copy} ({error})."
                self._rescue_note = f"Its answers so far are saved in {copy}."
            return self._rescue_note
