"""Named glossaries, which apply only where a request names them."""

import time
import uuid
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from inference.core.errors import NotFound, TooLarge
from inference.core.pair import Pair
from inference.store.home import Home

MAX_GLOSSARIES = 1000
MAX_TERMS = 200_000


class Dictionary(NamedTuple):
    """A glossary's terms for one pair of languages."""

    source_language: str
    target_language: str
    size: int


class NamedGlossary(NamedTuple):
    id: str
    name: str
    created: float
    # Changes whenever its terms do.
    revision: str


class Glossaries:
    def __init__(self, home: Home) -> None:
        self._home = home

    def all(self) -> list[NamedGlossary]:
        return list(map(NamedGlossary._make, self._home.rows("SELECT * FROM glossaries ORDER BY created")))

    def get(self, glossary: str) -> NamedGlossary:
        for row in self._home.rows("SELECT * FROM glossaries WHERE id = ?", [glossary]):
            return NamedGlossary(*row)
        raise NotFound(f"There is no glossary '{glossary[:40]}'.")

    def dictionaries(self, glossary: str) -> list[Dictionary]:
        query = """SELECT source_language, target_language, count(*) FROM glossary_terms WHERE glossary = ?
            GROUP BY 1, 2 ORDER BY min(id)"""
        return list(map(Dictionary._make, self._home.rows(query, [glossary])))

    def terms(self, glossary: str) -> list[Pair]:
        query = f"SELECT {', '.join(Pair._fields)} FROM glossary_terms WHERE glossary = ? ORDER BY id"
        return list(map(Pair._make, self._home.rows(query, [glossary])))

    def create(self, name: str, terms: Iterable[Pair]) -> str:
        glossary = str(uuid.uuid4())
        with self._home.transaction() as connection:
            if connection.execute("SELECT count(*) FROM glossaries").fetchone()[0] >= MAX_GLOSSARIES:
                raise TooLarge(f"The limit is {MAX_GLOSSARIES:,} glossaries. Delete one first.")
            connection.execute("INSERT INTO glossaries VALUES (?, ?, ?, '')", (glossary, name, time.time()))
            _add(connection, glossary, terms)
        return glossary

    def change(
        self, glossary: str, name: str = "", add: Iterable[Pair] = (), drop: Iterable[tuple[str, str]] = ()
    ) -> None:
        """The terms of the language pairs in `drop` go first. An added term replaces the one with its source."""
        with self._home.transaction() as connection:
            old = self.get(glossary)
            connection.execute("UPDATE glossaries SET name = ? WHERE id = ?", (name or old.name, glossary))
            connection.executemany(
                "DELETE FROM glossary_terms WHERE glossary = ? AND source_language = ? AND target_language = ?",
                ((glossary, *languages) for languages in drop),
            )
            _add(connection, glossary, add)

    def delete(self, glossary: str) -> None:
        with self._home.transaction() as connection:
            self.get(glossary)
            connection.execute("DELETE FROM glossary_terms WHERE glossary = ?", [glossary])
            connection.execute("DELETE FROM glossaries WHERE id = ?", [glossary])


def _add(connection: Connection, glossary: str, terms: Iterable[Pair]) -> None:
    connection.executemany(
        "INSERT OR REPLACE INTO glossary_terms VALUES (NULL, ?, ?, ?, ?, ?)", ((glossary, *term) for term in terms)
    )
    if (
        connection.execute("SELECT count(*) FROM glossary_terms WHERE glossary = ?", [glossary]).fetchone()[0]
        > MAX_TERMS
    ):
        raise TooLarge(f"The limit is {MAX_TERMS:,} terms in a glossary.")
    connection.execute("UPDATE glossaries SET revision = ? WHERE id = ?", (uuid.uuid4().hex, glossary))
