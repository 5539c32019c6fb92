"""One SQLite file, with a schema version, shared safely by threads and processes."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from inference.core.errors import StorageError
from inference.core.privacy import make_private_folder

_WAIT_SECONDS = 60
# SQLite before 3.32 takes no more values than 999 in one statement.
MAX_VALUES = 900

# By the version that they lead to: first the statements that create the oldest released schema, and then those of each
# change. A released entry never changes.
Migrations = Mapping[int, Sequence[str]]


class Database:
    def __init__(self, path: Path, migrations: Migrations, *, wait: float = _WAIT_SECONDS) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            make_private_folder(path.parent)
            if not path.exists():
                path.touch(0o600)  # SQLite gives its log the same mode
            self._connection = sqlite3.connect(path, wait, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(migrations, wait)
        except BaseException:
            self.close()
            raise

    def _prepare(self, migrations: Migrations, wait: float) -> None:
        if self._version(migrations) < max(migrations):
            self._use_log(wait)
            with self.transaction() as connection:
                stored = self._version(migrations)  # another process may have been first
                for version in sorted(version for version in migrations if version > stored):
                    for statement in migrations[version]:
                        connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {max(migrations)}")
        # A commit then survives a killed process. A power cut may take the last few, but damages nothing.
        self.rows("PRAGMA synchronous = NORMAL")
        self.rows(f"PRAGMA journal_size_limit = {2**25}")

    def _version(self, migrations: Migrations) -> int:
        version: int = self.rows("PRAGMA user_version")[0][0]
        if version > max(migrations):
            raise StorageError(
                f"{self.path} was written by a newer Duiyi (format {version}). Upgrade Duiyi to open it.",
                f"{self.path} 由更新版本的对译写入（格式 {version}），请先升级。",
            )
        if 0 < version < min(migrations):
            raise StorageError(
                f"{self.path} is in format {version}, which no release of Duiyi has written.",
                f"{self.path} 的格式为 {version}，不是任何正式版本写入的。",
            )
        return version

    def _use_log(self, wait: float) -> None:
        """SQLite does not wait for the lock that this needs, which two new processes may want at once."""
        deadline = time.monotonic() + wait
        with self._explained():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # a fault of the program, not of the disk
        except (sqlite3.DatabaseError, OSError) as error:
            raise StorageError.at(self.path, error) from error

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(query, values).fetchall()

    def stream(self, query: str, values: Sequence[object] = ()) -> Iterator[Any]:
        """Rows one at a time, all from one moment. Nothing may be written here until they have been read."""
        with self._explained():
            yield from iter(self._connection.execute(query, values).fetchone, None)

    def rows_among(self, query: str, values: Sequence[object], *first: object) -> Iterator[Any]:
        """The rows of a query whose `{}` stands for a list of any length."""
        for start in range(0, len(values), MAX_VALUES):
            some = values[start : start + MAX_VALUES]
            yield from self.rows(query.format(",".join("?" * len(some))), (*first, *some))

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained():
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield self._connection
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")

    def scrub(self) -> None:
        """Leave no copy of deleted rows in free pages or in the log. It takes about as long as copying the file."""
        self.rows("VACUUM")
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def insert_many(connection: sqlite3.Connection, statement: str, row: str, rows: Iterable[Sequence[object]]) -> None:
    """Run a statement whose `{}` stands for any number of rows, each written like `row`.

    With a row a statement, this thread would hand Python's lock to the others and wait for it at each.
    """
    unwritten = iter(rows)
    while some := list(islice(unwritten, MAX_VALUES // row.count("?"))):
        connection.execute(statement.format(",".join([row] * len(some))), list(chain.from_iterable(some)))


def remove(path: Path) -> None:
    """Delete a database with its log."""
    for ending in ("", "-wal", "-shm"):
        path.with_name(path.name + ending).unlink(missing_ok=True)
