"""What an update has found out about each of a job's segments."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import NamedTuple

from inference.store.job.database import JobDatabase


class Update(NamedTuple):
    segment: int
    # "new", "changed" or "kept".
    state: str
    # A person's translation of the source as it was, which a new one replaces.
    replaced: str = ""


class Updates:
    def __init__(self, database: JobDatabase) -> None:
        self._database = database

    def add(self, connection: Connection, language: str, updates: Iterable[Update]) -> None:
        connection.executemany("INSERT INTO updates VALUES (?, ?, ?, ?)", ((language, *update) for update in updates))

    def has(self, language: str, segment: int) -> bool:
        return bool(
            self._database.rows("SELECT 1 FROM updates WHERE language = ? AND segment = ?", (language, segment))
        )

    def replaced(self, language: str) -> dict[int, str]:
        return dict(
            self._database.rows(
                "SELECT segment, replaced FROM updates WHERE language = ? AND replaced != ''", [language]
            )
        )

    def places(self) -> Iterator[tuple[str, str, int, str]]:
        """The state, language, file and place of each."""
        query = "SELECT state, language, file, place FROM updates JOIN segments ON id = segment ORDER BY 2, segment"
        return iter(self._database.rows(query))
