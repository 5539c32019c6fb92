"""Finished phrases on disk, up to a size. It is only a cache: when it fails, work goes on without it."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from inference.core.errors import StorageError
from inference.store.database import Database, remove

logger = logging.getLogger(__name__)

# Rows are appended, so the oldest have the lowest ids. Only the short index is written at random.
_MIGRATIONS = (
    (
        """CREATE TABLE phrases (
            id INTEGER PRIMARY KEY, head INTEGER NOT NULL UNIQUE, tail BLOB NOT NULL, text TEXT NOT NULL
        )""",
    ),
)
_REST_SECONDS = 30


def _head(key: bytes) -> int:
    return int.from_bytes(key[:6], signed=True)


class DiskPhrases:
    def __init__(self, path: Path, max_mb: int) -> None:
        self._path, self._max_bytes = path, max_mb * 2**20
        self._lock = threading.Lock()
        self._database: Database | None = None
        self._resting_until = 0.0

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except StorageError as error:
                logger.warning("Going on without the cache on disk. %s", error)
                self._close()
                self._resting_until = time.monotonic() + _REST_SECONDS
                if getattr(error.__cause__, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                    with suppress(OSError):
                        remove(self._path)

    def _open(self) -> Database | None:
        if self._database is None and time.monotonic() >= self._resting_until:
            self._database = Database(self._path, _MIGRATIONS, wait=5)
            self._database.rows("PRAGMA cache_size = -40000")
            self._database.rows("PRAGMA wal_autocheckpoint = 8000")
        return self._database

    def get(self, keys: Sequence[bytes]) -> dict[bytes, str]:
        found: dict[bytes, str] = {}
        with self._using():
            if database := self._open():
                query = "SELECT id, head, tail, text FROM phrases WHERE head IN ({})"
                rows = [
                    (row[0], row[1].to_bytes(6, signed=True) + row[2], row[3])
                    for row in database.rows_among(query, list(map(_head, keys)))
                ]
                wanted = set(keys)
                found = {key: text for _, key, text in rows if key in wanted}
                if found and self._size(database) > self._max_bytes / 2:
                    # Phrases still in use move away from the end that is dropped.
                    low, high = self._ends(database)
                    self._append(database, {key: text for number, key, text in rows if number < low + (high - low) / 4})
        return found

    def put(self, phrases: Mapping[bytes, str]) -> None:
        with self._using():
            if database := self._open():
                self._append(database, phrases)

    def _append(self, database: Database, phrases: Mapping[bytes, str]) -> None:
        if not phrases:
            return
        with database.transaction() as connection:
            rows = ((_head(key), key[6:], text) for key, text in phrases.items())
            with suppress(sqlite3.DataError, UnicodeEncodeError):
                connection.executemany("INSERT OR REPLACE INTO phrases (head, tail, text) VALUES (?, ?, ?)", rows)
            while self._size(database) > self._max_bytes and (ends := self._ends(database))[0]:
                connection.execute("DELETE FROM phrases WHERE id <= ?", [ends[0] + (ends[1] - ends[0]) // 20])

    def _size(self, database: Database) -> int:
        pages, free, size = (
            database.rows(f"PRAGMA {name}")[0][0] for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * size)

    def _ends(self, database: Database) -> tuple[int, int]:
        low, high = database.rows("SELECT (SELECT min(id) FROM phrases), (SELECT max(id) FROM phrases)")[0]
        return low or 0, high or 0

    def _close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def close(self) -> None:
        with self._lock:
            self._close()
