"""Finished phrases on disk, up to a size. It is only a cache: when it fails, work goes on without it."""

import logging
import shutil
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from inference.core.errors import StorageError
from inference.store.database import Database, insert_many, remove

logger = logging.getLogger(__name__)

CACHE_FILE = "cache.sqlite"
# Rows are appended, so the oldest have the lowest ids. Only the short index is written at random.
_MIGRATIONS = {
    1: (
        """CREATE TABLE phrases (
            id INTEGER PRIMARY KEY, head INTEGER NOT NULL UNIQUE, tail BLOB NOT NULL, text TEXT NOT NULL
        )""",
    ),
    # A translation's text begins with a line about its checks, which a release that knows only 1 would show.
    2: (),
}
_REST_SECONDS = 30
_MAX_KEPT = 100_000


def _head(key: bytes) -> int:
    return int.from_bytes(key[:6], signed=True)


class _Link:
    """A connection that rests for a while after a failure."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._database: Database | None = None
        self._resting_until = 0.0

    def use(self, work: Callable[[Database], None]) -> None:
        with self._lock:
            try:
                if self._database is None and time.monotonic() >= self._resting_until:
                    self._database = Database(self._path, _MIGRATIONS, wait=5)
                    self._database.rows("PRAGMA cache_size = -30000")
                    self._database.rows("PRAGMA wal_autocheckpoint = 8000")
                if self._database:
                    work(self._database)
            except StorageError as error:
                logger.warning("Going on without the cache on disk. %s", error)
                self._close()
                self._resting_until = time.monotonic() + _REST_SECONDS
                if _is_damage(error):
                    with suppress(OSError):
                        remove(self._path)

    def _close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def close(self) -> None:
        with self._lock:
            self._close()


class DiskPhrases:
    name = "disk"
    # Keys are spread over the whole index, so one write of many phrases costs little more than one of few.
    write_seconds = 3.0

    def __init__(self, path: Path, max_mb: int) -> None:
        self._max_bytes = max_mb * 2**20
        # Apart, so that a lookup never waits for a write to reach the disk.
        self._reader, self._writer = _Link(path), _Link(path)
        # Phrases still in use, which the next write moves away from the end that is dropped.
        self._to_keep: deque[int] = deque(maxlen=_MAX_KEPT)

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        found: dict[bytes, str] = {}

        def read(database: Database) -> None:
            query = "SELECT id, head, tail, text FROM phrases WHERE head IN ({})"
            rows = [
                (row[0], row[1].to_bytes(6, signed=True) + row[2], row[3])
                for row in database.rows_among(query, list(map(_head, keys)))
            ]
            wanted = set(keys)
            found.update((key, text) for _, key, text in rows if key in wanted)
            if found and _size(database) > self._max_bytes / 2:
                low, high = _ends(database)
                self._to_keep += (_head(key) for number, key, _ in rows if number < low + (high - low) / 4)

        self._reader.use(read)
        return found

    def put(self, phrases: Mapping[bytes, str]) -> None:
        def write(database: Database) -> None:
            kept = [self._to_keep.popleft() for _ in range(len(self._to_keep))]
            with database.transaction() as connection:
                move = "UPDATE phrases SET id = (SELECT max(id) + 1 FROM phrases) WHERE head = ?"
                connection.executemany(move, ([head] for head in kept))
                rows = ((_head(key), key[6:], text) for key, text in phrases.items())
                with suppress(sqlite3.DataError, UnicodeEncodeError):
                    insert_many(
                        connection, "INSERT OR REPLACE INTO phrases (head, tail, text) VALUES {}", "(?,?,?)", rows
                    )
                while _size(database) > self._max_bytes and (ends := _ends(database))[0]:
                    connection.execute("DELETE FROM phrases WHERE id <= ?", [ends[0] + (ends[1] - ends[0]) // 20])

        if phrases or self._to_keep:
            self._writer.use(write)

    def forget(self, keys: Sequence[bytes]) -> None:
        self._writer.use(lambda database: _delete(database, keys))

    def has_news(self) -> bool:
        """Never: those who share the file share a home, and learn of erasures there."""
        return False

    def close(self) -> None:
        self.put({})
        self._reader.close()
        self._writer.close()


def erase_phrases(path: Path, keys: Sequence[bytes] | None) -> None:
    """Erase some phrases, or with None all, so that no byte of them is left. Unlike a lookup, this fails aloud."""
    if not path.exists():
        return
    try:
        with Database(path, _MIGRATIONS) as database:
            database.rows("PRAGMA secure_delete = ON")
            if keys is None:
                database.rows("DELETE FROM phrases")
            else:
                _delete(database, keys)
            database.scrub()
    except StorageError as error:
        # Removing the file needs no room.
        if not _is_damage(error) and shutil.disk_usage(path.parent).free > 2 * path.stat().st_size + 2**20:
            raise
        remove(path)


def _is_damage(error: StorageError) -> bool:
    return getattr(error.__cause__, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def _delete(database: Database, keys: Sequence[bytes]) -> None:
    with database.transaction() as connection:
        connection.executemany("DELETE FROM phrases WHERE head = ?", ([head] for head in sorted(map(_head, keys))))


def _size(database: Database) -> int:
    pages, free, size = (
        database.rows(f"PRAGMA {name}")[0][0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _ends(database: Database) -> tuple[int, int]:
    low, high = database.rows("SELECT (SELECT min(id) FROM phrases), (SELECT max(id) FROM phrases)")[0]
    return low or 0, high or 0
