"""What a person has typed on the page and not saved yet. A job keeps its own, so that they are deleted with it."""

from collections.abc import Mapping

from inference.core.message import printable
from inference.store.database import Database

TABLE = "CREATE TABLE drafts (scope TEXT, name TEXT, text TEXT NOT NULL, PRIMARY KEY (scope, name))"


class Drafts:
    def __init__(self, database: Database, scope: str = "") -> None:
        self._database, self._scope = database, scope

    def all(self) -> dict[str, str]:
        return dict(self._database.rows("SELECT name, text FROM drafts WHERE scope = ?", [self._scope]))

    def change(self, texts: Mapping[str, str | None]) -> None:
        """None drops a draft."""
        with self._database.transaction() as connection:
            for name, text in texts.items():
                key = self._scope, printable(name)
                connection.execute("DELETE FROM drafts WHERE scope = ? AND name = ?", key)
                if text is not None:
                    connection.execute("INSERT INTO drafts VALUES (?, ?, ?)", (*key, printable(text)))
